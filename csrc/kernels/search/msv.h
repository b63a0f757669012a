/* The MSV filter: several ungapped diagonals, for the few pairs where one is not the whole story.
 *
 *   V(i,k) = max(V(i-1,k-1), B(i-1)) + u_k(x_i)       B(i) = max(190, max V - 3) - entry cost
 *
 * Layout. Striped bytes. B seldom changes, so a row only asks whether any cell has passed the
 * level that would change it.
 *
 * Range. Unsigned, with a floor of 0. The table holds offset - u, offset being the greatest u; a
 * cell of 255 - offset or more is an overflow. */

static void prepare_msv(struct tables *t) {
    const int n_nodes = t->model.n_nodes, Q = t->msv_stripes;
    v_f32 greatest = splat_f32(0);
    for (int at = 0; at < t->model.n_canonical * t->stride; at += LANES_32)
        greatest = max_f32(greatest, load_f32(t->scores + at));
    const int offset = t->msv_offset = (int)roundf(MSV_SCALE * hmax_f32(greatest));
    const int32_t *restrict rounded = t->rounded;
    for (int code = 0; code < t->model.n_codes; code++) {
        quantize(t->scores + code * t->stride, t->rounded, n_nodes, MSV_SCALE, offset - 255);
        STRIPE(t->msv_costs + code * Q * V_BYTES, Q, 1, n_nodes, 255, offset - rounded[k]);
    }
}

static int msv(const struct tables *t, const uint8_t *residues, ptrdiff_t n, int entry_cost) {
    const int Q = t->msv_stripes, overflow = 255 - t->msv_offset;
    const v_u8 *table = (const v_u8 *)t->msv_costs, offset = splat_u8((uint8_t)t->msv_offset);
    const v_u8 zero = splat_u8(0);
    v_u8 *row = t->row, top = zero, last = zero;
    v_u8 entry = splat_u8((uint8_t)larger(MSV_BASE - entry_cost, 0));
    v_u8 watched = splat_u8((uint8_t)smaller(MSV_BASE + MSV_EXIT, overflow - 1));
    memset(row, 0, (size_t)Q * V_BYTES);

    for (ptrdiff_t i = 0; i < n; i++) {
        const v_u8 *costs = table + residues[i] * Q;
        v_u8 diagonal = V_SHIFT_UP(last, zero, 1);
        for (int q = 0; q < Q; q++) {
            last = subs_u8(adds_u8(max_u8(diagonal, entry), offset), costs[q]);
            top = max_u8(top, last);
            diagonal = row[q];
            row[q] = last;
        }
        if (V_ANY(top > watched)) {
            int best = hmax_u8(top);
            if (best >= overflow) return 255;
            watched = splat_u8((uint8_t)best);
            entry = splat_u8((uint8_t)larger(best - MSV_EXIT - entry_cost, 0));
        }
    }
    return hmax_u8(top);
}
