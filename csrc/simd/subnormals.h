/* Scaled-probability kernels meet many subnormals, which are slow and carry no weight. */
#ifndef TAMIS_SUBNORMALS_H
#define TAMIS_SUBNORMALS_H

#include <stdint.h>

#if defined(__x86_64__)
#define FLUSH_TO_ZERO_BITS 0x8040u
static inline uint64_t get_float_mode(void) {
    uint32_t mode;
    __asm__ volatile("stmxcsr %0" : "=m"(mode));
    return mode;
}
static inline void set_float_mode(uint64_t mode) {
    uint32_t bits = (uint32_t)mode;
    __asm__ volatile("ldmxcsr %0" : : "m"(bits) : "memory");
}
#elif defined(__aarch64__)
#define FLUSH_TO_ZERO_BITS (1u << 24)
static inline uint64_t get_float_mode(void) {
    uint64_t mode;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
}
static inline void set_float_mode(uint64_t mode) {
    __asm__ volatile("msr fpcr, %0" : : "r"(mode) : "memory");
}
#else
#define FLUSH_TO_ZERO_BITS 0u
static inline uint64_t get_float_mode(void) { return 0; }
static inline void set_float_mode(uint64_t mode) { (void)mode; }
#endif

/* Applies to the calling thread; give the result to set_float_mode when done. */
static inline uint64_t flush_subnormals(void) {
    uint64_t mode = get_float_mode();
    set_float_mode(mode | FLUSH_TO_ZERO_BITS);
    return mode;
}

#endif
