/* The Viterbi filter.
 *
 *   M(i,k)   = e_k(x_i) + max(H(i-1,k-1), B(i-1) + entry_k)
 *   H(i,k)   = max(M(i,k), I(i,k), D(i,k))
 *   I(i+1,k) = max(M(i,k) + mi_k, I(i,k) + ii_k)
 *   D(i,k+1) = max(M(i,k) + md_k, D(i,k) + dd_k)       B(i) = max(12000, max M - 500) + move
 *
 * These give the scores of the usual recurrence with three additions fewer: the steps I -> M and
 * D -> M are paid on entering I and D, and M -> M with the next emission. A step too costly to move
 * leaves a residual, which a second instance of the loop adds in H.
 *
 * Layout. Striped words; a row holds H and I. Deletions that cross into the next lane are followed
 * only while they can still beat a fresh entry. Two targets run side by side, which shares the
 * loads of the steps and hides the latency of the deletions.
 *
 * Range. Cells are kept relative to B, which seldom changes; when it does they are lowered. So they
 * never saturate upwards, and an overflow is a best cell of 32767 or more with B added back. */

enum { V_ENTRY, V_MI, V_II, V_MD, V_DD, V_D_MATTERS, V_M_RESIDUAL, V_D_RESIDUAL, N_VITERBI_STEPS };
enum { MAX_MOVED = 4000, IMPOSSIBLE = INT16_MIN };

static inline int moved(int step, int shift) {
    return step == IMPOSSIBLE ? IMPOSSIBLE : smaller(larger(step + shift, IMPOSSIBLE), INT16_MAX);
}

static void prepare_viterbi(struct tables *t) {
    const int n_nodes = t->model.n_nodes, Q = t->viterbi_stripes, stride = t->stride;
    node_steps(t, t->steps, 1);
    quantize(t->steps, t->rounded, N_NODE_ROWS * stride, VITERBI_SCALE, IMPOSSIBLE);
    const int32_t *step = t->rounded;
    int32_t *prepaid = (int32_t *)t->steps; /* by node: what its emission pays for the step in */
    int16_t *out = t->viterbi_steps;
    for (int at = 0; at < Q * N_VITERBI_STEPS; at++)
        ((v_i16 *)out)[at] = splat_i16(at % N_VITERBI_STEPS == V_D_MATTERS ? INT16_MAX : IMPOSSIBLE);

    int next_d_shift = 0, next_entry = INT16_MAX, d_matters = INT16_MAX, residuals = 0;
    for (int k = n_nodes - 1, q = k % Q, lane = k / Q; k >= 0; k--) {
        int16_t *node = out + q * N_VITERBI_STEPS * LANES_16 + lane;
        int mm = step[T_MM * stride + k], dm = step[T_DM * stride + k], im = step[T_IM * stride + k];
        int m_shift = larger(mm, -MAX_MOVED), d_shift = larger(dm - m_shift, -MAX_MOVED);
        prepaid[k] = k ? larger(step[T_MM * stride + k - 1], -MAX_MOVED) : 0;
        if (k < n_nodes - 1) {
            int dd = moved(step[T_DD * stride + k], next_d_shift - d_shift);
            int mi = im == IMPOSSIBLE ? im : moved(step[T_MI * stride + k], im - m_shift);
            int m_residual = moved(mm, -m_shift), d_residual = moved(dm, -m_shift - d_shift);
            d_matters = smaller(smaller(next_entry - d_residual, d_matters - dd), INT16_MAX);
            residuals |= m_residual | d_residual;
            node[V_MI * LANES_16] = (int16_t)mi;
            node[V_II * LANES_16] = (int16_t)smaller(step[T_II * stride + k], -1);
            node[V_MD * LANES_16] = (int16_t)moved(step[T_MD * stride + k], next_d_shift);
            node[V_DD * LANES_16] = (int16_t)dd;
            node[V_D_MATTERS * LANES_16] = (int16_t)larger(d_matters, IMPOSSIBLE);
            node[V_M_RESIDUAL * LANES_16] = (int16_t)m_residual;
            node[V_D_RESIDUAL * LANES_16] = (int16_t)d_residual;
            next_d_shift = d_shift;
        }
        next_entry = moved(step[T_ENTRY * stride + k], -prepaid[k]);
        node[V_ENTRY * LANES_16] = (int16_t)next_entry;
        if (q-- == 0) q = Q - 1, lane--;
    }
    t->viterbi_has_residuals = residuals != 0;

    int32_t *restrict rounded = t->rounded;
    for (int code = 0; code < t->model.n_codes; code++) {
        quantize(t->scores + code * stride, rounded, n_nodes, VITERBI_SCALE, IMPOSSIBLE);
        for (int k = 0; k < n_nodes; k++) rounded[k] = larger(rounded[k] + prepaid[k], IMPOSSIBLE);
        STRIPE(t->viterbi_match + code * Q * LANES_16, Q, 1, n_nodes, IMPOSSIBLE, rounded[k]);
    }
}

/* A target under way. */
struct viterbi_run {
    struct viterbi_job *job;
    const uint8_t *residue, *end;
    int begin;
    v_i16 *row, top, watched;
};

/* Watches for the cell that would raise B, or that is enough. */
V_INLINE void watch(struct viterbi_run *run) {
    int enough = smaller(run->job->enough, INT16_MAX) - run->begin;
    run->watched = splat_i16((int16_t)smaller(VITERBI_EXIT - run->job->move, enough - 1));
}

V_INLINE void start_run(struct viterbi_run *run, struct viterbi_job *job, int Q) {
    run->job = job;
    run->residue = job->residues, run->end = job->residues + job->n_residues;
    run->begin = VITERBI_BASE + job->move;
    run->top = splat_i16(IMPOSSIBLE);
    for (int q = 0; q < 2 * Q; q++) run->row[q] = run->top;
    watch(run);
}

/* Ends the run if its best cell is enough, and otherwise raises B. */
static void note_best_cell(struct viterbi_run *run, int Q) {
    int best = hmax_i16(run->top), rise = best - VITERBI_EXIT + run->job->move;
    if (best + run->begin >= smaller(run->job->enough, INT16_MAX)) {
        run->end = run->residue;
        return;
    }
    for (int q = 0; q < 2 * Q; q++) run->row[q] = subs_i16(run->row[q], splat_i16((int16_t)rise));
    run->top = splat_i16((int16_t)(best - rise));
    run->begin += rise;
    watch(run);
}

/* Most deletions fade within so many stripes: following all that far beats guessing at a branch. */
enum { ALWAYS_CARRIED = 3 };

/* Follows d from stripe q for as long as it matters. */
V_INLINE void carry_deletions(const struct tables *t, v_i16 *row, v_i16 d, int q,
                              const int residuals) {
    const v_i16 *steps = (const v_i16 *)t->viterbi_steps;
    for (int left = t->model.n_nodes; left > 0; left--) {
        const v_i16 *step = steps + q * N_VITERBI_STEPS;
        /* Four at a time, for the same reason; a needless step is harmless. */
        if (left % 4 == t->model.n_nodes % 4 && !V_ANY(d > step[V_D_MATTERS])) break;
        row[2 * q] = max_i16(row[2 * q], residuals ? adds_i16(d, step[V_D_RESIDUAL]) : d);
        d = adds_i16(d, step[V_DD]);
        if (++q == t->viterbi_stripes) q = 0, d = V_SHIFT_UP(d, splat_i16(IMPOSSIBLE), 1);
    }
}

#define FOR_EACH_RUN _Pragma("GCC unroll 2") for (int r = 0; r < n_runs; r++)

/* Goes on until a run ends or has a new best cell to note. */
V_INLINE void advance(const struct tables *t, struct viterbi_run *runs, const int n_runs,
                      const int residuals) {
    const int Q = t->viterbi_stripes;
    const v_i16 *match = (const v_i16 *)t->viterbi_match, *steps = (const v_i16 *)t->viterbi_steps;
    const v_i16 none = splat_i16(IMPOSSIBLE);
    const int carried = !residuals && Q > ALWAYS_CARRIED ? ALWAYS_CARRIED : 0;
    v_i16 top[2], diagonal[2], d[2], *row[2];
    ptrdiff_t n = PTRDIFF_MAX, i = 0;
    FOR_EACH_RUN {
        top[r] = runs[r].top, row[r] = runs[r].row;
        if (runs[r].end - runs[r].residue < n) n = runs[r].end - runs[r].residue;
    }

    while (i < n) {
        const v_i16 *emission[2], *step = steps;
        FOR_EACH_RUN {
            emission[r] = match + runs[r].residue[i] * Q;
            diagonal[r] = V_SHIFT_UP(row[r][2 * Q - 2], none, 1);
            d[r] = none;
        }
        for (ptrdiff_t q = 0; q < Q; q++, step += N_VITERBI_STEPS) {
            const v_i16 entry = step[V_ENTRY], mi = step[V_MI], ii = step[V_II];
            const v_i16 md = step[V_MD], dd = step[V_DD];
            FOR_EACH_RUN {
                v_i16 *cell = row[r] + 2 * q, insert = cell[1];
                v_i16 m = adds_i16(max_i16(diagonal[r], entry), emission[r][q]);
                top[r] = max_i16(top[r], m);
                diagonal[r] = cell[0];
                cell[0] = max_i16(max_i16(insert, residuals ? adds_i16(m, step[V_M_RESIDUAL]) : m),
                                  residuals ? adds_i16(d[r], step[V_D_RESIDUAL]) : d[r]);
                cell[1] = max_i16(adds_i16(m, mi), adds_i16(insert, ii));
                d[r] = max_i16(adds_i16(m, md), adds_i16(d[r], dd));
            }
        }
        i++;

        v_i16 rising = splat_i16(0), carrying = rising;
        FOR_EACH_RUN {
            d[r] = V_SHIFT_UP(d[r], none, 1);
            for (int q = 0; carried && q < ALWAYS_CARRIED; q++) {
                row[r][2 * q] = max_i16(row[r][2 * q], d[r]);
                d[r] = adds_i16(d[r], steps[q * N_VITERBI_STEPS + V_DD]);
            }
            carrying |= d[r] > steps[carried * N_VITERBI_STEPS + V_D_MATTERS];
            rising |= top[r] > runs[r].watched;
        }
        if (V_ANY(carrying | rising)) {
            FOR_EACH_RUN carry_deletions(t, row[r], d[r], carried, residuals);
            if (V_ANY(rising)) break;
        }
    }

    FOR_EACH_RUN {
        runs[r].top = top[r], runs[r].residue += i;
        if (V_ANY(top[r] > runs[r].watched)) note_best_cell(runs + r, Q);
    }
}

/* Keeps two runs under way. `ended` is shown each run that stops, and may set it going again; it
 * returns -1 to give up. */
V_INLINE int run_jobs(const struct tables *t, struct viterbi_job *jobs, ptrdiff_t n_jobs,
                      int ended(const struct tables *, struct viterbi_run *, const void *context),
                      const void *context) {
    const int Q = t->viterbi_stripes;
    struct viterbi_run runs[2] = {{.row = t->row}, {.row = (v_i16 *)t->row + 2 * Q}};
    for (int n_runs = 0; n_runs || n_jobs;) {
        for (; n_runs < 2 && n_jobs; n_jobs--) start_run(runs + n_runs++, jobs++, Q);
        if (t->viterbi_has_residuals) advance(t, runs, 1, 1);
        else if (n_runs == 1) advance(t, runs, 1, 0);
        else advance(t, runs, 2, 0);

        for (int r = n_runs - 1; r >= 0; r--) {
            if (runs[r].residue < runs[r].end) continue;
            if (ended(t, runs + r, context)) return -1;
            if (runs[r].residue < runs[r].end) continue;
            struct viterbi_run done = runs[r];
            runs[r] = runs[--n_runs], runs[n_runs] = done;
        }
    }
    return 0;
}

static inline int keep_best(const struct tables *t, struct viterbi_run *run, const void *context) {
    (void)t, (void)context;
    run->job->best = smaller(hmax_i16(run->top) + run->begin, INT16_MAX);
    return 0;
}

static void viterbi(const struct tables *t, struct viterbi_job *jobs, ptrdiff_t n_jobs) {
    run_jobs(t, jobs, n_jobs, keep_best, NULL);
}
