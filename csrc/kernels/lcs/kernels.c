/* The bit-parallel recurrence of Crochemore and others (2001) and Hyyro (2004):
 *
 *   U = V & mask[symbol];  V = (V + U) | (V - U)
 *
 * V starts as all ones, and its zeros count the common subsequence. Each lane has its own pattern.
 * Words have 31 bits, so that the top bit of a sum is its carry. A block of words stays in
 * registers for the whole text, and leaves its carries for the next. */
#include "kernels/lcs/kernels.h"

enum { BLOCK_WORDS = 8, WORD_MASK = (1u << LCS_WORD_BITS) - 1 };

V_INLINE v_u32 count_bits(v_u32 x) {
    x -= x >> 1 & 0x55555555;
    x = (x & 0x33333333) + (x >> 2 & 0x33333333);
    return ((x + (x >> 4)) & 0x0f0f0f0f) * 0x01010101 >> 24;
}

V_INLINE v_u32 run_block(const v_u32 *masks, size_t stride, const int32_t *text, size_t length,
                         v_u32 *carries, int is_first, int n_words) {
    v_u32 words[BLOCK_WORDS], common = {0};
    for (int w = 0; w < n_words; w++) words[w] = splat_u32(WORD_MASK);
    for (size_t at = 0; at < length; at++) {
        const v_u32 *mask = masks + text[at] * stride;
        v_u32 carry = is_first ? splat_u32(0) : carries[at];
        for (int w = 0; w < n_words; w++) {
            v_u32 matched = words[w] & mask[w], sum = words[w] + matched + carry;
            carry = sum >> LCS_WORD_BITS;
            words[w] = (sum & WORD_MASK) | (words[w] ^ matched);
        }
        if (n_words == BLOCK_WORDS) carries[at] = carry;
    }
    for (int w = 0; w < n_words; w++) common += count_bits(words[w] ^ WORD_MASK);
    return common;
}

#define BLOCK_OF(n) \
    run_block((const v_u32 *)masks + word, n_words, text, length, (v_u32 *)carries, !word, n)

static void lengths(const uint32_t *masks, size_t n_words, const int32_t *text, size_t length,
                    uint32_t *carries, uint32_t *result) {
    v_u32 common = {0};
    for (size_t word = 0; word < n_words; word += BLOCK_WORDS) {
        switch (n_words - word) {
        case 1: common += BLOCK_OF(1); break;
        case 2: common += BLOCK_OF(2); break;
        case 3: common += BLOCK_OF(3); break;
        case 4: common += BLOCK_OF(4); break;
        case 5: common += BLOCK_OF(5); break;
        case 6: common += BLOCK_OF(6); break;
        case 7: common += BLOCK_OF(7); break;
        default: common += BLOCK_OF(BLOCK_WORDS);
        }
    }
    store_u32(result, common);
}

DEFINE_KERNELS(lcs) = {LANES_32, lengths};
