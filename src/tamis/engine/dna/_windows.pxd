# Seeds, and the windows of the target around them that could hold a whole match.

from libc.math cimport floor, log
from libc.stdint cimport int64_t

from tamis.core._buffer cimport Buffer, extend, reserve
from tamis.engine._kernels cimport N_TRANSITIONS, T_II, T_MI, Model, unaligned_float


cdef struct Seed:
    Py_ssize_t start  # from 0, as are nodes
    int node, length
    int score  # of an ungapped seed, in the MSV filter's units


cdef struct Window:
    Py_ssize_t start, stop
    int score  # of its best seed


cdef struct Reach:
    # How many residues a match may have before a seed's first node, and after its last.
    double before, after


cdef inline int64_t tie_rank(int node, int n_nodes, int lanes) noexcept nogil:
    """Equal cells are taken in the order of HMMER's vectors."""
    return <int64_t>(node % max(2, (n_nodes + lanes - 1) // lanes)) * n_nodes + node


cdef inline float generous_length(const Model* model, int node) noexcept nogil:
    """The residues that a node, counted from 1, is all but sure not to exceed."""
    cdef const unaligned_float* steps = model.transitions + node * N_TRANSITIONS
    if steps[T_MI] == 0 or steps[T_II] >= 1:
        return 1
    return 1 + <float><long long>(log(1e-7 / steps[T_MI]) / log(steps[T_II]))


cdef inline const Reach* node_reaches(
    const Model* model, int window_length, Buffer* memory
) except NULL nogil:
    """By node: the window length, shared out among the nodes by their generous lengths."""
    cdef int n_nodes = model.n_nodes, k
    cdef Reach* reaches = <Reach*>reserve(memory, n_nodes * (sizeof(Reach) + 4))
    cdef float* shares = <float*>(reaches + n_nodes)
    cdef float total = 0, prefix = 0, suffix = 0
    shares[0] = 0
    for k in range(1, n_nodes):
        shares[k] = generous_length(model, k)
        total += shares[k]
    for k in range(1, n_nodes):
        shares[k] /= total
        prefix += shares[k]
        reaches[k - 1].before = window_length * (0.1 + prefix)
    reaches[n_nodes - 1].before = window_length * 0.1
    for k in range(n_nodes - 1, -1, -1):
        suffix += shares[k]
        reaches[k].after = window_length * (0.1 + suffix)
    return reaches


cdef inline int add_window(
    Buffer* windows, const Reach* reaches, Seed seed, Py_ssize_t n_residues, float least_overlap
) except -1 nogil:
    """Widen a seed. It joins the latest window if they share more than that part of the shorter."""
    cdef Py_ssize_t end = seed.start + seed.length
    cdef Window new = Window(
        max(<Py_ssize_t>floor(seed.start - reaches[seed.node].before), 0),
        min(<Py_ssize_t>(end + 1 + reaches[seed.node + seed.length - 1].after), n_residues),
        seed.score,
    )
    cdef Window* latest
    cdef float overlap
    if windows.size:
        latest = <Window*>(windows.data + windows.size) - 1
        overlap = <float>(min(latest.stop, new.stop) - max(latest.start, new.start))
        if overlap / min(latest.stop - latest.start, new.stop - new.start) > least_overlap:
            latest.start, latest.stop = min(latest.start, new.start), max(latest.stop, new.stop)
            latest.score = max(latest.score, new.score)
            return 0
    (<Window*>extend(windows, sizeof(Window)))[0] = new
    return 0
