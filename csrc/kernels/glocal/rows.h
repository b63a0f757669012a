/* Viterbi rows in which deleting is free.
 *
 *   M(i,k)   = e_k(x_i) + max(H(i-1,k-1), B(i-1) + entry_k)
 *   H(i,k)   = max(M(i,k), I(i,k), D(i,k))
 *   I(i+1,k) = max(M(i,k) + mi_k, I(i,k) + ii_k) + insert_k(x_i+1)
 *   D(i,k+1) = max(M(i,k) + md_k, D(i,k))             E(i) = max over k of M(i,k) + exit_k
 *
 * A cell is the usual one plus its step into the next match state, less the score of getting there
 * by deletions alone. That leaves no addition in H or along a chain of deletions, which in a glocal
 * search runs the length of every row: D is a running maximum. In a plain model B is just where
 * that maximum starts and E is where it ends, so entries and exits cost nothing either.
 *
 * Layout. Striped floats: node k is lane k / Q of stripe k % Q. A row is its head, a carry, and for
 * each stripe H and the next I before its emission. The stored H has only the deletions within its
 * lane. The carry has the best from all lanes below, and is applied when the next row reads H.
 * Two targets take turns row by row, which hides the latency of the scan across lanes.
 *
 * Range. Whole scores are exact below 2^24, or 16,777 bits; greater ones are rounded, and nothing
 * overflows. No sum is reordered, so every vector width gives the same bits. */

enum { S_MI, S_II, S_MD, S_ENTRY, S_EXIT, N_STRIPE_STEPS };
enum { HEAD_BYTES = MAX_VECTOR_BYTES, N_NON_RESIDUES = 2 };

static inline int count_stripes(const struct score_model *model) {
    return (model->n_nodes + LANES_32 - 1) / LANES_32;
}

static size_t tables_bytes(const struct score_model *model) {
    int n_tables = N_STRIPE_STEPS + model->n_codes * (model->insert ? 2 : 1);
    return (size_t)n_tables * count_stripes(model) * V_BYTES;
}

static size_t row_bytes(const struct score_tables *t) {
    return HEAD_BYTES + (1 + 2 * (size_t)t->stripes) * V_BYTES;
}

V_INLINE v_f32 *carry_of(const struct row_head *row) { return (v_f32 *)((char *)row + HEAD_BYTES); }
V_INLINE v_f32 *cells_of(const struct row_head *row) { return carry_of(row) + 1; }
V_INLINE struct row_head *row_at(const struct score_tables *t, const struct row_head *row, ptrdiff_t n) {
    return (struct row_head *)((char *)row + n * (ptrdiff_t)row_bytes(t));
}
V_INLINE double greater(double a, double b) { return a > b ? a : b; }

static void prepare(struct score_tables *t, const struct score_model *model, void *memory) {
    const int Q = count_stripes(model), n_nodes = model->n_nodes, width = Q * LANES_32;
    for (size_t at = 0; at < tables_bytes(model) / V_BYTES; at++)
        ((v_f32 *)memory)[at] = splat_f32(-INFINITY);
    *t = (struct score_tables){.model = *model, .stripes = Q, .steps = memory};
    t->match = t->steps + N_STRIPE_STEPS * width;
    t->insert = model->insert ? t->match + model->n_codes * width : NULL;

    double last_offset = 0;
    for (int k = 0; k < n_nodes; k++) {
        const float *step = model->steps + k * N_STEPS;
        const double mm = step[STEP_MM], offset = t->all_deleted + step[STEP_DM];
        float *out = t->steps + k % Q * N_STRIPE_STEPS * LANES_32 + k / Q;
        out[S_MI * LANES_32] = (float)(step[STEP_MI] + step[STEP_IM] - mm);
        out[S_II * LANES_32] = step[STEP_II];
        out[S_MD * LANES_32] = (float)(step[STEP_MD] + step[STEP_DM] - step[STEP_DD] - mm);
        out[S_ENTRY * LANES_32] = (float)(step[STEP_ENTRY] - last_offset);
        out[S_EXIT * LANES_32] = (float)(step[STEP_EXIT] + offset - mm);
        const float prepaid = (float)(last_offset + mm - offset);
        for (int code = 0, at = k % Q * LANES_32 + k / Q; code < model->n_codes; code++, at += width) {
            t->match[at] = model->match[code * n_nodes + k] + prepaid;
            if (t->insert) t->insert[at] = model->insert[code * n_nodes + k];
        }
        last_offset = offset;
        t->all_deleted += step[STEP_DD];
    }
}

static void start(const struct score_tables *t, const struct viterbi_pass *pass) {
    struct row_head *row = pass->row;
    *row = (struct row_head){0, -INFINITY, -INFINITY, (float)pass->flanks.n_to_b};
    *carry_of(row) = splat_f32(t->insert ? -INFINITY : row->b + t->model.first_deletion);
    for (int at = 0; at < 2 * t->stripes; at++) cells_of(row)[at] = splat_f32(-INFINITY);
}

V_INLINE int bars_inserts(const struct score_tables *t, int code) {
    return code >= t->model.n_codes - N_NON_RESIDUES;
}

/* `from` and `to` may be the same row. */
V_INLINE void next_row(const struct score_tables *t, const struct flank_scores *flanks, int code,
                       const struct row_head *from, struct row_head *to, const int plain) {
    const ptrdiff_t Q = t->stripes;
    const v_f32 *match = (const v_f32 *)t->match + code * Q, *step = (const v_f32 *)t->steps;
    const v_f32 *insert = plain ? NULL : (const v_f32 *)t->insert + code * Q, *old = cells_of(from);
    const v_f32 none = splat_f32(-INFINITY), carry = *carry_of(from), b = splat_f32(from->b);
    v_f32 *new = cells_of(to), d = none, top = none;
    const v_f32 first = splat_f32(plain ? from->b + t->model.steps[STEP_ENTRY] : -INFINITY);
    v_f32 diagonal = V_SHIFT_UP(max_f32(old[2 * Q - 2], carry), first, 1);
    if (plain && __builtin_expect(bars_inserts(t, code), 0)) {
        for (ptrdiff_t q = 0; q < Q; q++) new[2 * q] = old[2 * q], new[2 * q + 1] = none;
        old = new;
    }

    for (ptrdiff_t q = 0; q < Q; q++, step += N_STRIPE_STEPS) {
        v_f32 i = old[2 * q + 1];
        if (!plain) diagonal = max_f32(diagonal, b + step[S_ENTRY]), i += insert[q];
        const v_f32 m = diagonal + match[q];
        diagonal = max_f32(old[2 * q], carry);
        new[2 * q] = max_f32(max_f32(m, i), d);
        new[2 * q + 1] = max_f32(m + step[S_MI], i + step[S_II]);
        d = max_f32(d, m + step[S_MD]);
        if (!plain) top = max_f32(top, m + step[S_EXIT]);
    }

#define SCAN_STEP(bytes) \
    if (bytes >= 4) d = max_f32(d, V_ALIGN(d, none, V_BYTES - bytes));
    V_FOR_EACH_DOUBLING(SCAN_STEP)
    const double e = plain ? d[LANES_32 - 1] + t->all_deleted : hmax_f32(top);
    const double n = from->n + flanks->n_loop;
    const double j = greater(from->j + flanks->j_loop, e + flanks->e_to_j);
    const double c = greater(from->c + flanks->c_loop, e + flanks->e_to_c);
    const float begin = (float)greater(n + flanks->n_to_b, j + flanks->j_to_b);
    to->n = n, to->j = j, to->c = c, to->b = begin;
    d = V_SHIFT_UP(d, none, 1);
    if (plain) d = max_f32(d, splat_f32(begin + t->model.first_deletion));
    *carry_of(to) = d;
}

V_INLINE void take_turns(const struct score_tables *tables, struct viterbi_pass *passes, int n_passes,
                         ptrdiff_t n_rows, const int keep, const int plain) {
    const struct score_tables t = *tables; /* which no store to a row can then be taken to change */
    while (n_rows--)
        for (struct viterbi_pass *pass = passes; pass < passes + n_passes; pass++) {
            struct row_head *from = pass->row, *to = row_at(&t, from, keep);
            next_row(&t, &pass->flanks, *pass->next++, from, to, plain);
            if (keep) pass->row = to;
        }
}

static void advance(const struct score_tables *t, struct viterbi_pass *passes, int n_passes,
                    ptrdiff_t n_rows) {
    if (t->insert) take_turns(t, passes, n_passes, n_rows, 0, 0);
    else take_turns(t, passes, n_passes, n_rows, 0, 1);
}

static void fill(const struct score_tables *t, struct viterbi_pass *pass, ptrdiff_t n_rows) {
    if (t->insert) take_turns(t, pass, 1, n_rows, 1, 0);
    else take_turns(t, pass, 1, n_rows, 1, 1);
}

static void rebase(const struct score_tables *t, struct row_head *row) {
    const float gained = floorf((float)greater(row->j, 0));
    row->n -= gained, row->j -= gained, row->c -= gained, row->b -= gained;
    for (int at = 0; at <= 2 * t->stripes; at++) carry_of(row)[at] -= gained;
}
