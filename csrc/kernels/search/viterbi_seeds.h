/* Viterbi as a source of seeds in long targets. Each row whose best cell is enough gives the nodes
 * that hold it, and is then cleared; B stays as it was. I and D come from earlier cells or cost
 * more than their M, so such a row's best H is an M. */

static int report_best_nodes(const struct tables *t, const struct viterbi_run *run,
                             const struct seed_sink *sink) {
    const int Q = t->viterbi_stripes;
    const v_i16 *row = run->row;
    v_i16 top = row[0];
    for (int q = 1; q < Q; q++) top = max_i16(top, row[2 * q]);
    top = splat_i16(hmax_i16(top));
    for (int q = 0; q < Q; q++) {
        uint64_t lanes = byte_mask((v_i8)(row[2 * q] == top)) & 0x5555555555555555;
        for (; lanes; lanes &= lanes - 1) {
            int k = __builtin_ctzll(lanes) / 2 * Q + q;
            if (k >= t->model.n_nodes) continue;
            if (sink->add(sink->context, run->job, run->residue - 1, k)) return -1;
        }
    }
    return 0;
}

static inline int seed_and_go_on(const struct tables *t, struct viterbi_run *run, const void *sink) {
    if (hmax_i16(run->top) + run->begin < run->job->enough) return 0;
    if (report_best_nodes(t, run, sink)) return -1;
    const struct viterbi_run stopped = *run;
    start_run(run, run->job, t->viterbi_stripes);
    run->residue = stopped.residue, run->begin = stopped.begin;
    watch(run);
    return 0;
}

static int viterbi_seeds(const struct tables *t, struct viterbi_job *jobs, ptrdiff_t n_jobs,
                         const struct seed_sink *sink) {
    return run_jobs(t, jobs, n_jobs, seed_and_go_on, sink);
}
