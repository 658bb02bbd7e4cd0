"""Calls that come again. Reading a call's arguments takes longer than launching a small kernel.

So the second call with a signature is recorded, and later ones only make the results and launch.
The C interface still checks each. A call that needs any other step is never replayed.
"""

from collections.abc import Callable
from functools import partial, wraps
from typing import Any, ParamSpec, TypeVar

import numpy

from ._call import recorded
from ._libraries import known_library
from ._library import Arrays, Getters, Library, Record, Replay
from ._native import signature

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")

_NEW, _SEEN, _NEVER = "new", "seen once", "never replayed"
_SIGNATURES = 1024  # The most that a function remembers.
_VALUES = (type(None), int, float, complex, str, type, numpy.dtype, numpy.number, numpy.bool_)
_getters: dict[type, Getters | None] = {}


def _getters_of(x: Any) -> Getters | None:
    """Empty for a value that stands for itself."""
    if isinstance(x, _VALUES) or (type(x).__module__, type(x).__name__) == ("torch", "dtype"):
        return ()
    library = known_library(x)
    return library.getters(type(x)) if library else None


def replayed(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """For a function that makes one native call, looks at no elements, and calls none like itself."""
    states: dict[object, Replay | str] = {}
    # Such as alpha. One may be given as an array, whose contents a signature does not hold.
    options = [name for name, x in (function.__kwdefaults__ or {}).items() if x is not None]

    @wraps(function)
    def call(*args: _Arguments.args, **keywords: _Arguments.kwargs) -> _Result:
        key, arrays = signature(_getters, _getters_of, args, keywords)
        state = states.get(key, _NEW)
        if not isinstance(state, str):
            result: _Result | None = state(arrays)
            if result is not None:
                return result
        elif state is _NEW and key is not None:
            if len(states) >= _SIGNATURES:
                states.clear()
            states[key] = _SEEN
        elif state is _SEEN and all(isinstance(keywords.get(name), _VALUES) for name in options):
            recorded_result, replay = _record(partial(function, *args, **keywords), arrays)
            states[key] = replay or _NEVER
            return recorded_result
        return function(*args, **keywords)

    return call


def _record(function: Callable[[], _Result], arrays: Arrays) -> tuple[_Result, Replay | None]:
    calls: list[tuple[Library, Record]] = []
    token = recorded.set(calls)
    try:
        result = function()
    finally:
        recorded.reset(token)
    ((library, record),) = calls
    results: Arrays = result if isinstance(result, tuple) else (result,)
    pack: Any = partial(tuple.__new__, type(result))
    return result, library.replay(record, arrays, results, pack)
