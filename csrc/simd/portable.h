/* Plain loops for any processor. types.h lists the operations.
 *
 * Building with -DPORTABLE_BYTES=64 runs the kernels at AVX-512's width on any machine. */
#ifndef PORTABLE_BYTES
#define PORTABLE_BYTES 16
#endif

#define V_ISA portable
#define V_BYTES PORTABLE_BYTES
#define V_REGISTERS (V_BYTES == 64 ? 32 : 16)

#include "simd/types.h"

#define PORTABLE_PICK(op, T, compare)                        \
    V_INLINE v_##T op##_##T(v_##T a, v_##T b) {              \
        v_i8 first = (v_i8)(a compare b);                    \
        return (v_##T)(((v_i8)a & first) | ((v_i8)b & ~first)); \
    }
#define PORTABLE_ORDERED(T) PORTABLE_PICK(max, T, >) PORTABLE_PICK(min, T, <)

/* Clamping a to the range in which the result fits saturates without widening. */
#define PORTABLE_SIGNED(T, low, high)                                             \
    PORTABLE_ORDERED(T)                                                           \
    V_INLINE v_##T adds_##T(v_##T a, v_##T b) {                                   \
        v_##T up = max_##T(b, (v_##T){0}), down = min_##T(b, (v_##T){0});         \
        return min_##T(max_##T(a, low - down), high - up) + b;                    \
    }                                                                             \
    V_INLINE v_##T subs_##T(v_##T a, v_##T b) {                                   \
        v_##T down = max_##T(b, (v_##T){0}), up = min_##T(b, (v_##T){0});         \
        return min_##T(max_##T(a, low + down), high + up) - b;                    \
    }
#define PORTABLE_UNSIGNED(T)                                                \
    PORTABLE_ORDERED(T)                                                     \
    V_INLINE v_##T adds_##T(v_##T a, v_##T b) { return min_##T(a, ~b) + b; } \
    V_INLINE v_##T subs_##T(v_##T a, v_##T b) { return max_##T(a, b) - b; }

PORTABLE_SIGNED(i8, INT8_MIN, INT8_MAX)
PORTABLE_SIGNED(i16, INT16_MIN, INT16_MAX)
PORTABLE_UNSIGNED(u8)
PORTABLE_UNSIGNED(u16)
PORTABLE_ORDERED(i32)
PORTABLE_ORDERED(f32)
PORTABLE_ORDERED(f64)

V_INLINE v_f32 fma_f32(v_f32 a, v_f32 b, v_f32 c) { return a * b + c; }
V_INLINE v_f64 fma_f64(v_f64 a, v_f64 b, v_f64 c) { return a * b + c; }

V_INLINE v_u8 align_bytes(v_u8 hi, v_u8 lo, int n) {
    v_u8 joined[2] = {lo, hi}, result;
    memcpy(&result, (const uint8_t *)joined + n, V_BYTES);
    return result;
}
#define V_ALIGN(hi, lo, n) ((__typeof__(lo))align_bytes((v_u8)(hi), (v_u8)(lo), n))

V_INLINE uint64_t byte_mask(v_i8 v) {
    uint64_t mask = 0;
    for (int j = 0; j < V_BYTES; j++) mask |= (uint64_t)(v[j] < 0) << j;
    return mask;
}

typedef const uint8_t *v_table32;
V_INLINE v_table32 load_table32(const void *bytes) { return bytes; }
V_INLINE v_u8 lookup32(v_table32 table, v_u8 indices) {
    for (int j = 0; j < V_BYTES; j++) indices[j] = table[indices[j]];
    return indices;
}

#include "simd/derived.h"
