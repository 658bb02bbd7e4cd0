"""One call's arrays: reading its arguments, and making or filling its result."""

from contextvars import ContextVar
from typing import Any

import numpy

from ._libraries import library_of
from ._library import Library, Native, Record, Shape

Array = Any
"""An array of NumPy, PyTorch, CuPy or JAX. All those of one call are of one library and device."""

recorded: ContextVar[list[tuple[Library, Record]] | None] = ContextVar("recorded", default=None)
"""Where the native calls are noted, if they are being recorded."""


class Call:
    """It starts from the first argument, which has at least `rank` axes."""

    out: Array = None
    target: Array = None
    start: Array = None

    def __init__(self, name: str, first: Array, rank: int) -> None:
        self.library = library = library_of(first)
        self.first = first = library.readable(first)
        self.shape: Shape = tuple(first.shape)
        if len(self.shape) < rank:
            raise _too_few_axes(name, first, rank)

    def read(self, name: str, x: Array, rank: int = 0) -> Array:
        if type(x) is not type(self.first):
            self._require_library(name, x)
        x = self.library.readable(x)
        if x.ndim < rank:
            raise _too_few_axes(name, x, rank)
        return x

    def read_numbers(self, name: str, x: Array, dtype: Any) -> Array:
        """An array, a number or None."""
        if isinstance(x, int | float | numpy.number):
            return self.library.full(self.first, (), dtype, float(x))
        return None if x is None else self.read(name, x)

    def real_dtype(self) -> Any:
        xp = self.library.xp
        return xp.float32 if self.first.dtype in (xp.float32, xp.complex64) else xp.float64

    def result(self, shape: Shape, dtype: Any, out: Array, start: Array = None) -> Array:
        """Where the kernel writes. It will hold `start`, an array or 0, when the kernel runs."""
        if out is None and start is None:
            self.target = self.library.empty(self.first, shape, dtype)
            return self.target
        self.start = None if start is out else start
        if start is not None and not isinstance(start, int):
            if start.shape != shape and broadcast(tuple(start.shape), shape) != shape:
                raise ValueError(f"the result has shape {shape}, but c has {tuple(start.shape)}")
            if start.dtype != dtype:
                raise TypeError(f"the result holds {dtype}, but c holds {start.dtype}")
        if out is not None:
            self.out = out
            self._require_library("out", out)
            is_direct = self.library.is_writable(out)
            if tuple(out.shape) != shape:
                raise ValueError(f"the result has shape {shape}, but out has {tuple(out.shape)}")
            if out.dtype != dtype:
                raise TypeError(f"the result holds {dtype}, but out holds {out.dtype}")
            if is_direct:
                self.target = out
                return out
        if start is None:
            self.target = self.library.empty(self.first, shape, dtype)
        elif isinstance(start, int):
            self.target = self.library.full(self.first, shape, dtype, start)
        else:
            self.target = self.library.copy(start, shape)
        return self.target

    def result_like_first(self, out: Array) -> Array:
        """The same for a result that is best laid out as the first argument is."""
        if out is not None:
            return self.result(self.shape, self.first.dtype, out)
        self.target = self.library.empty_like(self.first)
        return self.target

    def run(self, function: Native, arrays: tuple[Array, ...], *rest: object) -> Array:
        """Calls the native function, and returns the result."""
        needs_start = self.start is not None and self.target is self.out
        launch = self.library.call(function, arrays, rest, self._start_out if needs_start else None)
        if (calls := recorded.get()) is not None:
            calls.append((self.library, Record(launch, arrays, self.target, self.start)))
        return self.finish()

    def finish(self) -> Array:
        """The result, once its kernel is queued."""
        if self.out is None:
            return self.library.finished(self.target)
        if self.target is not self.out:
            self.out[...] = self.target
        return self.out

    def _start_out(self) -> None:
        self.out[...] = self.start

    def _require_library(self, name: str, x: Array) -> None:
        if (library := library_of(x)) is not self.library:
            raise TypeError(
                f"{name} is an array of {library.xp.__name__}, but the call's first is one of "
                f"{self.library.xp.__name__}"
            )


def _too_few_axes(name: str, x: Array, rank: int) -> ValueError:
    return ValueError(f"{name} has shape {tuple(x.shape)}, but needs at least {rank} axes")


def broadcast(first: Shape, second: Shape) -> Shape:
    return first if first == second or not second else numpy.broadcast_shapes(first, second)


def letter(name: str, given: str, allowed: str) -> str:
    """As in the BLAS, only the first letter counts, in either case."""
    first = given[:1].upper() if isinstance(given, str) else ""
    if not first or first not in allowed:
        raise ValueError(f"{name} is {given!r}, but must be one of {', '.join(map(repr, allowed))}")
    return first


def result_dtype(default: Any, dtype: Any, out: Array) -> Any:
    return dtype if dtype is not None else getattr(out, "dtype", default)
