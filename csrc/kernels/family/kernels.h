/* Forward for nine-transition profile HMMs, one sequence per lane. */
#ifndef TAMIS_FAMILY_KERNELS_H
#define TAMIS_FAMILY_KERNELS_H

#include <stddef.h>

#include "simd/dispatch.h"

enum { MAX_FAMILY_VECTORS = 2, MAX_FAMILY_LANES = MAX_FAMILY_VECTORS * MAX_VECTOR_BYTES / 8 };

/* Up to MAX_FAMILY_VECTORS vectors of sequences, all at the same position. */
struct family_batch {
    const double *transitions; /* [n_nodes + 1][from M, I, D][to M, I, D] */
    size_t n_nodes;
    int n_vectors, is_local;
    void *cells; /* aligned; 4 (n_nodes + 1) n_vectors vectors */

    /* Set for each row. */
    const double *odds[MAX_FAMILY_LANES]; /* [n_nodes + 1][M, I] of the lane's token */
    double stay[MAX_FAMILY_LANES];        /* local: the odds that the flank emits the token */
    /* Set once. */
    double entry[MAX_FAMILY_LANES]; /* local: from the flank to any one match state */
    /* Kept by the kernels. */
    double flank[MAX_FAMILY_LANES], flank_exponent[MAX_FAMILY_LANES];
};

struct family_kernels {
    int n_lanes; /* in one vector */
    void (*start)(struct family_batch *batch);
    void (*advance)(struct family_batch *batch);
    void (*rescale)(struct family_batch *batch);
    /* The natural log of a lane's odds, were its sequence to end here. */
    double (*log_odds)(const struct family_batch *batch, int lane);
};

DECLARE_KERNELS(family)

#endif
