#include "kernels/fasta/kernels.h"

/* Translates a vector at a time, keeps its leading letters, and looks at the next byte alone. */
static size_t encode(const uint8_t *text, size_t size, const uint8_t *table, uint8_t *codes,
                     size_t *n_codes) {
    v_table32 upper = load_table32(table + 64), lower = load_table32(table + 96);
    size_t at = 0, n = *n_codes;
    while (at < size) {
        if (at + V_BYTES < size) {
            v_u8 bytes = load_u8(text + at), letter = bytes & 31;
            v_u8 code = select_u8((v_i8)bytes >= 96, lookup32(lower, letter), lookup32(upper, letter));
            store_u8(codes + n, code);
            uint64_t others = byte_mask(((v_i8)bytes < 64) | ((v_i8)code < 0));
            size_t n_letters = others ? (size_t)__builtin_ctzll(others) : V_BYTES;
            at += n_letters;
            n += n_letters;
            if (!others) continue;
        }
        uint8_t code = table[text[at]];
        if (code == SYMBOL_ILLEGAL) break;
        codes[n] = code;
        n += code != SYMBOL_SKIPPED;
        at++;
    }
    *n_codes = n;
    return at;
}

static void count_lines(const uint8_t *text, size_t size, size_t counts[2]) {
    size_t at = 0, n_lines = 0, n_headers = 0;
    for (; at + V_BYTES < size; at += V_BYTES) {
        uint64_t ends = byte_mask((v_i8)(load_u8(text + at) == '\n'));
        uint64_t marks = byte_mask((v_i8)(load_u8(text + at + 1) == '>'));
        n_lines += (size_t)__builtin_popcountll(ends);
        n_headers += (size_t)__builtin_popcountll(ends & marks);
    }
    for (; at < size; at++) {
        n_lines += text[at] == '\n';
        n_headers += text[at] == '\n' && at + 1 < size && text[at + 1] == '>';
    }
    counts[0] += n_lines;
    counts[1] += n_headers;
}

DEFINE_KERNELS(fasta) = {encode, count_lines};
