/* The linear recurrence y[j] = x[j] + c[j] y[j - 1] across lanes, and its mirror image.
 *
 * It takes log2(lanes) shifts, each with a product of coefficients that serves many rows. */
enum { SCAN_STEPS = V_BYTES == 64 ? 4 : V_BYTES == 32 ? 3 : 2 };

struct scan {
    v_f32 step[SCAN_STEPS], carry;
};

/* Doublings below a float's size are skipped, but must still compile. */
#define SCAN_LANES(bytes) ((bytes) < 4 ? 1 : (bytes) / 4)
#define SCAN_PLAN_STEP(SHIFT, bytes)                   \
    if (bytes >= 4) {                                  \
        plan.step[step++] = c;                         \
        c *= SHIFT(c, splat_f32(1), SCAN_LANES(bytes)); \
    }
#define SCAN_STEP(SHIFT, bytes) \
    if (bytes >= 4) x = fma_f32(plan->step[step++], SHIFT(x, splat_f32(0), SCAN_LANES(bytes)), x);
#define SCAN_PLAN_UP(bytes) SCAN_PLAN_STEP(V_SHIFT_UP, bytes)
#define SCAN_PLAN_DOWN(bytes) SCAN_PLAN_STEP(V_SHIFT_DOWN, bytes)
#define SCAN_UP(bytes) SCAN_STEP(V_SHIFT_UP, bytes)
#define SCAN_DOWN(bytes) SCAN_STEP(V_SHIFT_DOWN, bytes)

/* scan_ gives y as if nothing came before the vector. carry_ then adds what did: `carry` holds y of
 * the position before in every lane, and is moved on without waiting for the result. */
#define DEFINE_SCAN(direction, PLAN, STEP, last_lane)                                         \
    V_INLINE struct scan plan_##direction(v_f32 c) {                                          \
        struct scan plan;                                                                     \
        int step = 0;                                                                         \
        V_FOR_EACH_DOUBLING(PLAN)                                                             \
        plan.carry = c;                                                                       \
        return plan;                                                                          \
    }                                                                                         \
    V_INLINE v_f32 scan_##direction(const struct scan *plan, v_f32 x) {                       \
        int step = 0;                                                                         \
        V_FOR_EACH_DOUBLING(STEP)                                                             \
        return x;                                                                             \
    }                                                                                         \
    V_INLINE v_f32 carry_##direction(const struct scan *plan, const v_f32 *y, v_f32 *carry) { \
        v_f32 whole = fma_f32(plan->carry, *carry, *y);                                       \
        *carry = fma_f32(lane_of(&plan->carry, last_lane), *carry, lane_of(y, last_lane));    \
        return whole;                                                                         \
    }

V_INLINE v_f32 lane_of(const v_f32 *v, int lane) { return splat_f32(((const float *)v)[lane]); }

DEFINE_SCAN(up, SCAN_PLAN_UP, SCAN_UP, LANES_32 - 1)
DEFINE_SCAN(down, SCAN_PLAN_DOWN, SCAN_DOWN, 0)
