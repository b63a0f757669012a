/* An upper bound on a target's best single pass through the model, at twice the speed of its score.
 *
 * The recurrence and the layout are those of rows.h, in 16 bits, with B always 0.
 *
 * Range. Every score is rounded up, on a scale at which a pass of HEADROOM fills the words, so a
 * longer model has coarser units. A cell that saturates downwards only rises. If one comes near
 * the top, there is no bound. */

enum { HEADROOM = 60000, TOP_UNITS = 32000 };

static inline int count_word_stripes(const struct score_model *model) {
    return (model->n_nodes + LANES_16 - 1) / LANES_16;
}

static size_t bound_bytes(const struct score_model *model) {
    int n_tables = N_STRIPE_STEPS + model->n_codes * (model->insert ? 2 : 1), n_rows = 2 * 2;
    return (size_t)(n_tables + n_rows) * count_word_stripes(model) * V_BYTES;
}

static int16_t to_units(struct bound_tables *w, double score) {
    double units = ceil(greater(score * w->scale, INT16_MIN));
    if (units > INT16_MAX) w->safe = INT16_MIN;
    return units > INT16_MAX ? INT16_MAX : (int16_t)units;
}

static void prepare_bound(struct bound_tables *w, const struct score_tables *t, void *memory) {
    const struct score_model *model = &t->model;
    const int Q = count_word_stripes(model), width = Q * LANES_16, float_width = t->stripes * LANES_32;
    for (size_t at = 0; at < bound_bytes(model) / V_BYTES; at++)
        ((v_i16 *)memory)[at] = splat_i16(INT16_MIN);
    *w = (struct bound_tables){.stripes = Q, .safe = INT16_MAX, .rows = memory};
    w->scale = TOP_UNITS / (HEADROOM + greater(-t->all_deleted, 0));
    w->all_deleted = t->all_deleted;
    w->steps = w->rows + 4 * width;
    w->match = w->steps + N_STRIPE_STEPS * width;
    w->insert = t->insert ? w->match + model->n_codes * width : NULL;
    w->first_match = t->insert ? INT16_MIN : to_units(w, model->steps[STEP_ENTRY]);
    w->first_deletion = t->insert ? INT16_MIN : to_units(w, model->first_deletion);

    for (int k = 0; k < model->n_nodes; k++) {
        for (int step = 0; step < (t->insert ? N_STRIPE_STEPS : S_ENTRY); step++) {
            int units = to_units(w, step_of(t, step, k) - (step == S_EXIT ? t->all_deleted : 0));
            w->steps[(k % Q * N_STRIPE_STEPS + step) * LANES_16 + k / Q] = (int16_t)units;
            if (step < S_ENTRY && w->safe > INT16_MAX - units) w->safe = INT16_MAX - units;
        }
        int from = k % t->stripes * LANES_32 + k / t->stripes, to = k % Q * LANES_16 + k / Q;
        for (int code = 0; code < model->n_codes; code++, from += float_width, to += width) {
            w->match[to] = to_units(w, t->match[from]);
            if (t->insert) w->insert[to] = to_units(w, t->insert[from]);
        }
    }
}

/* A target under way. */
struct bound_run {
    struct bound_job *job;
    const uint8_t *next;
    v_i16 *row, carry, highest, best;
};

#define FOR_EACH_RUN _Pragma("GCC unroll 2") for (int r = 0; r < n_runs; r++)

V_INLINE void bound_rows(const struct bound_tables *tables, struct bound_run *runs, const int n_runs,
                         ptrdiff_t n_rows, const int plain) {
    const struct bound_tables w = *tables;
    const ptrdiff_t Q = w.stripes;
    const v_i16 none = splat_i16(INT16_MIN), first_match = splat_i16(w.first_match);
    const v_i16 first_deletion = splat_i16(w.first_deletion);
    v_i16 carry[2], highest[2], best[2], diagonal[2], d[2], *row[2];
    FOR_EACH_RUN {
        carry[r] = runs[r].carry, highest[r] = runs[r].highest, best[r] = runs[r].best;
        row[r] = runs[r].row;
    }

    for (ptrdiff_t at = 0; at < n_rows; at++) {
        const v_i16 *step = (const v_i16 *)w.steps, *match[2], *insert[2];
        FOR_EACH_RUN {
            match[r] = (const v_i16 *)w.match + runs[r].next[at] * Q;
            insert[r] = plain ? NULL : (const v_i16 *)w.insert + runs[r].next[at] * Q;
            diagonal[r] = V_SHIFT_UP(max_i16(row[r][2 * Q - 2], carry[r]), first_match, 1);
            d[r] = none;
        }
        for (ptrdiff_t q = 0; q < Q; q++, step += N_STRIPE_STEPS) {
            const v_i16 mi = step[S_MI], ii = step[S_II], md = step[S_MD];
            FOR_EACH_RUN {
                v_i16 *cell = row[r] + 2 * q, i = cell[1], m = diagonal[r];
                if (!plain) m = max_i16(m, step[S_ENTRY]), i = adds_i16(i, insert[r][q]);
                m = adds_i16(m, match[r][q]);
                const v_i16 emitting = max_i16(m, i);
                highest[r] = max_i16(highest[r], emitting);
                diagonal[r] = max_i16(cell[0], carry[r]);
                cell[0] = max_i16(emitting, d[r]);
                cell[1] = max_i16(adds_i16(m, mi), adds_i16(i, ii));
                d[r] = max_i16(d[r], adds_i16(m, md));
                if (!plain) best[r] = max_i16(best[r], adds_i16(m, step[S_EXIT]));
            }
        }
#define WORD_SCAN_STEP(bytes) \
    if (bytes >= 2) carry[r] = max_i16(carry[r], V_ALIGN(carry[r], none, V_BYTES - bytes));
        FOR_EACH_RUN {
            if (plain) best[r] = max_i16(best[r], d[r]);
            carry[r] = V_SHIFT_UP(d[r], first_deletion, 1);
            V_FOR_EACH_DOUBLING(WORD_SCAN_STEP)
        }
    }

    FOR_EACH_RUN {
        runs[r].carry = carry[r], runs[r].highest = highest[r], runs[r].best = best[r];
        runs[r].next += n_rows;
    }
}

static void start_bound(const struct bound_tables *w, struct bound_run *run, struct bound_job *job) {
    run->job = job, run->next = job->first;
    run->carry = splat_i16(w->first_deletion), run->highest = run->best = splat_i16(INT16_MIN);
    for (int at = 0; at < 2 * w->stripes; at++) run->row[at] = splat_i16(INT16_MIN);
}

static void bound(const struct bound_tables *w, struct bound_job *jobs, ptrdiff_t n_jobs) {
    struct bound_run runs[2] = {{.row = (v_i16 *)w->rows}, {.row = (v_i16 *)w->rows + 2 * w->stripes}};
    for (int n_runs = 0; n_runs || n_jobs;) {
        for (; n_runs < 2 && n_jobs; n_jobs--) start_bound(w, runs + n_runs++, jobs++);
        ptrdiff_t n_rows = runs[0].job->end - runs[0].next;
        if (n_runs == 2 && runs[1].job->end - runs[1].next < n_rows)
            n_rows = runs[1].job->end - runs[1].next;
        if (n_runs == 1) bound_rows(w, runs, 1, n_rows, !w->insert);
        else if (w->insert) bound_rows(w, runs, 2, n_rows, 0);
        else bound_rows(w, runs, 2, n_rows, 1);

        for (int r = n_runs - 1; r >= 0; r--) {
            struct bound_run run = runs[r];
            if (run.next < run.job->end) continue;
            const int best = hmax_i16(run.best);
            const int overflows = best == INT16_MAX || hmax_i16(run.highest) >= w->safe;
            run.job->best = overflows ? INFINITY : best / w->scale + w->all_deleted;
            runs[r] = runs[--n_runs], runs[n_runs] = run;
        }
    }
}
