#include "kernels/multiple/kernels.h"

#include "kernels/multiple/odds.h"
#include "kernels/multiple/scan.h"

#include "kernels/multiple/posterior.h"

DEFINE_KERNELS(multiple) = {exponentiate, fill_table, start, forward, backward};
