#include "kernels/glocal/kernels.h"

#include "kernels/glocal/rows.h"

#include "kernels/glocal/trace.h"

#include "kernels/glocal/bound.h"

DEFINE_KERNELS(glocal) = {
    .tables_bytes = tables_bytes,
    .prepare = prepare,
    .row_bytes = row_bytes,
    .start = start,
    .advance = advance,
    .fill = fill,
    .rebase = rebase,
    .trace = trace,
    .bound_bytes = bound_bytes,
    .prepare_bound = prepare_bound,
    .bound = bound,
};
