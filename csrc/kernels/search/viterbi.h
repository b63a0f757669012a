/* The Viterbi filter.
 *
 *   M(i,k)   = e_k(x_i) + max(H(i-1,k-1), B(i-1) + entry_k)
 *   H(i,k)   = max(M(i,k), I(i,k), D(i,k))
 *   I(i+1,k) = max(M(i,k) + mi_k, I(i,k) + ii_k)
 *   D(i,k+1) = max(M(i,k) + md_k, D(i,k) + dd_k)       B(i) = max(12000, max M - 500) + move
 *
 * These give the scores of the usual recurrence with three additions fewer: the steps I -> M and
 * D -> M are paid on entering I and D, and M -> M with the next emission. A step too costly to move
 * leaves a residual, which a second instance of the loop adds in H.
 *
 * Layout. Striped words; a row holds H and I. Deletions that cross into the next lane are followed
 * only while they can still beat a fresh entry.
 *
 * Range. Moving steps can raise I and D above M by up to MAX_MOVED, so all cells are kept that much
 * below their nominal value. Additions saturate, and a nominal 32767 is an overflow. */

enum { V_ENTRY, V_MI, V_II, V_MD, V_DD, V_D_MATTERS, V_M_RESIDUAL, V_D_RESIDUAL, N_VITERBI_STEPS };
enum { MAX_MOVED = 4000, IMPOSSIBLE = INT16_MIN };

static inline int moved(int step, int shift) {
    return step == IMPOSSIBLE ? IMPOSSIBLE : smaller(larger(step + shift, IMPOSSIBLE), INT16_MAX);
}

static void prepare_viterbi(struct tables *t) {
    const int n_nodes = t->model.n_nodes, Q = t->viterbi_stripes, stride = t->stride;
    node_steps(t, t->steps, 1);
    quantize(t->steps, t->rounded, N_NODE_ROWS * stride, VITERBI_SCALE, IMPOSSIBLE);
    const int32_t *step = t->rounded;
    int32_t *prepaid = (int32_t *)t->steps; /* by node: what its emission pays for the step in */
    int16_t *out = t->viterbi_steps;
    for (int at = 0; at < Q * N_VITERBI_STEPS; at++)
        ((v_i16 *)out)[at] = splat_i16(at % N_VITERBI_STEPS == V_D_MATTERS ? INT16_MAX : IMPOSSIBLE);

    int next_d_shift = 0, next_entry = INT16_MAX, d_matters = INT16_MAX, residuals = 0;
    for (int k = n_nodes - 1, q = k % Q, lane = k / Q; k >= 0; k--) {
        int16_t *node = out + q * N_VITERBI_STEPS * LANES_16 + lane;
        int mm = step[T_MM * stride + k], dm = step[T_DM * stride + k], im = step[T_IM * stride + k];
        int m_shift = larger(mm, -MAX_MOVED), d_shift = larger(dm - m_shift, -MAX_MOVED);
        prepaid[k] = k ? larger(step[T_MM * stride + k - 1], -MAX_MOVED) : 0;
        if (k < n_nodes - 1) {
            int dd = moved(step[T_DD * stride + k], next_d_shift - d_shift);
            int mi = im == IMPOSSIBLE ? im : moved(step[T_MI * stride + k], im - m_shift);
            int m_residual = moved(mm, -m_shift), d_residual = moved(dm, -m_shift - d_shift);
            d_matters = smaller(smaller(next_entry - d_residual, d_matters - dd), INT16_MAX);
            residuals |= m_residual | d_residual;
            node[V_MI * LANES_16] = (int16_t)mi;
            node[V_II * LANES_16] = (int16_t)smaller(step[T_II * stride + k], -1);
            node[V_MD * LANES_16] = (int16_t)moved(step[T_MD * stride + k], next_d_shift);
            node[V_DD * LANES_16] = (int16_t)dd;
            node[V_D_MATTERS * LANES_16] = (int16_t)larger(d_matters, IMPOSSIBLE);
            node[V_M_RESIDUAL * LANES_16] = (int16_t)m_residual;
            node[V_D_RESIDUAL * LANES_16] = (int16_t)d_residual;
            next_d_shift = d_shift;
        }
        next_entry = moved(step[T_ENTRY * stride + k], -prepaid[k]);
        node[V_ENTRY * LANES_16] = (int16_t)next_entry;
        if (q-- == 0) q = Q - 1, lane--;
    }
    t->viterbi_has_residuals = residuals != 0;

    int32_t *restrict rounded = t->rounded;
    for (int code = 0; code < t->model.n_codes; code++) {
        quantize(t->scores + code * stride, rounded, n_nodes, VITERBI_SCALE, IMPOSSIBLE);
        for (int k = 0; k < n_nodes; k++) rounded[k] = larger(rounded[k] + prepaid[k], IMPOSSIBLE);
        STRIPE(t->viterbi_match + code * Q * LANES_16, Q, 1, n_nodes, IMPOSSIBLE, rounded[k]);
    }
}

V_INLINE int viterbi_rows(const struct tables *t, const uint8_t *residues, ptrdiff_t n, int move,
                          int enough, const int residuals) {
    const int Q = t->viterbi_stripes, stop = smaller(larger(enough, 0), INT16_MAX) - MAX_MOVED;
    const v_i16 *match = (const v_i16 *)t->viterbi_match, *steps = (const v_i16 *)t->viterbi_steps;
    const v_i16 none = splat_i16(IMPOSSIBLE);
    v_i16 *row = t->row, *const row_end = row + 2 * Q, top = none;
    v_i16 begin = splat_i16((int16_t)(VITERBI_BASE - MAX_MOVED + move));
    v_i16 watched = splat_i16((int16_t)smaller(VITERBI_BASE - MAX_MOVED + VITERBI_EXIT, stop - 1));
    for (v_i16 *cell = row; cell < row_end; cell++) *cell = none;

    for (ptrdiff_t i = 0; i < n; i++) {
        const v_i16 *emission = match + residues[i] * Q, *step = steps;
        v_i16 diagonal = V_SHIFT_UP(row_end[-2], none, 1), d = none;
        for (v_i16 *cell = row; cell < row_end; cell += 2, step += N_VITERBI_STEPS) {
            v_i16 m = adds_i16(max_i16(diagonal, adds_i16(begin, step[V_ENTRY])), *emission++);
            v_i16 insert = cell[1];
            top = max_i16(top, m);
            diagonal = cell[0];
            cell[0] = max_i16(max_i16(insert, residuals ? adds_i16(d, step[V_D_RESIDUAL]) : d),
                              residuals ? adds_i16(m, step[V_M_RESIDUAL]) : m);
            cell[1] = max_i16(adds_i16(m, step[V_MI]), adds_i16(insert, step[V_II]));
            d = max_i16(adds_i16(m, step[V_MD]), adds_i16(d, step[V_DD]));
        }

        d = V_SHIFT_UP(d, none, 1);
        for (int q = 0, left = t->model.n_nodes; left > 0; left--) {
            step = steps + q * N_VITERBI_STEPS;
            if (!V_ANY(d > adds_i16(begin, step[V_D_MATTERS]))) break;
            row[2 * q] = max_i16(row[2 * q], residuals ? adds_i16(d, step[V_D_RESIDUAL]) : d);
            d = adds_i16(d, step[V_DD]);
            if (++q == Q) q = 0, d = V_SHIFT_UP(d, none, 1);
        }

        if (V_ANY(top > watched)) {
            int best = hmax_i16(top);
            if (best >= stop) break;
            watched = splat_i16((int16_t)best);
            begin = splat_i16((int16_t)(best - VITERBI_EXIT + move));
        }
    }
    return smaller(hmax_i16(top) + MAX_MOVED, INT16_MAX);
}

static int viterbi(const struct tables *t, const uint8_t *residues, ptrdiff_t n, int move, int enough) {
    return t->viterbi_has_residuals ? viterbi_rows(t, residues, n, move, enough, 1)
                                    : viterbi_rows(t, residues, n, move, enough, 0);
}
