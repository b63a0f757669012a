/* The first look at a long nucleotide target: which diagonals might hold an ungapped seed. */
#ifndef TAMIS_DIAGONALS_KERNELS_H
#define TAMIS_DIAGONALS_KERNELS_H

#include <stddef.h>
#include <stdint.h>

#include "simd/dispatch.h"

/* A base's class is its code if it is canonical. Runs of N are common, so N has its own. */
enum { CLASS_N = 4, CLASS_OTHER, N_CLASSES, N_PAIRS = N_CLASSES * N_CLASSES };
enum { MAX_PAIR_DEPTH = 12 };

/* A run of cells, each two neighbouring nodes. Cell c is in vector c % depth, lane c / depth,
 * with lanes counted from the top. */
struct pair_bundle {
    int depth;            /* even */
    const int8_t *table;  /* by pair of classes: `depth` vectors of summed scores */
    const int32_t *nodes; /* by vector, by lane: the first of the cell's nodes, from 0 */
};

struct pair_target {
    ptrdiff_t n_pairs;
    const uint8_t *pairs;
    const int8_t *carry_in; /* by pair: from the previous bundle; 4 bytes of slack */
    int8_t *carry_out;      /* the same for the next */
    int level;              /* 1 to 255 */
    uint8_t *marks;         /* by diagonal, residue - node, which may be negative */
};

struct diagonals_kernels {
    int vector_bytes;
    /* Joins the classes of residues 2p and 2p + 1. `unknown` is the code of N. */
    void (*pair_up)(const uint8_t *codes, ptrdiff_t n_pairs, uint8_t unknown, uint8_t *pairs);
    /* Sets the mark of each diagonal on which the bundle's cells reach the level. */
    void (*mark)(const struct pair_bundle *, const struct pair_target *);
};

DECLARE_KERNELS(diagonals)

#endif
