/* Viterbi in log space, with traceback, for the alignment modes that have no filters.
 *
 * Scores are thousandths of a bit, and -inf is impossible. Nodes count from 0. */
#ifndef TAMIS_GLOCAL_KERNELS_H
#define TAMIS_GLOCAL_KERNELS_H

#include <stddef.h>
#include <stdint.h>

#include "simd/dispatch.h"

enum { STEP_MM, STEP_MI, STEP_MD, STEP_IM, STEP_II, STEP_DM, STEP_DD, STEP_ENTRY, STEP_EXIT, N_STEPS };

struct score_model {
    int n_nodes, n_codes;
    const float *match; /* codes x nodes */
    /* The same, or NULL for a plain model. Its inserts score 0 but cannot emit the last two codes,
     * and its passes run from the first node to the last, so only node 0's entry is read. */
    const float *insert;
    /* Nodes x N_STEPS. MM, IM, DM and DD must be finite. From the last node, MM, DM, DD and MD
     * lead to the end state, and MI is impossible. */
    const float *steps;
    float first_deletion; /* begin -> D of node 0, in a plain model */
};

struct score_tables {
    struct score_model model;
    int stripes;
    double all_deleted; /* the sum of DD over all nodes */
    float *match, *insert, *steps;
};

struct flank_scores {
    double n_loop, n_to_b, j_loop, j_to_b, e_to_j, e_to_c, c_loop, c_to_end;
};

/* A row of cells starts with this, and takes `row_bytes` in all. */
struct row_head {
    double n, j, c;
    float b;
};

/* A target under way. */
struct viterbi_pass {
    struct flank_scores flanks;
    const uint8_t *next, *end;
    struct row_head *row;
};

/* What emitted a residue is node << KIND_BITS | kind. A pass opens with a FIRST_MATCH. */
enum { IN_FLANK, IN_INSERT, IN_MATCH, IN_FIRST_MATCH, KIND_BITS = 2, KIND_MASK = 3 };

/* Where a traceback stands between two residues. It starts zeroed, and ends at AT_N. */
enum { AT_C, AT_J, AT_N, BEFORE_MATCH, BEFORE_INSERT };
struct trace_cursor {
    int state, node;
};

struct bound_tables {
    int stripes, safe; /* no cell below `safe` overflows on its next step */
    int16_t first_match, first_deletion;
    double scale, all_deleted;
    int16_t *rows, *steps, *match, *insert;
};

struct bound_job {
    const uint8_t *first, *end;
    double best; /* no pass from B to E scores more; may be +inf */
};

struct glocal_kernels {
    size_t (*tables_bytes)(const struct score_model *);
    void (*prepare)(struct score_tables *, const struct score_model *, void *memory);
    size_t (*row_bytes)(const struct score_tables *);
    /* Makes the pass's row the one before its first residue. */
    void (*start)(const struct score_tables *, const struct viterbi_pass *);
    /* Takes one or two passes n_rows on, each in its own row. */
    void (*advance)(const struct score_tables *, struct viterbi_pass *, int n_passes, ptrdiff_t n_rows);
    /* Takes a pass n_rows on, writing each row after the one before. */
    void (*fill)(const struct score_tables *, struct viterbi_pass *, ptrdiff_t n_rows);
    /* Lowers a row by what earlier passes have scored, which changes no path. */
    void (*rebase)(const struct score_tables *, struct row_head *);
    /* Walks back over the n_rows just filled. `emitters` lines up with the pass's next residue. */
    void (*trace)(const struct score_tables *, const struct viterbi_pass *, ptrdiff_t n_rows,
                  struct trace_cursor *, int32_t *emitters);

    size_t (*bound_bytes)(const struct score_model *);
    void (*prepare_bound)(struct bound_tables *, const struct score_tables *, void *memory);
    void (*bound)(const struct bound_tables *, struct bound_job *, ptrdiff_t n_jobs);
};

DECLARE_KERNELS(glocal)

#endif
