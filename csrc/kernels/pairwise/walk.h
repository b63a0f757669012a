/* What the tracebacks of the tile kernels share. */
#ifndef TAMIS_PAIRWISE_WALK_H
#define TAMIS_PAIRWISE_WALK_H

/* Where the matrix holds the score of a row's token against a column's. */
V_INLINE size_t score_index(const struct scoring *scoring, const struct tile *tile, size_t row_code,
                            size_t column_code) {
    return tile->transposed ? column_code * scoring->n_tokens + row_code
                            : row_code * scoring->n_tokens + column_code;
}

V_INLINE void step_diagonally(const struct tile *tile, struct walk *walk) {
    *--walk->operations = tile->rows[--walk->row] == tile->columns[--walk->column] ? '=' : 'X';
}

V_INLINE void step_along_gap(const struct tile *tile, struct walk *walk) {
    int across = walk->step == STEP_ACROSS;
    *--walk->operations = across == tile->transposed ? 'I' : 'D';
    walk->column -= across;
    walk->row -= !across;
}

/* H(i, j) - base, of a cell of a traced tile or of its edges. */
typedef int cell_reader(const void *cells, int i, int j);

/* Which way the shortest gap runs that gives the cell (i, j) its score h. */
V_INLINE int gap_direction(const struct scoring *scoring, const struct tile *tile, cell_reader cell,
                           const void *cells, double base, int i, int j, int h) {
    const int extend = (int)scoring->extend;
    for (int k = 1, origin = h + (int)scoring->open; k <= i || k <= j; k++, origin += extend) {
        if (k <= j && cell(cells, i, j - k) == origin) return STEP_ACROSS;
        if (k <= i && cell(cells, i - k, j) == origin) return STEP_DOWN;
    }
    return tile->left[i - 1].gap - (j - 1) * extend == base + h ? STEP_ACROSS : STEP_DOWN;
}

/* Finds the path from H alone, which integers and open >= extend allow. */
V_INLINE void walk_by_scores(const struct scoring *scoring, const struct tile *given,
                             cell_reader cell, const void *cells, double base, struct walk *state) {
    const int open = (int)scoring->open, extend = (int)scoring->extend;
    const int has_floor = scoring->mode == MODE_LOCAL && base == 0;
    /* Copies, which the compiler knows that writing an operation leaves alone. */
    const struct tile tile = *given;
    struct walk walk = *state;
    int h = (int)(walk.score - base);
    if (walk.step == STEP_SEEK && walk.row) {
        while (cell(cells, walk.row, walk.column) != h) walk.column--;
        walk.step = STEP_BEST;
    }
    while (walk.row && walk.column && walk.step != STEP_DONE) {
        int i = walk.row, j = walk.column;
        if (walk.step != STEP_BEST) {
            step_along_gap(&tile, &walk);
            int opened_here = cell(cells, walk.row, walk.column) == h + open;
            h += opened_here ? open : extend;
            if (opened_here) walk.step = STEP_BEST;
        } else if (has_floor && h == 0) {
            walk.step = STEP_DONE;
        } else {
            size_t pair = score_index(scoring, &tile, tile.rows[i - 1], tile.columns[j - 1]);
            int before = cell(cells, i - 1, j - 1);
            if (h - before == scoring->whole[pair]) {
                step_diagonally(&tile, &walk);
                h = before;
            } else {
                walk.step = gap_direction(scoring, &tile, cell, cells, base, i, j, h);
            }
        }
    }
    walk.score = base + h;
    *state = walk;
}

#endif
