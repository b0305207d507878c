# cython: language_level=3, boundscheck=False, wraparound=False, auto_pickle=False
"""Python strings and Arrow columns as views that the core reads in place, without the GIL."""

from cpython.buffer cimport PyBUF_RECORDS_RO, PyBuffer_Release, PyObject_GetBuffer
from cpython.object cimport PyObject
from cpython.pycapsule cimport PyCapsule_GetPointer, PyCapsule_New
from cpython.ref cimport Py_INCREF
from cpython.tuple cimport PyTuple_New, PyTuple_SET_ITEM
from cpython.unicode cimport PyUnicode_Check, PyUnicode_DecodeUTF8, PyUnicode_FromKindAndData
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t
from libc.string cimport strcmp, strlen
from libcpp.vector cimport vector

from arrow_abi cimport ArrowArray, ArrowArrayStream, ArrowSchema
from text_view cimport Encoding, TextView, borrow_text

cdef size_t MAX_TEXT_LENGTH = 1_000_000_000


cdef class _ArrowChunk:
    """Keeps one array of an Arrow stream alive."""

    cdef ArrowArray array

    def __dealloc__(self):
        if self.array.release != NULL:
            self.array.release(&self.array)


cdef char get_string_layout(ArrowSchema* schema) noexcept:
    """Return 'u' (string), 'U' (large string) or 'v' (string view), or 0 for another type."""
    cdef const char* format = (schema.dictionary if schema.dictionary else schema).format
    if strlen(format) == 1 and format[0] in b"uU" or format[0] == b"v" and format[1] == b"u":
        return format[0]
    return 0


cdef inline bint is_null(ArrowArray* array, int64_t index) noexcept:
    cdef const uint8_t* validity_bitmap = <const uint8_t*>array.buffers[0]
    return array.null_count != 0 and validity_bitmap != NULL and not (validity_bitmap[index >> 3] >> (index & 7)) & 1


cdef inline int64_t get_dictionary_index(ArrowArray* array, char format, int64_t index) noexcept:
    if format in b"cC":
        return (<const uint8_t*>array.buffers[1])[index]
    if format in b"sS":
        return (<const uint16_t*>array.buffers[1])[index]
    if format in b"iI":
        return (<const uint32_t*>array.buffers[1])[index]
    return (<const int64_t*>array.buffers[1])[index]


cdef inline bint is_in_bounds(ArrowArray* array, char layout, int64_t index) noexcept:
    """Check one string's offsets. Arrow validates only an array's first and last offsets."""
    cdef const int32_t* buffer32 = <const int32_t*>array.buffers[1]
    cdef const int64_t* buffer64 = <const int64_t*>array.buffers[1]
    cdef int64_t end = array.offset + array.length
    if layout == b"u":
        return 0 <= buffer32[index] <= buffer32[index + 1] <= buffer32[end]
    if layout == b"U":
        return 0 <= buffer64[index] <= buffer64[index + 1] <= buffer64[end]
    buffer32 += 4 * index
    if buffer32[0] <= 12:
        return buffer32[0] >= 0
    # The last buffer holds the sizes of the data buffers.
    buffer64 = <const int64_t*>array.buffers[array.n_buffers - 1]
    return (
        0 <= buffer32[2] < array.n_buffers - 3
        and 0 <= buffer32[3] <= buffer64[buffer32[2]] - buffer32[0]
    )


cdef inline TextView get_string_view(ArrowArray* array, char layout, int64_t index) noexcept:
    cdef TextView view
    cdef const int32_t* buffer32 = <const int32_t*>array.buffers[1]
    cdef const int64_t* buffer64 = <const int64_t*>array.buffers[1]
    view.encoding = Encoding.utf8
    if layout == b"u":
        view.data = <const char*>array.buffers[2] + buffer32[index]
        view.size = buffer32[index + 1] - buffer32[index]
    elif layout == b"U":
        view.data = <const char*>array.buffers[2] + buffer64[index]
        view.size = buffer64[index + 1] - buffer64[index]
    else:
        # A view is a length, then 12 inline bytes or a prefix, a buffer index and an offset.
        buffer32 += 4 * index
        view.size = buffer32[0]
        view.data = buffer32 + 1
        if view.size > 12:
            view.data = <const char*>array.buffers[2 + buffer32[2]] + buffer32[3]
    return view


cdef size_t count_utf8_bytes(TextView view) noexcept:
    cdef size_t i, size = view.size
    cdef uint32_t code_point
    if view.encoding == Encoding.utf8:
        return size
    for i in range(view.size):
        if view.encoding == Encoding.latin1:
            code_point = (<const uint8_t*>view.data)[i]
        elif view.encoding == Encoding.ucs2:
            code_point = (<const uint16_t*>view.data)[i]
        else:
            code_point = (<const uint32_t*>view.data)[i]
        size += (code_point >= 0x80) + (code_point >= 0x800) + (code_point >= 0x10000)
    return size


cdef class Texts:
    """An immutable sequence of borrowed texts.

    The constructors call `convert_item(item, row)` for each item that is not a string (None for an
    Arrow null), and store the string that it returns.
    """

    cdef vector[TextView] views
    cdef list owners

    def __cinit__(self):
        self.owners = []

    @property
    def _views(self):
        return PyCapsule_New(&self.views, "fuzzytext.views", NULL)

    cdef inline int append(self, TextView view) except -1:
        if view.size > MAX_TEXT_LENGTH:
            unit = "bytes" if view.encoding == Encoding.utf8 else "characters"
            raise ValueError(
                f"row {self.views.size()} has {view.size:,} {unit}, past the limit of "
                f"{MAX_TEXT_LENGTH:,} for one text; split it"
            )
        self.views.push_back(view)
        return 0

    cdef int append_converted(self, item, convert_item) except -1:
        text = convert_item(item, self.views.size())
        if not PyUnicode_Check(text):
            raise TypeError("convert_item must return a string")
        self.owners.append(text)
        return self.append(borrow_text(text))

    cdef inline int append_object(self, item, convert_item) except -1:
        if not PyUnicode_Check(item):
            return self.append_converted(item, convert_item)
        return self.append(borrow_text(item))

    cdef int append_array(self, ArrowSchema* schema, ArrowArray* array, convert_item) except -1:
        cdef char layout = get_string_layout(schema)
        cdef ArrowArray* strings = array.dictionary if schema.dictionary else array
        cdef int64_t row, index
        if self.views.empty():
            self.views.reserve(array.length)
        for row in range(array.offset, array.offset + array.length):
            index = row
            if schema.dictionary and not is_null(array, row):
                index = get_dictionary_index(array, schema.format[0], row)
                if not 0 <= index < strings.length:
                    raise ValueError(f"row {self.views.size()} is not in the column's dictionary")
                index += strings.offset
            if is_null(array, row) or is_null(strings, index):
                self.append_converted(None, convert_item)
            elif is_in_bounds(strings, layout, index):
                self.append(get_string_view(strings, layout, index))
            else:
                raise ValueError(
                    f"row {self.views.size()} lies outside the Arrow column's data; "
                    "the column is damaged, so build or read it again"
                )
        return 0

    @staticmethod
    def from_tuple(tuple items not None, convert_item):
        cdef Texts texts = Texts()
        texts.owners.append(items)
        texts.views.reserve(len(items))
        for item in items:
            texts.append_object(item, convert_item)
        return texts

    @staticmethod
    def from_objects(array, convert_item):
        """Read a NumPy object array in one pass. The array may be modified afterwards."""
        cdef Texts texts = Texts()
        cdef Py_buffer buffer
        cdef Py_ssize_t row
        cdef PyObject* item_pointer
        PyObject_GetBuffer(array, &buffer, PyBUF_RECORDS_RO)
        try:
            if buffer.ndim != 1 or strcmp(buffer.format, b"O") != 0:
                raise TypeError("expected a one-dimensional array of objects")
            items = PyTuple_New(buffer.shape[0])
            texts.views.reserve(buffer.shape[0])
            for row in range(buffer.shape[0]):
                item_pointer = (<PyObject**>(<char*>buffer.buf + row * buffer.strides[0]))[0]
                item = None if item_pointer == NULL else <object>item_pointer
                Py_INCREF(item)
                PyTuple_SET_ITEM(items, row, item)
                texts.append_object(item, convert_item)
        finally:
            PyBuffer_Release(&buffer)
        texts.owners.append(items)
        return texts

    @staticmethod
    def from_arrow_array(schema_capsule, array_capsule, convert_item):
        """Read an Arrow array, or return None if it does not hold strings."""
        cdef Texts texts = Texts()
        cdef ArrowSchema* schema = <ArrowSchema*>PyCapsule_GetPointer(schema_capsule, "arrow_schema")
        if not get_string_layout(schema):
            return None
        texts.owners.append(array_capsule)
        texts.append_array(
            schema, <ArrowArray*>PyCapsule_GetPointer(array_capsule, "arrow_array"), convert_item
        )
        return texts

    @staticmethod
    def from_arrow_stream(capsule, convert_item):
        """Read an Arrow stream, or return None if it does not hold strings."""
        cdef Texts texts = Texts()
        cdef ArrowSchema schema
        cdef _ArrowChunk chunk
        cdef ArrowArrayStream* stream = <ArrowArrayStream*>PyCapsule_GetPointer(
            capsule, "arrow_array_stream"
        )
        if stream.get_schema(stream, &schema) != 0:
            raise OSError("the Arrow column's type could not be read")
        try:
            if not get_string_layout(&schema):
                return None
            while True:
                chunk = _ArrowChunk()
                if stream.get_next(stream, &chunk.array) != 0:
                    raise OSError(f"the Arrow column could not be read at row {len(texts)}")
                if chunk.array.release == NULL:
                    return texts
                texts.owners.append(chunk)
                texts.append_array(&schema, &chunk.array, convert_item)
        finally:
            schema.release(&schema)

    def __len__(self):
        return self.views.size()

    def __getitem__(self, Py_ssize_t row):
        if <size_t>row >= self.views.size():
            raise IndexError(row)
        cdef TextView view = self.views[row]
        if view.encoding == Encoding.utf8:
            return PyUnicode_DecodeUTF8(<const char*>view.data, view.size, "replace")
        return PyUnicode_FromKindAndData(<int>view.encoding, view.data, view.size)

    def take(self, const int64_t[:] rows not None):
        cdef Texts texts = Texts()
        cdef Py_ssize_t i
        texts.owners.append(self)
        texts.views.reserve(rows.shape[0])
        for i in range(rows.shape[0]):
            if <size_t>rows[i] >= self.views.size():
                raise IndexError(rows[i])
            texts.views.push_back(self.views[rows[i]])
        return texts

    def take_prefixes(self, size_t n_characters):
        cdef Texts texts = Texts()
        cdef size_t row
        texts.owners.append(self)
        texts.views.reserve(self.views.size())
        for row in range(self.views.size()):
            texts.views.push_back(self.views[row].take_prefix(n_characters))
        return texts

    def count_characters(self, size_t max_per_text):
        """Return the total character count, counting at most `max_per_text` of each text."""
        cdef size_t row, total = 0
        for row in range(self.views.size()):
            total += self.views[row].count_characters(max_per_text)
        return total

    def count_code_units(self):
        """Return the total length in code units."""
        cdef size_t row, total = 0
        for row in range(self.views.size()):
            total += self.views[row].size
        return total

    def compute_utf8_sizes(self):
        cdef size_t row
        return [count_utf8_bytes(self.views[row]) for row in range(self.views.size())]
