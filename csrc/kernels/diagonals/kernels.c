/* An ungapped filter that takes two bases at a step.
 *
 *   V(i,k) = max(0, V(i-2,k-2) + u_k(x_i) + u_{k+1}(x_{i+1}))         for even i
 *
 * Sixteen pairs of bases make a table that still fits the first cache, and there are half as many
 * cells. A stretch of a diagonal loses at most its first and last base to the pairing, so with the
 * level lowered by two match scores no seed is missed. The caller rescans the marked diagonals.
 *
 * Layout. Cells of even nodes are followed by those of odd nodes. A bundle of them lives in `depth`
 * registers, and only the last changes lanes. Nothing is cleared between the two halves or between
 * sequences: what leaks across can only add marks.
 *
 * Range. V - 128 is a signed byte, so the floor costs nothing. A cell that reaches the level goes
 * back to 0, as its diagonal is marked already. */
#include "kernels/diagonals/kernels.h"

static void pair_up(const uint8_t *restrict codes, ptrdiff_t n_pairs, uint8_t unknown,
                    uint8_t *restrict pairs) {
#define CLASS_OF(code) (uint8_t)((code) < CLASS_N ? (code) : (code) == unknown ? CLASS_N : CLASS_OTHER)
    for (ptrdiff_t p = 0; p < n_pairs; p++)
        pairs[p] = (uint8_t)(CLASS_OF(codes[2 * p]) * N_CLASSES + CLASS_OF(codes[2 * p + 1]));
}

V_INLINE void mark_at_depth(const struct pair_bundle *bundle, const struct pair_target *target,
                            const int depth) {
    const v_i8 *table = (const v_i8 *)bundle->table;
    const v_i8 below = splat_i8((int8_t)(target->level - 1 + INT8_MIN));
    const uint8_t *pairs = target->pairs;
    const int8_t *carry_in = target->carry_in;
    int8_t *carry_out = target->carry_out;
    v_i8 v[MAX_PAIR_DEPTH];
    for (int q = 0; q < depth; q++) v[q] = splat_i8(INT8_MIN);

    for (ptrdiff_t p = 0, n_pairs = target->n_pairs; p < n_pairs; p++) {
        const v_i8 *scores = table + pairs[p] * depth;
        /* Four bytes move where one counts: that needs no shuffle. */
        int32_t entering, leaving = ((v_i32)v[depth - 1])[0];
        memcpy(&entering, carry_in + p, 4);
        memcpy(carry_out + p, &leaving, 4);
        v_i8 first = V_SHIFT_DOWN(v[depth - 1], (v_i8)splat_i32(entering), 1), top = first;
#pragma GCC unroll 12
        for (int q = depth - 1; q >= 0; q--) {
            v[q] = adds_i8(q ? v[q - 1] : first, scores[q]);
            top = q == depth - 1 ? v[q] : max_i8(top, v[q]);
        }
        if (__builtin_expect(!V_ANY(top > below), 1)) continue;
#pragma GCC unroll 12
        for (int q = 0; q < depth; q++) {
            for (uint64_t lanes = byte_mask(v[q] > below); lanes; lanes &= lanes - 1)
                target->marks[2 * p - bundle->nodes[q * V_BYTES + __builtin_ctzll(lanes)]] = 1;
            v[q] = select_i8(v[q] > below, splat_i8(INT8_MIN), v[q]);
        }
    }
}

static void mark(const struct pair_bundle *bundle, const struct pair_target *target) {
#define AT_DEPTH(n) \
    if (bundle->depth == n) mark_at_depth(bundle, target, n);
    AT_DEPTH(2) AT_DEPTH(4) AT_DEPTH(6) AT_DEPTH(8) AT_DEPTH(10) AT_DEPTH(12)
}

DEFINE_KERNELS(diagonals) = {.vector_bytes = V_BYTES, .pair_up = pair_up, .mark = mark};
