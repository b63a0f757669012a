/* Forward and Backward over all alignments of two profiles, in odds.
 *
 *   M(i, j) = S(i, j) D(i - 1, j - 1)                                          match
 *   X(i, j) = extend[i] (X(i - 1, j) + open[i - 1] site[j] M(i - 1, j))        i has no partner
 *   Y(i, j) = extend[j] (Y(i, j - 1) + open[j - 1] site[i] (M + X)(i, j - 1))  j has no partner
 *   J(i, j) = 1 + the sum of M(i', j') over i' <= i and j' <= j                jump any distance
 *   D(i, j) = M + X + Y + jump J
 *
 * The total is J of the last cell, and the posterior of a match is M times the total's derivative
 * by M, over the total. Backward computes the derivatives, named d_ below.
 *
 * Layout. Lanes are consecutive j; Y and J are scans. Forward keeps one checkpoint for each strip
 * of STRIP_ROWS rows. At a checkpoint, Forward times Backward tells where paths cross it, so
 * Backward, and the second Forward that recovers M, visit a narrow window of each strip.
 *
 * Range. At a checkpoint every position is divided by its own J, and `ratio` keeps the scale of
 * j - 1 over that of j. No state is far above J, and one far below it is outweighed by a jump, so
 * floats lose nothing at any length or score. A strip multiplies by about 2^(6 STRIP_ROWS) at
 * most; M and its derivative are also clamped, so that no value is ever infinite. */
enum { PANEL_POSITIONS = 128 };
static const float CEILING = 0x1p105f;
/* The share of paths that a window may leave out on either side, or lose within a strip. */
static const double TRIMMED = 5e-4, LEAKED = 4e-3;

/* The arrays of a checkpoint: D, the next row's X, the J that both were divided by, and ratio. */
enum { SAVED_D, SAVED_X, SAVED_J, SAVED_RATIO };

/* What one vector of positions needs in every row of a strip. */
struct lane_state {
    struct scan gap, jump;
    v_f32 ratio, open, site, d, x, j;
    v_f32 gap_sum, jump_sum;
};

/* Derivatives by D, by the next row's X, and by J, at the checkpoint that Backward has reached. */
struct derivatives {
    v_f32 d, x, j;
};

struct workspace {
    struct derivatives *reached;
    struct lane_state *states;
    float *odds, *matches;
};

_Static_assert(sizeof(struct derivatives) + sizeof(struct lane_state) <=
                   (SCRATCH_ARRAYS - 2 * STRIP_ROWS) * sizeof(v_f32),
               "the workspace must fit the scratch arrays");

V_INLINE struct workspace workspace_of(const struct comparison *job) {
    size_t width = job->across.width;
    float *matches = job->scratch + STRIP_ROWS * width;
    struct derivatives *reached = (struct derivatives *)(matches + STRIP_ROWS * width);
    return (struct workspace){reached, (struct lane_state *)(reached + width / LANES_32),
                              job->scratch, matches};
}

V_INLINE size_t round_up(size_t n, size_t unit) { return (n + unit - 1) / unit * unit; }
V_INLINE size_t smaller(size_t a, size_t b) { return a < b ? a : b; }
V_INLINE size_t n_positions(const struct side *side) {
    return FIRST_POSITION + side->n_columns + 1;
}
V_INLINE size_t rows_in(const struct comparison *job, size_t strip) {
    return smaller(STRIP_ROWS, n_positions(&job->down) - strip * STRIP_ROWS);
}
V_INLINE v_f32 saved(const float *checkpoint, size_t width, int array, size_t j) {
    return load_f32(checkpoint + array * width + j);
}

static void start(struct comparison *job, float *checkpoint) {
    size_t width = job->across.width, end_mark = n_positions(&job->across) - 1;
    for (size_t j = 0; j < width; j++) {
        checkpoint[SAVED_D * width + j] = job->jump;
        checkpoint[SAVED_X * width + j] = 0;
        checkpoint[SAVED_J * width + j] = checkpoint[SAVED_RATIO * width + j] = 1;
    }
    struct derivatives *reached = workspace_of(job).reached + end_mark / LANES_32;
    *reached = (struct derivatives){0};
    reached->j[end_mark % LANES_32] = 1;
    job->from = end_mark / LANES_32 * LANES_32;
    job->to = job->from + LANES_32;
}

V_INLINE void load_states(const struct comparison *job, const float *checkpoint, size_t from,
                          size_t to, struct lane_state *state) {
    const struct side *across = &job->across;
    for (size_t j = from; j < to; j += LANES_32, state++) {
        state->ratio = saved(checkpoint, across->width, SAVED_RATIO, j);
        state->gap = plan_up(state->ratio * load_f32(across->extend + j));
        state->jump = plan_up(state->ratio);
        state->open = load_f32(across->open + j);
        state->site = load_f32(across->site + j);
        state->d = saved(checkpoint, across->width, SAVED_D, j);
        state->x = saved(checkpoint, across->width, SAVED_X, j);
        state->j = splat_f32(1);
    }
}

/* What a row hands from one vector to the next: the row above's D, and the two scans' sums. */
struct carries {
    v_f32 d, gap, jump;
};

/* Moves `n` vectors of states on to row i, and keeps their M unless `matches` is null.
 * As one loop it would be a chain of dependent steps too long for the processor to overlap. */
V_INLINE void forward_row(const struct comparison *job, size_t i, struct lane_state *states,
                          size_t n, const v_f32 *odds, v_f32 *matches, struct carries *carries) {
    const struct side *down = &job->down;
    v_f32 site = splat_f32(down->site[i]), jump = splat_f32(job->jump);
    v_f32 extend = splat_f32(down->extend[i + 1]), open = extend * down->open[i];
    struct carries left = *carries;
    for (size_t v = 0; v < n; v++) {
        struct lane_state *state = states + v;
        v_f32 m = odds[v] * state->ratio * V_SHIFT_UP(state->d, left.d, 1);
        m = min_f32(m, splat_f32(CEILING));
        if (matches) matches[v] = m;
        left.d = state->d;
        state->d = m + state->x;
        state->x = fma_f32(m, open * state->site, state->x * extend);
        state->jump_sum = m;
    }
    for (struct lane_state *state = states; state < states + n; state++) {
        state->gap_sum = scan_up(&state->gap, state->d * state->open);
        state->jump_sum = scan_up(&state->jump, state->jump_sum);
    }
    for (struct lane_state *state = states; state < states + n; state++) {
        v_f32 y =
            fma_f32(-state->d, state->open, carry_up(&state->gap, &state->gap_sum, &left.gap));
        state->j += carry_up(&state->jump, &state->jump_sum, &left.jump);
        state->d = fma_f32(y, site, fma_f32(state->j, jump, state->d));
    }
    *carries = left;
}

/* Works through the strip in panels that stay in the first-level cache. */
static void forward(const struct comparison *job, size_t strip, const float *above, float *below) {
    size_t width = job->across.width, n_rows = rows_in(job, strip);
    size_t end = round_up(n_positions(&job->across), LANES_32);
    struct lane_state states[PANEL_POSITIONS / LANES_32];
    v_f32 odds[STRIP_ROWS][PANEL_POSITIONS / LANES_32], left_j = splat_f32(1);
    struct carries carries[STRIP_ROWS] = {0};
    for (size_t from = 0; from < end; from += PANEL_POSITIONS) {
        size_t to = smaller(from + PANEL_POSITIONS, end), n = (to - from) / LANES_32;
        load_states(job, above, from, to, states);
        for (size_t row = 0; row < n_rows; row++)
            row_odds(job, strip * STRIP_ROWS + row, from, round_up(to, ODDS_POSITIONS),
                     (float *)odds[row]);
        for (size_t row = 0; row < n_rows; row++)
            forward_row(job, strip * STRIP_ROWS + row, states, n, odds[row], NULL, carries + row);
        for (size_t v = 0; v < n; v++) {
            const struct lane_state *state = states + v;
            float *at = below + from + v * LANES_32;
            store_f32(at + SAVED_D * width, state->d / state->j);
            store_f32(at + SAVED_X * width, state->x / state->j);
            store_f32(at + SAVED_J * width, state->j);
            store_f32(at + SAVED_RATIO * width,
                      state->ratio * (V_SHIFT_UP(state->j, left_j, 1) / state->j));
            left_j = state->j;
        }
    }
}

/* Reuses the window's states for the derivatives, with the scans turned round. */
V_INLINE void turn_states(const struct comparison *job, const float *below, size_t from,
                          struct lane_state *states) {
    const struct derivatives *reached = workspace_of(job).reached;
    v_f32 right_ratio = {0}, right_gap = {0};
    for (size_t v = (job->to - from) / LANES_32; v--;) {
        struct lane_state *state = states + v;
        size_t j = from + v * LANES_32;
        v_f32 gap = state->ratio * load_f32(job->across.extend + j);
        state->gap = plan_down(V_SHIFT_DOWN(gap, right_gap, 1));
        state->jump = plan_down(V_SHIFT_DOWN(state->ratio, right_ratio, 1));
        right_gap = gap, right_ratio = state->ratio;
        struct derivatives by = j >= job->from ? reached[j / LANES_32] : (struct derivatives){0};
        v_f32 scale = 1 / saved(below, job->across.width, SAVED_J, j);
        state->d = by.d * scale, state->x = by.x * scale, state->j = by.j * scale;
    }
}

/* Moves the derivatives up past row i, and turns its `matches` into posteriors. */
V_INLINE void backward_row(const struct comparison *job, size_t i, struct lane_state *states,
                           size_t n, const v_f32 *odds, v_f32 *matches) {
    const struct side *down = &job->down;
    v_f32 site = splat_f32(down->site[i]), jump = splat_f32(job->jump);
    v_f32 extend = splat_f32(down->extend[i + 1]), open = extend * down->open[i];
    struct carries right = {0};
    for (struct lane_state *state = states; state < states + n; state++) {
        state->j = fma_f32(state->d, jump, state->j);
        state->gap_sum = scan_down(&state->gap, state->d * site);
        state->jump_sum = scan_down(&state->jump, state->j);
    }
    for (size_t v = n; v--;) {
        struct lane_state *state = states + v;
        v_f32 d_y = fma_f32(-state->d, site, carry_down(&state->gap, &state->gap_sum, &right.gap));
        v_f32 d_mx = fma_f32(d_y, state->open, state->d);
        v_f32 d_m = fma_f32(state->x, open * state->site, d_mx) +
                    carry_down(&state->jump, &state->jump_sum, &right.jump);
        matches[v] *= d_m;
        v_f32 diagonal = min_f32(d_m * (state->ratio * odds[v]), splat_f32(CEILING));
        state->d = V_SHIFT_DOWN(diagonal, right.d, 1);
        state->x = fma_f32(state->x, extend, d_mx);
        right.d = diagonal;
    }
}

/* The share of all paths that cross a checkpoint within the vector at j. */
V_INLINE double crossing(const struct lane_state *by, const float *checkpoint, size_t width,
                         size_t j) {
    v_f32 paths = by->d * saved(checkpoint, width, SAVED_D, j) + by->j;
    return hsum_f32(fma_f32(by->x, saved(checkpoint, width, SAVED_X, j), paths));
}

/* Forward, then Backward, over positions from..job->to. Returns the share of paths that stay in. */
static double decode_window(const struct comparison *job, size_t strip, const float *above,
                            const float *below, size_t from) {
    struct workspace space = workspace_of(job);
    size_t n_rows = rows_in(job, strip), n = (job->to - from) / LANES_32;
    size_t stride = round_up(job->to - from, ODDS_POSITIONS), first_row = strip * STRIP_ROWS;
    /* Odds come in whole groups, which must not run off the end of the arrays. */
    size_t odds_from = smaller(from, job->across.width - stride);
    const float *odds = space.odds + (from - odds_from);
    load_states(job, above, from, job->to, space.states);
    for (size_t row = 0; row < n_rows; row++)
        row_odds(job, first_row + row, odds_from, odds_from + stride, space.odds + row * stride);
    for (size_t row = 0; row < n_rows; row++)
        forward_row(job, first_row + row, space.states, n, (const v_f32 *)(odds + row * stride),
                    (v_f32 *)space.matches + row * n, &(struct carries){0});
    turn_states(job, below, from, space.states);
    for (size_t row = n_rows; row--;)
        backward_row(job, first_row + row, space.states, n, (const v_f32 *)(odds + row * stride),
                     (v_f32 *)space.matches + row * n);
    double kept = 0;
    for (size_t v = 0; v < n; v++)
        kept += crossing(space.states + v, above, job->across.width, from + v * LANES_32);
    return kept;
}

V_INLINE size_t collect(const struct comparison *job, size_t strip, size_t from,
                        struct entry *posteriors, int64_t *row_counts) {
    size_t n = (job->to - from) / LANES_32, n_found = 0;
    v_f32 least = splat_f32(job->min_posterior);
    for (size_t row = rows_in(job, strip); row--;) {
        if (strip * STRIP_ROWS + row - FIRST_POSITION >= job->down.n_columns) continue;
        const float *values = workspace_of(job).matches + row * n * LANES_32;
        size_t n_before = n_found;
        for (size_t v = n; v--;) {
            uint64_t lanes =
                byte_mask((v_i8)(load_f32(values + v * LANES_32) >= least)) & 0x1111111111111111u;
            while (lanes) {
                int bit = 63 - __builtin_clzll(lanes);
                size_t at = v * LANES_32 + bit / 4, column = from + at - FIRST_POSITION;
                posteriors[n_found] =
                    (struct entry){(int32_t)column, values[at] < 1 ? values[at] : 1};
                n_found += column < job->across.n_columns;
                lanes ^= (uint64_t)1 << bit;
            }
        }
        row_counts[row] = (int64_t)(n_found - n_before);
    }
    return n_found;
}

/* Narrows the window to where paths cross the checkpoint, and keeps the derivatives there. */
V_INLINE void narrow(struct comparison *job, const float *above, size_t from, double kept) {
    struct workspace space = workspace_of(job);
    size_t width = job->across.width, low = 0, high = (job->to - from) / LANES_32 - 1;
    double left = 0, right = 0;
    while (low < high && (left += crossing(space.states + low, above, width,
                                           from + low * LANES_32)) < TRIMMED * kept)
        low++;
    while (low < high && (right += crossing(space.states + high, above, width,
                                            from + high * LANES_32)) < TRIMMED * kept)
        high--;
    v_f32 scale = splat_f32(kept > 1e-6 && kept < 1e30 ? (float)(1 / kept) : 1);
    for (size_t v = low; v <= high; v++) {
        const struct lane_state *by = space.states + v;
        space.reached[from / LANES_32 + v] =
            (struct derivatives){by->d * scale, by->x * scale, by->j * scale};
    }
    job->from = from + low * LANES_32;
    job->to = from + (high + 1) * LANES_32;
}

static size_t backward(struct comparison *job, size_t strip, const float *above, const float *below,
                       struct entry *posteriors, int64_t *row_counts) {
    /* Paths move one position a row, but for gaps: the margin grows until few paths are lost. */
    for (size_t margin = round_up(STRIP_ROWS + 8, LANES_32);; margin *= 4) {
        size_t from = job->from - smaller(margin, job->from);
        double kept = decode_window(job, strip, above, below, from);
        if (kept < 1 - LEAKED && from > 0) continue;
        size_t n_found = collect(job, strip, from, posteriors, row_counts);
        narrow(job, above, from, kept);
        return n_found;
    }
}
