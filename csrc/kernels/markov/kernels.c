/* With transitions A, the emission column e_t of position t, and * taken state by state:
 *
 *   Forward    f_t = (f_t-1 A) * e_t * s_t                 the first row starts from `start`
 *   Backward   w_t = b_t * e_t * s_t,  b_t-1 = A w_t       the posterior is f_t * b_t
 *   Counts     C_ij += f_t-1(i) w_t(j)                     the expected count is A_ij C_ij
 *   Viterbi    v_t(j) = max_i (v_t-1(i) + A_ij) + e_t(j)   in logarithms
 *
 * Layout. States lie along the lanes, as doubles. Every row is aligned and padded with zero
 * probability, and matrices are padded to squares. Viterbi stores no pointers: the traceback
 * repeats the maximum for the one state that it needs.
 *
 * Range. s_t is 1, except that at every 16th position it is the power of two that brings the
 * largest cell into [1, 2), so scaling is exact. The caller flushes subnormals to zero: a state
 * that falls 2^-1022 behind is lost, and the processor's underflow flag says so. A second run with
 * a `floor` above what a cell can lose then gives an upper bound on the true total. Backward
 * leaves out the cells that Forward has as zero, hence w_t <= 2^1022 BACKWARD_UNIT. */
#include "kernels/markov/kernels.h"
#include "kernels/markov/product.h"
#include "kernels/markov/pruned.h"

enum { SCALE_PERIOD = 16, COUNT_TILE = 32, FEWEST_STATES_TO_PRUNE = 44 };

V_INLINE bool is_scaled(size_t t) { return t % SCALE_PERIOD == SCALE_PERIOD - 1; }
V_INLINE double larger(double a, double b) { return a > b ? a : b; }

/* The power of two that brings `top` into [1, 2); adds the exponent taken out to a total. */
V_INLINE double scale_for(double top, int64_t *exponent) {
    union { double number; int64_t bits; } value = {top};
    *exponent += (value.bits >> 52) - 1023;
    value.bits = (2046 - (value.bits >> 52)) << 52;
    return value.number;
}

V_INLINE double rescale(v_f64 *row, size_t n_vectors, int64_t *exponent) {
    v_f64 top = row[0];
    for (size_t v = 1; v < n_vectors; v++) top = max_f64(top, row[v]);
    const double scale = scale_for(hmax_f64(top), exponent);
    for (size_t v = 0; v < n_vectors; v++) row[v] *= scale;
    return scale;
}

/* Two states are quickest in scalar registers, with no shuffle or store between steps. */
V_INLINE int64_t sweep_pair(enum semiring ring, struct dense_model model, struct chunk chunk) {
    const size_t size = row_size(2);
    const double a00 = model.matrix[0], a01 = model.matrix[1];
    const double a10 = model.matrix[size], a11 = model.matrix[size + 1];
    double x = chunk.rows[0], y = chunk.rows[1];
    int64_t exponent = 0;
    for (size_t t = 0; t < chunk.length; t++) {
        const double *e = chunk.emissions + (size_t)chunk.codes[t] * size, from_x = x, from_y = y;
        double *out = chunk.rows + (t + 1) * size;
        if (__builtin_expect(t == 0 && chunk.is_first, 0)) {
            x = ring == MAX_PLUS ? model.start[0] + e[0] : model.start[0] * e[0];
            y = ring == MAX_PLUS ? model.start[1] + e[1] : model.start[1] * e[1];
        } else if (ring == MAX_PLUS) {
            x = larger(from_x + a00, from_y + a10) + e[0];
            y = larger(from_x + a01, from_y + a11) + e[1];
        } else {
            x = from_x * (a00 * e[0]) + from_y * (a10 * e[0]);
            y = from_x * (a01 * e[1]) + from_y * (a11 * e[1]);
        }
        if (ring == SUM_PRODUCT) {
            chunk.scales[t] = 1;
            if (is_scaled(t)) {
                const double scale = chunk.scales[t] = scale_for(larger(x, y), &exponent);
                x *= scale, y *= scale;
            }
        }
        for (size_t v = 0; v < row_vectors(2); v++)
            ((v_f64 *)out)[v] = splat_f64(ring == MAX_PLUS ? -INFINITY : 0);
        out[0] = x, out[1] = y;
    }
    return exponent;
}

V_INLINE int64_t sweep(size_t n, enum semiring ring, struct dense_model model, struct chunk chunk,
                       double floor) {
    if (n == 2 && floor == 0) return sweep_pair(ring, model, chunk);
    const size_t size = row_size(n);
    struct product p = {.ring = ring, .n_states = n, .floor = splat_f64(floor),
                        .matrix = (const v_f64 *)model.matrix};
    int64_t exponent = 0;
    double gap = 1;
    held_row held = hold(IS_HELD(n) ? n : 0, chunk.rows);
    for (size_t t = 0; t < chunk.length; t++) {
        p.in = chunk.rows + t * size;
        p.out = (v_f64 *)(chunk.rows + (t + 1) * size);
        p.emission = (const v_f64 *)(chunk.emissions + (size_t)chunk.codes[t] * size);
        p.is_reversed = t & 1;
        if (!p.emission) __builtin_unreachable();
        if (__builtin_expect(t == 0 && chunk.is_first, 0)) {
            for (size_t v = 0; v < row_vectors(n); v++)
                p.out[v] = emit(p, v, ((const v_f64 *)model.start)[v]);
            if (IS_HELD(n)) held = hold(n, p.out);
        } else if (IS_HELD(n)) {
            put_down(n, held = multiply_held(p, held), p.out);
        } else if (ring == MAX_PLUS && n >= FEWEST_STATES_TO_PRUNE) {
            multiply_pruned(p, model, &gap);
        } else {
            multiply(p);
        }
        if (ring == MAX_PLUS) continue;
        chunk.scales[t] = 1;
        if (is_scaled(t)) {
            chunk.scales[t] = rescale(p.out, row_vectors(n), &exponent);
            if (IS_HELD(n)) held = hold(n, p.out);
        }
    }
    return exponent;
}

static int64_t forward(const struct dense_model *model, const struct chunk *chunk, double floor) {
    return WITH_CONSTANT_SIZE(model->n_states, sweep, SUM_PRODUCT, *model, *chunk, floor);
}

static void viterbi(const struct dense_model *model, const struct chunk *chunk) {
    WITH_CONSTANT_SIZE(model->n_states, sweep, MAX_PLUS, *model, *chunk, 0);
}

V_INLINE void sweep_back(size_t n, struct dense_model model, struct chunk chunk, v_f64 *beta) {
    const size_t size = row_size(n);
    struct product p = {.ring = SUM_PRODUCT, .n_states = n, .out = beta,
                        .matrix = (const v_f64 *)model.transposed};
    held_row held = hold(IS_HELD(n) ? n : 0, beta);
    for (size_t t = chunk.length; t--;) {
        const v_f64 *alpha = (const v_f64 *)(chunk.rows + (t + 1) * size);
        const v_f64 *emission = (const v_f64 *)(chunk.emissions + (size_t)chunk.codes[t] * size);
        v_f64 *weight = (v_f64 *)(chunk.weights + t * size);
        v_f64 *posterior = (v_f64 *)(chunk.posteriors + t * size);
        const double scale = chunk.scales[t];
        UNROLLED for (size_t v = 0; v < row_vectors(n); v++) {
            const v_f64 f = alpha[v], b = IS_HELD(n) ? held.vectors[v] : beta[v];
            const v_f64 w = b * select_f64(f > 0, emission[v] * scale, splat_f64(0));
            posterior[v] = f * (1 / BACKWARD_UNIT) * b;
            weight[v] = w;
            if (IS_HELD(n)) held.vectors[v] = w;
        }
        p.in = (const double *)weight;
        p.is_reversed = t & 1;
        if (IS_HELD(n)) held = multiply_held(p, held);
        else multiply(p);
    }
    if (IS_HELD(n)) put_down(n, held, beta);
}

static void backward(const struct dense_model *model, const struct chunk *chunk, double *beta) {
    WITH_CONSTANT_SIZE(model->n_states, sweep_back, *model, *chunk, (v_f64 *)beta);
}

/* Four rows of counts by one or two vectors, held in registers over `length` positions. */
V_INLINE void count_block(const double *alpha, const double *weights, size_t length, size_t size,
                          double *counts, const size_t n_vectors) {
    v_f64 sums[4][2] = {{{0}}};
    for (size_t t = 0; t < length; t++, alpha += size, weights += size)
        UNROLLED for (size_t i = 0; i < 4; i++)
            UNROLLED for (size_t v = 0; v < n_vectors; v++)
                sums[i][v] = fma_f64(splat_f64(alpha[i]), ((const v_f64 *)weights)[v], sums[i][v]);
    UNROLLED for (size_t i = 0; i < 4; i++)
        UNROLLED for (size_t v = 0; v < n_vectors; v++)
            ((v_f64 *)(counts + i * size))[v] += sums[i][v];
}

static void count(const struct dense_model *model, const struct chunk *chunk, double *counts) {
    const size_t size = row_size(model->n_states);
    for (size_t t = 0; t < chunk->length; t += COUNT_TILE) {
        size_t length = chunk->length - t < COUNT_TILE ? chunk->length - t : COUNT_TILE;
        for (size_t i = 0; i < model->n_states; i += 4) {
            const double *alpha = chunk->rows + t * size + i, *weights = chunk->weights + t * size;
            size_t j = 0;
            for (; j + 2 * LANES_64 <= size; j += 2 * LANES_64)
                count_block(alpha, weights + j, length, size, counts + i * size + j, 2);
            if (j < size) count_block(alpha, weights + j, length, size, counts + i * size + j, 1);
        }
    }
}

/* The source whose score gives `result`; if rounding or a tie leaves several, the last best. */
V_INLINE size_t find_source(size_t n, const v_f64 *row, const v_f64 *column, double emission,
                            double result) {
    const int64_t one_match = (int64_t)1 << 32;
    v_i64 matches = {0}, tickets = lane_numbers() + one_match;
    UNROLLED for (size_t v = 0; v < row_vectors(n); v++, tickets += (int64_t)LANES_64)
        matches += tickets & (v_i64)(row[v] + column[v] + emission == result);
    size_t source = (size_t)(sum_of_lanes(matches) - one_match);
    if (__builtin_expect(source < n, 1)) return source;

    const double *scores = (const double *)row, *into = (const double *)column;
    source = 0;
    for (size_t i = 1; i < n; i++)
        if (scores[i] + into[i] >= scores[source] + into[source]) source = i;
    return source;
}

V_INLINE int32_t trace_back(size_t n, struct dense_model model, struct chunk chunk, size_t state) {
    const size_t size = row_size(n);
    for (size_t t = chunk.length; t--;) {
        const double *row = chunk.rows + t * size, *into = model.transposed;
        chunk.path[t] = (int32_t)state;
        if (n == 2) { /* deciding for both states takes the arithmetic out of the chain */
            size_t sources = (size_t)(row[1] + into[1] >= row[0] + into[0]) |
                             (size_t)(row[1] + into[size + 1] >= row[0] + into[size]) << 1;
            state = sources >> state & 1;
        } else {
            const double emission = chunk.emissions[(size_t)chunk.codes[t] * size + state];
            state = find_source(n, (const v_f64 *)row, (const v_f64 *)(into + state * size),
                                emission, row[size + state]);
        }
    }
    return (int32_t)state;
}

static int32_t trace(const struct dense_model *model, const struct chunk *chunk, int32_t state) {
    return WITH_CONSTANT_SIZE(model->n_states, trace_back, *model, *chunk, (size_t)state);
}

DEFINE_KERNELS(markov) = {ROW_MULTIPLE, forward, backward, count, viterbi, trace};
