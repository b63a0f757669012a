/* What the three x86 instruction sets share but for the prefix X86() puts on an intrinsic. */
#define X86_INTEGER(op, T, suffix) V_BINARY(op, T, x86_int, X86(op##_##suffix))
#define X86_ORDERED(T, suffix) X86_INTEGER(max, T, suffix) X86_INTEGER(min, T, suffix)
#define X86_NARROW(T, suffix) \
    X86_INTEGER(adds, T, suffix) X86_INTEGER(subs, T, suffix) X86_ORDERED(T, suffix)

X86_NARROW(i8, epi8)
X86_NARROW(u8, epu8)
X86_NARROW(i16, epi16)
X86_NARROW(u16, epu16)
X86_ORDERED(i32, epi32)
V_BINARY(max, f32, v_f32, X86(max_ps))
V_BINARY(min, f32, v_f32, X86(min_ps))
V_BINARY(max, f64, v_f64, X86(max_pd))
V_BINARY(min, f64, v_f64, X86(min_pd))

#if V_BYTES > 16
V_INLINE v_f32 fma_f32(v_f32 a, v_f32 b, v_f32 c) { return X86(fmadd_ps)(a, b, c); }
V_INLINE v_f64 fma_f64(v_f64 a, v_f64 b, v_f64 c) { return X86(fmadd_pd)(a, b, c); }
#else
V_INLINE v_f32 fma_f32(v_f32 a, v_f32 b, v_f32 c) { return a * b + c; }
V_INLINE v_f64 fma_f64(v_f64 a, v_f64 b, v_f64 c) { return a * b + c; }
#endif
