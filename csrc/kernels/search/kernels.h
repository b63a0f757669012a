/* The recurrences of the search engine. docs/algorithms.md gives the notation.
 *
 * Nodes are striped: with Q vectors to a row, node k (from 0 here) is lane k / Q of vector k % Q.
 * Each node's predecessor is then the same lane of the previous vector, but for one shift a row. */
#ifndef TAMIS_SEARCH_KERNELS_H
#define TAMIS_SEARCH_KERNELS_H

#include <stddef.h>
#include <stdint.h>

#include "simd/dispatch.h"

enum { MAX_CODES = 32, MAX_CANONICAL = 20 };
enum transition { T_MM, T_MI, T_MD, T_IM, T_II, T_DM, T_DD, N_TRANSITIONS };
/* Tables by node add the local entry B -> M_k to the transitions out of the node. */
enum { T_ENTRY = N_TRANSITIONS, N_NODE_ROWS };

/* Integer scores per nat, and the levels at which the integer filters start. */
#define MSV_SCALE ((float)(3 / 0.693147180559945309))
#define VITERBI_SCALE ((float)(500 / 0.693147180559945309))
enum { MSV_BASE = 190, MSV_EXIT = 3, VITERBI_BASE = 12000, VITERBI_EXIT = 500 };

/* Probabilities may lie anywhere in a mapped file. */
typedef float unaligned_float __attribute__((aligned(1)));

struct model {
    int n_nodes, n_canonical, n_codes;
    const unaligned_float *match;       /* nodes 1..M by canonical residues */
    const unaligned_float *transitions; /* nodes 0..M by enum transition */
    const float *background;
    const uint32_t *members; /* by code: a bit for each canonical residue that it stands for */
};

enum part { SCORES = 1, MSV_TABLE = 2, VITERBI_TABLES = 4, ODDS_TABLES = 8, LEAN_TABLES = 16 };
enum { FINISHED_PARTS = MSV_TABLE | VITERBI_TABLES | ODDS_TABLES | LEAN_TABLES };

/* The vectors that Forward and Backward keep for each stripe. */
enum odds_step {
    O_ENTRY, O_MM, O_DM, O_MI, O_II, O_MD, O_DD,
    O_CARRY_TO_NEXT,  /* from the lane's first D, through this D, to the next M */
    O_CARRY_TO_HERE,  /* from the lane's first D to this D */
    O_CARRY_FROM_HERE, /* from this M to the next lane's first D */
    O_EXIT,           /* from this M to E, directly or through deletions */
    N_ODDS_STEPS
};

/* One model as the kernels want it, in memory that the caller owns. Parts are made on demand. */
struct tables {
    struct model model;
    int ready;     /* enum part bits */
    int stride;    /* of the rows by node: M, padded to whole vectors */
    float *scores; /* SCORES: by code, by node, in nats */
    float *steps;  /* scratch: N_NODE_ROWS rows by node */
    int32_t *rounded; /* scratch: N_NODE_ROWS rows by node */

    int msv_stripes, msv_offset;
    uint8_t *msv_costs;

    int viterbi_stripes, viterbi_has_residuals;
    int16_t *viterbi_match, *viterbi_steps;

    int stripes, has_closed_steps; /* whether an inner transition or an entry is impossible */
    float *odds;                   /* by code, by stripe */
    float *odds_steps;             /* by stripe, by enum odds_step */
    float *lane_steps;
    int32_t *position; /* by node: stripe * lanes + lane */

    int suits_lean;            /* if not, LEAN_TABLES are empty */
    int n_entering, n_leaving; /* stripes that deletions from, or to, another lane reach */
    float *lean_steps, *lean_entering, *lean_leaving, *lean_spans, *lean_odds;

    size_t finished_bytes; /* of all parts but SCORES */
    void *row; /* the integer filters' working row */
};

/* Forward or Backward values of the flanking states in one row, all times 2^exponent. */
struct specials {
    float n, j, c, b, e;
    int32_t exponent;
};

/* If a row's Forward and Backward exponents exceed the total's by more, each of the two passes has
 * lost the paths that the other holds. That takes two strong domains and a unihit model. */
enum { MAX_POSTERIOR_POWER = 90 };

struct flanks {
    float loop, move, e_to_c, e_to_j;
};

/* Consecutive rows of a Forward or Backward pass. Entry i of the arrays belongs to row i. */
struct sweep {
    struct flanks flanks;
    const uint8_t *residues; /* row i emits residues[i - 1] */
    ptrdiff_t n_rows;
    struct specials *forward, *backward;
    float *state; /* 2Q + 1 vectors that carry on from the previous sweep; zeros at first */
    float *cells; /* rows 1..n_rows of the matrix, if one is kept */
    /* The total of the whole Forward pass is total * 2^total_exponent. */
    float total;
    int32_t total_exponent;
};

/* Vectors per stripe of a kept Forward row. KEEP_ALL rows end with the vector of carried Ds. */
enum keep { KEEP_NONE = 0, KEEP_EMITTING = 2, KEEP_ALL = 3 };

struct accuracy_sweep {
    ptrdiff_t n_rows;
    const float *posteriors; /* rows 1..n_rows, as `backward` leaves them */
    const float *left_flank; /* rows 0..n_rows: the sum for staying in N */
    float *sums;             /* rows 0..n_rows of 2Q + 1 vectors; row 0 is given */
    float *row_best;         /* rows 0..n_rows: gets the greatest M of each but the first */
    float *usage;            /* Q vectors: gains each node's match posteriors */
};

/* A run of vectors that holds pieces of several profiles, for the ungapped filter. */
struct __attribute__((aligned(MAX_VECTOR_BYTES))) bundle {
    int8_t keep[MAX_VECTOR_BYTES];   /* by lane: 127, or -128 where a profile starts */
    int8_t level[MAX_VECTOR_BYTES];  /* by lane: the profile's share of the level to reach */
    int32_t owner[MAX_VECTOR_BYTES]; /* by lane: the profile's row in `best` */
    const int8_t *table;             /* by code: `depth` vectors of scores */
    int depth;                       /* nodes to a lane; at least 3 */
    int carries;                     /* whether a profile crosses either of its ends */
};

struct ssv_targets {
    ptrdiff_t n_targets;
    const uint8_t *codes;
    const int64_t *offsets;
    const int8_t *levels;    /* by target: its share of the level to reach */
    const int8_t *carry_in;  /* by residue: from the previous bundle; 4 bytes of slack */
    int8_t *carry_out;       /* the same for the next */
    uint8_t *best;           /* by profile, by target: 1 + the best diagonal, if high enough */
};

struct viterbi_job {
    const uint8_t *residues;
    ptrdiff_t n_residues;
    int move;   /* the score of leaving a flank */
    int enough; /* a cell at which to stop; not negative */
    int best;   /* gets the best cell, or any that is enough; 32767 means overflow */
};

/* Takes seeds one at a time. Anything but 0 from `add` stops the kernel. */
struct seed_sink {
    int (*add)(void *context, const struct viterbi_job *, const uint8_t *residue, int node);
    void *context;
};

struct search_kernels {
    int vector_bytes, max_bundle_depth;

    size_t (*tables_bytes)(const struct model *);
    /* Starts empty tables in vector-aligned memory of that size. */
    void (*lay_out)(struct tables *, const struct model *, void *memory);
    void (*prepare)(struct tables *, int parts);
    /* Copies FINISHED_PARTS to `finished_bytes` of aligned memory, for any thread to adopt. */
    void (*keep)(struct tables *, void *memory, struct tables *kept);
    void (*adopt)(struct tables *, const struct tables *kept);
    /* rnd(scale * score), kept within [lowest, 32767], for n scores padded to whole vectors. */
    void (*quantize)(const float *scores, int32_t *rounded, int n, float scale, int lowest);
    /* N_NODE_ROWS rows by node of probabilities, or with `as_scores` of their logarithms. */
    void (*node_steps)(const struct tables *, float *rows, int as_scores);

    /* Writes a profile's scores into consecutive bundle tables, from lane `first` of the chain. */
    void (*pack)(struct tables *, int8_t *bundle_tables, int depth, ptrdiff_t first);
    void (*ssv)(const struct bundle *, const struct ssv_targets *);
    /* The best cell, or 255 on overflow. */
    int (*msv)(const struct tables *, const uint8_t *residues, ptrdiff_t n, int entry_cost);
    void (*viterbi)(const struct tables *, struct viterbi_job *, ptrdiff_t n_jobs);
    /* Goes on past each cell that is enough, and leaves `best` alone. Returns -1 if stopped. */
    int (*viterbi_seeds)(const struct tables *, struct viterbi_job *, ptrdiff_t n_jobs,
                         const struct seed_sink *);

    /* Reads forward[0] and fills the rest. */
    void (*forward)(const struct tables *, const struct sweep *, int keep);
    /* Reads backward[n_rows] and fills the rest. Turns KEEP_EMITTING cells into posteriors. */
    void (*backward)(const struct tables *, const struct sweep *);
    /* The same with no cells kept, for less; their states are not those of the two above. */
    void (*lean_forward)(const struct tables *, const struct sweep *);
    void (*lean_backward)(const struct tables *, const struct sweep *);
    void (*accuracy)(const struct tables *, const struct accuracy_sweep *);
    /* For each canonical residue, the sum over nodes of usage times (match odds - 1). */
    void (*expected_odds)(const struct tables *, const float *usage, float *excess);
};

DECLARE_KERNELS(search)

#endif
