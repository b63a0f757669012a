"""Cuts rows into lines of text."""

from libc.string cimport memcpy


def labelled(list labels, list rows, Py_ssize_t start, Py_ssize_t width):
    """One line for each row: its label, and at most `width` of its columns from `start`."""
    cdef bytes label, row
    cdef Py_ssize_t size = 0, n_columns
    for label in labels:
        size += len(label) + width + 1
    text = bytearray(size)
    cdef char* first = text
    cdef char* out = first
    for label, row in zip(labels, rows, strict=True):
        memcpy(out, <const char*>label, len(label))
        out += len(label)
        n_columns = min(width, len(row) - start)
        if n_columns > 0:
            memcpy(out, <const char*>row + start, n_columns)
            out += n_columns
        out[0] = b"\n"
        out += 1
    del text[out - first:]
    return text


def wrapped(bytes row, Py_ssize_t width):
    """A row in lines of `width`, each with its line feed."""
    cdef Py_ssize_t at = 0, n_columns, size = len(row)
    text = bytearray(size + (size + width - 1) // width)
    cdef char* out = text
    while at < size:
        n_columns = min(width, size - at)
        memcpy(out, <const char*>row + at, n_columns)
        out[n_columns] = b"\n"
        out, at = out + n_columns + 1, at + n_columns
    return text
