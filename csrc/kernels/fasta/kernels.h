/* Turning sequence text into residue codes. */
#ifndef TAMIS_FASTA_KERNELS_H
#define TAMIS_FASTA_KERNELS_H

#include <stddef.h>
#include <stdint.h>

#include "simd/dispatch.h"

/* Entries of a 256-byte translation table that are not codes. Codes are below 128. */
enum { SYMBOL_SKIPPED = 254, SYMBOL_ILLEGAL = 255 };

struct fasta_kernels {
    /* Appends the codes of text[0..size) at codes + *n_codes, up to the first illegal byte, and
     * returns the number of bytes read. The output needs MAX_VECTOR_BYTES of slack. */
    size_t (*encode)(const uint8_t *text, size_t size, const uint8_t *table, uint8_t *codes,
                     size_t *n_codes);
    /* Adds the line feeds of text to counts[0], and those followed by '>' to counts[1]. */
    void (*count_lines)(const uint8_t *text, size_t size, size_t counts[2]);
};

DECLARE_KERNELS(fasta)

#endif
