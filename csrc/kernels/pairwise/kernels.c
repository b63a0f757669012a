#include "kernels/pairwise/kernels.h"

#include "kernels/pairwise/diagonal.h"
#include "kernels/pairwise/lanes.h"
#include "kernels/pairwise/striped.h"
#include "kernels/pairwise/weak.h"

static int translate(const uint8_t *text, size_t size, const uint8_t *table, uint8_t *codes) {
    v_table32 capitals = load_table32(table + 64);
    if (size >= V_BYTES) {
        v_i8 others = {0};
        for (size_t next = 0; next < size; next += V_BYTES) {
            size_t at = next + V_BYTES > size ? size - V_BYTES : next;
            v_u8 bytes = load_u8(text + at), code = lookup32(capitals, bytes & 31);
            others |= (v_i8)((bytes & 0xe0) != 64) | (v_i8)(code == 255);
            store_u8(codes + at, code);
        }
        if (!V_ANY(others)) return 1;
    }
    for (size_t at = 0; at < size; at++) codes[at] = table[text[at]];
    return !memchr(codes, 255, size);
}

DEFINE_KERNELS(pairwise) = {
    V_BYTES,
    translate,
    score_lanes,
    {weak_scratch_bytes, weak_fill, weak_walk},
    {striped_scratch_bytes, striped_fill, striped_walk},
    {diagonal_scratch_bytes, diagonal_fill, diagonal_walk},
};
