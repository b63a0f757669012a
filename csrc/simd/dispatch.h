/* Instruction sets, and the choice of a kernel family's function table among them.
 *
 * A family lives in kernels/NAME/. Its kernels.h declares `struct NAME_kernels` and calls
 * DECLARE_KERNELS(NAME); its kernels.c, compiled once per instruction set, ends with
 * DEFINE_KERNELS(NAME) = {...}. Callers get a table from NAME_kernels_for(isa). */
#ifndef TAMIS_DISPATCH_H
#define TAMIS_DISPATCH_H

enum isa { ISA_PORTABLE, ISA_NEON, ISA_SSE41, ISA_AVX2, ISA_AVX512 };

/* Vectors of every instruction set may be loaded from buffers aligned to this. */
#define MAX_VECTOR_BYTES 64

#if defined(__x86_64__)

static inline int isa_supported(int isa) {
    int avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    switch (isa) {
    case ISA_AVX512:
        return avx2 && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
               __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512vbmi");
    case ISA_AVX2: return avx2;
    case ISA_SSE41: return __builtin_cpu_supports("sse4.1") != 0;
    default: return isa == ISA_PORTABLE;
    }
}
#define FOR_EACH_VECTOR_ISA(X, family) \
    X(family, avx512, ISA_AVX512) X(family, avx2, ISA_AVX2) X(family, sse41, ISA_SSE41)

#elif defined(__aarch64__)

static inline int isa_supported(int isa) { return isa == ISA_NEON || isa == ISA_PORTABLE; }
#define FOR_EACH_VECTOR_ISA(X, family) X(family, neon, ISA_NEON)

#else

static inline int isa_supported(int isa) { return isa == ISA_PORTABLE; }
#define FOR_EACH_VECTOR_ISA(X, family)

#endif

#define DECLARE_TABLE(family, name, id) extern const struct family##_kernels family##_##name;
#define RETURN_TABLE(family, name, id) case id: return &family##_##name;

#define DECLARE_KERNELS(family)                                                  \
    FOR_EACH_VECTOR_ISA(DECLARE_TABLE, family)                                   \
    DECLARE_TABLE(family, portable, ISA_PORTABLE)                                \
    static inline const struct family##_kernels *family##_kernels_for(int isa) { \
        switch (isa) {                                                           \
            FOR_EACH_VECTOR_ISA(RETURN_TABLE, family)                            \
        default: return &family##_portable;                                      \
        }                                                                        \
    }

#define TABLE_NAME_(family, name) family##_##name
#define TABLE_NAME(family, name) TABLE_NAME_(family, name)
#define DEFINE_KERNELS(family) const struct family##_kernels TABLE_NAME(family, V_ISA)

#endif
