/* The ungapped filter: the best single diagonal of many profiles at once.
 *
 *   V(i,k) = max(0, V(i-1,k-1) + u_k(x_i))        D = max V
 *
 * Layout. Profiles lie end to end in a chain of lanes, each lane `depth` consecutive nodes of one
 * profile. A bundle is as many lanes as a vector has, and lives in `depth` registers, so a row is
 * one add and one max per register. Only the last register changes lanes. The chain runs from the
 * top lane down. Where a profile is longer than a bundle, what leaves the bottom lane is kept per
 * residue and enters the next bundle.
 *
 * Range. V - 128 is a signed byte, so the floor costs nothing. Scores are cut off at -128, which
 * makes D exact up to 128; a greater D is known only to be greater. */

enum { MAX_DEPTH = V_REGISTERS == 32 ? 20 : 12, MAX_MAXIMA = 4 };

static void pack(struct tables *t, int8_t *bundle_tables, int depth, ptrdiff_t first) {
    const int n_nodes = t->model.n_nodes, n_codes = t->model.n_codes;
    const int32_t *restrict rounded = t->rounded;
    if (!(t->ready & SCORES)) prepare_scores(t);
    for (int code = 0; code < n_codes; code++) {
        if (!t->model.members[code]) continue; /* tables start as all -128 */
        quantize(t->scores + code * t->stride, t->rounded, n_nodes, MSV_SCALE, INT8_MIN);
        for (ptrdiff_t k = 0, lane = first; k < n_nodes; k += depth, lane++) {
            int8_t *restrict out = bundle_tables + (lane / V_BYTES * n_codes + code) * depth * V_BYTES;
            out += V_BYTES - 1 - lane % V_BYTES;
            for (int q = 0, n = smaller(depth, n_nodes - (int)k); q < n; q++)
                out[q * V_BYTES] = (int8_t)rounded[k + q];
        }
    }
}

static __attribute__((noinline)) void note_passing_lanes(const struct bundle *bundle,
                                                         const struct ssv_targets *targets,
                                                         ptrdiff_t target, v_i8 top, uint64_t lanes) {
    for (; lanes; lanes &= lanes - 1) {
        int lane = __builtin_ctzll(lanes);
        uint8_t *best = targets->best + bundle->owner[lane] * targets->n_targets + target;
        *best = (uint8_t)larger(*best, smaller(top[lane] + 129, 255));
    }
}

V_INLINE void ssv_at_depth(const struct bundle *bundle, const struct ssv_targets *targets,
                           const int depth, const int carries) {
    const v_i8 *table = (const v_i8 *)bundle->table, *keep = (const v_i8 *)bundle->keep;
    const int n_maxima = smaller(V_REGISTERS - 1 - depth - carries, MAX_MAXIMA);
    const uint8_t *codes = targets->codes;
    const int8_t *carry_in = targets->carry_in;
    int8_t *carry_out = targets->carry_out;

    for (ptrdiff_t target = 0; target < targets->n_targets; target++) {
        v_i8 v[MAX_DEPTH], top[MAX_MAXIMA];
        for (int q = 0; q < depth; q++) v[q] = splat_i8(INT8_MIN);
        for (int q = 0; q < n_maxima; q++) top[q] = splat_i8(INT8_MIN);

        for (int64_t i = targets->offsets[target], end = targets->offsets[target + 1]; i < end; i++) {
            const v_i8 *scores = table + (size_t)codes[i] * (size_t)depth;
            V_OPAQUE(scores);
            v_i8 entering = v[depth - 1];
            if (carries) {
                /* Four bytes move where one counts: that needs no shuffle. */
                int32_t leaving = ((v_i32)v[depth - 1])[0];
                entering = load_repeated4(carry_in + i);
                memcpy(carry_out + i, &leaving, 4);
            }
            v_i8 first = min_i8(V_SHIFT_DOWN(v[depth - 1], entering, 1), *keep);
            /* The maxima are of the row before, so that they wait for no load. */
#pragma GCC unroll 20
            for (int q = depth - 1; q >= 0; q--) {
                top[q % n_maxima] = max_i8(top[q % n_maxima], v[q]);
                v[q] = adds_i8(q ? v[q - 1] : first, scores[q]);
            }
        }

        for (int q = 0; q < depth; q++) top[0] = max_i8(top[0], v[q]);
        for (int q = 1; q < n_maxima; q++) top[0] = max_i8(top[0], top[q]);
        v_i8 level = adds_i8(load_i8(bundle->level), splat_i8(targets->levels[target]));
        uint64_t passing = byte_mask(top[0] >= min_i8(level, splat_i8(0)));
        if (passing) note_passing_lanes(bundle, targets, target, top[0], passing);
    }
}

static void ssv(const struct bundle *bundle, const struct ssv_targets *targets) {
#define AT_DEPTH(n)                                                   \
    if (n <= MAX_DEPTH && bundle->depth == n) {                       \
        if (bundle->carries) ssv_at_depth(bundle, targets, n, 1);     \
        else ssv_at_depth(bundle, targets, n, 0);                     \
    }
    AT_DEPTH(3) AT_DEPTH(4) AT_DEPTH(5) AT_DEPTH(6) AT_DEPTH(7) AT_DEPTH(8) AT_DEPTH(9) AT_DEPTH(10)
    AT_DEPTH(11) AT_DEPTH(12) AT_DEPTH(13) AT_DEPTH(14) AT_DEPTH(15) AT_DEPTH(16) AT_DEPTH(17)
    AT_DEPTH(18) AT_DEPTH(19) AT_DEPTH(20)
#undef AT_DEPTH
}
