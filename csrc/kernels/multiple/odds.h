/* The odds of matching position i of `down` with position j of `across`:
 *
 *   log2 S(i, j) = sharpness[i] sharpness[j] log2(sum over a of share[i][a] table[a][j])
 *                  + bias[i] + bias[j]
 *
 * A begin or end mark matches any position of the other side, with that position's `first` or
 * `last` as the odds: this is how terminal gaps are charged.
 *
 * A float's bits, read as an integer, are its logarithm to within 0.09, and the reverse. That is
 * finer than the model, so both conversions are casts. S is kept within 2^-60 and 2^6. */
enum { ODDS_VECTORS = 4, ODDS_POSITIONS = ODDS_VECTORS * LANES_32, ONE_BITS = 127 << 23 };
static const float OCTAVE = 1 << 23;

static void exponentiate(float *values, size_t n) {
    for (size_t at = 0; at < n; at += LANES_32) {
        v_f32 x = max_f32(load_f32(values + at), splat_f32(-126)) + 127;
        v_i32 whole = __builtin_convertvector(x, v_i32);
        v_f32 part = x - __builtin_convertvector(whole, v_f32);
        v_f32 power = 1 + part * (0.695424f + part * (0.226308f + part * 0.078268f));
        store_f32(values + at, power * (v_f32)(whole << 23));
    }
}

static void fill_table(const struct comparison *job, const float *odds, size_t stride,
                       const int32_t *symbols, size_t n_symbols, float *sums) {
    const struct side *across = &job->across;
    size_t width = across->width, end = FIRST_POSITION + across->n_columns;
    for (size_t column = 0; column < across->n_columns; column++) {
        const struct entry *first = across->entries + across->starts[column];
        const struct entry *stop = across->entries + across->starts[column + 1];
        const float *means = odds + first->index * stride;
        if (stop - first > 1) {
            for (size_t at = 0; at < stride; at += LANES_32) {
                v_f32 sum = {0};
                for (const struct entry *share = first; share < stop; share++)
                    sum = fma_f32(splat_f32(share->value),
                                  load_f32(odds + share->index * stride + at), sum);
                store_f32(sums + at, sum);
            }
            means = sums;
        }
        for (size_t row = 0; row < n_symbols; row++)
            job->table[row * width + FIRST_POSITION + column] = means[symbols[row]];
    }
    for (size_t row = 0; row < n_symbols; row++) {
        memset(job->table + row * width, 0, FIRST_POSITION * sizeof(float));
        memset(job->table + row * width + end, 0, (width - end) * sizeof(float));
    }
}

V_INLINE void column_odds(const struct comparison *job, size_t i, size_t from, size_t to,
                          float *odds) {
    const struct side *down = &job->down, *across = &job->across;
    const struct entry *first = down->entries + down->starts[i - FIRST_POSITION];
    const struct entry *stop = down->entries + down->starts[i - FIRST_POSITION + 1];
    const float *table = job->table, *sharpness = across->sharpness, *bias = across->bias;
    const int32_t *table_rows = job->table_rows;
    size_t width = across->width;
    v_f32 row_sharpness = splat_f32(down->sharpness[i]),
          row_bias = splat_f32(down->bias[i] * OCTAVE);
    for (size_t j = from; j < to; j += ODDS_POSITIONS) {
        v_f32 sums[ODDS_VECTORS] = {0};
        for (const struct entry *share = first; share < stop; share++) {
            const v_f32 *means = (const v_f32 *)(table + table_rows[share->index] * width + j);
            for (int v = 0; v < ODDS_VECTORS; v++)
                sums[v] = fma_f32(splat_f32(share->value), means[v], sums[v]);
        }
        for (int v = 0; v < ODDS_VECTORS; v++) {
            size_t at = j + v * LANES_32;
            v_f32 log_odds = __builtin_convertvector((v_i32)sums[v] - ONE_BITS, v_f32);
            log_odds = fma_f32(log_odds, row_sharpness * load_f32(sharpness + at),
                               fma_f32(load_f32(bias + at), splat_f32(OCTAVE), row_bias));
            log_odds = min_f32(max_f32(log_odds, splat_f32(-60 * OCTAVE)), splat_f32(6 * OCTAVE));
            store_i32(odds + at - from, __builtin_convertvector(log_odds, v_i32) + ONE_BITS);
        }
    }
}

/* Writes S(i, from..to) at odds[0..); to - from is a multiple of ODDS_POSITIONS. */
V_INLINE void row_odds(const struct comparison *job, size_t i, size_t from, size_t to,
                       float *odds) {
    const struct side *down = &job->down, *across = &job->across;
    size_t n_bytes = (to - from) * sizeof(float), end_mark = FIRST_POSITION + across->n_columns;
    if (i == 0)
        memset(odds, 0, n_bytes);
    else if (i == 1)
        memcpy(odds, across->first + from, n_bytes);
    else if (i == FIRST_POSITION + down->n_columns)
        memcpy(odds, across->last + from, n_bytes);
    else {
        column_odds(job, i, from, to, odds);
        if (from == 0) odds[1] = down->first[i];
        if (from <= end_mark && end_mark < to) odds[end_mark - from] = down->last[i];
    }
}
