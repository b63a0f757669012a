/* Vector types of V_BYTES bytes, and the operations that kernels may use on them.
 *
 * The types are GCC and Clang vector extensions, so + - * / & | ^ ~ << >>, comparisons (all ones
 * where true), v[lane] and casts between them (which keep the bits) work everywhere. Dereferencing
 * a vector pointer needs V_BYTES alignment. Each instruction set's header adds:
 *
 *   adds_T, subs_T       saturating add and subtract; T is i8, u8, i16 or u16
 *   max_T, min_T         T is i8, u8, i16, u16, i32, f32 or f64 (no NaN)
 *   fma_T(a, b, c)       a * b + c, fused where the hardware does; T is f32 or f64
 *   V_ALIGN(hi, lo, n)   bytes n, n + 1 ... of lo followed by hi; constant 0 < n < V_BYTES
 *   byte_mask(v)         bit j is set if byte j, a comparison's result, is
 *   load_table32(bytes)  a 32-byte table, for lookup32(table, indices); indices are below 32
 *
 * derived.h builds the rest from those. */
#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "simd/dispatch.h"

#define V_INLINE static inline __attribute__((always_inline, unused))
#define V_VECTOR __attribute__((vector_size(V_BYTES), may_alias))

typedef int8_t v_i8 V_VECTOR;
typedef uint8_t v_u8 V_VECTOR;
typedef int16_t v_i16 V_VECTOR;
typedef uint16_t v_u16 V_VECTOR;
typedef int32_t v_i32 V_VECTOR;
typedef uint32_t v_u32 V_VECTOR;
typedef int64_t v_i64 V_VECTOR;
typedef float v_f32 V_VECTOR;
typedef double v_f64 V_VECTOR;

enum { LANES_8 = V_BYTES, LANES_16 = V_BYTES / 2, LANES_32 = V_BYTES / 4, LANES_64 = V_BYTES / 8 };

/* Defines op_T(a, b) as one intrinsic that takes `native` operands. */
#define V_BINARY(op, T, native, intrinsic) \
    V_INLINE v_##T op##_##T(v_##T a, v_##T b) { return (v_##T)intrinsic((native)a, (native)b); }
