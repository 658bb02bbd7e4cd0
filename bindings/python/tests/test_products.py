import kiln
import numpy as np
import pytest
from inputs import adjoint, assert_close, random, transpose


def test_gemm_agrees_with_matmul(on, dtype):
    a, b, c = random((2, 1, 9, 33), dtype), random((3, 33, 20), dtype), random((20,), dtype)
    assert_close(on.get(kiln.gemm(on(a), on(b))), a @ b)
    got = kiln.gemm(
        on(adjoint(a[0, 0])), on(transpose(b[0])), on(c), trans_a="C", trans_b="T", alpha=2
    )
    assert_close(on.get(got), 2 * a[0, 0] @ b[0] + c)
    assert on.get(kiln.gemm(on(a[0, 0, :0]), on(b[0]))).shape == (0, 20)


@pytest.fixture
def with_halves(on):
    if on.name == "array_api_strict":
        pytest.skip("the array API has no float16")
    return on


def test_halves_accumulate_in_float32(with_halves):
    on = with_halves
    a, b = random((40, 300), np.float16), random((300, 24), np.float16)
    want = a.astype(np.float32) @ b.astype(np.float32)
    assert_close(on.get(kiln.gemm(on(a), on(b), dtype=on(want).dtype)), want)
    assert_close(on.get(kiln.gemm(on(a), on(b))), want.astype(np.float16), 1)


def decode(on, q):
    """By the formats' definitions."""
    values, scales = on.get(q.values), on.get(q.scales).astype(int)
    codes = np.stack([values & 15, values >> 4], -1).reshape(*values.shape[:-1], -1)
    e2m1 = np.array([0, 0.5, 1, 1.5, 2, 3, 4, 6])[codes & 7] * np.where(codes & 8, -1, 1)
    exponent, fraction = scales >> 3, scales % 8 / 8
    e4m3 = np.where(exponent > 0, (1 + fraction) * 2.0 ** (exponent - 7), fraction / 64)
    return (e2m1 * np.repeat(e4m3, 16, -1) * on.get(q.global_scale)[..., None]).astype(np.float32)


def test_quantize_rounds_to_the_nearest_code(on):
    x = random((2, 1, 3, 5, 64), np.float32)
    q = kiln.quantize(on(x))
    assert on.get(q.global_scale) == pytest.approx(np.abs(x).max() / 2688)
    largest = np.repeat(np.abs(x).reshape(2, 1, 3, 5, 4, 16).max(-1), 16, -1)
    assert (np.abs(decode(on, q) - x) <= 0.18 * largest).all()
    if not on.is_cuda:
        assert_close(on.get(kiln.dequantize(q)), decode(on, q), 1)


def test_products_with_nvfp4(with_halves):
    on = with_halves
    w = kiln.quantize(
        on(random((48, 128), np.float32)), on(np.linspace(1, 2, 48, dtype=np.float32))
    )
    stack = kiln.quantize(on(random((3, 48, 128), np.float32)))
    single = on(np.zeros(1, np.float32)).dtype
    for shape in ((128,), (2, 3, 128)):
        x = random(shape, np.float16)
        q = kiln.quantize(on(x))
        for given, plain in ((on(x), x.astype(np.float32)), (q, decode(on, q))):
            want = plain @ decode(on, w).T
            assert_close(on.get(kiln.gemm(given, w, trans_b="T", alpha=2, dtype=single)), 2 * want)
            assert_close(on.get(kiln.gemv(w, given, dtype=single)), want)
            want = (decode(on, stack) @ plain[..., None])[..., 0]
            assert_close(on.get(kiln.gemv(stack, given, dtype=single)), want)
