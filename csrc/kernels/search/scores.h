/* A model's probabilities as scores, rounded at the same steps as HMMER rounds them.
 *
 * Nothing here is fused or taken from the maths library, so that the integer filters get the same
 * tables on every processor. */

typedef float half_f32 __attribute__((vector_size(V_BYTES / 2), may_alias));
typedef uint64_t v_u64 V_VECTOR;

/* ln(value * factor) in place, computed in binary64 to 1e-13 and then rounded. */
static void take_logarithms(float *values, int n, double factor) {
    const uint64_t half_root_two = 0x3fe6a09e667f3bcd, one = 0x3ff0000000000000;
    for (half_f32 *at = (half_f32 *)values; at < (half_f32 *)(values + n); at++) {
        v_f64 x = __builtin_convertvector(*at, v_f64) * factor;
        /* x = m * 2^power with m within a factor of root two of 1 */
        v_u64 biased_power = ((v_u64)x + (one - half_root_two)) >> 52;
        v_f64 m = (v_f64)((v_u64)x + one - (biased_power << 52));
        v_f64 power = (v_f64)(biased_power | 0x4330000000000000) - (0x1p52 + 1023);
        v_f64 z = (m - 1) / (m + 1), z2 = z * z, z4 = z2 * z2;
        v_f64 low = (2 + z2 * (2. / 3)) + z4 * (2. / 5 + z2 * (2. / 7));
        v_f64 high = (2. / 9 + z2 * (2. / 11)) + z4 * (2. / 13 + z2 * (2. / 15));
        v_f64 result = power * 0.693147180559945309 + z * (low + z4 * z4 * high);
        *at = __builtin_convertvector(select_f64(x > 0, result, splat_f64(-INFINITY)), half_f32);
    }
}

static void quantize(const float *scores, int32_t *rounded, int n, float scale, int lowest) {
    for (int k = 0; k < n; k += LANES_32) {
        v_f32 x = load_f32(scores + k) * scale;
        x = min_f32(max_f32(x, splat_f32((float)lowest)), splat_f32(INT16_MAX));
        /* Adding the float just under a half, with x's sign, and truncating rounds halves away. */
        v_f32 half = (v_f32)(((v_u32)x & 0x80000000u) | 0x3effffffu);
        store_i32(rounded + k, __builtin_convertvector(x + half, v_i32));
    }
}

/* A degenerate code scores the background-weighted mean of its members; a non-residue, -inf. */
static void score_other_code(const struct tables *t, int code) {
    const struct model *model = &t->model;
    v_f32 *row = (v_f32 *)(t->scores + code * t->stride);
    int n_vectors = t->stride / LANES_32;
    float weight = 0;
    for (int v = 0; v < n_vectors; v++) row[v] = splat_f32(model->members[code] ? 0 : -INFINITY);
    for (int a = 0; a < model->n_canonical; a++) {
        if (!(model->members[code] >> a & 1)) continue;
        const v_f32 *member = (const v_f32 *)(t->scores + a * t->stride);
        for (int v = 0; v < n_vectors; v++) row[v] += member[v] * model->background[a];
        weight += model->background[a];
    }
    if (weight > 0)
        for (int v = 0; v < n_vectors; v++) row[v] /= weight;
}

static void prepare_scores(struct tables *t) {
    const struct model *model = &t->model;
    const int n_nodes = model->n_nodes, n_canonical = model->n_canonical, stride = t->stride;
    for (int a = 0; a < n_canonical; a++) {
        float *row = t->scores + a * stride;
        store_f32(row + stride - LANES_32, splat_f32(0));
        for (int k = 0; k < n_nodes; k++) row[k] = model->match[k * n_canonical + a];
        take_logarithms(row, stride, 1.0 / model->background[a]);
    }
    for (int code = n_canonical; code < model->n_codes; code++) score_other_code(t, code);
    t->ready |= SCORES;
}

/* Local entry is in proportion to the chance that a node's match state is used. */
static void local_entries(const struct model *model, float *entries) {
    const unaligned_float *from = model->transitions;
    float occupancy = from[T_MM] + from[T_MI], total = 0;
    for (int k = 0; k < model->n_nodes; k++) {
        entries[k] = occupancy;
        total += occupancy * (float)(model->n_nodes - k);
        from += N_TRANSITIONS;
        float stays = occupancy * (from[T_MM] + from[T_MI]);
        occupancy = (float)(stays + (1.0 - occupancy) * from[T_DM]);
    }
    if (total > 0)
        for (int k = 0; k < model->n_nodes; k++) entries[k] /= total;
}

static void node_steps(const struct tables *t, float *rows, int as_scores) {
    const struct model *model = &t->model;
    memset(rows, 0, sizeof(float) * N_NODE_ROWS * (size_t)t->stride);
    /* Nothing leaves the last node but the exit. */
    for (int k = 0; k < model->n_nodes - 1; k++)
        for (int step = 0; step < N_TRANSITIONS; step++)
            rows[step * t->stride + k] = model->transitions[(k + 1) * N_TRANSITIONS + step];
    local_entries(model, rows + T_ENTRY * t->stride);
    if (as_scores) take_logarithms(rows, N_NODE_ROWS * t->stride, 1);
}

/* Stores VALUE, an expression of the node k, at its striped place among vectors `spacing` apart;
 * places past the last node get `padding`. */
#define STRIPE(out, n_stripes, spacing, n_nodes, padding, VALUE)                             \
    do {                                                                                     \
        __auto_type out_ = (out);                                                            \
        const int lanes_ = V_BYTES / (int)sizeof *out_, stripes_ = (n_stripes);              \
        const int nodes_ = (n_nodes);                                                        \
        for (int q_ = 0; q_ < stripes_; q_++, out_ += (spacing) * lanes_) {                  \
            for (int lane_ = 0; lane_ < lanes_; lane_++) out_[lane_] = (padding);            \
            for (int k = q_, lane_ = 0; k < nodes_; k += stripes_)                           \
                out_[lane_++] = (__typeof__(*out_))(VALUE);                                  \
        }                                                                                    \
    } while (0)
