/* SSE4.1. types.h lists the operations. */
#include <immintrin.h>
#include <math.h>
#include <string.h>

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("sse4.1"))), \
                             apply_to = function)
#define V_ATTRIBUTE_PUSHED
#else
#pragma GCC target("sse4.1")
#endif

#define V_ISA sse41
#define V_BYTES 16
#define V_REGISTERS 16
#define X86(name) _mm_##name
typedef __m128i x86_int;

#include "simd/types.h"
#include "simd/x86.h"

#define V_ALIGN(hi, lo, n) ((__typeof__(lo))_mm_alignr_epi8((x86_int)(hi), (x86_int)(lo), n))

V_INLINE uint64_t byte_mask(v_i8 v) { return (uint32_t)_mm_movemask_epi8((x86_int)v); }

typedef struct { x86_int low, high; } v_table32;
V_INLINE v_table32 load_table32(const void *bytes) {
    const x86_int *halves = bytes;
    return (v_table32){_mm_loadu_si128(halves), _mm_loadu_si128(halves + 1)};
}
V_INLINE v_u8 lookup32(v_table32 table, v_u8 indices) {
    x86_int at = (x86_int)indices;
    return (v_u8)_mm_blendv_epi8(_mm_shuffle_epi8(table.low, at), _mm_shuffle_epi8(table.high, at),
                                 _mm_slli_epi16(at, 3));
}

#include "simd/derived.h"
