/* Mean posterior estimates under a mixture of Dirichlet priors. */
#ifndef TAMIS_DIRICHLET_KERNELS_H
#define TAMIS_DIRICHLET_KERNELS_H

#include <stddef.h>

#include "simd/dispatch.h"

enum { MAX_OUTCOMES = 20, MAX_COMPONENTS = 9 };

struct mixture {
    int n_components, n_outcomes;
    const double *coefficients; /* one per component */
    const double *parameters;   /* components x outcomes, all positive */
};

struct dirichlet_kernels {
    /* Row i of `means` is the estimate from row i of `counts` times scales[i]. */
    void (*estimate)(const struct mixture *prior, const double *counts, const double *scales,
                     size_t n_rows, double *means);
    /* The sum of p ln(p / q) over the rows of p; a p of zero adds nothing. */
    double (*divergence)(const double *p, const double *q, size_t n_rows, int n_outcomes);
};

DECLARE_KERNELS(dirichlet)

#endif
