/* Operations built on those of types.h, the same for every instruction set.
 *
 *   splat_T(x)                   x in every lane
 *   load_T(p), store_T(p, v)     at any alignment
 *   select_T(mask, a, b)         a where mask, a comparison's result, is set; else b
 *   V_SHIFT_UP(v, fill, n)       lane j + n takes lane j; the top n lanes of fill come in
 *   V_SHIFT_DOWN(v, fill, n)     lane j takes lane j + n; the bottom n lanes of fill come in
 *   V_ANY(mask)                  whether a comparison holds in any lane
 *   load_repeated4(p)            the four bytes at p, over and over
 *   V_OPAQUE(pointer)            hides how a pointer was made, so that loads use it as their base
 *   hmax_T(v), hsum_T(v)         over all lanes
 */
#define V_BASIC(T, scalar)                                                                 \
    V_INLINE v_##T splat_##T(scalar x) { return x - (v_##T){0}; }                          \
    V_INLINE v_##T load_##T(const void *p) {                                               \
        v_##T v;                                                                           \
        memcpy(&v, p, V_BYTES);                                                            \
        return v;                                                                          \
    }                                                                                      \
    V_INLINE void store_##T(void *p, v_##T v) { memcpy(p, &v, V_BYTES); }                  \
    V_INLINE v_##T select_##T(__typeof__((v_##T){0} < (v_##T){0}) mask, v_##T a, v_##T b) { \
        typedef __typeof__(mask) bits;                                                     \
        return (v_##T)(((bits)a & mask) | ((bits)b & ~mask));                              \
    }

V_BASIC(i8, int8_t)
V_BASIC(u8, uint8_t)
V_BASIC(i16, int16_t)
V_BASIC(u16, uint16_t)
V_BASIC(i32, int32_t)
V_BASIC(u32, uint32_t)
V_BASIC(f32, float)
V_BASIC(f64, double)

V_INLINE v_i8 load_repeated4(const void *p) {
#ifdef V_LOAD_REPEATED4
    return (v_i8)V_LOAD_REPEATED4(p);
#else
    int32_t bytes;
    memcpy(&bytes, p, 4);
    return (v_i8)splat_i32(bytes);
#endif
}

#define V_OPAQUE(pointer) __asm__("" : "+r"(pointer))
#define V_LANE_BYTES(v) ((int)sizeof((v)[0]))
#define V_SHIFT_UP(v, fill, n) V_ALIGN(v, fill, V_BYTES - (n) * V_LANE_BYTES(v))
#define V_SHIFT_DOWN(v, fill, n) V_ALIGN(fill, v, (n) * V_LANE_BYTES(v))
#define V_ANY(mask) (byte_mask((v_i8)(mask)) != 0)

/* X(bytes) for each power of two below the vector's width: the steps of a scan across lanes. */
#if V_BYTES == 64
#define V_FOR_EACH_DOUBLING(X) X(1) X(2) X(4) X(8) X(16) X(32)
#elif V_BYTES == 32
#define V_FOR_EACH_DOUBLING(X) X(1) X(2) X(4) X(8) X(16)
#else
#define V_FOR_EACH_DOUBLING(X) X(1) X(2) X(4) X(8)
#endif

#define V_FOLD_STEP(bytes) \
    if (bytes >= V_LANE_BYTES(v)) v = combine(v, V_ALIGN(v, v, bytes));
#define V_FOLD(name, T, scalar, operation)            \
    V_INLINE scalar name##_##T(v_##T v) {             \
        __auto_type combine = operation##_##T;        \
        V_FOR_EACH_DOUBLING(V_FOLD_STEP)              \
        return v[0];                                  \
    }

V_INLINE v_i32 add_i32(v_i32 a, v_i32 b) { return a + b; }
V_INLINE v_f32 add_f32(v_f32 a, v_f32 b) { return a + b; }
V_INLINE v_f64 add_f64(v_f64 a, v_f64 b) { return a + b; }

V_FOLD(hmax, i8, int8_t, max)
V_FOLD(hmax, u8, uint8_t, max)
V_FOLD(hmax, i16, int16_t, max)
V_FOLD(hmax, i32, int32_t, max)
V_FOLD(hmax, f32, float, max)
V_FOLD(hmax, f64, double, max)
V_FOLD(hsum, i32, int32_t, add)
V_FOLD(hsum, f32, float, add)
V_FOLD(hsum, f64, double, add)
