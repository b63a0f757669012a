/* Lengths of longest common subsequences, for guide trees. */
#ifndef TAMIS_LCS_KERNELS_H
#define TAMIS_LCS_KERNELS_H

#include <stddef.h>
#include <stdint.h>

#include "simd/dispatch.h"

enum { LCS_WORD_BITS = 31 };

struct lcs_kernels {
    size_t n_lanes;
    /* Compares a text with one pattern in each lane. Bit b of masks[symbol][word][lane] is set if
     * the pattern has that symbol at word * LCS_WORD_BITS + b. `carries` has room for a vector for
     * each symbol of the text. All but the text are aligned. */
    void (*lengths)(const uint32_t *masks, size_t n_words, const int32_t *text, size_t length,
                    uint32_t *carries, uint32_t *lengths);
};

DECLARE_KERNELS(lcs)

#endif
