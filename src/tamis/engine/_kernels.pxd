# csrc/kernels/search/kernels.h, which documents all of this.

from libc.stdint cimport int8_t, int32_t, int64_t, uint8_t, uint32_t


cdef extern from "kernels/search/kernels.h" nogil:
    enum:
        MAX_CODES, MAX_CANONICAL, MAX_POSTERIOR_POWER
        T_MM, T_MI, T_MD, T_IM, T_II, T_DM, T_DD, N_TRANSITIONS, T_ENTRY, N_NODE_ROWS
        MSV_BASE, MSV_EXIT, VITERBI_BASE, VITERBI_EXIT
        SCORES, MSV_TABLE, VITERBI_TABLES, ODDS_TABLES, LEAN_TABLES
        O_ENTRY, O_MM, O_DM, O_MI, O_II, O_MD, O_DD, O_CARRY_TO_HERE, N_ODDS_STEPS
        KEEP_NONE, KEEP_EMITTING, KEEP_ALL

    const float MSV_SCALE, VITERBI_SCALE
    ctypedef float unaligned_float

    struct Model "model":
        int n_nodes, n_canonical, n_codes
        const unaligned_float* match
        const unaligned_float* transitions
        const float* background
        const uint32_t* members

    struct Tables "tables":
        Model model
        int stride, msv_offset, stripes, has_closed_steps, suits_lean
        float* scores
        float* odds
        float* odds_steps
        int32_t* position
        size_t finished_bytes

    struct Specials "specials":
        float n, j, c, b, e
        int32_t exponent

    struct Flanks "flanks":
        float loop, move, e_to_c, e_to_j

    struct Sweep "sweep":
        Flanks flanks
        const uint8_t* residues
        Py_ssize_t n_rows
        Specials* forward
        Specials* backward
        float* state
        float* cells
        float total
        int32_t total_exponent

    struct AccuracySweep "accuracy_sweep":
        Py_ssize_t n_rows
        const float* posteriors
        const float* left_flank
        float* sums
        float* row_best
        float* usage

    struct Bundle "bundle":
        int depth, carries
        const int8_t* table
        int8_t keep[64]
        int8_t level[64]
        int32_t owner[64]

    struct SsvTargets "ssv_targets":
        Py_ssize_t n_targets
        const uint8_t* codes
        const int64_t* offsets
        const int8_t* levels
        const int8_t* carry_in
        int8_t* carry_out
        uint8_t* best

    struct ViterbiJob "viterbi_job":
        const uint8_t* residues
        Py_ssize_t n_residues
        int move, enough, best

    struct SeedSink "seed_sink":
        int (*add)(void*, const ViterbiJob*, const uint8_t*, int) except -1 nogil
        void* context

    struct Kernels "search_kernels":
        int vector_bytes, max_bundle_depth
        size_t (*tables_bytes)(const Model*) noexcept nogil
        void (*lay_out)(Tables*, const Model*, void*) noexcept nogil
        void (*prepare)(Tables*, int) noexcept nogil
        void (*keep)(Tables*, void*, Tables*) noexcept nogil
        void (*adopt)(Tables*, const Tables*) noexcept nogil
        void (*quantize)(const float*, int32_t*, int, float, int) noexcept nogil
        void (*node_steps)(const Tables*, float*, int) noexcept nogil
        void (*pack)(Tables*, int8_t*, int, Py_ssize_t) noexcept nogil
        void (*ssv)(const Bundle*, const SsvTargets*) noexcept nogil
        int (*msv)(const Tables*, const uint8_t*, Py_ssize_t, int) noexcept nogil
        void (*viterbi)(const Tables*, ViterbiJob*, Py_ssize_t) noexcept nogil
        int (*viterbi_seeds)(const Tables*, ViterbiJob*, Py_ssize_t, SeedSink*) except -1 nogil
        void (*forward)(const Tables*, const Sweep*, int) noexcept nogil
        void (*backward)(const Tables*, const Sweep*) noexcept nogil
        void (*lean_forward)(const Tables*, const Sweep*) noexcept nogil
        void (*lean_backward)(const Tables*, const Sweep*) noexcept nogil
        void (*accuracy)(const Tables*, const AccuracySweep*) noexcept nogil
        void (*expected_odds)(const Tables*, const float*, float*) noexcept nogil

    const Kernels* search_kernels_for(int isa)
