/* One tile of one pair in double precision, for the scorings that the integer kernels cannot take.
 *
 * A gap may cost less to open than to extend here, so it opens only from the two other states:
 *
 *   M(i, j) = H(i-1, j-1) + s(i, j), and at least 0 in local mode
 *   A(i, j+1) = max(A(i, j) - extend, max(M, D)(i, j) - open), and D likewise
 *
 * Layout: the cells of an antidiagonal don't depend on each other, and lie in the lanes by row.
 * H of the last three antidiagonals and A are indexed by row, D by column from the right. A traced
 * tile keeps a byte of choices per cell, by antidiagonal and row.
 *
 * Range: a double's. Each cell's operations are those of the recurrence, at every vector width. */
#include "kernels/pairwise/walk.h"

enum choice {
    ACROSS_BEATS_MATCH = 1,
    DOWN_BEATS_MATCH = 2,
    DOWN_BEATS_ACROSS = 4,
    ACROSS_GOES_ON = 8,
    DOWN_GOES_ON = 16,
    MATCH_IS_FLOOR = 32,
};
enum { ARRAYS_BY_ROW = 5 };

/* Room for index 0, and for a vector that starts at the last index. */
V_INLINE size_t with_slack(int n) { return (size_t)n + 1 + LANES_64; }

V_INLINE size_t diagonal_score_bytes(const struct tile *tile) {
    return (ARRAYS_BY_ROW * with_slack(tile->height) + with_slack(tile->width)) * sizeof(double);
}

V_INLINE size_t choice_offset(const struct tile *tile, int i, int j) {
    return diagonal_score_bytes(tile) + (size_t)(i + j) * with_slack(tile->height) + (size_t)i;
}

V_INLINE uint8_t *choices_at(const struct tile *tile, int i, int j) {
    return (uint8_t *)tile->scratch + choice_offset(tile, i, j);
}

static size_t diagonal_scratch_bytes(const struct scoring *scoring, const struct tile *tile) {
    (void)scoring;
    return tile->traced ? choice_offset(tile, tile->height, tile->width + 1)
                        : diagonal_score_bytes(tile);
}

V_INLINE void store_choices(uint8_t *choices, v_i64 bits) {
    for (int lane = 0; lane < LANES_64; lane++) choices[lane] = (uint8_t)bits[lane];
}

static void diagonal_fill(const struct scoring *scoring, struct tile *tile) {
    const int height = tile->height, width = tile->width, local = scoring->mode == MODE_LOCAL;
    const v_f64 open = splat_f64(scoring->open), extend = splat_f64(scoring->extend);
    const v_f64 floor = splat_f64(local ? 0 : -INFINITY);
    const size_t row_stride = score_index(scoring, tile, 1, 0);
    const size_t column_stride = score_index(scoring, tile, 0, 1), stride = with_slack(height);
    double *older = memset(tile->scratch, 0, diagonal_score_bytes(tile));
    double *old = older + stride, *new = old + stride, *scores = new + stride;
    double *across = scores + stride, *down = across + stride;

    older[0] = tile->corner;
    tile->best = 0;
    for (int sum = 2; sum <= height + width; sum++) {
        int first = sum > width ? sum - width : 1, last = sum > height ? height : sum - 1;
        if (last == sum - 1) {
            old[last] = tile->left[last - 1].best;
            across[last] = tile->left[last - 1].gap;
        }
        if (first == 1) {
            old[0] = tile->top[sum - 2].best;
            down[width - sum + 1] = tile->top[sum - 2].gap;
        }
        for (int i = first; i <= last; i++)
            scores[i] = scoring->real[tile->rows[i - 1] * row_stride +
                                      tile->columns[sum - i - 1] * column_stride];
        store_f64(scores + last + 1, splat_f64(-INFINITY));

        uint8_t *choices = tile->traced ? choices_at(tile, 0, sum) : NULL;
        v_f64 highest = floor;
        for (int i = first; i <= last; i += LANES_64) {
            v_f64 m = max_f64(load_f64(older + i - 1) + load_f64(scores + i), floor);
            v_f64 a = load_f64(across + i), d = load_f64(down + (width - sum + i));
            v_f64 a_opened = max_f64(m, d) - open, d_opened = max_f64(m, a) - open;
            store_f64(new + i, max_f64(max_f64(m, a), d));
            store_f64(across + i, max_f64(a - extend, a_opened));
            store_f64(down + (width - sum + i), max_f64(d - extend, d_opened));
            highest = max_f64(highest, m);
            if (choices)
                store_choices(choices + i, (v_i64)(((a > m) & ACROSS_BEATS_MATCH) |
                                                   ((d > m) & DOWN_BEATS_MATCH) |
                                                   ((d > a) & DOWN_BEATS_ACROSS) |
                                                   ((a - extend > a_opened) & ACROSS_GOES_ON) |
                                                   ((d - extend > d_opened) & DOWN_GOES_ON) |
                                                   ((m == floor) & MATCH_IS_FLOOR)));
        }

        if (local && V_ANY(highest > tile->best)) {
            tile->best = hmax_f64(highest);
            int i = first;
            while (older[i - 1] + scores[i] != tile->best) i++;
            tile->best_row = i;
            tile->best_column = sum - i;
        }
        if (tile->bottom && last == height)
            tile->bottom[sum - last - 1] = (struct edge){new[last], down[width - sum + last]};
        if (tile->right && sum - first == width)
            tile->right[first - 1] = (struct edge){new[first], across[first]};
        double *spare = older;
        older = old, old = new, new = spare;
    }
}

/* Here a gap step means that the path leaves the current cell by that gap. */
static void diagonal_walk(const struct scoring *scoring, const struct tile *tile,
                          struct walk *walk) {
    (void)scoring;
    while (walk->row && walk->column && walk->step != STEP_DONE) {
        int choices = *choices_at(tile, walk->row, walk->column);
        int across = choices & ACROSS_BEATS_MATCH, down = choices & DOWN_BEATS_MATCH;
        if (walk->step == STEP_ACROSS) across = choices & ACROSS_GOES_ON;
        else if (walk->step == STEP_DOWN) down = choices & DOWN_GOES_ON, across = across && !down;
        else if (choices & DOWN_BEATS_ACROSS) across = 0;

        if (across || down) {
            walk->step = across ? STEP_ACROSS : STEP_DOWN;
            step_along_gap(tile, walk);
        } else if (choices & MATCH_IS_FLOOR) {
            walk->step = STEP_DONE;
        } else {
            walk->step = STEP_BEST;
            step_diagonally(tile, walk);
        }
    }
}
