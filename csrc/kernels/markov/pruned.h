/* A Viterbi step that passes over sources that cannot win, which changes no bit of the result.
 *
 * Off the diagonal, A_ij <= reach_i + level_j. Given any lower bounds m_j on the new row, source i
 * improves none of them if v(i) + reach_i < min_j (m_j - level_j). The bounds come from the
 * diagonal and from the sources within `gap` of the most promising; then the few others that pass
 * the test are added. About a third of the sources are left, or a few if states tend to persist. */
#include <float.h>

enum { GROUP_VECTORS = 64 / LANES_64 };

/* Takes the rows of the matrix that the bits of `chosen` name. */
V_INLINE void relax_block(const double *in, const v_f64 *matrix, size_t stride, uint64_t chosen,
                          v_f64 *out, const int n_vectors) {
    v_f64 best[BLOCK_VECTORS];
    UNROLLED for (int v = 0; v < n_vectors; v++) best[v] = out[v];
    size_t row_bytes = stride * V_BYTES;
    /* Without these, GCC works out the address of each vector from scratch. */
    __asm__("" : "+r"(in), "+r"(matrix), "+r"(row_bytes));
    for (; chosen; chosen &= chosen - 1) {
        const size_t i = (unsigned)__builtin_ctzll(chosen);
        const v_f64 *row = (const v_f64 *)((const char *)matrix + i * row_bytes);
        const double score = in[i];
        __asm__("" : "+r"(row));
        UNROLLED for (int v = 0; v < n_vectors; v++)
            best[v] = times_plus(MAX_PLUS, score, row[v], best[v]);
    }
    UNROLLED for (int v = 0; v < n_vectors; v++) out[v] = best[v];
}

/* Takes the sources with low <= v(i) + reach_i < high. */
V_INLINE void relax(struct product p, const v_f64 *reach, double low, double high) {
    const size_t n_vectors = row_vectors(p.n_states);
    for (size_t first = 0; first < n_vectors; first += GROUP_VECTORS) {
        v_i64 bits = {0}, bit = 1 << lane_numbers();
        const size_t stop = first + GROUP_VECTORS < n_vectors ? first + GROUP_VECTORS : n_vectors;
        UNROLLED for (size_t v = first; v < stop; v++) {
            v_f64 promise = ((const v_f64 *)p.in)[v] + reach[v];
            v_i64 passes = (v_i64)(promise >= low);
            if (high < INFINITY) passes &= (v_i64)(promise < high);
            bits |= bit & passes;
            bit <<= LANES_64;
        }
        uint64_t chosen = (uint64_t)sum_of_lanes(bits);
        const size_t source = first * LANES_64;
        for (size_t column = 0; chosen && column < n_vectors; column += BLOCK_VECTORS)
            WITH_CONSTANT_WIDTH(n_vectors - column, relax_block, p.in + source,
                                p.matrix + source * n_vectors + column, n_vectors, chosen,
                                p.out + column);
    }
}

V_INLINE void multiply_pruned(struct product p, struct dense_model model, double *gap) {
    const size_t n_vectors = row_vectors(p.n_states);
    const v_f64 *in = (const v_f64 *)p.in, *diagonal = (const v_f64 *)model.diagonal;
    const v_f64 *reach = (const v_f64 *)model.reach, *level = (const v_f64 *)model.level;
    const v_f64 lowest = splat_f64(-DBL_MAX); /* keeps -inf out of differences */
    v_f64 tops = lowest, bounds = lowest;
    UNROLLED for (size_t v = 0; v < n_vectors; v++) {
        p.out[v] = in[v] + diagonal[v];
        tops = max_f64(tops, in[v] + reach[v]);
    }
    const double top = hmax_f64(tops), cut = top - *gap;
    relax(p, reach, cut, INFINITY);

    UNROLLED for (size_t v = 0; v < n_vectors; v++)
        bounds = max_f64(bounds, level[v] - max_f64(p.out[v], lowest));
    const double needed = -hmax_f64(bounds), rounding = 1e-10 + 1e-14 * fabs(top);
    const double low = needed - rounding > -DBL_MAX ? needed - rounding : -DBL_MAX;
    if (low < cut) relax(p, reach, low, cut);

    const double wanted = top - needed;
    *gap += ((wanted < 0 ? 0 : wanted > 32 ? 32 : wanted) - *gap) / 8;
    UNROLLED for (size_t v = 0; v < n_vectors; v++) p.out[v] += p.emission[v];
}
