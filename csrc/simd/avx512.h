/* AVX-512 with BW, DQ, VL and VBMI. types.h lists the operations. */
#include <immintrin.h>
#include <math.h>
#include <string.h>

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("fma,avx512bw,avx512dq,avx512vl,avx512vbmi"))), \
                             apply_to = function)
#define V_ATTRIBUTE_PUSHED
#else
#pragma GCC target("fma,avx512bw,avx512dq,avx512vl,avx512vbmi")
#endif

#define V_ISA avx512
#define V_BYTES 64
#define V_REGISTERS 32
#define X86(name) _mm512_##name
typedef __m512i x86_int;

#include "simd/types.h"
#include "simd/x86.h"

V_INLINE x86_int align_bytes(x86_int hi, x86_int lo, int n) {
    v_u8 lanes = (v_u8)_mm512_set_epi64(0x3f3e3d3c3b3a3938, 0x3736353433323130, 0x2f2e2d2c2b2a2928,
                                        0x2726252423222120, 0x1f1e1d1c1b1a1918, 0x1716151413121110,
                                        0x0f0e0d0c0b0a0908, 0x0706050403020100);
    return _mm512_permutex2var_epi8(lo, (x86_int)(lanes + (uint8_t)n), hi);
}
#define V_ALIGN(hi, lo, n)                                                                     \
    ((__typeof__(lo))((n) % 4 ? align_bytes((x86_int)(hi), (x86_int)(lo), n)                   \
                              : _mm512_alignr_epi32((x86_int)(hi), (x86_int)(lo), (n) / 4 % 16)))

V_INLINE uint64_t byte_mask(v_i8 v) { return _mm512_movepi8_mask((x86_int)v); }

typedef struct { x86_int bytes; } v_table32;
V_INLINE v_table32 load_table32(const void *bytes) {
    return (v_table32){_mm512_broadcast_i64x4(_mm256_loadu_si256(bytes))};
}
V_INLINE v_u8 lookup32(v_table32 table, v_u8 indices) {
    return (v_u8)_mm512_permutexvar_epi8((x86_int)indices, table.bytes);
}

#include "simd/derived.h"
