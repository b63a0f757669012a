/* The whole matrix of one pair in local mode, in bytes: enough for weak similarity, as most is.
 *
 * Layout: that of striped.h, without the drift. A gap fades within a lane or two here, so the carry
 * moves on from lane to lane only while it has an effect. The tile's edges are not used.
 *
 * Range: 0 to 127. Once a score is within one substitution of that, the kernel stops and gives
 * `best` as OVERFLOWED. */
#include "kernels/pairwise/walk.h"

struct weak_stripes {
    int n, extend;
    v_i8 *codes, *down, *profile, *rows;
};

V_INLINE size_t weak_n_vectors(const struct tile *tile) {
    return (size_t)(tile->width + LANES_8 - 1) / LANES_8;
}

static size_t weak_scratch_bytes(const struct scoring *scoring, const struct tile *tile) {
    size_t n = weak_n_vectors(tile), n_rows = tile->traced ? (size_t)tile->height + 1 : 1;
    return ((2 + scoring->n_tokens) * n + n_rows * (n + 1)) * V_BYTES;
}

V_INLINE struct weak_stripes lay_out_weak(const struct scoring *scoring, const struct tile *tile) {
    size_t n = weak_n_vectors(tile);
    v_i8 *codes = tile->scratch, *down = codes + n, *profile = down + n;
    v_i8 *rows = profile + scoring->n_tokens * n;
    return (struct weak_stripes){(int)n, (int)scoring->extend, codes, down, profile, rows};
}

V_INLINE v_i8 fade(v_i8 scores, v_i8 by) { return (v_i8)subs_u8((v_u8)scores, (v_u8)by); }

V_INLINE v_i8 splat_capped(int x) { return splat_i8((int8_t)(x < INT8_MAX ? x : INT8_MAX)); }

static void make_weak_profile(const struct scoring *scoring, const struct tile *tile,
                              const struct weak_stripes stripes) {
    const int n = stripes.n, width = tile->width;
    const uint16_t *columns = tile->columns;
    uint8_t *codes = memset(stripes.codes, PAD, (size_t)n * V_BYTES);
    int n_full = width / n;
    for (int k = 0; k < n; k++) {
        for (int lane = 0; lane < n_full; lane++)
            codes[k * LANES_8 + lane] = (uint8_t)columns[lane * n + k];
        if (n_full * n + k < width) codes[k * LANES_8 + n_full] = (uint8_t)columns[n_full * n + k];
    }
    const int8_t *scores = scoring->narrow + 32 * 32 * tile->transposed;
    for (int token = 0, n_tokens = (int)scoring->n_tokens; token < n_tokens; token++) {
        v_table32 table = load_table32(scores + 32 * token);
        for (int k = 0; k < n; k++)
            stripes.profile[token * n + k] = (v_i8)lookup32(table, (v_u8)stripes.codes[k]);
    }
}

static void weak_fill(const struct scoring *scoring, struct tile *tile) {
    const struct weak_stripes stripes = lay_out_weak(scoring, tile);
    const int n = stripes.n, height = tile->height, stride = tile->traced ? n + 1 : 0;
    const uint16_t *tokens = tile->rows;
    const v_i8 zero = {0}, open = splat_i8((int8_t)scoring->open);
    const v_i8 extend = splat_i8((int8_t)stripes.extend);
    const v_i8 to_last = splat_capped((n - 1) * stripes.extend);
    const v_i8 to_next_lane = splat_capped(n * stripes.extend);
    make_weak_profile(scoring, tile, stripes);
    memset(stripes.down, 0, (size_t)n * V_BYTES);
    v_i8 *row = memset(stripes.rows, 0, (size_t)(n + 1) * V_BYTES), carry = zero, best = zero;

    for (int i = 0; i < height; i++) {
        const v_i8 *scores = stripes.profile + tokens[i] * n, *above = row;
        row += stride;
        v_i8 diagonal = V_SHIFT_UP(max_i8(above[n - 1], fade(carry, to_last)), zero, 1);
        v_i8 across = zero, highest = best;
#pragma GCC unroll 2
        for (int k = 0; k < n; k++) {
            v_i8 down = stripes.down[k], h = max_i8((v_i8)((v_u8)diagonal + (v_u8)scores[k]), down);
            v_i8 opened = h - open;
            diagonal = max_i8(above[k], carry);
            carry = fade(carry, extend);
            highest = max_i8(highest, h);
            row[k] = max_i8(h, across);
            stripes.down[k] = max_i8(fade(down, extend), opened); /* which keeps H >= 0 */
            across = max_i8(across - extend, opened);
        }
        carry = V_SHIFT_UP(max_i8(across, zero), zero, 1);
        for (v_i8 next; V_ANY((next = V_SHIFT_UP(fade(carry, to_next_lane), zero, 1)) > carry);)
            carry = max_i8(carry, next);
        row[n] = carry;

        if (V_ANY(highest > best)) {
            best = splat_i8(hmax_i8(highest));
            tile->best_row = i + 1;
            if (best[0] > INT8_MAX - scoring->highest) break;
        }
    }
    tile->best = best[0] > INT8_MAX - scoring->highest ? OVERFLOWED : best[0];
    tile->best_column = tile->width;
    if (tile->traced && tile->best > 0) {
        /* Spare the walk a search along the whole row. */
        uint64_t lanes = 0;
        for (int k = 0; k < n; k++)
            lanes |= byte_mask(stripes.rows[tile->best_row * stride + k] == best);
        int bound = (64 - __builtin_clzll(lanes)) * n;
        if (stripes.extend && bound < tile->width) tile->best_column = bound;
    }
}

V_INLINE int weak_cell(const void *cells, int i, int j) {
    const struct weak_stripes *stripes = cells;
    if (!j) return 0;
    int lane = (j - 1) / stripes->n, k = (j - 1) % stripes->n;
    const int8_t *row = (const int8_t *)(stripes->rows + i * (stripes->n + 1)) + lane;
    int own = row[k * LANES_8], carried = row[stripes->n * LANES_8] - k * stripes->extend;
    return own > carried ? own : carried;
}

static void weak_walk(const struct scoring *scoring, const struct tile *tile, struct walk *walk) {
    const struct weak_stripes stripes = lay_out_weak(scoring, tile);
    walk_by_scores(scoring, tile, weak_cell, &stripes, 0, walk);
}
