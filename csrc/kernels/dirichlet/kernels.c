/* For counts c, coefficients q_j and parameters a_j, with |.| the sum of a vector:
 *
 *   p(x) = sum_j w_j (c_x + a_jx) / (|c| + |a_j|),    w_j ~ q_j B(c + a_j) / B(a_j),
 *   ln B(v) = sum_x ln Gamma(v_x) - ln Gamma(|v|).
 *
 * Entropy weighting evaluates this a dozen times for every node, at 189 log-gammas each.
 * Tables are row-major doubles; a lane takes a row. ln B is good to about 1e-7 for counts up to
 * 1e7, and loses a digit with each further factor of ten. */
#include "kernels/dirichlet/kernels.h"

typedef uint64_t v_bits V_VECTOR;

static const double LN_2 = 0.6931471805599453;
/* Adding this to a small double leaves the nearest integer in the low bits. */
static const double ROUNDER = 0x1.8p52;

V_INLINE v_f64 polynomial(v_f64 x, const double *coefficients, int n) {
    v_f64 sum = splat_f64(coefficients[n - 1]);
    for (int i = n - 2; i >= 0; i--) sum = fma_f64(sum, x, splat_f64(coefficients[i]));
    return sum;
}

/* For positive x = 2^e m with m within a factor sqrt(2) of 1: ln m = 2 atanh((m - 1) / (m + 1)). */
V_INLINE v_f64 logarithm(v_f64 x) {
    static const double atanh_series[] = {2.0,     2.0 / 3,  2.0 / 5,  2.0 / 7,
                                          2.0 / 9, 2.0 / 11, 2.0 / 13, 2.0 / 15};
    v_bits one = (v_bits)splat_f64(1), rounder = (v_bits)splat_f64(ROUNDER);
    v_bits biased = ((v_bits)x + (one - (v_bits)splat_f64(0.7071067811865476))) >> 52;
    v_f64 m = (v_f64)((v_bits)x + one - (biased << 52));
    v_f64 e = (v_f64)(biased + rounder) - (ROUNDER + 1023);
    v_f64 s = (m - 1) / (m + 1);
    return fma_f64(e, splat_f64(LN_2), s * polynomial(s * s, atanh_series, 8));
}

/* For x <= 0; anything below -700 counts as -700. */
V_INLINE v_f64 exponential(v_f64 x) {
    static const double series[] = {1,         1,         1.0 / 2,    1.0 / 6,     1.0 / 24,
                                    1.0 / 120, 1.0 / 720, 1.0 / 5040, 1.0 / 40320, 1.0 / 362880};
    x = max_f64(x, splat_f64(-700));
    v_f64 e = x / LN_2 + ROUNDER;
    v_f64 rest = polynomial(x - (e - ROUNDER) * LN_2, series, 10);
    return (v_f64)((v_bits)rest + ((v_bits)e << 52));
}

/* Stirling's series at z = x + 4. The result is ln Gamma(x) + ln(factor) + a constant, where
 * factor = x (x + 1) (x + 2) (x + 3) / z^4, so that many factors can share one logarithm. */
V_INLINE v_f64 shifted_log_gamma(v_f64 x, v_f64 *factor) {
    static const double stirling[] = {1.0 / 12, -1.0 / 360, 1.0 / 1260, -1.0 / 1680};
    v_f64 z = x + 4, inverse = 1 / z, inverse_2 = inverse * inverse;
    v_f64 outer = x * (x + 3) * inverse_2;
    *factor = outer * fma_f64(splat_f64(2), inverse_2, outer);
    v_f64 tail = fma_f64(inverse, polynomial(inverse_2, stirling, 4), -z);
    return fma_f64(x - 0.5, logarithm(z), tail);
}

/* ln B(counts + parameters), but for a constant; `total` becomes |counts + parameters|. */
static v_f64 log_beta(const v_f64 *counts, const double *parameters, int n_outcomes, v_f64 *total) {
    v_f64 sum = {0}, all = {0}, product = splat_f64(1), factor;
    for (int x = 0; x < n_outcomes; x++) {
        v_f64 value = counts[x] + parameters[x];
        sum += shifted_log_gamma(value, &factor);
        product *= factor;
        all += value;
    }
    sum -= shifted_log_gamma(all, &factor);
    *total = all;
    return sum - logarithm(product / factor);
}

/* Fills one vector per outcome from up to LANES_64 rows; spare lanes repeat the last row. */
static void load_rows(const double *rows, size_t n_rows, int n_outcomes, v_f64 *columns) {
    for (size_t lane = 0; lane < LANES_64; lane++) {
        const double *row = rows + (lane < n_rows ? lane : n_rows - 1) * n_outcomes;
        for (int x = 0; x < n_outcomes; x++) ((double *)&columns[x])[lane] = row[x];
    }
}

static void estimate(const struct mixture *prior, const double *counts, const double *scales,
                     size_t n_rows, double *means) {
    int n_outcomes = prior->n_outcomes, n_components = prior->n_components;
    v_f64 count[MAX_OUTCOMES] = {{0}}, offset[MAX_COMPONENTS];
    v_f64 weight[MAX_COMPONENTS], total[MAX_COMPONENTS];
    for (int j = 0; j < n_components; j++)
        offset[j] = logarithm(splat_f64(prior->coefficients[j])) -
                    log_beta(count, prior->parameters + j * n_outcomes, n_outcomes, &total[j]);

    for (size_t first = 0; first < n_rows; first += LANES_64) {
        v_f64 scale, best = splat_f64(-INFINITY), all_weights = {0};
        load_rows(counts + first * n_outcomes, n_rows - first, n_outcomes, count);
        load_rows(scales + first, n_rows - first, 1, &scale);
        for (int x = 0; x < n_outcomes; x++) count[x] *= scale;

        for (int j = 0; j < n_components; j++) {
            weight[j] = offset[j] +
                        log_beta(count, prior->parameters + j * n_outcomes, n_outcomes, &total[j]);
            best = max_f64(best, weight[j]);
        }
        for (int j = 0; j < n_components; j++) {
            weight[j] = exponential(weight[j] - best);
            all_weights += weight[j];
        }
        for (int j = 0; j < n_components; j++) weight[j] /= all_weights * total[j];

        for (int x = 0; x < n_outcomes; x++) {
            v_f64 mean = {0};
            for (int j = 0; j < n_components; j++)
                mean = fma_f64(weight[j], count[x] + prior->parameters[j * n_outcomes + x], mean);
            for (size_t lane = 0; lane < LANES_64 && first + lane < n_rows; lane++)
                means[(first + lane) * n_outcomes + x] = mean[lane];
        }
    }
}

static double divergence(const double *p, const double *q, size_t n_rows, int n_outcomes) {
    double total = 0;
    for (size_t first = 0; first < n_rows; first += LANES_64) {
        v_f64 column[MAX_OUTCOMES], sum = {0};
        load_rows(p + first * n_outcomes, n_rows - first, n_outcomes, column);
        for (int x = 0; x < n_outcomes; x++) sum += column[x] * logarithm(column[x] / q[x]);
        for (size_t lane = 0; lane < LANES_64 && first + lane < n_rows; lane++) total += sum[lane];
    }
    return total;
}

DEFINE_KERNELS(dirichlet) = {estimate, divergence};
