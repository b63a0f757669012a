/* Optimal accuracy: the path with the greatest sum of posteriors.
 *
 *   M(i,k) = pM(i,k) + max(M(i-1,k-1), I(i-1,k-1), D(i-1,k-1), N(i-1))
 *   I(i,k) = pI(i,k) + max(M(i-1,k), I(i-1,k))
 *   D(i,k) = max(M(i,k-1), D(i,k-1))
 *
 * A model with impossible steps gets a second instance of the loop, which leaves those out.
 *
 * Layout. A row is M and I by stripe, then the D that enters each lane; other Ds are recomputed.
 * Lanes past the last node hold sums that no real cell reads, and that never exceed a real path's.
 *
 * Range. Sums are non-negative or -inf, so they order as their bits do as integers. */

V_INLINE v_f32 greater_sum(v_f32 a, v_f32 b) { return (v_f32)max_i32((v_i32)a, (v_i32)b); }

V_INLINE void accuracy_rows(const struct tables *t, const struct accuracy_sweep *sweep,
                            const int closed) {
    const int Q = t->stripes;
    const v_f32 *posterior = (const v_f32 *)sweep->posteriors, *lanes = (const v_f32 *)t->lane_steps;
    const v_f32 none = splat_f32(-INFINITY);
    v_f32 *above = (v_f32 *)sweep->sums, *usage = (v_f32 *)sweep->usage;
#define VIA(chance, sum) (closed ? select_f32((chance) > 0, sum, none) : (sum))

    for (ptrdiff_t i = 1; i <= sweep->n_rows; i++, above += 2 * Q + 1) {
        const v_f32 *step = (const v_f32 *)t->odds_steps, flank = splat_f32(sweep->left_flank[i - 1]);
        v_f32 *row = above + 2 * Q + 1, d_above = above[2 * Q], diagonal = none;
        v_f32 d = none, top = none, first_posterior = posterior[0];
        for (int q = 0; q < Q; q++, step += N_ODDS_STEPS, posterior += 2) {
            v_f32 m_above = above[2 * q], i_above = above[2 * q + 1];
            v_f32 m = posterior[0] + greater_sum(diagonal, VIA(step[O_ENTRY], flank));
            row[2 * q] = m;
            row[2 * q + 1] =
                posterior[1] + greater_sum(VIA(step[O_MI], m_above), VIA(step[O_II], i_above));
            usage[q] += posterior[0];
            diagonal = greater_sum(greater_sum(VIA(step[O_MM], m_above), i_above),
                                   VIA(step[O_DM], d_above));
            d_above = greater_sum(VIA(step[O_MD], m_above), VIA(step[O_DD], d_above));
            top = greater_sum(top, m);
            if (closed) d = greater_sum(VIA(step[O_MD], m), VIA(step[O_DD], d));
        }
        /* The first stripe's diagonal is only now known. */
        v_f32 m = row[0] = greater_sum(row[0], first_posterior + V_SHIFT_UP(diagonal, none, 1));
        top = greater_sum(top, m);
        if (closed) {
            step = (const v_f32 *)t->odds_steps;
            m = VIA(step[O_MD], m);
            for (int q = 1; q < Q; q++) m = VIA(step[q * N_ODDS_STEPS + O_DD], m);
        }
        v_f32 carry = V_SHIFT_UP(closed ? greater_sum(d, m) : top, none, 1);
#define SCAN_BEST(s) \
    carry = greater_sum(carry, VIA(lanes[L_SPAN_OPEN + s], V_SHIFT_UP(carry, none, 1 << s)));
        FOR_EACH_SCAN_STEP(SCAN_BEST)
        row[2 * Q] = carry;
        sweep->row_best[i] = hmax_f32(top);
    }
}

static void accuracy(const struct tables *t, const struct accuracy_sweep *sweep) {
    if (t->has_closed_steps) accuracy_rows(t, sweep, 1);
    else accuracy_rows(t, sweep, 0);
}

static void expected_odds(const struct tables *t, const float *usage, float *excess) {
    const v_f32 *odds = (const v_f32 *)t->odds;
    for (int a = 0; a < t->model.n_canonical; a++) {
        v_f32 sum = splat_f32(0);
        for (int q = 0; q < t->stripes; q++) sum = fma_f32(((const v_f32 *)usage)[q], *odds++ - 1, sum);
        excess[a] = hsum_f32(sum);
    }
}
