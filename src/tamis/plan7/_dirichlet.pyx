# kernels: dirichlet
"""Estimates under Dirichlet mixtures, and their relative entropy, without the GIL."""

import numpy as np

from libc.math cimport M_LN2

from tamis.core._isa cimport active_isa


cdef extern from "kernels/dirichlet/kernels.h" nogil:
    enum: MAX_OUTCOMES, MAX_COMPONENTS

    struct mixture:
        int n_components, n_outcomes
        const double* coefficients
        const double* parameters

    struct dirichlet_kernels:
        void (*estimate)(
            const mixture*, const double*, const double*, size_t, double*
        ) noexcept nogil
        double (*divergence)(const double*, const double*, size_t, int) noexcept nogil

    const dirichlet_kernels* dirichlet_kernels_for(int isa)


def posterior_means(
    const double[:, ::1] counts,
    const double[::1] scales,
    const double[::1] coefficients,
    const double[:, ::1] parameters,
):
    """The estimate from each row of counts, multiplied by its scale."""
    cdef const dirichlet_kernels* kernels = dirichlet_kernels_for(active_isa())
    cdef mixture prior = mixture(
        parameters.shape[0], parameters.shape[1], &coefficients[0], &parameters[0, 0]
    )
    assert prior.n_components <= MAX_COMPONENTS
    assert prior.n_outcomes == counts.shape[1] <= MAX_OUTCOMES
    result = np.empty((counts.shape[0], counts.shape[1]))
    cdef double[:, ::1] means = result
    with nogil:
        kernels.estimate(&prior, &counts[0, 0], &scales[0], counts.shape[0], &means[0, 0])
    return result


def mean_divergence_bits(const double[:, ::1] rows, const double[::1] background):
    cdef const dirichlet_kernels* kernels = dirichlet_kernels_for(active_isa())
    cdef double nats
    assert rows.shape[1] == background.shape[0] <= MAX_OUTCOMES
    with nogil:
        nats = kernels.divergence(&rows[0, 0], &background[0], rows.shape[0], rows.shape[1])
    return nats / M_LN2 / rows.shape[0]
