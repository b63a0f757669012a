/* Forward in odds, a row (one token of each lane's sequence) at a time.
 *
 * Recurrence, with out_X(i, k) = M(i, k) tMX(k) + I(i, k) tIX(k) + D(i, k) tDX(k):
 *
 *   M(i, k) = eM(k, x_i) out_M(i - 1, k - 1)
 *   I(i, k) = eI(k, x_i) out_I(i - 1, k)
 *   D(i, k) =            out_D(i, k - 1)                    result = out_M(L, n)
 *
 * Local mode drops I_0 and I_n, adds entry F(i - 1) to what enters each M(i, k), and has
 *
 *   F(i) = stay F(i - 1) + sum over k of M(i, k)            result = F(L)
 *
 * The caller divides each out_X by tMX(k) and moves that factor to where out_X is used, which saves
 * three of thirteen multiplications. The slot of tMM(k) then holds its inverse, for local entries.
 *
 * Layout: `cells` holds the planes out_M, out_I, ratio and exponent, each [node][vector].
 *
 * Range: cells of a global row differ by any factor, and the least may carry the result in the end,
 * so each node of each lane has its own power of two, `exponent`. `ratio` converts from one node's
 * unit to the next one's. In a local row the flank can re-enter anywhere, so whatever is far below
 * it never matters, and one exponent serves the row. If no probability is zero, a row changes a
 * node's value by a bounded factor; the caller rescales before that can add up to 2^450, so what a
 * ratio loses by underflow is less than 2^-120 of the cell. */
#include "kernels/family/kernels.h"

enum { MM, MI, MD, IM, II, ID, DM, DI, DD, N_TRANSITIONS };
enum { OUT_MATCH, OUT_INSERT, RATIO, EXPONENT };
enum { MANTISSA_BITS = 52, EXPONENT_BIAS = 1023 };

typedef uint64_t v_bits V_VECTOR;

/* Added to a small whole number, this leaves it in the low bits of the mantissa. */
static const double INTEGER_SHIFT = 0x1p52;

V_INLINE v_f64 exponent_of(v_f64 x) {
    v_bits shifted = (v_bits)x >> MANTISSA_BITS | (v_bits)splat_f64(INTEGER_SHIFT);
    return (v_f64)shifted - (INTEGER_SHIFT + EXPONENT_BIAS);
}

/* Zero where the power is below the normal range. */
V_INLINE v_f64 power_of_two(v_f64 exponent) {
    v_f64 biased = max_f64(exponent, splat_f64(-EXPONENT_BIAS)) + (INTEGER_SHIFT + EXPONENT_BIAS);
    return (v_f64)((v_bits)biased << MANTISSA_BITS);
}

V_INLINE v_f64 *plane(const struct family_batch *batch, int which) {
    return (v_f64 *)batch->cells + (size_t)which * (batch->n_nodes + 1) * (size_t)batch->n_vectors;
}

struct emissions {
    v_f64 match, insert;
};

/* Node k of a vector's rows. Loads limit AVX2, so there each (M, I) pair is loaded whole. */
V_INLINE struct emissions gather(const double *const *rows, size_t k) {
#if V_BYTES == 32 && (defined(__clang__) || __GNUC__ >= 12)
    typedef double pair __attribute__((vector_size(16), aligned(8), may_alias));
#define PAIR(lane) ((const pair *)rows[lane])[k]
    v_f64 even = __builtin_shufflevector(PAIR(0), PAIR(2), 0, 1, 2, 3);
    v_f64 odd = __builtin_shufflevector(PAIR(1), PAIR(3), 0, 1, 2, 3);
    return (struct emissions){__builtin_shufflevector(even, odd, 0, 4, 2, 6),
                              __builtin_shufflevector(even, odd, 1, 5, 3, 7)};
#else
    double match[LANES_64], insert[LANES_64];
    for (int lane = 0; lane < LANES_64; lane++) {
        match[lane] = rows[lane][2 * k];
        insert[lane] = rows[lane][2 * k + 1];
    }
    return (struct emissions){load_f64(match), load_f64(insert)};
#endif
}

struct node {
    v_f64 match[MAX_FAMILY_VECTORS], insert[MAX_FAMILY_VECTORS], delete[MAX_FAMILY_VECTORS];
};

/* One out_X for each vector. Delete comes last, since it is ready last. */
V_INLINE void leave(const struct node *node, const double *weights, size_t width, v_f64 *out) {
    v_f64 by_insert = splat_f64(weights[IM]), by_delete = splat_f64(weights[DM]);
    for (size_t v = 0; v < width; v++) {
        v_f64 emitted = fma_f64(node->insert[v], by_insert, node->match[v]);
        out[v] = fma_f64(node->delete[v], by_delete, emitted);
    }
}

/* Row 0: Begin, and the delete states that follow it. */
static void start(struct family_batch *batch) {
    size_t width = (size_t)batch->n_vectors;
    static const double begin[] = {1, 1, 1};
    double reached = batch->is_local ? 0 : 1, exponent = 0;
    for (size_t k = 0; k <= batch->n_nodes; k++) {
        const double *t = k ? batch->transitions + N_TRANSITIONS * k + DM : begin;
        int shift;
        double next = frexp(reached * t[MD], &shift);
        for (size_t at = k * width; at < (k + 1) * width; at++) {
            plane(batch, OUT_MATCH)[at] = splat_f64(reached * t[MM]);
            plane(batch, OUT_INSERT)[at] = splat_f64(reached * t[MI]);
            plane(batch, RATIO)[at] = splat_f64(ldexp(1, -shift));
            plane(batch, EXPONENT)[at] = splat_f64(exponent);
        }
        reached = next;
        exponent += shift;
    }
    for (int lane = 0; lane < MAX_FAMILY_LANES; lane++) {
        batch->flank[lane] = 1;
        batch->flank_exponent[lane] = 0;
    }
}

V_INLINE void advance_row(struct family_batch *batch, const size_t width, const int is_local) {
    v_f64 *out_match = plane(batch, OUT_MATCH), *out_insert = plane(batch, OUT_INSERT);
    const v_f64 *ratio = plane(batch, RATIO);
    const double *transitions = batch->transitions, *odds[MAX_FAMILY_VECTORS * LANES_64];
    const size_t n_nodes = batch->n_nodes;
    memcpy(odds, batch->odds, sizeof odds);

    struct node node;
    v_f64 diagonal[MAX_FAMILY_VECTORS], entering[MAX_FAMILY_VECTORS], flank[MAX_FAMILY_VECTORS];
    for (size_t v = 0; v < width; v++) {
        v_f64 before = load_f64(batch->flank + v * LANES_64);
        entering[v] = before * load_f64(batch->entry + v * LANES_64);
        flank[v] = before * load_f64(batch->stay + v * LANES_64);
        node.delete[v] = splat_f64(0);
        diagonal[v] = entering[v] * (is_local ? transitions[MM] : 0);
    }
    for (size_t k = is_local ? 1 : 0; k <= n_nodes; k++) {
        const double *t = transitions + N_TRANSITIONS * k;
        size_t at = k * width;
#pragma GCC unroll 2
        for (size_t v = 0; v < width; v++) {
            struct emissions emitted = gather(odds + v * LANES_64, k);
            node.match[v] = diagonal[v] * emitted.match;
            node.insert[v] = out_insert[at + v] * emitted.insert;
            if (is_local) {
                diagonal[v] = fma_f64(entering[v], splat_f64(t[MM]), out_match[at + v]);
                flank[v] += node.match[v];
            } else {
                diagonal[v] = out_match[at + v] * ratio[at + v];
            }
        }
        leave(&node, t + MM, width, out_match + at);
        leave(&node, t + MI, width, out_insert + at);
        leave(&node, t + MD, width, node.delete);
        for (size_t v = 0; !is_local && v < width; v++) node.delete[v] *= ratio[at + v];
    }
    for (size_t v = 0; is_local && v < width; v++) {
        out_insert[n_nodes * width + v] = splat_f64(0);
        store_f64(batch->flank + v * LANES_64, flank[v]);
    }
}

static void advance(struct family_batch *batch) {
    if (batch->is_local)
        batch->n_vectors == 1 ? advance_row(batch, 1, 1) : advance_row(batch, 2, 1);
    else
        batch->n_vectors == 1 ? advance_row(batch, 1, 0) : advance_row(batch, 2, 0);
}

static void rescale_nodes(struct family_batch *batch) {
    size_t width = (size_t)batch->n_vectors, n_cells = (batch->n_nodes + 1) * width;
    v_f64 *out_match = plane(batch, OUT_MATCH), *out_insert = plane(batch, OUT_INSERT);
    v_f64 *ratio = plane(batch, RATIO), *exponent = plane(batch, EXPONENT);
    for (size_t at = 0; at < n_cells; at++) {
        v_f64 shift = exponent_of(out_insert[at]), factor = power_of_two(-shift);
        out_match[at] *= factor;
        out_insert[at] *= factor;
        exponent[at] += shift;
        if (at >= width) ratio[at - width] = power_of_two(exponent[at - width] - exponent[at]);
    }
}

static void rescale_row(struct family_batch *batch) {
    size_t width = (size_t)batch->n_vectors, n_cells = (batch->n_nodes + 1) * width;
    v_f64 *out_match = plane(batch, OUT_MATCH), *out_insert = plane(batch, OUT_INSERT);
    for (size_t v = 0; v < width; v++) {
        double *flank = batch->flank + v * LANES_64, *total = batch->flank_exponent + v * LANES_64;
        v_f64 shift = exponent_of(load_f64(flank)), factor = power_of_two(-shift);
        store_f64(flank, load_f64(flank) * factor);
        store_f64(total, load_f64(total) + shift);
        for (size_t at = v; at < n_cells; at += width) {
            out_match[at] *= factor;
            out_insert[at] *= factor;
        }
    }
}

static void rescale(struct family_batch *batch) {
    batch->is_local ? rescale_row(batch) : rescale_nodes(batch);
}

static double log_odds(const struct family_batch *batch, int lane) {
    if (batch->is_local) return log(batch->flank[lane]) + M_LN2 * batch->flank_exponent[lane];
    size_t at = batch->n_nodes * (size_t)batch->n_vectors + (size_t)lane / LANES_64;
    return log(plane(batch, OUT_MATCH)[at][lane % LANES_64]) +
           M_LN2 * plane(batch, EXPONENT)[at][lane % LANES_64];
}

DEFINE_KERNELS(family) = {LANES_64, start, advance, rescale, log_odds};
