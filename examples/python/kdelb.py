"""A small binding to libkdelb through ctypes, as a model for fuller ones.

KDELB_LIBRARY names the library's file, if the loader would not find it.
"""

import ctypes
import os
import threading
import weakref
from collections.abc import Callable
from ctypes import POINTER, byref, c_char_p, c_double, c_int, c_int32, c_size_t, c_void_p
from decimal import Decimal
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

F64, F32, I64, U8, MPFR = 1, 2, 3, 4, 5
TYPES = {np.dtype("f8"): F64, np.dtype("f4"): F32, np.dtype("i8"): I64, np.dtype("u1"): U8}
GAUSSIAN = 1

Numbers = NDArray[Any]
Floats = NDArray[np.float64]


class Array(ctypes.Structure):
    """kdelb_array, which is passed by value. All zeros is `none`."""

    _fields_ = (
        ("data", c_void_p),
        ("rows", c_size_t),
        ("cols", c_size_t),
        ("row_stride", ctypes.c_ssize_t),
        ("col_stride", ctypes.c_ssize_t),
        ("type", c_int32),
        ("owned", ctypes.c_uint32),
    )


class KdeOptions(ctypes.Structure):
    """kdelb_kde_options. `size` lets this declaration outlive the library's."""

    _fields_ = (
        ("size", c_size_t),
        ("eps", c_double),
        ("rel_eps", c_double),
        ("failure_probability", c_double),
        ("seed", ctypes.c_uint64),
        ("method", c_int32),
        ("output", c_int32),
    )


class Error(Exception):
    """A status other than KDELB_OK, with the library's message."""

    def __init__(self, status: int) -> None:
        name, message = library.kdelb_status_name(status), library.kdelb_last_error()
        super().__init__(f"{name.decode()}: {message.decode(errors='replace')}")
        self.status = status


# An exception cannot cross C. Callbacks run on the calling thread, so it can wait there.
_pending = threading.local()


def check(status: int) -> None:
    if (raised := vars(_pending).pop("exception", None)) is not None:
        raise raised
    if status != 0:
        raise Error(status)


Profile = ctypes.CFUNCTYPE(c_int, c_void_p, POINTER(Array), POINTER(Array))
Handle = POINTER(c_void_p)

library = ctypes.CDLL(os.environ.get("KDELB_LIBRARY", "libkdelb.so.1"))
_PROTOTYPES: dict[str, tuple[Any, ...]] = {
    "status_name": (c_char_p, c_int32),
    "last_error": (c_char_p,),
    "array_new": (c_int32, c_int32, c_size_t, c_size_t, c_size_t, POINTER(Array)),
    "array_free": (None, Array),
    "array_format": (c_int32, Array, *[c_size_t] * 3, c_char_p, c_size_t, POINTER(c_size_t)),
    "kernel_new": (c_int32, c_int32, c_double, c_double, Handle),
    "kernel_custom": (c_int32, Profile, c_void_p, c_double, Handle),
    "kernel_free": (None, c_void_p),
    "kde_sum": (c_int32, c_void_p, c_void_p, Array, Array, Array, c_void_p, Array, c_void_p),
}
for _name, (_result, *_arguments) in _PROTOTYPES.items():
    _function = getattr(library, f"kdelb_{_name}")
    _function.restype, _function.argtypes = _result, _arguments


def view(values: Numbers | None) -> Array:
    """The array's own memory, in any layout. The caller keeps `values` alive."""
    if values is None:
        return Array()
    table = values[:, None] if values.ndim == 1 else values
    if table.ndim != 2 or table.dtype not in TYPES or not table.flags.aligned:
        raise TypeError("libkdelb takes aligned vectors and tables of f8, f4, i8 or u1")
    strides = (stride // table.itemsize for stride in table.strides)
    return Array(table.ctypes.data, *table.shape, *strides, TYPES[table.dtype])


def _column(array: Array) -> Floats:
    if array.type != F64:
        raise TypeError("a Python profile cannot serve a multiprecision sum")
    return np.frombuffer((c_double * array.rows).from_address(array.data))


class Kernel:
    """Owns a kdelb_kernel, and the callback that must outlive it."""

    def __init__(self, handle: c_void_p, callback: object = None) -> None:
        self.handle, self._callback = handle, callback
        weakref.finalize(self, library.kdelb_kernel_free, handle)

    @classmethod
    def gaussian(cls, scale: float) -> Self:
        handle = c_void_p()
        check(library.kdelb_kernel_new(GAUSSIAN, scale, 0, byref(handle)))
        return cls(handle)

    @classmethod
    def custom(cls, profile: Callable[[Floats], Floats], scale: float) -> Self:
        """The kernel profile(scale |x - y|^2), where `profile` maps a whole array at a time."""

        def call(_user: int | None, u: Any, values: Any) -> int:  # noqa: ANN401
            try:
                _column(values.contents)[:] = profile(_column(u.contents))
            except BaseException as raised:
                _pending.exception = raised
                return 1
            return 0

        handle, callback = c_void_p(), Profile(call)
        check(library.kdelb_kernel_custom(callback, None, scale, byref(handle)))
        return cls(handle, callback)


def kernel_sum(
    kernel: Kernel,
    sources: Numbers,
    targets: Numbers,
    weights: Numbers | None = None,
    eps: float = 0,
) -> Floats:
    """K u within eps |u|_1. ctypes releases the GIL for the call."""
    out = np.empty((len(targets), *(() if weights is None else weights.shape[1:])))
    options = KdeOptions(size=ctypes.sizeof(KdeOptions), eps=eps)
    inputs = view(sources), view(weights), view(targets)
    check(library.kdelb_kde_sum(None, kernel.handle, *inputs, byref(options), view(out), None))
    return out


def _decimal(array: Array, row: int) -> Decimal:
    needed = c_size_t()
    check(library.kdelb_array_format(array, row, 0, 0, None, 0, byref(needed)))
    text = ctypes.create_string_buffer(needed.value)
    check(library.kdelb_array_format(array, row, 0, 0, text, len(text), None))
    return Decimal(text.value.decode())


def precise_sum(kernel: Kernel, sources: Numbers, targets: Numbers, bits: int) -> list[Decimal]:
    """K 1 to about `bits` bits. The library owns the MPFR numbers, and gives them as text."""
    out = Array()
    check(library.kdelb_array_new(MPFR, len(targets), 1, bits, byref(out)))
    try:
        inputs = view(sources), view(None), view(targets)
        check(library.kdelb_kde_sum(None, kernel.handle, *inputs, None, out, None))
        return [_decimal(out, row) for row in range(len(targets))]
    finally:
        library.kdelb_array_free(out)
