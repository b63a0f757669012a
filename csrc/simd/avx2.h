/* AVX2 with FMA. types.h lists the operations. */
#include <immintrin.h>
#include <math.h>
#include <string.h>

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2,fma"))), \
                             apply_to = function)
#define V_ATTRIBUTE_PUSHED
#else
#pragma GCC target("avx2,fma")
#endif

#define V_ISA avx2
#define V_BYTES 32
#define V_REGISTERS 16
#define X86(name) _mm256_##name
typedef __m256i x86_int;

#include "simd/types.h"
#include "simd/x86.h"

/* Byte shifts stay within 128-bit halves, so the two middle halves are joined first. */
#define V_ALIGN(hi, lo, n)                                                       \
    ({                                                                           \
        x86_int hi_ = (x86_int)(hi), lo_ = (x86_int)(lo);                        \
        x86_int middle_ = _mm256_permute2x128_si256(lo_, hi_, 0x21);             \
        (__typeof__(lo))((n) == 16  ? middle_                                    \
                         : (n) < 16 ? _mm256_alignr_epi8(middle_, lo_, (n) % 16) \
                                    : _mm256_alignr_epi8(hi_, middle_, (n) % 16)); \
    })

/* Compilers would otherwise take the bytes through a general register. */
#define V_LOAD_REPEATED4(p) _mm256_broadcast_ss(p)

V_INLINE uint64_t byte_mask(v_i8 v) { return (uint32_t)_mm256_movemask_epi8((x86_int)v); }

typedef struct { x86_int low, high; } v_table32;
V_INLINE v_table32 load_table32(const void *bytes) {
    const __m128i *halves = bytes;
    return (v_table32){_mm256_broadcastsi128_si256(_mm_loadu_si128(halves)),
                       _mm256_broadcastsi128_si256(_mm_loadu_si128(halves + 1))};
}
V_INLINE v_u8 lookup32(v_table32 table, v_u8 indices) {
    x86_int at = (x86_int)indices;
    return (v_u8)_mm256_blendv_epi8(_mm256_shuffle_epi8(table.low, at),
                                    _mm256_shuffle_epi8(table.high, at), _mm256_slli_epi16(at, 3));
}

#include "simd/derived.h"
