/* Scores of one query against many targets, a target per lane (after Rognes 2011).
 *
 * Layout: the query runs down the rows. BLOCK columns are computed in registers on each pass down;
 * scratch keeps H and A of the last of them, and then where each row finds its scores. A lane takes
 * the next target when its own ends. Targets are padded at the front, with scores that reproduce
 * column 0, so that they start and end at multiples of FETCHED columns.
 *
 * Range: local scores run from 0 to the lane's signed maximum, and a target that comes within one
 * substitution of that leaves its lane as OVERFLOWED. The other modes use the drifted frame in 16
 * bits; the caller checks that they fit. */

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

/* What each lane is doing. An idle lane has a length of 0, and finishes NEVER. */
struct roster {
    const uint8_t *codes[LANES_8];
    size_t length[LANES_8], finish[LANES_8];
    int64_t target[LANES_8];
    size_t n_started, next_finish;
};
#define PADDING (PAD * 0x0101010101010101u)
#define NEVER (SIZE_MAX / 2)

/* Gives the lanes whose bits are set their next targets, and returns the same lanes as a mask. */
V_INLINE v_i8 start_targets(int wide, const struct lanes *lanes, struct roster *roster,
                            uint64_t free_lanes, size_t column) {
    v_i8 fresh = {0};
    for (; free_lanes; free_lanes &= free_lanes - 1) {
        int lane = __builtin_ctzll(free_lanes);
        fresh[lane << wide] = fresh[(lane << wide) + wide] = -1;
        roster->length[lane] = 0;
        roster->finish[lane] = NEVER;
        if (roster->n_started == lanes->n_targets) continue;
        int64_t target = roster->target[lane] = lanes->targets[roster->n_started++];
        size_t length = (size_t)(lanes->offsets[target + 1] - lanes->offsets[target]);
        roster->codes[lane] = lanes->codes + lanes->offsets[target];
        roster->length[lane] = length;
        roster->finish[lane] = column + (length ? (length + FETCHED - 1) / FETCHED : 1) * FETCHED;
    }
    roster->next_finish = NEVER;
    for (int lane = 0; lane < LANES_8 >> wide; lane++)
        if (roster->finish[lane] < roster->next_finish) roster->next_finish = roster->finish[lane];
    return fresh;
}

/* The first n codes of a target, after as much padding as fills a word. */
static __attribute__((noinline)) uint64_t first_word(const uint8_t *codes, size_t n) {
    uint64_t word = PADDING;
    for (size_t k = 0; k < n; k++) word = word >> 8 | (uint64_t)codes[k] << 56;
    return word;
}

/* The codes of FETCHED columns from `column` on; a wide lane has its code in its high byte. */
V_INLINE void fetch_columns(int wide, const struct roster *roster, size_t column,
                            v_u8 codes[FETCHED]) {
    typedef uint64_t v_u64 V_VECTOR;
    const int n_lanes = LANES_8 >> wide;
    uint64_t by_lane[FETCHED][LANES_64];
    if (wide) memset(by_lane, 0, sizeof by_lane);
#pragma GCC unroll 64
    for (int lane = 0; lane < n_lanes; lane++) {
        size_t length = roster->length[lane], n_left = roster->finish[lane] - column;
        uint64_t word = PADDING;
        if (__builtin_expect(length >= n_left, 1)) {
            memcpy(&word, roster->codes[lane] + length - n_left, FETCHED);
        } else if (length) {
            word = first_word(roster->codes[lane], length % FETCHED);
        }
        int byte = (lane << wide) + wide;
        by_lane[byte % FETCHED][byte / FETCHED] = word;
    }
    v_u64 words[FETCHED];
    memcpy(words, by_lane, sizeof words);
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

struct block {
    v_i8 profile[32][BLOCK];
    v_i8 opening, extend;
    v_i8 fresh;          /* the lanes in which a target starts */
    v_i8 row[BLOCK + 1]; /* H of row 0, from the column before the block; then of the last row */
};

/* Runs BLOCK columns down the query, and returns their highest H in local mode. */
V_INLINE v_i8 run_block(int wide, int mode, int any_fresh, const struct lanes *lanes,
                        struct block *block) {
    const int local = mode == MODE_LOCAL;
    const v_i8 zero = {0}, opening = block->opening, extend = block->extend;
    /* The next row's substitution is added at once, which saves moves between registers. */
    v_i8 matched[BLOCK], down[BLOCK], best = zero;
    for (int c = 0; c < BLOCK; c++) {
        matched[c] = lane_add(wide, block->row[c], block->profile[lanes->query[0]][c]);
        down[c] = local ? zero : lane_sub(wide, block->row[c + 1], opening);
    }
    v_i8 column_0 = mode == MODE_GLOBAL ? lane_sub(wide, zero, opening) : zero;
    v_i8 *cell = lanes->scratch, *end = cell + 2 * lanes->query_length;
    const v_i8 *const *next_scores = (const v_i8 *const *)end;
#pragma GCC unroll 2
    for (; cell < end; cell += 2) {
        const v_i8 *scores = *next_scores++;
        v_i8 before = cell[0], across = cell[1];
        if (any_fresh) {
            if (mode == MODE_SEMIGLOBAL) column_0 = lane_add(wide, column_0, extend);
            before = select_i8(block->fresh, column_0, before);
            v_i8 entering = local ? zero : lane_sub(wide, column_0, opening);
            across = select_i8(block->fresh, entering, across);
        }
        for (int c = 0; c < BLOCK; c++) {
            v_i8 h = lane_max(wide, matched[c], down[c]), opened = lane_sub(wide, h, opening);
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
    for (int c = 0; c < BLOCK; c++) block->row[c] = matched[c];
    block->row[BLOCK] = cell[-2];
    return best;
}

V_INLINE void make_profile(int wide, int mode, const struct scoring *scoring, uint32_t tokens,
                           const v_u8 *fetched, struct block *block) {
    const v_i16 drift = splat_i16((int16_t)(mode == MODE_LOCAL ? 0 : 2 * scoring->extend));
    const int8_t *narrow = scoring->narrow;
    v_u8 codes[BLOCK];
    for (int c = 0; c < BLOCK; c++) codes[c] = fetched[c];
    for (; tokens; tokens &= tokens - 1) {
        int token = __builtin_ctz(tokens);
        v_table32 table = load_table32(narrow + 32 * token);
        for (int c = 0; c < BLOCK; c++) {
            v_u8 scores = lookup32(table, codes[c]);
            block->profile[token][c] = wide ? (v_i8)(((v_i16)scores >> 8) + drift) : (v_i8)scores;
        }
    }
}

/* The highest H of the latest column, whose row 0 is `top`, in semi-global mode. */
V_INLINE v_i8 best_of_column(const struct lanes *lanes, v_i8 top, v_i8 extend) {
    const v_i8 *cells = lanes->scratch;
    v_i8 best = {0}, drift = {0};
    for (size_t i = 0; i < lanes->query_length; i++) {
        drift = lane_add(1, drift, extend);
        best = lane_max(1, best, lane_sub(1, cells[2 * i], drift));
    }
    return lane_sub(1, best, top);
}

/* Hands in the scores of the lanes that finish here or are `lost`, and returns their bits. */
V_INLINE uint64_t report(int wide, const struct lanes *lanes, const struct roster *roster,
                         size_t column, v_i8 result, v_i8 lost, int drift_per_token) {
    uint64_t finished = 0;
    for (int lane = 0; lane < LANES_8 >> wide; lane++)
        finished |= (uint64_t)((roster->finish[lane] == column) | (lost[lane << wide] & 1)) << lane;
    for (uint64_t rest = finished; rest; rest &= rest - 1) {
        int lane = __builtin_ctzll(rest);
        int score = (wide ? ((v_i16)result)[lane] : result[lane]) -
                    (int)(lanes->query_length + roster->length[lane]) * drift_per_token;
        lanes->scores[roster->target[lane]] = lost[lane << wide] ? OVERFLOWED : score;
    }
    return finished;
}

V_INLINE void score_lanes_as(int wide, int mode, const struct scoring *scoring,
                             const struct lanes *lanes) {
    const int n_lanes = LANES_8 >> wide, extend = (int)scoring->extend;
    const int opening = (int)scoring->open - extend;
    const int safe = (wide ? INT16_MAX : INT8_MAX) - (mode == MODE_LOCAL ? scoring->highest : 0);
    const size_t n_rows = lanes->query_length;
    const v_i8 zero = {0}, last_row_drift = lane_splat(wide, (int)n_rows * extend);
    struct block block = {.opening = lane_splat(wide, opening), .extend = lane_splat(wide, extend)};
    const v_i8 **next_scores = (const v_i8 **)((v_i8 *)lanes->scratch + 2 * n_rows);
    uint32_t tokens = 0;
    for (size_t i = 0; i < n_rows; i++) {
        tokens |= 1u << lanes->query[i];
        next_scores[i] = block.profile[i + 1 < n_rows ? lanes->query[i + 1] : PAD];
    }

    struct roster roster = {.n_started = 0};
    uint64_t free_lanes = UINT64_MAX >> (64 - n_lanes);
    v_i8 best = zero, top = zero;
    for (size_t column = 0;;) {
        if (free_lanes) {
            block.fresh = start_targets(wide, lanes, &roster, free_lanes, column);
            if (roster.next_finish == NEVER) return;
            best &= ~block.fresh;
            top &= ~block.fresh;
        }
        v_u8 codes[FETCHED];
        fetch_columns(wide, &roster, column, codes);
#pragma GCC unroll 1
        for (int first = 0; first < FETCHED; first += BLOCK, free_lanes = 0) {
            make_profile(wide, mode, scoring, tokens, codes + first, &block);
            block.row[0] = top;
            for (int c = 0; c < BLOCK; c++) {
                if (mode == MODE_SEMIGLOBAL) top = lane_add(wide, top, block.extend);
                if (mode == MODE_GLOBAL)
                    top = (v_i8)(((v_u16)codes[first + c] >> 8 != PAD) & (int16_t)-opening);
                block.row[c + 1] = top;
            }
            v_i8 drift = lane_add(wide, block.row[0], last_row_drift);
            best = lane_max(wide, best, free_lanes ? run_block(wide, mode, 1, lanes, &block)
                                                   : run_block(wide, mode, 0, lanes, &block));
            for (int c = 1; mode == MODE_SEMIGLOBAL && c <= BLOCK; c++) {
                drift = lane_add(wide, drift, block.extend);
                best = lane_max(wide, best, lane_sub(wide, block.row[c], drift));
            }
        }
        column += FETCHED;

        v_i8 lost = wide ? (v_i8)((v_i16)best > (int16_t)safe) : (v_i8)(best > (int8_t)safe);
        if (column < roster.next_finish && !V_ANY(lost)) continue;
        v_i8 result = mode == MODE_GLOBAL ? block.row[BLOCK] : best;
        if (mode == MODE_SEMIGLOBAL)
            result = lane_max(wide, best, best_of_column(lanes, top, block.extend));
        int drift_per_token = mode == MODE_GLOBAL ? extend : 0;
        free_lanes = report(wide, lanes, &roster, column, result, lost, drift_per_token);
    }
}

static void score_lanes(const struct scoring *scoring, const struct lanes *lanes, int lane_bytes) {
    if (lane_bytes == 1) score_lanes_as(0, MODE_LOCAL, scoring, lanes);
    else if (scoring->mode == MODE_LOCAL) score_lanes_as(1, MODE_LOCAL, scoring, lanes);
    else if (scoring->mode == MODE_GLOBAL) score_lanes_as(1, MODE_GLOBAL, scoring, lanes);
    else score_lanes_as(1, MODE_SEMIGLOBAL, scoring, lanes);
}
