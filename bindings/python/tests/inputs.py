import numpy as np


def random(shape, dtype=np.float64, seed=0):
    rng = np.random.default_rng([seed, *shape])
    x = rng.standard_normal(shape)
    return (x + 1j * rng.standard_normal(shape) if np.dtype(dtype).kind == "c" else x).astype(dtype)


def transpose(x):
    return np.swapaxes(x, -1, -2)


def adjoint(x):
    return transpose(x).conj()


def definite(batch, n, dtype=np.float64):
    g = random((*batch, n, n), dtype)
    return (g @ adjoint(g) / max(n, 1) + np.eye(n)).astype(dtype)


def assert_close(got, want, units=100):
    """Of the same shape and type, and within these roundings of the largest entry."""
    assert (got.shape, got.dtype) == (want.shape, want.dtype)
    allowed = units * np.finfo(want.dtype).eps * np.abs(want).max(initial=1)
    np.testing.assert_allclose(got, want, rtol=0, atol=allowed)
