"""Moving ranked records from the hits of one library to those of another."""

from libc.stdint cimport int64_t

from tamis.engine._records cimport Hit


def profile_indices(const unsigned char[::1] records, const int64_t[::1] offsets):
    """The profile of the record at each offset."""
    return [(<const Hit*>&records[offset]).profile_index for offset in offsets]


def renumbered(const unsigned char[::1] records, const int64_t[::1] offsets, int shift):
    """A copy of the record at each offset, with `shift` added to its profile's index."""
    cdef const Hit* hit
    cdef bytearray record
    copies = []
    for offset in offsets:
        hit = <const Hit*>&records[offset]
        record = bytearray((<const char*>hit)[:hit.size])
        (<Hit*><char*>record).profile_index += shift
        copies.append(record)
    return copies
