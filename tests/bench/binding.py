"""The part of libkdelb that the benchmarks call, through ctypes."""

import ctypes
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import byref, c_double, c_int32, c_size_t, c_ssize_t, c_uint32, c_uint64, c_void_p
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

METHODS = ["auto", "direct", "tree", "grid", "multipole", "polynomial", "sampling", "coreset"]
FAMILIES = ["gaussian", "rational", "student", "matern", "polyweight", "laplacian", "exp_dot"]
OUTPUTS = ["sum", "log", "mean"]
F64 = 1

BUILD = Path(os.environ["KDELB_BUILD"])

library = ctypes.CDLL(str(BUILD / "libkdelb.so"))
library.kdelb_last_error.restype = ctypes.c_char_p
library.kdelb_cpu_path.restype = ctypes.c_char_p


class KdelbError(Exception):
    """A call that returned a status other than KDELB_OK."""


class Array(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        ("rows", c_size_t),
        ("cols", c_size_t),
        ("row_stride", c_ssize_t),
        ("col_stride", c_ssize_t),
        ("type", c_int32),
        ("owned", c_uint32),
    )


class ContextOptions(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        ("threads", c_size_t),
        ("memory_limit", c_size_t),
        ("progress", c_void_p),
        ("progress_user", c_void_p),
    )


class KdeOptions(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        ("eps", c_double),
        ("rel_eps", c_double),
        ("failure_probability", c_double),
        ("seed", c_uint64),
        ("method", c_int32),
        ("output", c_int32),
    )


class KdeInfo(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        ("eps", c_double),
        ("rel_eps", c_double),
        ("method", c_int32),
        ("reserved", c_uint32),
    )


@dataclass(frozen=True)
class Kernel:
    family: str
    scale: float
    shape: float = 0


@dataclass(frozen=True)
class Settings:
    eps: float = 0
    rel_eps: float = 0
    method: str = "auto"
    output: str = "sum"
    failure_probability: float = 0
    threads: int = 1

    def options(self) -> KdeOptions:
        return KdeOptions(
            size=ctypes.sizeof(KdeOptions),
            eps=self.eps,
            rel_eps=self.rel_eps,
            failure_probability=self.failure_probability,
            method=METHODS.index(self.method),
            output=OUTPUTS.index(self.output),
        )


def cpu_path() -> str:
    return str(library.kdelb_cpu_path().decode())


def check(status: int) -> None:
    if status != 0:
        raise KdelbError(library.kdelb_last_error().decode())


def view(values: Floats | None) -> Array:
    if values is None:
        return Array()
    table = values.reshape(len(values), -1)
    down, across = (stride // table.itemsize for stride in table.strides)
    return Array(table.ctypes.data, *table.shape, down, across, F64)


@cache
def context_for(threads: int) -> c_void_p:
    handle = c_void_p()
    options = ContextOptions(ctypes.sizeof(ContextOptions), threads)
    check(library.kdelb_context_new(byref(options), byref(handle)))
    return handle


@contextmanager
def deadline(seconds: float) -> Iterator[c_void_p]:
    """A context of one thread whose calls are cancelled after this long."""
    end = time.perf_counter() + seconds
    progress = ctypes.CFUNCTYPE(ctypes.c_int, c_void_p, c_double)(
        lambda *_: time.perf_counter() > end
    )
    options = ContextOptions(ctypes.sizeof(ContextOptions), 1, 0, ctypes.cast(progress, c_void_p))
    handle = c_void_p()
    check(library.kdelb_context_new(byref(options), byref(handle)))
    try:
        yield handle
    finally:
        library.kdelb_context_free(handle)


@cache
def kernel_handle(kernel: Kernel) -> c_void_p:
    handle = c_void_p()
    family = FAMILIES.index(kernel.family) + 1
    scale, shape = c_double(kernel.scale), c_double(kernel.shape)
    check(library.kdelb_kernel_new(family, scale, shape, byref(handle)))
    return handle


def kernel_sum(
    kernel: Kernel,
    sources: Floats,
    targets: Floats,
    settings: Settings,
    weights: Floats | None = None,
    context: c_void_p | None = None,
) -> tuple[Floats, str]:
    """The sums, and the name of the engine that ran."""
    out = np.empty((len(targets), *(() if weights is None else weights.shape[1:])))
    info = KdeInfo(ctypes.sizeof(KdeInfo))
    check(
        library.kdelb_kde_sum(
            context or context_for(settings.threads),
            kernel_handle(kernel),
            view(sources),
            view(weights),
            view(targets),
            byref(settings.options()),
            view(out),
            byref(info),
        )
    )
    return out, METHODS[info.method]


@contextmanager
def prepared(kernel: Kernel, sources: Floats, settings: Settings) -> Iterator[c_void_p]:
    """A kdelb_kde handle with unit weights."""
    handle = c_void_p()
    inputs = (context_for(settings.threads), kernel_handle(kernel), view(sources), view(None))
    check(library.kdelb_kde_new(*inputs, byref(settings.options()), byref(handle)))
    try:
        yield handle
    finally:
        library.kdelb_kde_free(handle)


def density(points: Floats, at: Floats, threads: int = 1) -> Floats:
    """The default density of `points`, made, evaluated and freed."""
    handle = c_void_p()
    out = np.empty(len(at))
    check(
        library.kdelb_density_new(
            context_for(threads), view(points), view(None), None, byref(handle)
        )
    )
    try:
        check(library.kdelb_density_pdf(handle, view(at), view(out)))
    finally:
        library.kdelb_density_free(handle)
    return out
