"""NumPy, CuPy and PyTorch, whose arrays Kiln writes where they lie."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from operator import attrgetter
from typing import Any

import numpy

from . import _native
from ._library import (
    NUMBERS,
    Arrays,
    Getters,
    Library,
    Pack,
    Record,
    Replay,
    Shape,
    position,
    widened,
)

Maker = Callable[[], Any]


class _Mutable(Library):
    """A replay needs nothing of such a library but new arrays, addresses and the stream."""

    address: Callable[[Any], int]

    def maker(self, like: Any) -> Maker:
        """Of new arrays like this new one. It does not keep `like`."""
        raise NotImplementedError

    def stream_getter(self, x: Any) -> Callable[[], int]:
        """Of the current stream of x's device, which on the host is 0."""
        return int

    def stream(self, x: Any) -> int:
        return self.stream_getter(x)()

    def strides(self, x: Any) -> Shape:
        """In bytes."""
        return tuple(x.strides)

    def replay(self, record: Record, given: Arrays, results: Arrays, pack: Pack) -> Replay | None:
        made = [x for x in results if position(x, given) < 0]
        slots = (*given, *made)
        operands = [x for x in record.operands if x is not None]
        start, target = record.start, record.target
        # Otherwise the library made a copy, of an argument or into out.
        if not (_all_among(operands, slots) and _all_among(results, operands)):
            return None
        if start is not None and not self._is_one_run(start, target, given):
            return None
        replay = _native.Replay(
            record.launch,
            self.stream_getter(given[0]),
            self.address,
            [self.maker(x) for x in made],
            [position(x, slots) for x in record.operands],
            [position(x, slots) for x in results],
            pack,
        )
        if start is not None:
            replay.start_from(position(start, slots), position(target, slots), target.nbytes)
        return replay.run

    def _is_one_run(self, start: Any, target: Any, given: Arrays) -> bool:
        """Whether the target is started by clearing or copying one run of bytes."""
        strides = self.strides(target)
        last = sum((extent - 1) * step for extent, step in zip(target.shape, strides))
        if last + target.itemsize != target.nbytes:
            return False
        if isinstance(start, int):
            return True
        is_alike = start.shape == target.shape and self.strides(start) == strides
        return is_alike and position(start, given) >= 0


def _all_among(some: Sequence[Any], others: Sequence[Any]) -> bool:
    return all(position(x, others) >= 0 for x in some)


def _quickest(here: Maker, anywhere: Maker, current: Callable[[], int], device: int) -> Maker:
    """`here` makes its array on the current device."""
    return lambda: here() if current() == device else anywhere()


def _steps_forward(x: Any) -> bool:
    return x.flags.c_contiguous or all(step >= 0 and step % x.itemsize == 0 for step in x.strides)


class NumPy(_Mutable):
    address = staticmethod(_native.address)

    def getters(self, kind: type) -> Getters | None:
        facts = attrgetter("shape", "strides", "dtype", "flags.num")
        return (facts,) if kind is numpy.ndarray else None

    def maker(self, like: Any) -> Maker:
        return partial(self.xp.ndarray, like.shape, like.dtype, strides=like.strides)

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


class CuPy(_Mutable):
    has_streams = True
    address = staticmethod(attrgetter("data.ptr"))

    def getters(self, kind: type) -> Getters | None:
        return (attrgetter("shape", "strides", "dtype", "data.device_id"),)

    def maker(self, like: Any) -> Maker:
        device, layout = like.data.device_id, (like.shape, like.dtype)
        here, anywhere = partial(self.xp.ndarray, *layout), partial(self._empty_on, device, *layout)
        return _quickest(here, anywhere, self.xp.cuda.runtime.getDevice, device)

    def readable(self, x: Any) -> Any:
        return x if _steps_forward(x) else self.copy(x, x.shape)

    def is_writable(self, x: Any) -> bool:
        return _steps_forward(x)

    def stream_getter(self, x: Any) -> Callable[[], int]:
        current, device = self.xp.cuda.get_current_stream, x.data.device_id
        return lambda: current(device).ptr

    def export(self, x: Any) -> Any:
        return x.__dlpack__(stream=-1)

    def empty(self, like: Any, shape: Shape, dtype: Any) -> Any:
        return self._empty_on(like.data.device_id, shape, dtype)

    def _empty_on(self, device: int, shape: Shape, dtype: Any) -> Any:
        if device == self.xp.cuda.runtime.getDevice():
            return self.xp.ndarray(shape, dtype)
        with self.xp.cuda.Device(device):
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


class Torch(_Mutable):
    has_streams = True

    def __init__(self, namespace: Any) -> None:
        super().__init__(namespace)
        self.export = namespace.utils.dlpack.to_dlpack  # type: ignore[method-assign]
        self.empty_like = namespace.empty_like  # type: ignore[method-assign]
        self.address = namespace.Tensor.data_ptr

    def getters(self, kind: type) -> Getters | None:
        tensor = self.xp.Tensor
        facts = attrgetter("shape", "dtype", "device", "requires_grad")
        is_plain = kind is tensor or kind is self.xp.nn.Parameter
        return (facts, tensor.stride, tensor.is_conj, tensor.is_neg) if is_plain else None

    def maker(self, like: Any) -> Maker:
        layout, dtype, device = (tuple(like.shape), like.stride()), like.dtype, like.get_device()
        anywhere = partial(self.xp.empty_strided, *layout, dtype=dtype, device=like.device)
        if device < 0:
            return anywhere
        # What torch.compile's code calls. It takes half the time.
        here = partial(self.xp._C._dynamo.guards._empty_strided_cuda, *layout, dtype)
        return _quickest(here, anywhere, self.xp._C._cuda_getDevice, device)

    def strides(self, x: Any) -> Shape:
        return tuple(step * x.itemsize for step in x.stride())

    def replay(self, record: Record, given: Arrays, results: Arrays, pack: Pack) -> Replay | None:
        if any(x.requires_grad for x in given):  # Gradients may be on by the next call.
            return None
        return super().replay(record, given, results, pack)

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

    def stream_getter(self, x: Any) -> Callable[[], int]:
        # The public current_stream() takes longer than all the rest of a call.
        device = x.get_device()
        if device < 0:
            return int
        return partial(self.xp._C._cuda_getCurrentRawStream, device)

    def empty(self, like: Any, shape: Shape, dtype: Any) -> Any:
        # It takes a third less time than empty().
        return self.xp.empty_strided(shape, _row_major(shape), dtype=dtype, device=like.device)

    def copy(self, x: Any, shape: Shape) -> Any:
        return (x if x.shape == shape else x.expand(shape)).clone()

    def sum_dtype(self, x: Any) -> Any:
        return x.dtype if x.is_floating_point() or x.is_complex() else self.xp.int64
