/* Pairwise alignment with affine gaps (Gotoh 1982).
 *
 *   H(i, j) = max(H(i-1, j-1) + s(i, j), A(i, j), D(i, j)), and at least 0 in local mode
 *   A(i, j+1) = max(A(i, j) - extend, H(i, j) - open)       a gap that runs across a row
 *   D(i+1, j) = max(D(i, j) - extend, H(i, j) - open)       a gap that runs down a column
 *
 * The integer kernels need open >= extend, and use two consequences of it. Adjacent gaps in the two
 * directions can trade places, so only one order is computed. And in the *drifted* frame
 * X'(i, j) = X(i, j) + (i + j) extend, a substitution scores s + 2 extend, and a gap of any length
 * costs open - extend, which saves two subtractions a cell. */
#ifndef TAMIS_PAIRWISE_KERNELS_H
#define TAMIS_PAIRWISE_KERNELS_H

#include <stddef.h>
#include <stdint.h>

#include "simd/dispatch.h"

enum mode { MODE_GLOBAL, MODE_LOCAL, MODE_SEMIGLOBAL };

enum {
    LANE_SCRATCH_VECTORS = 3,
    PAD = 31,               /* the code of a position outside a sequence, in `narrow` tables */
    OVERFLOWED = INT32_MIN, /* in place of a score that needs wider lanes */
};

struct scoring {
    int mode;
    double open, extend;
    size_t n_tokens;
    const int32_t *whole; /* n_tokens × n_tokens, for the integer kernels */
    const double *real;   /* the same, for the diagonal kernel */
    const int8_t *narrow; /* 32 × 32 and then its transpose, or NULL if the scores don't fit */
    int highest;          /* of `whole`, and at least 0 */
};

/* A query and its targets. Target k is codes[offsets[k]..offsets[k + 1]), and gets scores[k]. */
struct lanes {
    const uint8_t *query, *codes;
    const int64_t *offsets, *targets; /* the longest target first, so that lanes finish together */
    size_t query_length, n_targets;
    void *scratch; /* LANE_SCRATCH_VECTORS per query position */
    double *scores;
};

/* A cell beside a tile: its H, and the gap score that it hands to its neighbour in the tile. */
struct edge {
    double best, gap;
};

/* A rectangle of the matrix. Its cells count from (1, 1); row 0 and column 0 are its edges. */
struct tile {
    const uint16_t *rows, *columns;
    int height, width;
    int transposed; /* whether the rows are the second sequence */
    double corner;
    const struct edge *top, *left;
    struct edge *bottom, *right; /* outputs, or NULL; they may be `top` and `left` */
    int traced;                  /* whether to keep what `walk` needs */
    void *scratch;
    double best; /* in local mode: the highest H, in best_row, at or before best_column */
    int best_row, best_column;
};

enum step { STEP_SEEK, STEP_BEST, STEP_ACROSS, STEP_DOWN, STEP_DONE };

/* A traceback, which goes from the last cell of a tile to its top or left edge. */
struct walk {
    int row, column;
    int step; /* STEP_SEEK first looks leftwards for `score` */
    double score;        /* of the cell sought, or of the gap under way */
    uint8_t *operations; /* CIGAR letters, one per column, written backwards */
};

struct tile_kernel {
    size_t (*scratch_bytes)(const struct scoring *, const struct tile *);
    void (*fill)(const struct scoring *, struct tile *);
    void (*walk)(const struct scoring *, const struct tile *, struct walk *);
};

struct pairwise_kernels {
    int vector_bytes;
    /* Translates text through a 256-byte table; returns whether no byte gave 255. */
    int (*translate)(const uint8_t *text, size_t size, const uint8_t *table, uint8_t *codes);
    /* Lanes are 1 or 2 bytes wide; 1 is for local mode alone. */
    void (*score_lanes)(const struct scoring *, const struct lanes *, int lane_bytes);
    struct tile_kernel weak, striped, diagonal;
};

DECLARE_KERNELS(pairwise)

#endif
