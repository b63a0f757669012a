/* NEON on 64-bit Arm. types.h lists the operations. */
#include <arm_neon.h>

#define V_ISA neon
#define V_BYTES 16
#define V_REGISTERS 32

#include "simd/types.h"

#define NEON_ORDERED(T, native, suffix) \
    V_BINARY(max, T, native, vmaxq_##suffix) V_BINARY(min, T, native, vminq_##suffix)
#define NEON_NARROW(T, native, suffix)                                                  \
    V_BINARY(adds, T, native, vqaddq_##suffix) V_BINARY(subs, T, native, vqsubq_##suffix) \
    NEON_ORDERED(T, native, suffix)

NEON_NARROW(i8, int8x16_t, s8)
NEON_NARROW(u8, uint8x16_t, u8)
NEON_NARROW(i16, int16x8_t, s16)
NEON_NARROW(u16, uint16x8_t, u16)
NEON_ORDERED(i32, int32x4_t, s32)
NEON_ORDERED(f32, float32x4_t, f32)
NEON_ORDERED(f64, float64x2_t, f64)

V_INLINE v_f32 fma_f32(v_f32 a, v_f32 b, v_f32 c) {
    return (v_f32)vfmaq_f32((float32x4_t)c, (float32x4_t)a, (float32x4_t)b);
}
V_INLINE v_f64 fma_f64(v_f64 a, v_f64 b, v_f64 c) {
    return (v_f64)vfmaq_f64((float64x2_t)c, (float64x2_t)a, (float64x2_t)b);
}

#define V_ALIGN(hi, lo, n) ((__typeof__(lo))vextq_u8((uint8x16_t)(lo), (uint8x16_t)(hi), n))

V_INLINE uint64_t byte_mask(v_i8 v) {
    const v_u8 bit = {1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
    uint8x16_t bits = (uint8x16_t)((v_u8)v & bit);
    return vaddv_u8(vget_low_u8(bits)) | (uint64_t)vaddv_u8(vget_high_u8(bits)) << 8;
}

typedef uint8x16x2_t v_table32;
V_INLINE v_table32 load_table32(const void *bytes) {
    return (v_table32){{vld1q_u8(bytes), vld1q_u8((const uint8_t *)bytes + 16)}};
}
V_INLINE v_u8 lookup32(v_table32 table, v_u8 indices) {
    return (v_u8)vqtbl2q_u8(table, (uint8x16_t)indices);
}

#include "simd/derived.h"
