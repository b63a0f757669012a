/* One tile of one pair, in 16-bit integers in the drifted frame.
 *
 * Layout: a row is n vectors, striped as in Farrar (2007): column 1 + lane·n + k is in vector k.
 * Gaps across are first followed within each lane. A running maximum over the lanes then gives the
 * row's `carry`, the gap that enters each lane, and H' is the greater of a cell and its carry. A
 * traced tile keeps every row and carry; the walk finds its way by the scores alone.
 *
 * Range: scores are relative to `base`, which is near the corner's, and stay within
 * ±(6 open + side (highest + 5 extend)) of it however long the sequences are. The caller chooses
 * the side so that this fits. `right` has a valid gap only if the width is a multiple of 32. */
#include "kernels/pairwise/walk.h"

/* Profile rows are made on first use, and cached by the low bits of the row's token. */
enum { MAX_PROFILE_ROWS = 256 };

struct stripes {
    int n;
    v_i16 *codes, *down, *profile;
    v_i16 *rows;     /* n vectors and the carry, for row 0 and, if traced, for every other */
    int16_t *places; /* for each column, its index among a row's scores */
    double base;
    size_t n_bytes;
};

V_INLINE size_t n_profile_rows(const struct scoring *scoring) {
    return scoring->n_tokens < MAX_PROFILE_ROWS ? scoring->n_tokens : MAX_PROFILE_ROWS;
}

V_INLINE struct stripes lay_out_stripes(const struct scoring *scoring, const struct tile *tile,
                                        v_i16 *start) {
    size_t n = (size_t)(tile->width + LANES_16 - 1) / LANES_16;
    size_t rows = (3 + n_profile_rows(scoring)) * n;
    size_t end = rows + (n + 1) * (size_t)(tile->traced ? tile->height + 1 : 1);
    struct stripes stripes = {.n = (int)n, .base = tile->corner, .n_bytes = end * V_BYTES};
    if (scoring->mode == MODE_LOCAL) {
        /* No H of the tile is below this, so it can serve as the floor. */
        stripes.base -= 2 * scoring->open + (tile->height + tile->width) * scoring->extend;
        if (stripes.base < 0) stripes.base = 0;
    }
    if (start) {
        stripes.codes = start;
        stripes.down = start + n;
        stripes.places = (int16_t *)(start + 2 * n);
        stripes.profile = start + 3 * n;
        stripes.rows = start + rows;
    }
    return stripes;
}

static size_t striped_scratch_bytes(const struct scoring *scoring, const struct tile *tile) {
    return lay_out_stripes(scoring, tile, NULL).n_bytes;
}

V_INLINE int cell_of(const struct stripes *stripes, const v_i16 *row, int column) {
    int place = stripes->places[column - 1];
    const int16_t *scores = (const int16_t *)row;
    int own = scores[place], carried = scores[stripes->n * LANES_16 + (place & (LANES_16 - 1))];
    return own > carried ? own : carried;
}

/* Stripes the columns' codes and the top edge. Columns past the width get PAD and the floor. */
V_INLINE void load_columns(const struct tile *tile, const struct stripes *stripes, int extend) {
    int16_t *codes = (int16_t *)stripes->codes, *down = (int16_t *)stripes->down;
    int16_t *top = (int16_t *)stripes->rows;
    for (int k = 0; k < stripes->n; k++) {
        stripes->codes[k] = splat_i16(PAD);
        stripes->rows[k] = stripes->down[k] = (v_i16){0};
    }
    stripes->rows[stripes->n] = splat_i16(INT16_MIN);
    for (int lane = 0, j = 0; j < tile->width; lane++) {
        for (int k = 0; k < stripes->n && j < tile->width; k++, j++) {
            int place = k * LANES_16 + lane;
            stripes->places[j] = (int16_t)place;
            codes[place] = (int16_t)tile->columns[j];
            top[place] = (int16_t)((int)(tile->top[j].best - stripes->base) + (j + 1) * extend);
            down[place] = (int16_t)((int)(tile->top[j].gap - stripes->base) + (j + 2) * extend);
        }
    }
}

static void make_profile_row(const struct scoring *scoring, const struct tile *tile,
                             const struct stripes *stripes, int token, v_i16 *row) {
    int16_t drift = (int16_t)(2 * scoring->extend);
    if (scoring->narrow) {
        v_table32 table = load_table32(scoring->narrow + 32 * (32 * tile->transposed + token));
        for (int k = 0; k < stripes->n; k++)
            row[k] = ((v_i16)lookup32(table, (v_u8)(stripes->codes[k] << 8)) >> 8) + drift;
        return;
    }
    /* A substitution that is worse than two gaps is never taken, however much worse. */
    int32_t lowest = -2 * (int32_t)scoring->open - 1;
    memset(row, 0, (size_t)stripes->n * V_BYTES);
    for (int j = 0; j < tile->width; j++) {
        int32_t score = scoring->whole[score_index(scoring, tile, (size_t)token, tile->columns[j])];
        ((int16_t *)row)[stripes->places[j]] = (int16_t)((score < lowest ? lowest : score) + drift);
    }
}

V_INLINE v_i16 running_max(v_i16 v) {
#define SCAN_STEP(bytes) \
    if (bytes >= 2) v = max_i16(v, V_ALIGN(v, splat_i16(INT16_MIN), V_BYTES - bytes));
    V_FOR_EACH_DOUBLING(SCAN_STEP)
#undef SCAN_STEP
    return v;
}

V_INLINE void striped_fill_as(int local, const struct scoring *scoring, struct tile *tile) {
    const struct stripes stripes = lay_out_stripes(scoring, tile, tile->scratch);
    const int n = stripes.n, width = tile->width, extend = (int)scoring->extend;
    const v_i16 opening = splat_i16((int16_t)(scoring->open - extend));
    const v_i16 v_extend = splat_i16((int16_t)extend);
    const double base = stripes.base;
    load_columns(tile, &stripes, extend);
    int16_t cached[MAX_PROFILE_ROWS];
    memset(cached, -1, n_profile_rows(scoring) * sizeof *cached);

    v_i16 first_floor, best = {0}, *row = stripes.rows, carry = row[n];
    for (int lane = 0; lane < LANES_16; lane++)
        first_floor[lane] = (int16_t)((lane * n + 1) * extend);
    int16_t corner = (int16_t)(tile->corner - base);
    tile->best_row = 0;
    for (int i = 1; i <= tile->height; i++) {
        int token = tile->rows[i - 1], slot = token % MAX_PROFILE_ROWS;
        v_i16 *scores = stripes.profile + slot * n, *above = row;
        if (cached[slot] != token) make_profile_row(scoring, tile, &stripes, token, scores);
        cached[slot] = (int16_t)token;
        if (tile->traced) row += n + 1;

        v_i16 diagonal = V_SHIFT_UP(max_i16(above[n - 1], carry), splat_i16(corner), 1);
        v_i16 across = splat_i16(INT16_MIN), floor = first_floor += v_extend, highest = best;
#pragma GCC unroll 2
        for (int k = 0; k < n; k++) {
            v_i16 down = stripes.down[k], h = max_i16(diagonal + scores[k], down);
            diagonal = max_i16(above[k], carry);
            if (local) {
                h = max_i16(h, floor);
                highest = max_i16(highest, h - floor);
                floor += v_extend;
            }
            v_i16 opened = h - opening;
            row[k] = max_i16(h, across);
            stripes.down[k] = max_i16(down, opened);
            across = max_i16(across, opened);
        }
        corner = (int16_t)((int)(tile->left[i - 1].best - base) + i * extend);
        int16_t entering = (int16_t)((int)(tile->left[i - 1].gap - base) + (i + 1) * extend);
        row[n] = carry = running_max(V_SHIFT_UP(across, splat_i16(entering), 1));

        if (local && V_ANY(highest > best)) {
            best = splat_i16(hmax_i16(highest));
            tile->best_row = i;
        }
        if (tile->right) {
            int drift = (i + width) * extend, leaving = max_i16(across, carry)[LANES_16 - 1];
            tile->right[i - 1] = (struct edge){base + (cell_of(&stripes, row, width) - drift),
                                               base + (leaving - drift - extend)};
        }
    }
    tile->best = base + best[0];
    tile->best_column = width;
    for (int j = 1; tile->bottom && j <= width; j++) {
        int drift = (tile->height + j) * extend;
        int leaving = ((const int16_t *)stripes.down)[stripes.places[j - 1]];
        tile->bottom[j - 1] = (struct edge){base + (cell_of(&stripes, row, j) - drift),
                                            base + (leaving - drift - extend)};
    }
}

static void striped_fill(const struct scoring *scoring, struct tile *tile) {
    if (scoring->mode == MODE_LOCAL) striped_fill_as(1, scoring, tile);
    else striped_fill_as(0, scoring, tile);
}

struct traced_stripes {
    struct stripes stripes;
    const struct tile *tile;
    int extend;
};

V_INLINE int striped_cell(const void *cells, int i, int j) {
    const struct traced_stripes *traced = cells;
    const struct stripes *stripes = &traced->stripes;
    const struct tile *tile = traced->tile;
    if (!j) return (int)((i ? tile->left[i - 1].best : tile->corner) - stripes->base);
    return cell_of(stripes, stripes->rows + i * (stripes->n + 1), j) - (i + j) * traced->extend;
}

static void striped_walk(const struct scoring *scoring, const struct tile *tile,
                         struct walk *walk) {
    const struct traced_stripes traced = {lay_out_stripes(scoring, tile, tile->scratch), tile,
                                          (int)scoring->extend};
    walk_by_scores(scoring, tile, striped_cell, &traced, traced.stripes.base, walk);
}
