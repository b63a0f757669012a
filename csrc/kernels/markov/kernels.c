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
 * Range. s_t is 1, except that at every eighth position it is the power of two that brings the
 * largest cell into [1, 2), so scaling is exact. The caller flushes subnormals to zero: a state
 * that falls 2^-1022 behind is lost, and the processor's underflow flag says so. A second run with
 * a `floor` above what a cell can lose then gives an upper bound on the true total. Backward
 * leaves out the cells that Forward has as zero, hence w_t <= 2^1022 BACKWARD_UNIT. */
#include <stdbool.h>

#include "kernels/markov/kernels.h"

enum semiring { SUM_PRODUCT, MAX_PLUS };
enum {
    ROW_MULTIPLE = LANES_64 < 4 ? 4 : LANES_64,
    BLOCK_VECTORS = 8, /* enough independent sums to hide the latency of a multiply-add */
    SCALE_PERIOD = 8,
    COUNT_TILE = 32,
};

#define UNROLLED _Pragma("GCC unroll 8")

/* With few states a step is all latency, so those sizes get loops that are unrolled in full. */
#define WITH_CONSTANT_SIZE(n_states, function, ...) \
    ((n_states) == 2   ? function(2, __VA_ARGS__)   \
     : (n_states) == 3 ? function(3, __VA_ARGS__)   \
     : (n_states) == 4 ? function(4, __VA_ARGS__)   \
     : (n_states) == 8 ? function(8, __VA_ARGS__)   \
                       : function(n_states, __VA_ARGS__))

V_INLINE size_t row_size(size_t n) { return (n + ROW_MULTIPLE - 1) / ROW_MULTIPLE * ROW_MULTIPLE; }
V_INLINE size_t row_vectors(size_t n) { return row_size(n) / LANES_64; }

V_INLINE v_f64 times(enum semiring ring, v_f64 a, v_f64 b) {
    if (ring == MAX_PLUS) return a + b;
    return a * b;
}
V_INLINE v_f64 plus(enum semiring ring, v_f64 a, v_f64 b) {
    if (ring == MAX_PLUS) return max_f64(a, b);
    return a + b;
}
V_INLINE v_f64 times_plus(enum semiring ring, v_f64 a, v_f64 b, v_f64 c) {
    if (ring == MAX_PLUS) return max_f64(a + b, c);
    return fma_f64(a, b, c);
}

/* out = (in matrix) * emission + floor. */
struct product {
    enum semiring ring;
    size_t n_states;
    const double *in;
    const v_f64 *matrix, *emission; /* no emission in Backward */
    v_f64 floor, *out;
    /* Reading the matrix in turn forwards and backwards keeps most of it in a cache that it
     * just overflows. */
    bool is_reversed;
};

V_INLINE v_f64 emit(struct product p, size_t column, v_f64 reached) {
    if (!p.emission) return reached;
    if (p.ring == MAX_PLUS) return reached + p.emission[column];
    return fma_f64(reached, p.emission[column], p.floor);
}

/* A narrow block deals the states out to several partial sums. */
V_INLINE void multiply_block(struct product p, size_t column, const size_t n_vectors) {
    const size_t n_parts = n_vectors > 4 || p.n_states < 4 ? 1 : n_vectors > 2 || p.n_states < 8 ? 2 : 4;
    const ptrdiff_t step = p.is_reversed ? -1 : 1, stride = step * (ptrdiff_t)row_vectors(p.n_states);
    const size_t first = p.is_reversed ? p.n_states - 1 : 0;
    const double *in = p.in + first;
    const v_f64 *row = p.matrix + first * row_vectors(p.n_states) + column;
    v_f64 sums[4][BLOCK_VECTORS];
    ptrdiff_t i = 0, n = (ptrdiff_t)p.n_states;

    UNROLLED for (size_t part = 0; part < n_parts; part++, i++)
        UNROLLED for (size_t v = 0; v < n_vectors; v++)
            sums[part][v] = times(p.ring, splat_f64(in[i * step]), (row + i * stride)[v]);
    while (i + (ptrdiff_t)n_parts <= n)
        UNROLLED for (size_t part = 0; part < n_parts; part++, i++)
            UNROLLED for (size_t v = 0; v < n_vectors; v++)
                sums[part][v] =
                    times_plus(p.ring, splat_f64(in[i * step]), (row + i * stride)[v], sums[part][v]);
    for (; i < n; i++)
        UNROLLED for (size_t v = 0; v < n_vectors; v++)
            sums[0][v] = times_plus(p.ring, splat_f64(in[i * step]), (row + i * stride)[v], sums[0][v]);

    UNROLLED for (size_t v = 0; v < n_vectors; v++) {
        v_f64 sum = n_parts > 1 ? plus(p.ring, sums[0][v], sums[1][v]) : sums[0][v];
        if (n_parts > 2) sum = plus(p.ring, sum, plus(p.ring, sums[2][v], sums[3][v]));
        p.out[column + v] = emit(p, column + v, sum);
    }
}

V_INLINE void multiply(struct product p) {
    const size_t n_vectors = row_vectors(p.n_states);
    const size_t n_blocks = (n_vectors + BLOCK_VECTORS - 1) / BLOCK_VECTORS;
    p.is_reversed &= p.n_states > 32;
    for (size_t block = 0; block < n_blocks; block++) {
        size_t column = (p.is_reversed ? n_blocks - 1 - block : block) * BLOCK_VECTORS;
        switch (n_vectors - column) {
        case 1: multiply_block(p, column, 1); break;
        case 2: multiply_block(p, column, 2); break;
        case 3: multiply_block(p, column, 3); break;
        case 4: multiply_block(p, column, 4); break;
        case 5: multiply_block(p, column, 5); break;
        case 6: multiply_block(p, column, 6); break;
        case 7: multiply_block(p, column, 7); break;
        default: multiply_block(p, column, BLOCK_VECTORS);
        }
    }
}

/* Returns the exponent taken out of the row. */
V_INLINE int64_t rescale(v_f64 *row, size_t n_vectors, double *scale) {
    v_f64 top = row[0];
    for (size_t v = 1; v < n_vectors; v++) top = max_f64(top, row[v]);
    v_i64 biased = (v_i64)splat_f64(hmax_f64(top)) & 0x7ff0000000000000;
    v_f64 factor = (v_f64)(0x7fe0000000000000 - biased);
    for (size_t v = 0; v < n_vectors; v++) row[v] *= factor;
    *scale = factor[0];
    return (biased[0] >> 52) - 1023;
}

V_INLINE int64_t sweep(size_t n, enum semiring ring, struct dense_model model, struct chunk chunk,
                       double floor) {
    const size_t size = row_size(n);
    struct product p = {.ring = ring, .n_states = n, .floor = splat_f64(floor),
                        .matrix = (const v_f64 *)model.matrix};
    int64_t exponent = 0;
    for (size_t t = 0; t < chunk.length; t++) {
        p.in = chunk.rows + t * size;
        p.out = (v_f64 *)(chunk.rows + (t + 1) * size);
        p.emission = (const v_f64 *)(chunk.emissions + (size_t)chunk.codes[t] * size);
        p.is_reversed = t & 1;
        if (!p.emission) __builtin_unreachable();
        if (__builtin_expect(t == 0 && chunk.is_first, 0))
            for (size_t v = 0; v < row_vectors(n); v++)
                p.out[v] = emit(p, v, ((const v_f64 *)model.start)[v]);
        else
            multiply(p);
        if (ring == MAX_PLUS) continue;
        chunk.scales[t] = 1;
        if (t % SCALE_PERIOD == SCALE_PERIOD - 1)
            exponent += rescale(p.out, row_vectors(n), chunk.scales + t);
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
    for (size_t t = chunk.length; t--;) {
        const v_f64 *alpha = (const v_f64 *)(chunk.rows + (t + 1) * size);
        const v_f64 *emission = (const v_f64 *)(chunk.emissions + (size_t)chunk.codes[t] * size);
        v_f64 *weight = (v_f64 *)(chunk.weights + t * size);
        v_f64 *posterior = (v_f64 *)(chunk.posteriors + t * size);
        const double scale = chunk.scales[t];
        UNROLLED for (size_t v = 0; v < row_vectors(n); v++) {
            v_f64 b = beta[v], f = alpha[v];
            weight[v] = b * select_f64(f > 0, emission[v] * scale, splat_f64(0));
            posterior[v] = f * (1 / BACKWARD_UNIT) * b;
        }
        p.in = (const double *)weight;
        p.is_reversed = t & 1;
        multiply(p);
    }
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
        UNROLLED for (size_t v = 0; v < n_vectors; v++) ((v_f64 *)(counts + i * size))[v] += sums[i][v];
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

/* Of equally good predecessors, the last. */
V_INLINE size_t best_source(size_t n, const v_f64 *row, const v_f64 *column) {
    v_f64 top = row[0] + column[0];
    for (size_t v = 1; v < row_vectors(n); v++) top = max_f64(top, row[v] + column[v]);
    top = splat_f64(hmax_f64(top));
    size_t source = 0;
    for (size_t first = 0; first < n; first += 8) {
        uint64_t bytes = 0;
        UNROLLED for (size_t lane = 0; lane < 8; lane += LANES_64) {
            size_t v = (first + lane) / LANES_64;
            if (first + lane < n) bytes |= byte_mask((v_i8)(row[v] + column[v] == top)) << 8 * lane;
        }
        size_t last = first + (size_t)(63 - __builtin_clzll(bytes | 1)) / 8;
        source ^= (source ^ last) & -(size_t)(bytes != 0);
    }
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
            state = best_source(n, (const v_f64 *)row, (const v_f64 *)(into + state * size));
        }
    }
    return (int32_t)state;
}

static int32_t trace(const struct dense_model *model, const struct chunk *chunk, int32_t state) {
    return WITH_CONSTANT_SIZE(model->n_states, trace_back, *model, *chunk, (size_t)state);
}

DEFINE_KERNELS(markov) = {ROW_MULTIPLE, forward, backward, count, viterbi, trace};
