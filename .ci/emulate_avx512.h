/* Stands in for <immintrin.h> so that the AVX-512 kernels can be tested on any x86-64 with AVX2. */
#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>

/* SIMDe lacks this one. */
#undef _mm512_alignr_epi32
static inline __m512i emulated_alignr_epi32(__m512i high, __m512i low, int n) {
    __m512i lanes = _mm512_set_epi32(15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0);
    return _mm512_permutex2var_epi32(low, _mm512_add_epi32(lanes, _mm512_set1_epi32(n)), high);
}
#define _mm512_alignr_epi32 emulated_alignr_epi32
