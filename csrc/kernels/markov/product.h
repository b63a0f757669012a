/* One step of Forward, Backward or Viterbi: a row times a matrix, laid out as kernels.c says. */
#include <stdbool.h>

enum semiring { SUM_PRODUCT, MAX_PLUS };
enum {
    ROW_MULTIPLE = LANES_64 < 4 ? 4 : LANES_64,
    BLOCK_VECTORS = 8, /* enough independent sums to hide the latency of a multiply-add */
};

#define UNROLLED _Pragma("GCC unroll 8")

/* With few states a step is all latency, so those sizes get loops that are unrolled in full. */
#define WITH_CONSTANT_SIZE(n_states, function, ...) \
    ((n_states) == 2   ? function(2, __VA_ARGS__)   \
     : (n_states) == 3 ? function(3, __VA_ARGS__)   \
     : (n_states) == 4 ? function(4, __VA_ARGS__)   \
     : (n_states) == 5 ? function(5, __VA_ARGS__)   \
     : (n_states) == 6 ? function(6, __VA_ARGS__)   \
     : (n_states) == 7 ? function(7, __VA_ARGS__)   \
     : (n_states) == 8 ? function(8, __VA_ARGS__)   \
                       : function(n_states, __VA_ARGS__))

/* Calls a function on a block of BLOCK_VECTORS, or on the fewer that are left. */
#define WITH_CONSTANT_WIDTH(n_left, function, ...)     \
    switch (n_left) {                                  \
    case 1: function(__VA_ARGS__, 1); break;           \
    case 2: function(__VA_ARGS__, 2); break;           \
    case 3: function(__VA_ARGS__, 3); break;           \
    case 4: function(__VA_ARGS__, 4); break;           \
    case 5: function(__VA_ARGS__, 5); break;           \
    case 6: function(__VA_ARGS__, 6); break;           \
    case 7: function(__VA_ARGS__, 7); break;           \
    default: function(__VA_ARGS__, BLOCK_VECTORS);     \
    }

V_INLINE int64_t sum_of_lanes(v_i64 v) {
    int64_t sum = 0;
    UNROLLED for (int lane = 0; lane < LANES_64; lane++) sum += v[lane];
    return sum;
}

V_INLINE v_i64 lane_numbers(void) {
    v_i64 numbers = {0};
    UNROLLED for (int lane = 0; lane < LANES_64; lane++) numbers[lane] = lane;
    return numbers;
}

V_INLINE size_t row_size(size_t n) { return (n + ROW_MULTIPLE - 1) / ROW_MULTIPLE * ROW_MULTIPLE; }
V_INLINE size_t row_vectors(size_t n) { return row_size(n) / LANES_64; }

/* a + b, on the multiply-add units: AMD's adders are the units that also take maxima. The result
 * has the same bits, and the empty asm keeps the compiler from noticing. */
V_INLINE v_f64 add_beside_max(double a, v_f64 b) {
#if defined(__x86_64__) && V_BYTES >= 32
    double one = 1;
    __asm__("" : "+x"(one));
    return fma_f64(b, splat_f64(one), splat_f64(a));
#else
    return a + b;
#endif
}

V_INLINE v_f64 times(enum semiring ring, double a, v_f64 b) {
    if (ring == MAX_PLUS) return a + b;
    return a * b;
}
V_INLINE v_f64 plus(enum semiring ring, v_f64 a, v_f64 b) {
    if (ring == MAX_PLUS) return max_f64(a, b);
    return a + b;
}
V_INLINE v_f64 times_plus(enum semiring ring, double a, v_f64 b, v_f64 c) {
    if (ring == MAX_PLUS) return max_f64(add_beside_max(a, b), c);
    return fma_f64(splat_f64(a), b, c);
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

V_INLINE v_f64 total(enum semiring ring, size_t n_parts, v_f64 a, v_f64 b, v_f64 c, v_f64 d) {
    if (n_parts == 1) return a;
    if (n_parts == 2) return plus(ring, a, b);
    return plus(ring, plus(ring, a, b), plus(ring, c, d));
}

/* A narrow block deals the states out to several partial sums. */
V_INLINE void multiply_block(struct product p, ptrdiff_t column, const int n_vectors) {
    const size_t n_parts = n_vectors > 4 || p.n_states < 4   ? 1
                           : n_vectors > 2 || p.n_states < 8 ? 2
                                                             : 4;
    const ptrdiff_t step = p.is_reversed ? -1 : 1;
    const ptrdiff_t stride = step * (ptrdiff_t)row_vectors(p.n_states);
    const size_t first = p.is_reversed ? p.n_states - 1 : 0;
    const double *in = p.in + first;
    const v_f64 *row = p.matrix + first * row_vectors(p.n_states) + column;
    v_f64 sums[4][BLOCK_VECTORS] = {{{0}}};
    ptrdiff_t i = 0, n = (ptrdiff_t)p.n_states;

    UNROLLED for (size_t part = 0; part < n_parts; part++, i++)
        UNROLLED for (ptrdiff_t v = 0; v < n_vectors; v++)
            sums[part][v] = times(p.ring, in[i * step], row[i * stride + v]);
    while (i + (ptrdiff_t)n_parts <= n)
        UNROLLED for (size_t part = 0; part < n_parts; part++, i++)
            UNROLLED for (ptrdiff_t v = 0; v < n_vectors; v++)
                sums[part][v] =
                    times_plus(p.ring, in[i * step], row[i * stride + v], sums[part][v]);
    for (; i < n; i++)
        UNROLLED for (ptrdiff_t v = 0; v < n_vectors; v++)
            sums[0][v] = times_plus(p.ring, in[i * step], row[i * stride + v], sums[0][v]);

    UNROLLED for (ptrdiff_t v = 0; v < n_vectors; v++) {
        v_f64 sum = total(p.ring, n_parts, sums[0][v], sums[1][v], sums[2][v], sums[3][v]);
        p.out[column + v] = emit(p, column + v, sum);
    }
}

V_INLINE void multiply(struct product p) {
    const size_t n_vectors = row_vectors(p.n_states);
    const size_t n_blocks = (n_vectors + BLOCK_VECTORS - 1) / BLOCK_VECTORS;
    p.is_reversed &= p.n_states > 32;
    for (size_t block = 0; block < n_blocks; block++) {
        size_t column = (p.is_reversed ? n_blocks - 1 - block : block) * BLOCK_VECTORS;
        WITH_CONSTANT_WIDTH(n_vectors - column, multiply_block, p, column);
    }
}

/* With few states a row goes from step to step in registers, and its lanes are spread by shuffles,
 * which is quicker than a store and a load. The number of states must be a constant. */
typedef struct { v_f64 vectors[8 / LANES_64]; } held_row;
#define IS_HELD(n_states) (__builtin_constant_p(n_states) && (n_states) <= 8)

V_INLINE held_row hold(size_t n_states, const void *row) {
    held_row held = {{{0}}};
    UNROLLED for (size_t v = 0; v < row_vectors(n_states); v++)
        held.vectors[v] = ((const v_f64 *)row)[v];
    return held;
}

V_INLINE void put_down(size_t n_states, held_row held, void *row) {
    UNROLLED for (size_t v = 0; v < row_vectors(n_states); v++) ((v_f64 *)row)[v] = held.vectors[v];
}

V_INLINE held_row multiply_held(struct product p, held_row in) {
    const size_t n = p.n_states, n_vectors = row_vectors(n), n_parts = n < 4 ? 1 : n < 8 ? 2 : 4;
    held_row out = in;
    UNROLLED for (size_t v = 0; v < n_vectors; v++) {
        v_f64 sums[4] = {{0}};
        UNROLLED for (size_t i = 0; i < n; i++) {
            const double value = in.vectors[i / LANES_64][i % LANES_64];
            const v_f64 cell = p.matrix[i * n_vectors + v];
            const size_t part = i % n_parts;
            if (i < n_parts) sums[part] = times(p.ring, value, cell);
            else if (p.ring == MAX_PLUS) sums[part] = max_f64(value + cell, sums[part]);
            else sums[part] = fma_f64(splat_f64(value), cell, sums[part]);
        }
        out.vectors[v] = emit(p, v, total(p.ring, n_parts, sums[0], sums[1], sums[2], sums[3]));
    }
    return out;
}
