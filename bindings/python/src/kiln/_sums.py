"""Sums, dot products and scans."""

from typing import Any

from . import _native
from ._call import Array, Call, broadcast, result_dtype
from ._library import Native
from ._replay import replayed


@replayed
def sum(x: Array, offsets: Array = None, *, dtype: Any = None, out: Array = None) -> Array:
    """The sum along the last axis, with the same bits on every device.

    With `offsets`, x is a vector, and the result has the sum of each x[offsets[i]:offsets[i + 1]].
    The result's type is that of the library's own sum, unless `dtype` or `out` names another.
    """
    call = Call("x", x, 1)
    offsets = _read_offsets(call, offsets)
    shape = call.shape[:-1] if offsets is None else (offsets.shape[0] - 1,)
    result = call.result(shape, _dtype(call, dtype, out), out)
    return call.run(_native.sum, (call.first, offsets, result))


@replayed
def dot(x: Array, y: Array, *, dtype: Any = None, out: Array = None) -> Array:
    """Σ conj(x)·y along the last axis, as `numpy.vecdot`."""
    call = Call("x", x, 1)
    y = call.read("y", y, 1)
    shape = broadcast(call.shape[:-1], tuple(y.shape[:-1]))
    result = call.result(shape, result_dtype(call.first.dtype, dtype, out), out)
    return call.run(_native.dot, (call.first, y, result))


@replayed
def inclusive_scan(
    x: Array, offsets: Array = None, *, dtype: Any = None, out: Array = None
) -> Array:
    """The running sums along the last axis, as `numpy.cumsum`, with the arguments of `sum`.

    An element in no segment is 0, or in `out` stays as it is. `out` may be `x`.
    """
    return _scan(_native.inclusive_scan, x, offsets, dtype, out)


@replayed
def exclusive_scan(
    x: Array, offsets: Array = None, *, dtype: Any = None, out: Array = None
) -> Array:
    """As `inclusive_scan`, but each sum stops before its own element."""
    return _scan(_native.exclusive_scan, x, offsets, dtype, out)


def _scan(function: Native, x: Array, offsets: Array, dtype: Any, out: Array) -> Array:
    call = Call("x", x, 1)
    offsets = _read_offsets(call, offsets)
    start = None if offsets is None else 0 if out is None else call.read("out", out)
    y = call.result(call.shape, _dtype(call, dtype, out), out, start)
    return call.run(function, (call.first, offsets, y))


def _dtype(call: Call, dtype: Any, out: Array) -> Any:
    if dtype is None and out is None:
        return call.library.sum_dtype(call.first)
    return result_dtype(None, dtype, out)


def _read_offsets(call: Call, offsets: Array) -> Array:
    if offsets is None:
        return None
    offsets = call.read("offsets", offsets, 1)
    if call.first.ndim != 1 or offsets.ndim != 1 or offsets.shape[0] == 0:
        raise ValueError(
            f"x has shape {call.shape} and offsets {tuple(offsets.shape)}, but segments "
            "need two vectors, and at least one offset"
        )
    return offsets
