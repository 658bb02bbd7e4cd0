import kiln
import numpy as np
import pytest
from inputs import assert_close, random


@pytest.mark.parametrize("shape", [(0,), (3000,), (2, 3, 50), (0, 4), (4, 0)])
def test_along_the_last_axis(on, dtype, shape):
    x, y = random(shape, dtype), random(shape[-1:], dtype, 1)
    assert_close(on.get(kiln.sum(on(x))), np.asarray(x.sum(-1)))
    assert_close(on.get(kiln.dot(on(x), on(y))), np.asarray((x.conj() * y).sum(-1)))
    assert_close(on.get(kiln.inclusive_scan(on(x))), x.cumsum(-1))
    assert_close(on.get(kiln.exclusive_scan(on(x))), x.cumsum(-1) - x)


@pytest.mark.parametrize("kind", [np.int8, np.uint8, np.int16, np.int32, np.int64])
def test_integers_widen_as_in_their_library(on, kind):
    x = np.resize(np.array([127, -3, 100]).astype(kind), 999)
    assert on.get(kiln.sum(on(x))) == x.sum(dtype=np.int64)
    assert np.array_equal(on.get(kiln.inclusive_scan(on(x))), x.cumsum(dtype=np.int64))


def test_result_types():
    assert type(kiln.sum(np.ones(3, bool))) is np.int64
    assert kiln.sum(np.array([2**24, 1], np.float32), dtype=np.float64) == 2**24 + 1
    assert kiln.exclusive_scan(np.ones(3, np.int32), dtype=np.int32).dtype == np.int32
    assert kiln.inclusive_scan([1, 2, 3]).tolist() == [1, 3, 6]


def test_segments(on):
    x, offsets = on(np.arange(1.0, 8.0)), on(np.array([1, 3, 3, 6], np.int32))
    assert on.get(kiln.sum(x, offsets)).tolist() == [5, 0, 15]
    assert on.get(kiln.inclusive_scan(x, offsets)).tolist() == [0, 2, 5, 4, 9, 15, 0]
