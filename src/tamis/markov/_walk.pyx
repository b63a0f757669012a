"""Random walks over a table of distributions."""

from libc.stdint cimport int32_t, int64_t, uint8_t


cdef class Distributions:
    """Row r gives `outcomes[offsets[r]:offsets[r + 1]]`, with these cumulative probabilities."""

    cdef const int64_t[::1] offsets
    cdef const int32_t[::1] outcomes
    cdef const double[::1] cumulative

    def __init__(self, offsets, outcomes, cumulative):
        self.offsets, self.outcomes, self.cumulative = offsets, outcomes, cumulative

    cdef int32_t draw(self, int32_t row, double uniform) noexcept nogil:
        cdef int64_t low = self.offsets[row], n = self.offsets[row + 1] - low, half
        while n > 1:
            half = n // 2
            low += half * (self.cumulative[low + half - 1] <= uniform)
            n -= half
        return self.outcomes[low]

    def draw_each(self, const int32_t[::1] rows, const double[::1] uniforms, int32_t[::1] drawn):
        cdef Py_ssize_t k
        with nogil:
            for k in range(len(rows)):
                drawn[k] = self.draw(rows[k], uniforms[k])

    def walk(
        self,
        int32_t row,
        int32_t stop,
        const uint8_t[::1] is_counted,
        int64_t limit,
        const double[::1] uniforms,
        int32_t[::1] visited,
    ):
        """Go from row to row until `stop`, `limit` counted rows or the last uniform number.

        Returns the number of rows visited, `stop` included, and how many of them counted.
        """
        cdef int64_t n_visited = 0, n_counted = 0
        with nogil:
            while row != stop and n_counted < limit and n_visited < len(uniforms):
                row = visited[n_visited] = self.draw(row, uniforms[n_visited])
                n_visited += 1
                n_counted += is_counted[row]
        return n_visited, n_counted
