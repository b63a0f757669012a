/* Forward, in probability space.
 *
 *   M(i,k)   = r_k(x_i) * (H(i-1,k-1) + B(i-1) * entry_k)
 *   H(i,k)   = M(i,k) * MM_k + I(i,k) + D(i,k) * DM_k
 *   I(i+1,k) = M(i,k) * MI_k * IM_k + I(i,k) * II_k          (I includes its step back to M)
 *   D(i,k+1) = M(i,k) * MD_k + D(i,k) * DD_k                 E(i) = sum of M(i,k) + D(i,k)
 *
 * Layout. Striped floats; the state is H and I by stripe, then one vector of carries. A row takes
 * one pass, in which each lane starts with D = 0. What enters each lane's first D then follows from
 * a scan across lanes, and since D is linear in it, the next row adds it as it reads H.
 *
 * Range. When E passes RESCALE_ABOVE the row is divided by a power of two, which is exact. Cells
 * that are 2^126 times smaller are lost. Kept cells have the exponent of the row before them. */

#define RESCALE_ABOVE 1e4f
enum { N_SCAN_STEPS = LANES_32 == 16 ? 4 : LANES_32 == 8 ? 3 : 2 };
/* Vectors by lane. A scan's step s spans 2^s lanes of deletions. */
enum lane_step {
    L_SPAN_UP = 0,
    L_SPAN_DOWN = N_SCAN_STEPS,
    L_SPAN_OPEN = 2 * N_SCAN_STEPS, /* 1 if the span upwards is possible at all, else 0 */
    L_EXIT = 3 * N_SCAN_STEPS,      /* from the next lane's first D to E */
    N_LANE_STEPS
};

#if V_BYTES == 64
#define FOR_EACH_SCAN_STEP(X) X(0) X(1) X(2) X(3)
#elif V_BYTES == 32
#define FOR_EACH_SCAN_STEP(X) X(0) X(1) X(2)
#else
#define FOR_EACH_SCAN_STEP(X) X(0) X(1)
#endif

static void prepare_lane_steps(struct tables *t) {
    const int Q = t->stripes;
    const v_f32 zero = splat_f32(0), one = splat_f32(1);
    v_f32 *steps = (v_f32 *)t->odds_steps, *lanes = (v_f32 *)t->lane_steps;
    v_f32 from_start = one, to_end = one, open = one;
    for (int q = 0; q < Q; q++) {
        v_f32 *early = steps + q * N_ODDS_STEPS, *late = steps + (Q - 1 - q) * N_ODDS_STEPS;
        early[O_CARRY_TO_HERE] = from_start;
        early[O_CARRY_TO_NEXT] = from_start * early[O_DM];
        late[O_CARRY_FROM_HERE] = late[O_MD] * to_end;
        from_start *= early[O_DD];
        to_end *= late[O_DD];
        open = select_f32(early[O_DD] > 0, open, zero);
    }
    v_f32 up = V_SHIFT_UP(from_start, zero, 1), down = V_SHIFT_DOWN(from_start, zero, 1);
    open = V_SHIFT_UP(open, zero, 1);
#define WIDEN_SPANS(s)                                                                     \
    lanes[L_SPAN_UP + s] = up, lanes[L_SPAN_DOWN + s] = down, lanes[L_SPAN_OPEN + s] = open; \
    up *= V_SHIFT_UP(up, zero, 1 << s);                                                    \
    down *= V_SHIFT_DOWN(down, zero, 1 << s);                                              \
    open *= V_SHIFT_UP(open, zero, 1 << s);
    FOR_EACH_SCAN_STEP(WIDEN_SPANS)
}

static void prepare_odds(struct tables *t) {
    const struct model *model = &t->model;
    const int n_nodes = model->n_nodes, Q = t->stripes, stride = t->stride;
    for (int lane = 0, k = 0; k < n_nodes; lane++)
        for (int q = 0; q < Q && k < n_nodes; q++) t->position[k++] = q * LANES_32 + lane;

    for (int code = 0; code < model->n_codes; code++) {
        float *out = t->odds + code * Q * LANES_32;
        if (code < model->n_canonical) {
            STRIPE(out, Q, 1, n_nodes, 0, model->match[k * model->n_canonical + code]);
            for (int q = 0; q < Q; q++) ((v_f32 *)out)[q] /= model->background[code];
        } else if (__builtin_popcount(model->members[code]) == 1) {
            memcpy(out, t->odds + __builtin_ctz(model->members[code]) * Q * LANES_32, (size_t)Q * V_BYTES);
        } else {
            STRIPE(out, Q, 1, model->members[code] ? n_nodes : 0, 0, expf(t->scores[code * stride + k]));
        }
    }

    float *rows = t->steps;
    node_steps(t, rows, 0);
    int closed = !(rows[T_ENTRY * stride + n_nodes - 1] > 0);
    for (int step = 0; step < N_NODE_ROWS; step++)
        for (int k = 0; k < n_nodes - 1; k++) closed |= !(rows[step * stride + k] > 0);
    t->has_closed_steps = closed;

    float *exits = (float *)t->rounded, *lane_exits = t->lane_steps + L_EXIT * LANES_32;
    float from_next_d = 0;
    store_f32(lane_exits, splat_f32(0));
    for (int k = n_nodes - 1; k >= 0; k--) {
        if (t->position[k] / LANES_32 == Q - 1) lane_exits[t->position[k] % LANES_32] = from_next_d;
        exits[k] = 1 + rows[T_MD * stride + k] * from_next_d;
        from_next_d = 1 + rows[T_DD * stride + k] * from_next_d;
        rows[T_MI * stride + k] *= rows[T_IM * stride + k];
    }
    static const int sources[] = {[O_ENTRY] = T_ENTRY, [O_MM] = T_MM, [O_DM] = T_DM, [O_MI] = T_MI,
                                  [O_II] = T_II,       [O_MD] = T_MD, [O_DD] = T_DD};
    for (int step = O_ENTRY; step <= O_DD; step++) {
        const float *source = rows + sources[step] * stride;
        STRIPE(t->odds_steps + step * LANES_32, Q, N_ODDS_STEPS, n_nodes, 0, source[k]);
    }
    STRIPE(t->odds_steps + O_EXIT * LANES_32, Q, N_ODDS_STEPS, n_nodes, 0, exits[k]);
    prepare_lane_steps(t);
}

/* 2^power, for a power that a float can hold. */
static inline float power_of_two(int power) {
    uint32_t bits = (uint32_t)(power + 127) << 23;
    float value;
    memcpy(&value, &bits, 4);
    return value;
}

/* Divides a state's cells, its carries and its specials by about `size`. */
V_INLINE void rescale(v_f32 *state, int Q, v_f32 *carry, struct specials *s, float size) {
    uint32_t bits;
    memcpy(&bits, &size, 4);
    int power = smaller((int)(bits >> 23) - 127, 126);
    float factor = power_of_two(-power);
    for (int q = 0; q < 2 * Q; q++) state[q] *= factor;
    *carry *= factor;
    s->n *= factor, s->j *= factor, s->c *= factor, s->b *= factor, s->e *= factor;
    s->exponent += power;
}

/* The flanks of a row, from those of the one before and its own E. */
V_INLINE void forward_flanks(struct specials *s, struct flanks flanks) {
    s->n *= flanks.loop;
    s->j *= flanks.loop;
    /* Grouped so that the next row waits for as few operations on E as can be. */
    s->b = (s->n + s->j) * flanks.move + s->e * (flanks.e_to_j * flanks.move);
    s->j += s->e * flanks.e_to_j;
    s->c = s->c * flanks.loop + s->e * flanks.e_to_c;
}

V_INLINE void forward_rows(const struct tables *t, const struct sweep *sweep, const int keep) {
    const int Q = t->stripes;
    const v_f32 *odds = (const v_f32 *)t->odds, *steps = (const v_f32 *)t->odds_steps;
    const v_f32 *lanes = (const v_f32 *)t->lane_steps, zero = splat_f32(0);
    const v_f32 *last_step = steps + (Q - 1) * N_ODDS_STEPS;
    const struct flanks flanks = sweep->flanks;
    v_f32 *state = (v_f32 *)sweep->state, *const state_end = state + 2 * Q, carry = *state_end;
    v_f32 *kept = (v_f32 *)sweep->cells;
    struct specials s = sweep->forward[0];

    for (ptrdiff_t i = 1; i <= sweep->n_rows; i++) {
        const v_f32 *emission = odds + sweep->residues[i - 1] * Q, *step = steps;
        v_f32 diagonal = V_SHIFT_UP(fma_f32(carry, last_step[O_CARRY_TO_NEXT], state_end[-2]), zero, 1);
        v_f32 begin = splat_f32(s.b), d = zero, ends = zero;
        for (v_f32 *cell = state; cell < state_end; cell += 2, step += N_ODDS_STEPS) {
            v_f32 m = fma_f32(begin, step[O_ENTRY], diagonal) * *emission++, insert = cell[1];
            diagonal = fma_f32(carry, step[O_CARRY_TO_NEXT], cell[0]);
            cell[0] = fma_f32(m, step[O_MM], fma_f32(d, step[O_DM], insert));
            cell[1] = fma_f32(m, step[O_MI], insert * step[O_II]);
            if (keep) *kept++ = m, *kept++ = insert;
            if (keep == KEEP_ALL) *kept++ = d;
            ends += m + d;
            d = fma_f32(d, step[O_DD], m * step[O_MD]);
        }
        s.e = hsum_f32(fma_f32(d, lanes[L_EXIT], ends));
        carry = V_SHIFT_UP(d, zero, 1);
#define SCAN_UP(s) carry = fma_f32(V_SHIFT_UP(carry, zero, 1 << s), lanes[L_SPAN_UP + s], carry);
        FOR_EACH_SCAN_STEP(SCAN_UP)
        if (keep == KEEP_ALL) *kept++ = carry;

        forward_flanks(&s, flanks);
        if (s.e > RESCALE_ABOVE) rescale(state, Q, &carry, &s, s.e);
        sweep->forward[i] = s;
    }
    *state_end = carry;
}

static void forward(const struct tables *t, const struct sweep *sweep, int keep) {
    if (keep == KEEP_NONE) forward_rows(t, sweep, KEEP_NONE);
    if (keep == KEEP_EMITTING) forward_rows(t, sweep, KEEP_EMITTING);
    if (keep == KEEP_ALL) forward_rows(t, sweep, KEEP_ALL);
}
