/* Posterior probabilities that a column of one alignment matches a column of another. */
#ifndef TAMIS_MULTIPLE_KERNELS_H
#define TAMIS_MULTIPLE_KERNELS_H

#include <stddef.h>
#include <stdint.h>

#include "simd/dispatch.h"

enum {
    STRIP_ROWS = 16,
    /* Position 0 of a side is a blank, 1 its begin mark, and an end mark follows its columns. */
    FIRST_POSITION = 2,
    /* Arrays over positions are aligned, and padded to a multiple of this many floats. */
    POSITION_PADDING = 64,
    CHECKPOINT_ARRAYS = 4,
    SCRATCH_ARRAYS = 2 * STRIP_ROWS + 22,
};

/* One value of a sparse matrix's row. */
struct entry {
    int32_t index;
    float value;
};

/* One of the two alignments. Row c of its sparse matrix has the symbol shares of column c. */
struct side {
    size_t n_columns, width;
    const int64_t *starts;
    const struct entry *entries;
    float *sharpness, *bias;
    /* Given in bits; `exponentiate` turns them into the factors of posterior.h. */
    float *open, *extend, *site, *first, *last;
};

struct comparison {
    struct side down, across;
    float jump, min_posterior;
    const int32_t *table_rows; /* for each symbol of `down`, its row of `table` */
    float *table;              /* the mean odds of a symbol against each position of `across` */
    float *scratch;            /* SCRATCH_ARRAYS of across.width */
    size_t from, to;           /* the positions of `across` that Backward has found likely */
};

struct multiple_kernels {
    /* Replaces each x by 2^x. */
    void (*exponentiate)(float *values, size_t n);
    /* Fills the table's rows for `symbols`. Rows of `odds`, and `sums`, are `stride` long. */
    void (*fill_table)(const struct comparison *, const float *odds, size_t stride,
                       const int32_t *symbols, size_t n_symbols, float *sums);
    /* Makes the checkpoint above strip 0, and readies Backward for the last strip. */
    void (*start)(struct comparison *, float *checkpoint);
    /* From the checkpoint above a strip to the one below it, which may be the same memory. */
    void (*forward)(const struct comparison *, size_t strip, const float *above, float *below);
    /* Call for each strip from last to first. Writes the strip's posteriors, last to first, counts
     * those of each row in row_counts[STRIP_ROWS], and returns their number: at most
     * STRIP_ROWS * across.width. */
    size_t (*backward)(struct comparison *, size_t strip, const float *above, const float *below,
                       struct entry *posteriors, int64_t *row_counts);
};

DECLARE_KERNELS(multiple)

#endif
