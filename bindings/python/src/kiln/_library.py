"""What Kiln needs of each array library: its memory, its stream, and new arrays of its type."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy

from . import _native

Shape = tuple[int, ...]
Arrays = tuple[Any, ...]
Native = Callable[..., _native.Launch]
Prepare = Callable[[], None] | None
Getters = tuple[Callable[[Any], object], ...]
Pack = Callable[[list[Any]], Any]  # Makes the tuple of several results.
Replay = Callable[[Arrays], Any]  # Returns None if it cannot serve.

NUMBERS = "?bBhHiIlLqQefdFD"  # NumPy's codes for the types that Kiln takes.
CUDA = 2  # DLPack's number for such a device.
_LEGACY_STREAM = 1  # And for CUDA's default stream.


class Record(NamedTuple):
    """A native call that has run. `start` is None, or what `target` held before it."""

    launch: Any
    operands: Arrays
    target: Any
    start: Any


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

    def call(
        self, function: Native, arrays: Arrays, rest: tuple[object, ...], prepare: Prepare
    ) -> Any:
        """Returns the launch, for a `Record`. `prepare` runs first, unless the call is refused."""
        export, stream = self.export, self.stream(arrays[0])
        launch = function(*[x if x is None else export(x) for x in arrays], *rest)
        if prepare:
            launch.check(stream)
            prepare()
        launch.run(stream)
        if not self.has_streams and (device := arrays[0].__dlpack_device__())[0] == CUDA:
            _native.wait(device[1], _LEGACY_STREAM)
        return launch

    def finished(self, x: Any) -> Any:
        """A result, as the caller gets it."""
        return x

    def getters(self, kind: type) -> Getters | None:
        """Of all that a call depends on in such an array, if calls on it can be replayed."""
        return None

    def replay(self, record: Record, given: Arrays, results: Arrays, pack: Pack) -> Replay | None:
        """What takes other arrays in place of those `given`, and returns their results."""
        return None


def position(x: Any, arrays: Sequence[Any]) -> int:
    """Of this very object, or -1."""
    return next((at for at, other in enumerate(arrays) if other is x), -1)


def widened(dtype: Any) -> Any:
    """The type of NumPy's sum."""
    return {"b": numpy.int64, "i": numpy.int64, "u": numpy.uint64}.get(dtype.kind, dtype)
