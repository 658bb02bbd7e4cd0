"""Products of matrices."""

from typing import Any

from . import _native
from ._call import Array, Call, broadcast, letter, result_dtype
from ._library import Native
from ._nvfp4 import Nvfp4, parts_of, start_call
from ._replay import replayed


@replayed
def gemm(
    a: Array | Nvfp4,
    b: Array | Nvfp4,
    c: Array = None,
    *,
    trans_a: str = "N",
    trans_b: str = "N",
    alpha: complex = 1,
    beta: complex = 1,
    dtype: Any = None,
    out: Array = None,
) -> Array:
    """alpha·op(a)·op(b), plus beta·c if there is a c, for a[..., m, k] and b[..., k, n].

    "T" transposes an operand, and "C" conjugates it too. 16-bit operands accumulate in float32,
    which may be the `dtype` of the result. `out` may be `c`.

    b may be `Nvfp4` weights [n, k], with `trans_b="T"`. Then a[..., k] holds float16 or bfloat16, or
    is quantised too, in which case the result is float32 by default.
    """
    trans_a, trans_b = letter("trans_a", trans_a, "NTC"), letter("trans_b", trans_b, "NTC")
    has_weights = isinstance(b, Nvfp4)
    if isinstance(a, Nvfp4) and not has_weights:
        raise TypeError("a may be a kiln.Nvfp4 only if b is one, so pass the weights as b")
    call = start_call("a", a, 1 if has_weights else 2)
    default = call.library.xp.float32 if isinstance(a, Nvfp4) else call.first.dtype
    if c is None:
        beta = 0
    else:
        c = call.read("c", c)
        default = c.dtype
    dtype = result_dtype(default, dtype, out)
    left = call.shape
    if has_weights:
        if trans_a != "N" or trans_b == "N":
            raise ValueError("NVFP4 weights are [n, k], so trans_a must be 'N' and trans_b 'T'")
        if complex(alpha).imag or complex(beta).imag:
            raise ValueError("with NVFP4 weights, alpha and beta must be real")
        weights = parts_of(call, "b", b, 2)
        y = call.result((*left[:-1], weights[0].shape[0]), dtype, out, c)
        arrays = (*parts_of(call, "a", a, 1), *weights, y)
        return call.run(_native.nvfp4_gemm, arrays, alpha.real, beta.real)
    dense = call.read("b", b, 2)
    right = tuple(dense.shape)
    m, n = left[-2 if trans_a == "N" else -1], right[-1 if trans_b == "N" else -2]
    y = call.result((*broadcast(left[:-2], right[:-2]), m, n), dtype, out, c)
    scalars = complex(alpha), complex(beta)
    return call.run(_native.gemm, (call.first, dense, y), trans_a, trans_b, *scalars)


@replayed
def syrk(
    a: Array,
    c: Array = None,
    *,
    upper: bool = False,
    trans: str = "N",
    alpha: complex = 1,
    beta: complex = 1,
    out: Array = None,
) -> Array:
    """One triangle of alpha·a·aᵀ, plus beta·c if there is a c, for a[..., n, k].

    `trans="T"` gives aᵀ·a. The other triangle is that of c, or zero. `out` may be `c`.
    """
    return _rank_k(_native.syrk, a, c, upper, trans, alpha, beta, out)


@replayed
def herk(
    a: Array,
    c: Array = None,
    *,
    upper: bool = False,
    trans: str = "N",
    alpha: float = 1,
    beta: float = 1,
    out: Array = None,
) -> Array:
    """As `syrk`, for a·aᴴ, or with `trans="C"` aᴴ·a."""
    return _rank_k(_native.herk, a, c, upper, trans, alpha, beta, out)


def _rank_k(
    function: Native,
    a: Array,
    c: Array,
    upper: bool,
    trans: str,
    alpha: complex,
    beta: complex,
    out: Array,
) -> Array:
    call = Call("a", a, 2)
    shape = call.shape
    trans = letter("trans", trans, "NTC")
    batch, n = shape[:-2], shape[-2 if trans == "N" else -1]
    if c is None:
        c = beta = 0
    else:
        c = call.read("c", c, 2)
        batch = broadcast(batch, tuple(c.shape[:-2]))
    arrays = (call.first, call.result((*batch, n, n), call.first.dtype, out, c))
    return call.run(function, arrays, "U" if upper else "L", trans, complex(alpha), complex(beta))
