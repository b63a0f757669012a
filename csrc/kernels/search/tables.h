/* Where a model's tables lie in the caller's memory, and making them when first needed. */

#define PLACE(field, n_vectors) t->field = (void *)end, end += (size_t)(n_vectors) * V_BYTES

/* The parts that searches only read. Returns where they end. */
static uintptr_t place_finished(struct tables *t, uintptr_t end) {
    const size_t n_codes = (size_t)t->model.n_codes;
    PLACE(msv_costs, n_codes * (size_t)t->msv_stripes);
    PLACE(viterbi_steps, N_VITERBI_STEPS * t->viterbi_stripes);
    PLACE(viterbi_match, n_codes * (size_t)t->viterbi_stripes);
    PLACE(odds, n_codes * (size_t)t->stripes);
    PLACE(odds_steps, N_ODDS_STEPS * t->stripes);
    PLACE(lane_steps, N_LANE_STEPS);
    PLACE(position, t->stripes);
    PLACE(lean_steps, N_LEAN_STEPS * t->stripes);
    PLACE(lean_entering, t->stripes);
    PLACE(lean_leaving, t->stripes);
    PLACE(lean_spans, 2 * N_SCAN_STEPS);
    PLACE(lean_odds, n_codes * (size_t)t->stripes);
    return end;
}

static size_t place_tables(struct tables *t, const struct model *model, uintptr_t memory) {
    t->model = *model;
    t->ready = 0;
    t->msv_stripes = divide_up(model->n_nodes, LANES_8);
    t->viterbi_stripes = divide_up(model->n_nodes, LANES_16);
    t->stripes = divide_up(model->n_nodes, LANES_32);
    t->stride = t->stripes * LANES_32;
    uintptr_t end = place_finished(t, memory);
    t->finished_bytes = end - memory;
    PLACE(scores, (size_t)model->n_codes * (size_t)t->stripes);
    PLACE(steps, N_NODE_ROWS * t->stripes);
    PLACE(rounded, N_NODE_ROWS * t->stripes);
    PLACE(row, 4 * t->viterbi_stripes);
    return end - memory;
}

static size_t tables_bytes(const struct model *model) {
    struct tables unused;
    return place_tables(&unused, model, 0);
}

static void lay_out(struct tables *t, const struct model *model, void *memory) {
    place_tables(t, model, (uintptr_t)memory);
}

static void prepare(struct tables *t, int parts) {
    int missing = (parts & LEAN_TABLES ? parts | ODDS_TABLES : parts) & ~t->ready;
    if (missing && !(t->ready & SCORES)) prepare_scores(t);
    if (missing & MSV_TABLE) prepare_msv(t);
    if (missing & VITERBI_TABLES) prepare_viterbi(t);
    if (missing & ODDS_TABLES) prepare_odds(t);
    if (missing & LEAN_TABLES) t->suits_lean = prepare_lean(t);
    t->ready |= missing;
}

static void keep(struct tables *t, void *memory, struct tables *kept) {
    prepare(t, FINISHED_PARTS);
    *kept = *t;
    kept->ready = FINISHED_PARTS;
    place_finished(kept, (uintptr_t)memcpy(memory, t->msv_costs, t->finished_bytes));
}

static void adopt(struct tables *t, const struct tables *kept) {
    struct tables own = *t;
    *t = *kept;
    t->scores = own.scores, t->steps = own.steps, t->rounded = own.rounded, t->row = own.row;
}
