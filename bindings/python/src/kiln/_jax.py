"""JAX's arrays. A call is a small compiled program, so JAX makes its results and gives the stream."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import jax
import jax.numpy as jnp
from jax.experimental.buffer_callback import buffer_callback

from ._libraries import CUDA, NUMBERS, Library, Native, Shape, widened

_TYPES = frozenset(map(jnp.dtype, [*NUMBERS, "bfloat16"]))


@dataclass(slots=True)
class _Result:
    """An array that a program will make."""

    shape: Shape
    dtype: Any
    start: Any = None  # A number or an array that it holds when the kernel runs.
    made: Any = None


# None, or an operand's shape, its type, and one of the roles below or else its sharding.
_Signature = tuple[Shape, Any, object] | None
_WRITTEN, _UPDATED, _TRACED = "written", "updated", "traced"


def _signature(x: Any) -> _Signature:
    if type(x) is _Result:
        return x.shape, x.dtype, _WRITTEN if x.start is None else _UPDATED
    return None if x is None else (x.shape, x.dtype, getattr(x, "sharding", _TRACED))


class _Program:
    """A native function, with its operands' signatures and its other arguments.

    `run` takes the inputs and the starts, and returns the results. Both are dictionaries, by the
    operand's position.
    """

    def __init__(self, function: Native, rest: tuple[object, ...], *operands: _Signature) -> None:
        self.function, self.rest, self.count = function, rest, len(operands)
        present = {at: operand for at, operand in enumerate(operands) if operand}
        self.results = {
            at: _Result(shape, jax.dtypes.canonicalize_dtype(dtype))
            for at, (shape, dtype, role) in present.items()
            if role is _WRITTEN or role is _UPDATED
        }
        self.needs_check = all(role is not _TRACED for _, _, role in present.values())
        self.run = jax.jit(self._trace)

    def _trace(self, given: dict[int, Any]) -> Any:
        aliases = {}
        for index, at in enumerate(given):
            if at in self.results:
                given[at] = jnp.full(self.results[at].shape, given[at], self.results[at].dtype)
                aliases[index] = list(self.results).index(at)

        def launch(context: Any, results: dict[int, Any], *inputs: Any) -> None:
            buffers = dict(zip(positions, inputs)) | results
            stream = context.stream if inputs[0].__dlpack_device__()[0] == CUDA else 0
            self._call(stream, False, buffers)

        positions = list(given)
        return buffer_callback(
            launch, self.results, vmap_method="sequential", input_output_aliases=aliases
        )(*given.values())

    def _call(self, stream: int, only_checks: bool, arrays: dict[int, Any]) -> None:
        capsules = [arrays[at].__dlpack__() if at in arrays else None for at in range(self.count)]
        self.function((stream, only_checks), *capsules, *self.rest)

    def check(self, given: dict[int, Any]) -> None:
        """Raises Kiln's own exception, where a run would raise JAX's, and perhaps later."""
        like = next(x for at, x in given.items() if at not in self.results)
        with jax.ensure_compile_time_eval():
            stand_ins = {
                at: jnp.empty(result.shape, result.dtype, device=like.device)
                for at, result in self.results.items()
            }
        self._call(0, True, given | stand_ins)
        self.needs_check = False


_program = lru_cache(1024)(_Program)


class Jax(Library):
    def __init__(self) -> None:
        super().__init__(jnp)

    def readable(self, x: Any) -> Any:
        if x.dtype not in _TYPES:
            raise TypeError(f"Kiln takes no array of {x.dtype}")
        return x

    def is_writable(self, x: Any) -> bool:
        raise TypeError("JAX's arrays are immutable, so out must be None")

    def empty(self, like: Any, shape: Shape, dtype: Any) -> Any:
        return _Result(shape, dtype)

    def full(self, like: Any, shape: Shape, dtype: Any, value: float) -> Any:
        return _Result(shape, dtype, value)

    def copy(self, x: Any, shape: Shape) -> Any:
        return _Result(shape, x.dtype, x)

    def sum_dtype(self, x: Any) -> Any:
        return jax.dtypes.canonicalize_dtype(widened(x.dtype))

    def call(self, function: Native, arrays: tuple[Any, ...], rest: tuple[object, ...]) -> None:
        program = _program(function, rest, *map(_signature, arrays))
        starts = (x.start if type(x) is _Result else x for x in arrays)
        given = {at: x for at, x in enumerate(starts) if x is not None}
        if program.needs_check:
            program.check(given)
        for at, made in program.run(given).items():
            arrays[at].made = made

    def finished(self, x: Any) -> Any:
        return x.made
