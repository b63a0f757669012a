# A node's states, and the layout of a profile's tables, as in profile.py.

cdef enum:
    MATCH, INSERT, DELETE, N_STATES

cdef enum:
    MM, MI, MD, IM, II, DM, DD, N_TRANSITIONS


cdef inline object as_floats(table):
    return memoryview(table).cast("B").cast("f")
