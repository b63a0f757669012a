/* What the tracebacks of both tile kernels share. */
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

#endif
