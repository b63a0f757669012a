/* Forward, Backward and Viterbi for an HMM whose transitions are a full matrix. */
#ifndef TAMIS_MARKOV_KERNELS_H
#define TAMIS_MARKOV_KERNELS_H

#include <stddef.h>
#include <stdint.h>

#include "simd/dispatch.h"

/* Backward values carry this factor, which keeps their products with any Forward value, summed
 * over a whole data set, from overflowing. */
#define BACKWARD_UNIT 0x1p-64

/* Probabilities for Forward and Backward, their logarithms for Viterbi. */
struct dense_model {
    size_t n_states;
    const double *start, *matrix, *transposed;
    const double *diagonal, *reach, *level; /* for Viterbi only: see pruned.h */
};

/* A stretch of one sequence, and the rows of its table. */
struct chunk {
    size_t length;
    int is_first;            /* whether it opens the sequence */
    int32_t *codes;          /* for each position, a row of `emissions` */
    const double *emissions;
    double *rows;            /* length + 1; row 0 is given, and belongs to the position before */
    double *scales;          /* for each position, the factor that Forward applied */
    double *weights;         /* a row for each position: w in kernels.c */
    double *posteriors;      /* a row for each position */
    int32_t *path;           /* a state for each position */
};

struct markov_kernels {
    /* A row is the number of states, rounded up to a multiple of this. */
    size_t row_multiple;
    /* Fills rows and scales, adding `floor` to each cell. Returns -log2 of the scales' product. */
    int64_t (*forward)(const struct dense_model *, const struct chunk *, double floor);
    /* Fills weights and posteriors, moving `beta` from the last position to the one before all. */
    void (*backward)(const struct dense_model *, const struct chunk *, double *beta);
    /* Adds each transition's expected count, divided by its probability, to a square matrix. */
    void (*count)(const struct dense_model *, const struct chunk *, double *counts);
    void (*viterbi)(const struct dense_model *, const struct chunk *);
    /* Fills path, which ends in `state`, and returns the state before it. */
    int32_t (*trace)(const struct dense_model *, const struct chunk *, int32_t state);
};

DECLARE_KERNELS(markov)

#endif
