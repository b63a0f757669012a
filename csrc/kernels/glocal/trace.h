/* The best path through stored rows. M and I are not stored: they are computed again from the row
 * before, by the same operations, so they compare equal to the maxima that they won.
 *
 * Ties go as in HMMER2: to a new pass, then match, insert, delete; to the shortest deletion; and to
 * staying in a flank. */

struct trace_row {
    const struct score_tables *t;
    const struct row_head *before, *row;
    int code;
};

/* Node k's value in a table that has `spacing` vectors for each stripe. */
static inline float of_node(const struct score_tables *t, const void *table, int spacing, int k) {
    return ((const float *)table)[k % t->stripes * spacing * LANES_32 + k / t->stripes];
}

static inline float step_of(const struct score_tables *t, int step, int k) {
    return of_node(t, t->steps + step * LANES_32, N_STRIPE_STEPS, k);
}

static inline float h_cell(const struct score_tables *t, const struct row_head *row, int k) {
    if (k < 0) return -INFINITY;
    return (float)greater(of_node(t, cells_of(row), 2, k), (*carry_of(row))[k / t->stripes]);
}

/* Into the match state of node k, from this row's B. */
static inline float entered(const struct score_tables *t, const struct row_head *row, int k) {
    return row->b + (t->insert || k == 0 ? step_of(t, S_ENTRY, k) : t->model.first_deletion);
}

static inline float m_cell(const struct trace_row *r, int k) {
    const struct score_tables *t = r->t;
    float from = h_cell(t, r->before, k - 1);
    if (t->insert || k == 0) from = (float)greater(from, entered(t, r->before, k));
    return from + of_node(t, t->match + r->code * t->stripes * LANES_32, 1, k);
}

static inline float i_cell(const struct trace_row *r, int k) {
    const struct score_tables *t = r->t;
    float waiting = of_node(t, cells_of(r->before) + 1, 2, k);
    if (!t->insert) return bars_inserts(t, r->code) ? -INFINITY : waiting;
    return waiting + of_node(t, t->insert + r->code * t->stripes * LANES_32, 1, k);
}

static int32_t last_match(const struct trace_row *r) {
    int found = 0;
    float best = -INFINITY;
    for (int k = 0; k < r->t->model.n_nodes; k++) {
        float score = m_cell(r, k) + step_of(r->t, r->t->insert ? S_EXIT : S_MD, k);
        if (score >= best) best = score, found = k;
    }
    return found << KIND_BITS | IN_MATCH;
}

/* What emitted this row's residue, if the match state after node k emitted the next. */
static int32_t before_match(const struct trace_row *r, int k) {
    const float h = h_cell(r->t, r->row, k);
    if (m_cell(r, k) != h) {
        if (i_cell(r, k) == h) return k << KIND_BITS | IN_INSERT;
        do k--;
        while (k > 0 && m_cell(r, k) + step_of(r->t, S_MD, k) != h);
    }
    return k << KIND_BITS | IN_MATCH;
}

static int32_t before_insert(const struct trace_row *r, int k) {
    int opens = m_cell(r, k) + step_of(r->t, S_MI, k) >= i_cell(r, k) + step_of(r->t, S_II, k);
    return k << KIND_BITS | (opens ? IN_MATCH : IN_INSERT);
}

static void trace(const struct score_tables *t, const struct viterbi_pass *pass, ptrdiff_t n_rows,
                  struct trace_cursor *cursor, int32_t *emitters) {
    const struct flank_scores *flanks = &pass->flanks;
    for (ptrdiff_t i = -1; i >= -n_rows; i--) {
        const struct trace_row r = {t, row_at(t, pass->row, i), row_at(t, pass->row, i + 1), pass->next[i]};
        const int k = cursor->node;
        if (cursor->state == BEFORE_MATCH && entered(t, r.row, k) >= h_cell(t, r.row, k - 1)) {
            emitters[i + 1] |= IN_FIRST_MATCH;
            cursor->state = r.row->n + flanks->n_to_b >= r.row->j + flanks->j_to_b ? AT_N : AT_J;
        }

        int32_t emitter = IN_FLANK;
        if (cursor->state == BEFORE_MATCH) emitter = before_match(&r, k - 1);
        else if (cursor->state == BEFORE_INSERT) emitter = before_insert(&r, k);
        else if (cursor->state == AT_C && r.row->c != r.before->c + flanks->c_loop) emitter = last_match(&r);
        else if (cursor->state == AT_J && r.row->j != r.before->j + flanks->j_loop) emitter = last_match(&r);

        emitters[i] = emitter;
        if (emitter != IN_FLANK) {
            cursor->node = emitter >> KIND_BITS;
            cursor->state = (emitter & KIND_MASK) == IN_INSERT ? BEFORE_INSERT : BEFORE_MATCH;
        }
    }
}
