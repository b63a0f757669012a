# csrc/kernels/glocal/kernels.h, which documents all of this.

from libc.stdint cimport int32_t, uint8_t


cdef extern from "kernels/glocal/kernels.h" nogil:
    enum:
        STEP_MM, STEP_MI, STEP_MD, STEP_IM, STEP_II, STEP_DM, STEP_DD, STEP_ENTRY, STEP_EXIT
        N_STEPS
        IN_FLANK, IN_INSERT, IN_MATCH, IN_FIRST_MATCH, KIND_BITS, KIND_MASK
        AT_C, BEFORE_MATCH

    struct Scores "score_model":
        int n_nodes, n_codes
        const float* match
        const float* insert
        const float* steps
        float first_deletion

    struct Tables "score_tables":
        int stripes

    struct Flanks "flank_scores":
        double n_loop, n_to_b, j_loop, j_to_b, e_to_j, e_to_c, c_loop, c_to_end

    struct Row "row_head":
        double c

    struct Pass "viterbi_pass":
        Flanks flanks
        const uint8_t* next
        const uint8_t* end
        Row* row

    struct Cursor "trace_cursor":
        int state, node

    struct BoundTables "bound_tables":
        int stripes

    struct BoundJob "bound_job":
        const uint8_t* first
        const uint8_t* end
        double best

    struct Kernels "glocal_kernels":
        size_t (*tables_bytes)(const Scores*) noexcept nogil
        void (*prepare)(Tables*, const Scores*, void*) noexcept nogil
        size_t (*row_bytes)(const Tables*) noexcept nogil
        void (*start)(const Tables*, const Pass*) noexcept nogil
        void (*advance)(const Tables*, Pass*, int, Py_ssize_t) noexcept nogil
        void (*fill)(const Tables*, Pass*, Py_ssize_t) noexcept nogil
        void (*rebase)(const Tables*, Row*) noexcept nogil
        void (*trace)(const Tables*, const Pass*, Py_ssize_t, Cursor*, int32_t*) noexcept nogil
        size_t (*bound_bytes)(const Scores*) noexcept nogil
        void (*prepare_bound)(BoundTables*, const Tables*, void*) noexcept nogil
        void (*bound)(const BoundTables*, BoundJob*, Py_ssize_t) noexcept nogil

    const Kernels* glocal_kernels_for(int isa)
