"""Cholesky and its family."""

from typing import Literal, NamedTuple

import numpy
from numpy.linalg import LinAlgError

from . import _native
from ._call import Array, Call, broadcast, letter
from ._libraries import library_of
from ._library import Native, Shape
from ._replay import replayed

Accuracy = Literal["full", "fast", "native"]
_ACCURACIES = {"full": 0, "fast": 1, "native": 2}


class CholeskyResult(NamedTuple):
    """What `cholesky_ex` returns."""

    L: Array
    """The factor. It is unspecified where `info` is not 0."""
    info: Array
    """For each matrix, 0, or the number (from 1) of its first pivot that is not positive."""


@replayed
def cholesky_ex(
    a: Array,
    *,
    upper: bool = False,
    shift: Array = None,
    accuracy: Accuracy = "full",
    out: Array = None,
) -> CholeskyResult:
    """Factors each matrix of a[..., n, n], and returns the factors and `info` without waiting.

    The factor is L, with A = L·Lᴴ, or if `upper` is set U, with A = Uᴴ·U. Only that triangle of `a`
    is read, and the factor's other one is zero. `shift` is a real number, or one for each matrix,
    that is added to the diagonal. `accuracy="fast"` allows the fast mode for float32, and "native"
    keeps float64 off the integer units. `out` may be `a`.
    """
    if accuracy not in _ACCURACIES:
        raise ValueError(f"accuracy is {accuracy!r}, but must be 'full', 'fast' or 'native'")
    call = Call("a", a, 2)
    a = call.first
    if shift is not None:
        shift = call.read_numbers("shift", shift, call.real_dtype())
    shape = _square("a", call.shape)
    info = call.library.empty(a, shape[:-2], call.library.xp.int32)
    arrays = (a, shift, info, call.result_like_first(out))
    factor = call.run(_native.cholesky, arrays, _uplo(upper), _ACCURACIES[accuracy])
    return CholeskyResult(factor, call.library.finished(info))


def cholesky(
    a: Array,
    *,
    upper: bool = False,
    shift: Array = None,
    accuracy: Accuracy = "full",
    out: Array = None,
) -> Array:
    """The Cholesky factor of each matrix of a[..., n, n], with the arguments of `cholesky_ex`.

    It waits for the device, and raises `LinAlgError` if a matrix is not positive definite.
    """
    factor, info = cholesky_ex(a, upper=upper, shift=shift, accuracy=accuracy, out=out)
    _require_positive(info)
    return factor


@replayed
def cholesky_solve(l: Array, b: Array, *, upper: bool = False, out: Array = None) -> Array:
    """Solves A·x = b, given A's factor l[..., n, n].

    As in `numpy.linalg.solve`, b is one vector b[n], or else b[..., n, columns]. `out` may be `b`.
    """
    call = Call("l", l, 2)
    b = call.read("b", b, 1)
    x = call.result(_solution_shape("l", call.first, b), b.dtype, out, b)
    return call.run(_native.cholesky_solve, (call.first, x), min(b.ndim, 2), _uplo(upper))


@replayed
def cholesky_logdet(l: Array, *, out: Array = None) -> Array:
    """The real log-determinant of each A, given its lower or upper factor l[..., n, n]."""
    call = Call("l", l, 2)
    logdet = call.result(_square("l", call.shape)[:-2], call.real_dtype(), out)
    return call.run(_native.cholesky_logdet, (call.first, logdet))


@replayed
def cholesky_inverse(l: Array, *, upper: bool = False, out: Array = None) -> Array:
    """Both triangles of each A's inverse, given its factor l[..., n, n]. `out` may be `l`."""
    call = Call("l", l, 2)
    inverse = call.result(_square("l", call.shape), call.first.dtype, out)
    return call.run(_native.cholesky_inverse, (call.first, inverse), _uplo(upper))


def refined_solve(a: Array, b: Array, *, upper: bool = False, out: Array = None) -> Array:
    """Solves A·x = b in float64, by refinement on a float32 factor of one triangle of `a`.

    `b` is as in `cholesky_solve`. It waits, and raises `LinAlgError` as `cholesky` does.
    """
    call = Call("a", a, 2)
    b = call.read("b", b, 1)
    own = min(b.ndim, 2)
    shape = _solution_shape("a", call.first, b)
    info = call.library.empty(b, shape[:-own], call.library.xp.int32)
    arrays = (call.first, b, info, call.result(shape, b.dtype, out))
    x = call.run(_native.refined_solve, arrays, own, _uplo(upper))
    _require_positive(call.library.finished(info))
    return x


@replayed
def trsm(
    a: Array,
    b: Array,
    *,
    side: str = "L",
    upper: bool = False,
    trans: str = "N",
    unit_diagonal: bool = False,
    alpha: complex = 1,
    out: Array = None,
) -> Array:
    """alpha·op(a)⁻¹·b, or with `side="R"` alpha·b·op(a)⁻¹, for a triangle of a[..., n, n].

    `trans` is "N", "T" to transpose a, or "C" to conjugate it too. `b` is one vector, or matrices.
    `out` may be `b`.
    """
    return _triangular(_native.trsm, a, b, side, upper, trans, unit_diagonal, alpha, out)


@replayed
def trmm(
    a: Array,
    b: Array,
    *,
    side: str = "L",
    upper: bool = False,
    trans: str = "N",
    unit_diagonal: bool = False,
    alpha: complex = 1,
    out: Array = None,
) -> Array:
    """alpha·op(a)·b, or with `side="R"` alpha·b·op(a), with the arguments of `trsm`."""
    return _triangular(_native.trmm, a, b, side, upper, trans, unit_diagonal, alpha, out)


def _triangular(
    function: Native,
    a: Array,
    b: Array,
    side: str,
    upper: bool,
    trans: str,
    unit_diagonal: bool,
    alpha: complex,
    out: Array,
) -> Array:
    call = Call("a", a, 2)
    b = call.read("b", b, 1)
    letters = letter("side", side, "LR"), _uplo(upper), letter("trans", trans, "NTC")
    x = call.result(_solution_shape("a", call.first, b), b.dtype, out, b)
    diag = "U" if unit_diagonal else "N"
    return call.run(function, (call.first, x), min(b.ndim, 2), *letters, diag, complex(alpha))


def _uplo(upper: bool) -> str:
    return "U" if upper else "L"


def _square(name: str, shape: Shape) -> Shape:
    if shape[-1] != shape[-2]:
        raise LinAlgError(f"{name} has shape {shape}, but its last two axes must be equally long")
    return shape


def _solution_shape(name: str, a: Array, b: Array) -> Shape:
    sides = tuple(b.shape)
    return broadcast(_square(name, tuple(a.shape))[:-2], sides[:-2]) + sides[-2:]


def _require_positive(info: Array) -> None:
    xp = library_of(info).xp
    if not xp.any(info != 0):
        return
    flat = xp.reshape(info, (-1,))
    first = int(xp.argmax(xp.sign(flat)))
    index = tuple(map(int, numpy.unravel_index(first, tuple(info.shape))))
    matrix = f"matrix {index[0] if len(index) == 1 else index}" if index else "the matrix"
    raise LinAlgError(
        f"{matrix} is not positive definite: pivot {int(flat[first])} is not positive, or is NaN"
    )
