/* Scores of one query against many targets, a target per lane (after Rognes 2011).
 *
 * Layout: the query runs down the rows. BLOCK columns are computed in registers on each pass down,
 * and scratch keeps H and A of the last of them, and then where each row finds its scores. Targets
 * are padded at the front, with scores that reproduce column 0, so that all end in the same column.
 *
 * Range: local scores run from 0 to the lane's signed maximum, and a lane that came within one
 * substitution of it reports OVERFLOWED. The other modes use the drifted frame in 16 bits; the
 * caller checks that they fit. */

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "the lanes kernel assumes little-endian words"
#endif

enum { BLOCK = 4, FETCHED = 8 };

/* Operations on lanes of 1 or 2 bytes. `wide` is always a constant. */
V_INLINE v_i8 lane_splat(int wide, int x) {
    return wide ? (v_i8)splat_i16((int16_t)x) : splat_i8((int8_t)x);
}
V_INLINE v_i8 lane_add(int wide, v_i8 a, v_i8 b) {
    return wide ? (v_i8)((v_u16)a + (v_u16)b) : (v_i8)((v_u8)a + (v_u8)b);
}
V_INLINE v_i8 lane_sub(int wide, v_i8 a, v_i8 b) {
    return wide ? (v_i8)((v_u16)a - (v_u16)b) : (v_i8)((v_u8)a - (v_u8)b);
}
V_INLINE v_i8 lane_sub_to_zero(int wide, v_i8 a, v_i8 b) {
    return wide ? (v_i8)subs_u16((v_u16)a, (v_u16)b) : (v_i8)subs_u8((v_u8)a, (v_u8)b);
}
V_INLINE v_i8 lane_max(int wide, v_i8 a, v_i8 b) {
    return wide ? (v_i8)max_i16((v_i16)a, (v_i16)b) : max_i8(a, b);
}

/* The codes of FETCHED columns from `first` on; a wide lane has its code in its high byte. */
V_INLINE void fetch_columns(int wide, const struct lanes *lanes, size_t first, size_t n_columns,
                            v_u8 codes[FETCHED]) {
    typedef uint64_t v_u64 V_VECTOR;
    const uint64_t padding = PAD * 0x0101010101010101u;
    size_t n_left = n_columns - first;
    v_u64 words[FETCHED] = {0};
    for (int lane = 0; lane < LANES_8 >> wide; lane++) {
        size_t length = lanes->lengths[lane];
        uint64_t word = padding;
        if (length >= n_left) {
            memcpy(&word, lanes->targets[lane] + length - n_left, FETCHED);
        } else {
            for (size_t k = 0; n_left + k < length + FETCHED; k++)
                word = word >> 8 | (uint64_t)lanes->targets[lane][k] << 56;
        }
        int byte = (lane << wide) + wide;
        words[byte % FETCHED][byte / FETCHED] = word;
    }
    /* Transpose 8 × 8 bytes, by swapping ever smaller blocks. */
    const uint64_t low_blocks[] = {0x00000000ffffffffu, 0x0000ffff0000ffffu, 0x00ff00ff00ff00ffu};
    for (int round = 0, span = 4; round < 3; round++, span /= 2) {
        for (int k = 0; k < FETCHED; k++) {
            if (k & span) continue;
            v_u64 change = (words[k] >> 8 * span ^ words[k + span]) & low_blocks[round];
            words[k] ^= change << 8 * span;
            words[k + span] ^= change;
        }
    }
    memcpy(codes, words, sizeof words);
}

/* Runs BLOCK columns down the query. `last` comes in as H of row 0, from the column before the
 * block on, and leaves as H of the last row. Returns the highest H, in local mode. */
V_INLINE v_i8 run_block(int wide, int local, const struct lanes *lanes, v_i8 (*profile)[BLOCK],
                        v_i8 last[BLOCK + 1], v_i8 opening, v_i8 extend) {
    /* The next row's substitution is added at once, which saves moves between registers. */
    v_i8 matched[BLOCK], down[BLOCK], best = {0};
    for (int c = 0; c < BLOCK; c++) {
        matched[c] = lane_add(wide, last[c], profile[lanes->query[0]][c]);
        down[c] = local ? (v_i8){0} : lane_sub(wide, last[c + 1], opening);
    }
    v_i8 *cell = lanes->scratch, *end = cell + 2 * lanes->query_length;
    const v_i8 *const *next_scores = (const v_i8 *const *)end;
#pragma GCC unroll 2
    for (; cell < end; cell += 2) {
        const v_i8 *scores = *next_scores++;
        v_i8 before = cell[0], across = cell[1];
        for (int c = 0; c < BLOCK; c++) {
            v_i8 h = lane_max(wide, matched[c], down[c]);
            v_i8 opened = lane_sub(wide, h, opening);
            matched[c] = lane_add(wide, before, scores[c]);
            before = lane_max(wide, h, across);
            across = lane_max(wide, across, opened);
            down[c] = lane_max(wide, down[c], opened);
            if (local) {
                best = lane_max(wide, best, h);
                across = lane_sub(wide, across, extend);
                down[c] = lane_sub_to_zero(wide, down[c], extend); /* which keeps H >= 0 */
            }
        }
        cell[0] = before;
        cell[1] = across;
    }
    for (int c = 0; c < BLOCK; c++) last[c] = matched[c];
    last[BLOCK] = cell[-2];
    return best;
}

/* H' of row 0 in a column with these codes. */
V_INLINE v_i8 top_row(int mode, v_u8 codes, size_t column, int opening, int extend) {
    if (mode == MODE_GLOBAL) return (v_i8)(((v_u16)codes >> 8 != PAD) & (int16_t)-opening);
    return lane_splat(1, mode == MODE_LOCAL ? 0 : (int)column * extend);
}

V_INLINE void score_lanes_as(int wide, int mode, const struct scoring *scoring,
                             struct lanes *lanes) {
    const int local = mode == MODE_LOCAL, n_lanes = LANES_8 >> wide;
    const int extend = (int)scoring->extend, opening = (int)scoring->open - extend;
    const int safe = (wide ? INT16_MAX : INT8_MAX) - scoring->highest;
    const size_t n_rows = lanes->query_length;
    const size_t n_columns = (lanes->lengths[0] + FETCHED - 1) / FETCHED * FETCHED;
    const v_i8 v_opening = lane_splat(wide, opening), v_extend = lane_splat(wide, extend);
    const v_i16 drift = splat_i16((int16_t)(local ? 0 : 2 * extend));

    v_i8 *cells = lanes->scratch, profile[32][BLOCK];
    const v_i8 **next_scores = (const v_i8 **)(cells + 2 * n_rows);
    memset(profile[PAD], 0, sizeof profile[PAD]);
    uint32_t in_query = 0;
    for (size_t i = 0; i < n_rows; i++) {
        in_query |= 1u << lanes->query[i];
        next_scores[i] = profile[i + 1 < n_rows ? lanes->query[i + 1] : PAD];
        int first = local ? 0 : mode == MODE_GLOBAL ? -opening : (int)(i + 1) * extend;
        cells[2 * i] = lane_splat(wide, first);
        cells[2 * i + 1] = lane_splat(wide, first - opening - local * extend);
    }

    v_i8 best = {0}, corner = {0}, last[BLOCK + 1];
    v_u8 fetched[FETCHED];
    int abandoned = 0;
    for (size_t j = 0; j < n_columns && !abandoned; j += BLOCK) {
        if (j % FETCHED == 0) fetch_columns(wide, lanes, j, n_columns, fetched);
        v_u8 codes[BLOCK];
        memcpy(codes, fetched + j % FETCHED, sizeof codes);
        for (uint32_t rest = in_query; rest; rest &= rest - 1) {
            int token = __builtin_ctz(rest);
            v_table32 table = load_table32(scoring->narrow + 32 * token);
            for (int c = 0; c < BLOCK; c++) {
                v_u8 scores = lookup32(table, codes[c]);
                profile[token][c] = wide ? (v_i8)(((v_i16)scores >> 8) + drift) : (v_i8)scores;
            }
        }
        last[0] = corner;
        for (int c = 1; c <= BLOCK; c++)
            last[c] = corner = top_row(mode, codes[c - 1], j + c, opening, extend);
        best = lane_max(wide, best,
                        run_block(wide, local, lanes, profile, last, v_opening, v_extend));
        if (mode == MODE_SEMIGLOBAL)
            for (int c = 1; c <= BLOCK; c++) {
                v_i8 drifted = lane_splat(wide, (int)(n_rows + j + c) * extend);
                best = lane_max(wide, best, lane_sub(wide, last[c], drifted));
            }
        /* With half of the lanes lost, wide lanes for all are the cheaper way on. */
        if (!wide) abandoned = __builtin_popcountll(byte_mask(best > (int8_t)safe)) > n_lanes / 2;
    }

    if (mode == MODE_GLOBAL) best = cells[2 * n_rows - 2];
    if (mode == MODE_SEMIGLOBAL)
        for (size_t i = 0; i < n_rows; i++) {
            v_i8 drifted = lane_splat(wide, (int)(i + 1 + n_columns) * extend);
            best = lane_max(wide, best, lane_sub(wide, cells[2 * i], drifted));
        }
    for (int lane = 0; lane < n_lanes; lane++) {
        int32_t score = wide ? ((v_i16)best)[lane] : best[lane];
        if (mode == MODE_GLOBAL) score -= (int32_t)(n_rows + lanes->lengths[lane]) * extend;
        lanes->scores[lane] = abandoned || (local && score > safe) ? OVERFLOWED : score;
    }
}

static void score_lanes(const struct scoring *scoring, struct lanes *lanes, int lane_bytes) {
    if (lane_bytes == 1) score_lanes_as(0, MODE_LOCAL, scoring, lanes);
    else if (scoring->mode == MODE_LOCAL) score_lanes_as(1, MODE_LOCAL, scoring, lanes);
    else if (scoring->mode == MODE_GLOBAL) score_lanes_as(1, MODE_GLOBAL, scoring, lanes);
    else score_lanes_as(1, MODE_SEMIGLOBAL, scoring, lanes);
}
