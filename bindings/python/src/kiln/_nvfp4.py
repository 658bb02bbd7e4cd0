"""NVFP4 tensors: making them, reading them, and their products with vectors."""

import math
from typing import Any, NamedTuple

from . import _native
from ._call import Array, Call, broadcast, result_dtype
from ._library import Shape
from ._replay import replayed

_BLOCK = 16


class Nvfp4(NamedTuple):
    """A tensor x[..., k]. An element is its value, times its block's scale, times the global one."""

    values: Array
    """uint8 [..., k/2]: two e2m1 codes in a byte, with the even index in the low half."""
    scales: Array
    """uint8 [..., k/16]: an e4m3fn code for every 16 values."""
    global_scale: Array = None
    """A number, or float32 that broadcasts to one for each row. None stands for 1."""


def start_call(name: str, x: Array, rank: int) -> Call:
    return Call(name, x.values if isinstance(x, Nvfp4) else x, rank)


def parts_of(call: Call, name: str, x: Array, rank: int) -> tuple[Array, Array, Array]:
    """An array that is not quantised has no scales."""
    if not isinstance(x, Nvfp4):
        return call.read(name, x, rank), None, None
    return (
        call.read(f"{name}.values", x.values, rank),
        call.read(f"{name}.scales", x.scales, rank),
        call.read_numbers(f"{name}.global_scale", x.global_scale, call.library.xp.float32),
    )


def _require_quantized(name: str, q: object) -> None:
    if not isinstance(q, Nvfp4):
        raise TypeError(f"{name} must be a kiln.Nvfp4, not {type(q).__name__}")


@replayed
def find_global_scale(x: Array, *, out: Array = None) -> Array:
    """The one float32 scale under which `quantize` uses the whole range of block scales for x."""
    call = Call("x", x, 1)
    x = call.first
    if x.ndim > 3:
        x = call.library.xp.reshape(x, (math.prod(x.shape[:-1]), x.shape[-1]))
    return call.run(_native.find_global_scale, (x, call.result((), call.library.xp.float32, out)))


def quantize(x: Array, global_scale: Array = None, *, out: Nvfp4 | None = None) -> Nvfp4:
    """x[..., k] in NVFP4, for k a multiple of 16. The default scale is `find_global_scale(x)`.

    Of `out`, the values and the scales are written.
    """
    if out is not None:
        _require_quantized("out", out)
    if global_scale is None:
        global_scale = find_global_scale(x)
    values, scales = _quantize(x, global_scale, out)
    return Nvfp4(values, scales, global_scale)


@replayed
def _quantize(x: Array, global_scale: Array, out: Nvfp4 | None) -> tuple[Array, Array]:
    call, scales_call = Call("x", x, 1), Call("x", x, 1)
    x, xp = call.first, call.library.xp
    rows: Shape = tuple(x.shape[:-1])
    if x.shape[-1] % _BLOCK:
        raise ValueError(f"x has rows of {x.shape[-1]} values, which is not a multiple of {_BLOCK}")
    values = call.result((*rows, x.shape[-1] // 2), xp.uint8, out and out.values)
    scales = scales_call.result((*rows, x.shape[-1] // _BLOCK), xp.uint8, out and out.scales)
    scale = call.read_numbers("global_scale", global_scale, xp.float32)
    values = call.run(_native.quantize, (values, scales, scale, x))
    return values, scales_call.finish()


@replayed
def dequantize(q: Nvfp4, *, dtype: Any = None, out: Array = None) -> Array:
    """The elements of q, by default in float32."""
    _require_quantized("q", q)
    call = start_call("q.values", q, 1)
    shape = (*call.shape[:-1], 2 * call.shape[-1])
    y = call.result(shape, result_dtype(call.library.xp.float32, dtype, out), out)
    return call.run(_native.dequantize, (*parts_of(call, "q", q, 1), y))


@replayed
def gemv(a: Nvfp4, x: Array | Nvfp4, *, dtype: Any = None, out: Array = None) -> Array:
    """a·x for each matrix of a[..., m, k] and vector of x[..., k].

    x holds float16, bfloat16 or float32, which is the result's type too. Or it is quantised, and the
    result is float32 by default. For many vectors and one matrix, `gemm` is faster.
    """
    _require_quantized("a", a)
    call = start_call("a.values", a, 2)
    vectors = parts_of(call, "x", x, 1)
    shape = call.shape
    shape = (*broadcast(shape[:-2], tuple(vectors[0].shape[:-1])), shape[-2])
    default = call.library.xp.float32 if isinstance(x, Nvfp4) else vectors[0].dtype
    y = call.result(shape, result_dtype(default, dtype, out), out)
    return call.run(_native.gemv, (*parts_of(call, "a", a, 2), *vectors, y))
