#include "kernels/search/kernels.h"

static inline int divide_up(int a, int b) { return (a + b - 1) / b; }
static inline int larger(int a, int b) { return a > b ? a : b; }
static inline int smaller(int a, int b) { return a < b ? a : b; }

#include "kernels/search/scores.h"

#include "kernels/search/forward.h"
#include "kernels/search/msv.h"
#include "kernels/search/ssv.h"
#include "kernels/search/viterbi.h"

#include "kernels/search/accuracy.h"
#include "kernels/search/backward.h"
#include "kernels/search/lean.h"
#include "kernels/search/tables.h"
#include "kernels/search/viterbi_seeds.h"

DEFINE_KERNELS(search) = {
    .vector_bytes = V_BYTES,
    .max_bundle_depth = MAX_DEPTH,
    .tables_bytes = tables_bytes,
    .lay_out = lay_out,
    .prepare = prepare,
    .keep = keep,
    .adopt = adopt,
    .quantize = quantize,
    .node_steps = node_steps,
    .pack = pack,
    .ssv = ssv,
    .msv = msv,
    .viterbi = viterbi,
    .viterbi_seeds = viterbi_seeds,
    .forward = forward,
    .backward = backward,
    .lean_forward = lean_forward,
    .lean_backward = lean_backward,
    .accuracy = accuracy,
    .expected_odds = expected_odds,
};
