/* Backward, the mirror of forward.h, and the posteriors of the emitting states.
 *
 *   G(k)    = r_k(x_{i+1}) * M'(i+1,k)                       B'(i) = sum of entry_k * G(k)
 *   I'(i,k) = G(k+1) + II_k * I'(i+1,k)
 *   D'(i,k) = E'(i) + DM_k * G(k+1) + DD_k * D'(i,k+1)
 *   M'(i,k) = E'(i) + MM_k * G(k+1) + MI_k * IM_k * I'(i+1,k) + MD_k * D'(i,k+1)
 *
 * Layout. The state is M' and I' by stripe, then the carries. M' is stored without the two terms
 * that are known only when the row is over: E' and the deletions from the next lane. The next row
 * adds them as it reads M', and that is also when the posteriors are taken.
 *
 * Range. As in Forward, but watching B', and with exponents of its own. */

/* The flanks of a row, from those of the one after and its own B. */
V_INLINE void backward_flanks(struct specials *s, struct flanks flanks) {
    s->c *= flanks.loop;
    s->j *= flanks.loop;
    s->e = (s->c * flanks.e_to_c + s->j * flanks.e_to_j) + s->b * (flanks.move * flanks.e_to_j);
    s->j += s->b * flanks.move;
    s->n = s->n * flanks.loop + s->b * flanks.move;
}

V_INLINE void backward_rows(const struct tables *t, const struct sweep *sweep, const int decode) {
    const int Q = t->stripes;
    const v_f32 *odds = (const v_f32 *)t->odds, *steps = (const v_f32 *)t->odds_steps;
    const v_f32 *lanes = (const v_f32 *)t->lane_steps, zero = splat_f32(0);
    const struct flanks flanks = sweep->flanks;
    const float per_total = decode ? 1 / sweep->total : 0;
    v_f32 *state = (v_f32 *)sweep->state, carry = state[2 * Q];
    v_f32 *kept = decode ? (v_f32 *)sweep->cells + sweep->n_rows * 2 * Q : NULL;
    struct specials s = sweep->backward[sweep->n_rows];

    for (ptrdiff_t i = sweep->n_rows; i > 0; i--) {
        const v_f32 *emission = odds + sweep->residues[i - 1] * Q;
        v_f32 end = splat_f32(s.e), d = zero, begins = zero, to_posterior = zero;
        if (decode) {
            int power = sweep->forward[i - 1].exponent + s.exponent - sweep->total_exponent;
            power = larger(smaller(power, MAX_POSTERIOR_POWER), -126);
            to_posterior = splat_f32(power_of_two(power) * per_total);
        }
#define WHOLE_M(cell, step) \
    fma_f32(carry, (step)[O_CARRY_FROM_HERE], fma_f32(end, (step)[O_EXIT], (cell)[0]))
        v_f32 next = V_SHIFT_DOWN(WHOLE_M(state, steps) * emission[0], zero, 1);
        for (int q = Q - 1; q >= 0; q--) {
            const v_f32 *step = steps + q * N_ODDS_STEPS;
            v_f32 *cell = state + 2 * q, m = WHOLE_M(cell, step), insert = cell[1];
            if (decode) {
                kept -= 2;
                kept[0] = kept[0] * to_posterior * m;
                kept[1] = kept[1] * to_posterior * insert;
            }
            cell[0] = fma_f32(d, step[O_MD], fma_f32(next, step[O_MM], insert * step[O_MI]));
            cell[1] = fma_f32(insert, step[O_II], next);
            d = fma_f32(d, step[O_DD], next * step[O_DM]);
            next = m * emission[q];
            begins = fma_f32(next, step[O_ENTRY], begins);
        }
        s.b = hsum_f32(begins);
        carry = V_SHIFT_DOWN(d, zero, 1);
#define SCAN_DOWN(s) carry = fma_f32(V_SHIFT_DOWN(carry, zero, 1 << s), lanes[L_SPAN_DOWN + s], carry);
        FOR_EACH_SCAN_STEP(SCAN_DOWN)

        backward_flanks(&s, flanks);
        if (s.b > RESCALE_ABOVE) rescale(state, Q, &carry, &s, s.b);
        sweep->backward[i - 1] = s;
    }
    state[2 * Q] = carry;
}

static void backward(const struct tables *t, const struct sweep *sweep) {
    if (sweep->cells) backward_rows(t, sweep, 1);
    else backward_rows(t, sweep, 0);
}
