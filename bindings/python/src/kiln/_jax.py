"""JAX's arrays. A call is a small compiled program, so JAX makes its results and gives the stream."""

from dataclasses import dataclass
from functools import lru_cache
from hashlib import blake2b
from operator import attrgetter
from typing import Any

import jax
import jax.numpy as jnp
import numpy

from . import _native
from ._library import (
    NUMBERS,
    Arrays,
    Getters,
    Library,
    Native,
    Pack,
    Prepare,
    Record,
    Replay,
    Shape,
    position,
    widened,
)

_TYPES = frozenset(map(jnp.dtype, [*NUMBERS, "bfloat16"]))
_DLPACK_CODES = {"i": 0, "u": 1, "f": 2, "V": 4, "c": 5, "b": 6}  # By kind. V is bfloat16.
_TARGET = "kiln_launch"

jax.ffi.register_ffi_target(_TARGET, _native.xla_on_host, platform="cpu")
jax.ffi.register_ffi_target(_TARGET, _native.xla_on_cuda, platform="CUDA")


@dataclass(slots=True)
class _Result:
    """An array that a program will make."""

    shape: Shape
    dtype: Any
    start: Any = None  # The int 0, a float or an array, which it holds when the kernel runs.
    made: Any = None


# None, or an operand's shape, its type, and one of the roles below or else its sharding.
_Signature = tuple[Shape, Any, object] | None
_WRITTEN, _ZEROED, _UPDATED, _TRACED = "written", "zeroed", "updated", "traced"


def _signature(x: Any) -> _Signature:
    if type(x) is _Result:
        role = _WRITTEN if x.start is None else _ZEROED if type(x.start) is int else _UPDATED
        return x.shape, x.dtype, role
    return None if x is None else (x.shape, x.dtype, getattr(x, "sharding", _TRACED))


def _inputs(operands: Arrays) -> list[Any]:
    starts = (x.start if type(x) is _Result else x for x in operands)
    return [x for x in starts if x is not None and type(x) is not int]


def _layout(x: Any) -> tuple[Shape, int, int]:
    return x.shape, _DLPACK_CODES[x.dtype.kind], 8 * x.dtype.itemsize


class _Program:
    """A native function, with its operands' signatures and its other arguments.

    `run` takes the inputs and the starts but 0, and returns the results, all in the operands' order.
    """

    def __init__(self, function: Native, rest: tuple[object, ...], *operands: _Signature) -> None:
        self.function, self.rest, self.count = function, rest, len(operands)
        present = {at: operand for at, operand in enumerate(operands) if operand}
        self.inputs = [at for at, (_, _, role) in present.items() if role is not _WRITTEN]
        self.results = {
            at: _Result(shape, jax.dtypes.canonicalize_dtype(dtype))
            for at, (shape, dtype, role) in present.items()
            if role is _WRITTEN or role is _ZEROED or role is _UPDATED
        }
        self.zeroed = [at for at, (_, _, role) in present.items() if role is _ZEROED]
        self.needs_check = all(role is not _TRACED for _, _, role in present.values())
        self.run = jax.jit(self._trace)

    def _trace(self, *given: Any) -> Any:
        inputs, aliases = list(given), {}
        for index, at in enumerate(self.inputs):
            if result := self.results.get(at):
                if at in self.zeroed:
                    inputs.insert(index, 0)
                inputs[index] = jnp.full(result.shape, inputs[index], result.dtype)
                aliases[index] = list(self.results).index(at)
        results = list(self.results.values())
        buffers, places = [*results, *inputs], [*self.results, *self.inputs]
        order = [places.index(at) if at in places else -1 for at in range(self.count)]
        layouts = [None if at < 0 else _layout(buffers[at]) for at in order]
        # The same in every process, so that JAX's persistent cache can serve.
        text = repr((self.function.__name__, self.rest, layouts, order))
        number = int.from_bytes(
            blake2b(text.encode(), digest_size=8).digest(), "little", signed=True
        )
        stand_ins = [layout and _native.stand_in(*layout) for layout in layouts]
        self.function(*stand_ins, *self.rest).offer_to_xla(number, order)
        call = jax.ffi.ffi_call(
            _TARGET, results, vmap_method="sequential", input_output_aliases=aliases
        )
        return call(*inputs, launch=numpy.int64(number))

    def check(self, operands: Arrays) -> None:
        """Raises Kiln's own exception, where a run would raise JAX's, and perhaps later."""
        like = next(x for x in operands if x is not None and type(x) is not _Result)
        arrays = list(operands)
        with jax.ensure_compile_time_eval():
            for at, result in self.results.items():
                arrays[at] = jnp.empty(result.shape, result.dtype, device=like.device)
        self.function(*[x if x is None else x.__dlpack__() for x in arrays], *self.rest).check(0)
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

    def call(
        self, function: Native, arrays: Arrays, rest: tuple[object, ...], prepare: Prepare
    ) -> Any:
        program = _program(function, rest, *map(_signature, arrays))
        if program.needs_check:
            program.check(arrays)
        for at, made in zip(program.results, program.run(*_inputs(arrays))):
            arrays[at].made = made
        return program

    def finished(self, x: Any) -> Any:
        return x.made

    def getters(self, kind: type) -> Getters | None:
        config: Any = jax.config  # Its settings are made at run time.
        facts = attrgetter("shape", "dtype", "sharding"), lambda _: config.jax_enable_x64
        return None if issubclass(kind, jax.core.Tracer) else facts

    def replay(self, record: Record, given: Arrays, results: Arrays, pack: Pack) -> Replay | None:
        run, inputs = record.launch.run, _inputs(record.operands)
        numbers = tuple(x for x in inputs if isinstance(x, float))
        taken = [position(x, given + numbers) for x in inputs]
        made = [record.operands[at].made for at in record.launch.results]
        returned = [position(x, made) for x in results]

        def replay(arrays: Arrays) -> Any:
            arrays += numbers
            made = run(*[arrays[at] for at in taken])
            return made[returned[0]] if len(returned) == 1 else pack([made[at] for at in returned])

        return replay if min(taken) >= 0 else None
