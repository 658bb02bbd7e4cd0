"""What Kiln needs of each array library: its memory, its stream, and new arrays of its type."""

import math
import sys
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

import numpy

from . import _native

Shape = tuple[int, ...]
Native = Callable[..., None]

NUMBERS = "?bBhHiIlLqQefdFD"  # NumPy's codes for the types that Kiln takes.
CUDA = 2  # DLPack's number for such a device.
_LEGACY_STREAM = 1  # And for CUDA's default stream.


class Library:
    """Any library with DLPack and the array API.

    It has no current stream to share, so Kiln works on CUDA's default one, and waits.
    """

    has_streams = False
    """Whether it has a current stream, which its allocator and operations follow."""

    def __init__(self, namespace: Any) -> None:
        self.xp = namespace

    def readable(self, x: Any) -> Any:
        """x, or a copy if Kiln cannot address it."""
        return x

    def is_writable(self, x: Any) -> bool:
        """Whether Kiln can write x directly. Raises if nothing can."""
        return True

    def stream(self, x: Any) -> int:
        return _LEGACY_STREAM

    def export(self, x: Any) -> Any:
        if x.__dlpack_device__()[0] == CUDA:
            return x.__dlpack__(stream=_LEGACY_STREAM)
        return x.__dlpack__()

    def empty(self, like: Any, shape: Shape, dtype: Any) -> Any:
        return self.xp.empty(shape, dtype=dtype, device=like.device)

    def empty_like(self, x: Any) -> Any:
        return self.empty(x, x.shape, x.dtype)

    def full(self, like: Any, shape: Shape, dtype: Any, value: float) -> Any:
        return self.xp.full(shape, value, dtype=dtype, device=like.device)

    def copy(self, x: Any, shape: Shape) -> Any:
        return self.xp.asarray(self.xp.broadcast_to(x, shape), copy=True)

    def sum_dtype(self, x: Any) -> Any:
        return self.xp.sum(self.empty(x, (0,), x.dtype)).dtype

    def call(self, function: Native, arrays: tuple[Any, ...], rest: tuple[object, ...]) -> None:
        export = self.export
        mode = self.stream(arrays[0]), False
        function(mode, *[x if x is None else export(x) for x in arrays], *rest)
        if not self.has_streams and (device := arrays[0].__dlpack_device__())[0] == CUDA:
            _native.wait(device[1], _LEGACY_STREAM)

    def check(self, function: Native, arrays: tuple[Any, ...], rest: tuple[object, ...]) -> None:
        """Raises what `call` would, and runs nothing."""
        mode = self.stream(arrays[0]), True
        function(mode, *[x if x is None else self.export(x) for x in arrays], *rest)

    def finished(self, x: Any) -> Any:
        """A result, as the caller gets it."""
        return x


def widened(dtype: Any) -> Any:
    """The type of NumPy's sum."""
    return {"b": numpy.int64, "i": numpy.int64, "u": numpy.uint64}.get(dtype.kind, dtype)


def _steps_forward(x: Any) -> bool:
    return x.flags.c_contiguous or all(step >= 0 and step % x.itemsize == 0 for step in x.strides)


class _NumPy(Library):
    def readable(self, x: Any) -> Any:
        if not isinstance(x, numpy.ndarray):
            x = numpy.from_dlpack(x) if hasattr(x, "__dlpack__") else numpy.asarray(x)
        if x.dtype.char not in NUMBERS:
            raise TypeError(f"Kiln takes arrays of numbers, and none of {x.dtype}")
        if x.flags.aligned and x.dtype.isnative and _steps_forward(x):
            return x if type(x) is numpy.ndarray else numpy.asarray(x)
        return numpy.array(x, x.dtype.newbyteorder("="))

    def is_writable(self, x: Any) -> bool:
        if not isinstance(x, numpy.ndarray):
            raise TypeError(f"out must be a numpy.ndarray, not {type(x).__name__}")
        if not x.flags.writeable:
            raise ValueError("out is read-only")
        return self.readable(x) is x

    def export(self, x: Any) -> Any:
        return x

    def empty(self, like: Any, shape: Shape, dtype: Any) -> Any:
        return numpy.empty(shape, dtype)

    def full(self, like: Any, shape: Shape, dtype: Any, value: float) -> Any:
        return numpy.full(shape, value, dtype)

    def copy(self, x: Any, shape: Shape) -> Any:
        return numpy.array(x) if x.shape == shape else numpy.broadcast_to(x, shape).copy()

    def finished(self, x: Any) -> Any:
        return x if x.ndim else x[()]


class _CuPy(Library):
    has_streams = True

    def readable(self, x: Any) -> Any:
        return x if _steps_forward(x) else self.copy(x, x.shape)

    def is_writable(self, x: Any) -> bool:
        return _steps_forward(x)

    def stream(self, x: Any) -> int:
        return int(self.xp.cuda.get_current_stream(x.data.device_id).ptr)

    def export(self, x: Any) -> Any:
        return x.__dlpack__(stream=-1)

    def empty(self, like: Any, shape: Shape, dtype: Any) -> Any:
        if like.data.device_id == self.xp.cuda.runtime.getDevice():
            return self.xp.ndarray(shape, dtype)
        with like.device:
            return self.xp.ndarray(shape, dtype)

    def full(self, like: Any, shape: Shape, dtype: Any, value: float) -> Any:
        with like.device:
            return self.xp.full(shape, value, dtype)

    def copy(self, x: Any, shape: Shape) -> Any:
        with x.device:
            return (x if x.shape == shape else self.xp.broadcast_to(x, shape)).copy()

    def sum_dtype(self, x: Any) -> Any:
        return widened(x.dtype)


@lru_cache(256)
def _row_major(shape: Shape) -> Shape:
    return tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


class _Torch(Library):
    has_streams = True

    def __init__(self, namespace: Any) -> None:
        super().__init__(namespace)
        self.export = namespace.utils.dlpack.to_dlpack  # type: ignore[method-assign]
        self.empty_like = namespace.empty_like  # type: ignore[method-assign]

    def readable(self, x: Any) -> Any:
        if x.requires_grad and self.xp.is_grad_enabled():
            raise TypeError("Kiln has no autograd: detach the tensor, or use torch.no_grad()")
        if not (x.is_cuda or x.is_cpu) or x.layout is not self.xp.strided:
            raise TypeError(
                f"Kiln takes dense tensors on a CPU or CUDA, not {x.layout} on {x.device}"
            )
        return x.resolve_conj().resolve_neg() if x.is_conj() or x.is_neg() else x

    def is_writable(self, x: Any) -> bool:
        return self.readable(x) is x

    def stream(self, x: Any) -> int:
        # The public current_stream() takes longer than all the rest of a call.
        device = x.get_device()
        return 0 if device < 0 else int(self.xp._C._cuda_getCurrentRawStream(device))

    def empty(self, like: Any, shape: Shape, dtype: Any) -> Any:
        # It takes a third less time than empty().
        return self.xp.empty_strided(shape, _row_major(shape), dtype=dtype, device=like.device)

    def copy(self, x: Any, shape: Shape) -> Any:
        return (x if x.shape == shape else x.expand(shape)).clone()

    def sum_dtype(self, x: Any) -> Any:
        return x.dtype if x.is_floating_point() or x.is_complex() else self.xp.int64


@cache
def _library_for(namespace: Any) -> Library:
    if namespace.__name__ == "jax":
        from ._jax import Jax  # It imports JAX, which few programs have.

        return Jax()
    kinds = {"numpy": _NumPy, "cupy": _CuPy, "torch": _Torch}
    return kinds.get(namespace.__name__, Library)(namespace)


_ARRAY_TYPES = {"numpy": "ndarray", "torch": "Tensor", "cupy": "ndarray", "jax": "Array"}
_by_type: dict[type, Library] = {}


def library_of(x: Any) -> Library:
    """Anything that is of no other library is read by NumPy."""
    if library := _by_type.get(type(x)):
        return library
    for name, array in _ARRAY_TYPES.items():
        if name in sys.modules and isinstance(x, getattr(sys.modules[name], array, ())):
            return _by_type.setdefault(type(x), _library_for(sys.modules[name]))
    if hasattr(x, "__array_namespace__"):
        return _library_for(x.__array_namespace__())
    if hasattr(x, "__dlpack_device__") and x.__dlpack_device__()[0] == CUDA:
        raise TypeError(
            f"Kiln cannot make results of type {type(x).__name__}: pass it through the from_dlpack "
            "of PyTorch, CuPy or JAX, which copies nothing"
        )
    return _library_for(numpy)
