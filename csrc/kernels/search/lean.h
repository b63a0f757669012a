/* Forward and Backward for when only the flanks are wanted, as over a whole target.
 *
 * A row costs what it loads. So each state is measured in a unit of its own that makes one of its
 * steps 1, which leaves five:
 *
 *   m(i,k) = odds_k(x_i) * (h(i-1,k-1) + B(i-1))       h(i,k)   = m + a_k * n(i,k) + b_k * d(i,k)
 *   n(i+1,k) = m + II_k * n(i,k)                       d(i,k+1) = m + c_k * d(i,k)
 *   E(i) = sum of exit_k * m(i,k)
 *
 * Backward is the transpose of this.
 *
 * Layout. As in forward.h and backward.h, but the deletions that enter a lane are followed only
 * through the stripes that they reach before they underflow.
 *
 * Range. As there. The units are ratios of steps, so a model with a step below LEAST_LEAN_STEP is
 * left to those kernels. */

#define LEAST_LEAN_STEP 1e-7f
enum { LEAN_A, LEAN_B, LEAN_C, LEAN_II, LEAN_EXIT, N_LEAN_STEPS };

/* The value of each node's successor in a stripe of the table of odds steps. */
V_INLINE v_f32 step_after(const v_f32 *steps, int Q, int q, int step) {
    return q + 1 < Q ? steps[(q + 1) * N_ODDS_STEPS + step] : V_SHIFT_DOWN(steps[step], splat_f32(0), 1);
}

V_INLINE v_f32 ratio_or(v_f32 above, v_f32 below, float otherwise) {
    return select_f32(below > 0, above / select_f32(below > 0, below, splat_f32(1)), splat_f32(otherwise));
}

/* m is M times the first of these units, and d in the next node is D times the second. */
V_INLINE v_f32 match_unit(const v_f32 *steps, int Q, int q) {
    return ratio_or(steps[q * N_ODDS_STEPS + O_MM], step_after(steps, Q, q, O_ENTRY), 1);
}

V_INLINE v_f32 deletion_unit(const v_f32 *steps, int Q, int q) {
    return ratio_or(match_unit(steps, Q, q), steps[q * N_ODDS_STEPS + O_MD], 0);
}

/* Needs ODDS_TABLES. Returns whether the model suits these passes. */
static int prepare_lean(struct tables *t) {
    const int Q = t->stripes;
    const v_f32 *steps = (const v_f32 *)t->odds_steps, zero = splat_f32(0);
    if (t->has_closed_steps) return 0;
    for (int at = N_TRANSITIONS; at < t->model.n_nodes * N_TRANSITIONS; at++)
        if (t->model.transitions[at] < LEAST_LEAN_STEP) return 0;

    v_f32 *out = (v_f32 *)t->lean_steps, *spans = (v_f32 *)t->lean_spans, *odds = (v_f32 *)t->lean_odds;
    v_f32 *entering = (v_f32 *)t->lean_entering, *leaving = (v_f32 *)t->lean_leaving;
    t->n_entering = t->n_leaving = 0;
    v_f32 unit_here = V_SHIFT_UP(deletion_unit(steps, Q, Q - 1), zero, 1), product = splat_f32(1);
    for (int q = 0; q < Q; q++) {
        const v_f32 *step = steps + q * N_ODDS_STEPS;
        v_f32 *node = out + q * N_LEAN_STEPS, unit = match_unit(steps, Q, q);
        v_f32 unit_next = deletion_unit(steps, Q, q);
        node[LEAN_A] = ratio_or(step[O_MI], step[O_MM], 0);
        node[LEAN_B] = ratio_or(step[O_DM], unit_here * step_after(steps, Q, q, O_ENTRY), 0);
        node[LEAN_C] = ratio_or(step[O_DD] * unit_next, unit_here, 0);
        node[LEAN_II] = step[O_II];
        node[LEAN_EXIT] = ratio_or(step[O_EXIT], unit, 0);
        for (int code = 0; code < t->model.n_codes; code++)
            odds[code * Q + q] = ((const v_f32 *)t->odds)[code * Q + q] * (step[O_ENTRY] * unit);
        entering[q] = product * node[LEAN_B];
        if (V_ANY(entering[q] > 0)) t->n_entering = q + 1;
        product *= node[LEAN_C];
        unit_here = unit_next;
    }
    v_f32 up = V_SHIFT_UP(product, zero, 1), down = V_SHIFT_DOWN(product, zero, 1);
#define WIDEN_LEAN_SPANS(s)                                      \
    spans[L_SPAN_UP + s] = up, spans[L_SPAN_DOWN + s] = down;    \
    up *= V_SHIFT_UP(up, zero, 1 << s);                          \
    down *= V_SHIFT_DOWN(down, zero, 1 << s);
    FOR_EACH_SCAN_STEP(WIDEN_LEAN_SPANS)

    product = splat_f32(1);
    for (int q = Q - 1; q >= 0; product *= out[q-- * N_LEAN_STEPS + LEAN_C]) {
        leaving[q] = product;
        if (V_ANY(product > 0)) t->n_leaving = Q - q;
    }
    return 1;
}

static void lean_forward(const struct tables *t, const struct sweep *sweep) {
    const int Q = t->stripes, n_entering = t->n_entering;
    const v_f32 *odds = (const v_f32 *)t->lean_odds, *entering = (const v_f32 *)t->lean_entering;
    const v_f32 *lanes = (const v_f32 *)t->lean_spans, zero = splat_f32(0);
    const struct flanks flanks = sweep->flanks;
    v_f32 *state = (v_f32 *)sweep->state, carry = state[2 * Q];
    struct specials s = sweep->forward[0];

    for (ptrdiff_t i = 1; i <= sweep->n_rows; i++) {
        const v_f32 *emission = odds + sweep->residues[i - 1] * Q, *step = (const v_f32 *)t->lean_steps;
        v_f32 diagonal = V_SHIFT_UP(fma_f32(carry, entering[Q - 1], state[2 * Q - 2]), zero, 1);
        v_f32 begin = splat_f32(s.b), d = zero, ends = zero;
#define LEAN_FORWARD_CELL(NEXT_DIAGONAL)                                      \
    v_f32 *cell = state + 2 * q, m = (diagonal + begin) * emission[q], n = cell[1]; \
    diagonal = NEXT_DIAGONAL;                                                 \
    cell[0] = fma_f32(d, step[LEAN_B], fma_f32(n, step[LEAN_A], m));          \
    cell[1] = fma_f32(n, step[LEAN_II], m);                                   \
    ends = fma_f32(m, step[LEAN_EXIT], ends);                                 \
    d = fma_f32(d, step[LEAN_C], m);
        ptrdiff_t q = 0;
        for (; q < n_entering; q++, step += N_LEAN_STEPS) {
            LEAN_FORWARD_CELL(fma_f32(carry, entering[q], cell[0]))
        }
        for (; q < Q; q++, step += N_LEAN_STEPS) {
            LEAN_FORWARD_CELL(cell[0])
        }
        carry = V_SHIFT_UP(d, zero, 1);
        FOR_EACH_SCAN_STEP(SCAN_UP)
        s.e = hsum_f32(ends);
        forward_flanks(&s, flanks);
        if (s.e > RESCALE_ABOVE) rescale(state, Q, &carry, &s, s.e);
        sweep->forward[i] = s;
    }
    state[2 * Q] = carry;
}

static void lean_backward(const struct tables *t, const struct sweep *sweep) {
    const int Q = t->stripes, n_unreached = Q - t->n_leaving;
    const v_f32 *odds = (const v_f32 *)t->lean_odds, *leaving = (const v_f32 *)t->lean_leaving;
    const v_f32 *steps = (const v_f32 *)t->lean_steps;
    const v_f32 *lanes = (const v_f32 *)t->lean_spans, zero = splat_f32(0);
    const struct flanks flanks = sweep->flanks;
    v_f32 *state = (v_f32 *)sweep->state, carry = state[2 * Q];
    struct specials s = sweep->backward[sweep->n_rows];

    for (ptrdiff_t i = sweep->n_rows; i > 0; i--) {
        const v_f32 *emission = odds + sweep->residues[i - 1] * Q, *step = steps + Q * N_LEAN_STEPS;
        v_f32 end = splat_f32(s.e), d = zero, begins = zero;
        v_f32 first = fma_f32(end, steps[LEAN_EXIT], fma_f32(carry, leaving[0], state[0]));
        v_f32 next = V_SHIFT_DOWN(first * emission[0], zero, 1);
#define LEAN_BACKWARD_CELL(STORED)                                              \
    step -= N_LEAN_STEPS;                                                       \
    v_f32 *cell = state + 2 * q, m = fma_f32(end, step[LEAN_EXIT], STORED), n = cell[1]; \
    cell[0] = (next + n) + d;                                                   \
    cell[1] = fma_f32(n, step[LEAN_II], next * step[LEAN_A]);                   \
    d = fma_f32(d, step[LEAN_C], next * step[LEAN_B]);                          \
    next = m * emission[q];                                                     \
    begins += next;
        ptrdiff_t q = Q - 1;
        for (; q >= n_unreached; q--) {
            LEAN_BACKWARD_CELL(fma_f32(carry, leaving[q], cell[0]))
        }
        for (; q >= 0; q--) {
            LEAN_BACKWARD_CELL(cell[0])
        }
        carry = V_SHIFT_DOWN(d, zero, 1);
        FOR_EACH_SCAN_STEP(SCAN_DOWN)
        s.b = hsum_f32(begins);
        backward_flanks(&s, flanks);
        if (s.b > RESCALE_ABOVE) rescale(state, Q, &carry, &s, s.b);
        sweep->backward[i - 1] = s;
    }
    state[2 * Q] = carry;
}
