"""From the third call with a signature on, most calls are replayed. Nothing but the time may show it."""

import gc
import weakref
from concurrent.futures import ThreadPoolExecutor

import kiln
import numpy as np
import pytest
from conftest import place
from inputs import assert_close, definite, random, transpose

N, TIMES = 32, 4


def inputs(seed):
    """A definite a, b of its shape, and a vector."""
    a = definite((3,), N, np.float32) + np.float32(seed) * np.eye(N, dtype=np.float32)
    return a, random((3, N, N), np.float32, seed), random((N,), np.float32, seed)


REPLAYED = {
    "cholesky_ex": lambda a, b, x: kiln.cholesky_ex(a),
    "shifts": lambda a, b, x: kiln.cholesky_ex(a, upper=True, shift=a[:, 0, 0]),
    "bad pivots": lambda a, b, x: kiln.cholesky_ex(b).info,
    "solve": lambda a, b, x: kiln.cholesky_solve(a, b),
    "one vector": lambda a, b, x: kiln.cholesky_solve(a[0, ...], x),
    "logdet": lambda a, b, x: kiln.cholesky_logdet(a),
    "inverse": lambda a, b, x: kiln.cholesky_inverse(a),
    "trsm": lambda a, b, x: kiln.trsm(a, b, side="R", alpha=2),
    "trmm": lambda a, b, x: kiln.trmm(a, a, trans="T"),
    "gemm": lambda a, b, x: kiln.gemm(a, b[0, ...], trans_b="T", dtype=a.dtype),
    "gemm with c": lambda a, b, x: kiln.gemm(a, a, b, beta=3),
    "syrk": lambda a, b, x: kiln.syrk(b),
    "herk with c": lambda a, b, x: kiln.herk(b, a, upper=True),
    "sum": lambda a, b, x: kiln.sum(b),
    "dot": lambda a, b, x: kiln.dot(b, x),
    "scans": lambda a, b, x: (kiln.inclusive_scan(b), kiln.exclusive_scan(b)),
    "nvfp4": lambda a, b, x: kiln.gemv(kiln.quantize(b, a[0, 0, :1]), x),
}
OTHERS = {
    "a number as the shift": lambda a, b, x: kiln.cholesky_ex(a, shift=2),
    "a broadcast b": lambda a, b, x: kiln.cholesky_solve(a, x),
    "a broadcast c": lambda a, b, x: kiln.gemm(a, b, x),
    "gaps in b": lambda a, b, x: kiln.cholesky_solve(a, b[..., ::2]),
    "no matrices": lambda a, b, x: kiln.cholesky_solve(a[:0, ...], b[:0, ...]),
    "a scalar": lambda a, b, x: kiln.sum(x),
    "a scale that is found": lambda a, b, x: kiln.quantize(b),
}


def parts(on, result):
    return [on.get(x) for x in (result if isinstance(result, tuple) else [result])]


@pytest.fixture
def reads(monkeypatch):
    """Has an entry for each call that was not replayed."""
    seen, original = [], kiln._call.Call.__init__
    monkeypatch.setattr(kiln._call.Call, "__init__", lambda *x: seen.append(1) or original(*x))
    return seen


@pytest.mark.parametrize("name", [*REPLAYED, *OTHERS])
def test_a_repeated_call_has_the_bits_of_a_first(on, name, reads, monkeypatch):
    call = (REPLAYED | OTHERS)[name]
    arguments = [tuple(map(on, inputs(seed))) for seed in range(TIMES)]
    results = []
    for given in arguments:
        reads.clear()
        results.append(call(*given))
    if name in REPLAYED and on.name != "array_api_strict":
        assert not reads
    monkeypatch.setattr(kiln._replay, "signature", lambda *_: (None, None))
    for seed, (given, result) in enumerate(zip(arguments, results)):
        assert all(map(np.array_equal, parts(on, given), inputs(seed)))
        want = call(*given)
        assert type(result) is type(want)
        for got, first in zip(parts(on, result), parts(on, want), strict=True):
            np.testing.assert_array_equal(got, first, strict=True)


def test_each_argument_is_part_of_the_signature(on):
    a, b, _ = inputs(0)
    for _ in range(TIMES):
        assert_close(on.get(kiln.gemm(both := on(a), both)), a @ a)
    for _ in range(TIMES):
        assert_close(on.get(kiln.gemm(on(a), on(b))), a @ b)
        assert_close(on.get(kiln.gemm(b=on(a), a=on(b))), b @ a)
        assert_close(on.get(kiln.gemm(on(a), on(b.transpose(0, 2, 1)))), a @ transpose(b))
        assert_close(on.get(kiln.gemm(on(a), on(b), alpha=2)), 2 * a @ b)
        assert_close(on.get(kiln.gemm(on(a), on(b), beta=2)), a @ b)
        assert_close(on.get(kiln.gemm(on(a), on(b), alpha=3)), 3 * a @ b)
        with pytest.raises(TypeError):
            kiln.gemm(on(a), on(b.astype(np.int32)))


def test_an_array_as_an_option_is_read_each_time(on):
    a, b, _ = inputs(0)
    for alpha in range(1, TIMES + 1):
        got = kiln.gemm(on(a), on(b), alpha=on(np.float32(alpha)))
        assert_close(on.get(got), alpha * a @ b)


@pytest.fixture(params=["numpy", "torch-cpu", "torch-cuda", "cupy-cuda"])
def mutable(request):
    return place(request.param)


def test_out_is_filled_each_time(mutable):
    on = mutable
    for seed in range(TIMES):
        a, b, _ = inputs(seed)
        want = np.tril(a) @ b
        given, out, wide = on(b), on(a), on(np.zeros((3, N, 2 * N), np.float32))
        for target in (out, wide[..., :N], given):
            assert kiln.trmm(on(a), given, out=target) is target
            assert_close(on.get(target), want)
        assert not on.get(wide[..., N:]).any()
        assert_close(on.get(kiln.syrk(on(b), out=out)), np.tril(b @ transpose(b)))


def test_a_refused_replay_leaves_out_as_it_was(mutable):
    a, b, _ = inputs(0)
    for _ in range(TIMES):
        kiln.trsm(mutable(a)[:], mutable(b), out=mutable(b)[:])
    factor = mutable(a)
    with pytest.raises(ValueError, match="overlap"):
        kiln.trsm(factor[:], mutable(b), out=factor[:])
    assert np.array_equal(mutable.get(factor), a)


def test_numpys_flags_and_overlaps_count():
    a, _, x = inputs(0)
    line, want = np.zeros(2 * N, np.float32), np.tril(a[0]) @ x
    for first in [N] * TIMES + [1, 0]:
        line[:N] = x
        assert_close(kiln.trmm(a[0], line[:N], out=line[first : first + N]), want)
        assert_close(kiln.trmm(a[0], x, out=line[::-2]), want)
    unaligned = np.ndarray(N, np.float32, np.zeros(4 * N + 1, np.uint8), 1)
    unaligned[:] = x
    assert_close(kiln.trmm(a[0], unaligned, out=line[N:]), want)
    line.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        kiln.trmm(a[0], line[:N], out=line[N:])


def test_torchs_lazy_views_and_gradients_count(library):
    torch = library("torch-cpu")
    z = torch.from_numpy(random((N,), np.complex64))
    weights = torch.nn.Parameter(torch.ones(N))
    for x in [z] * TIMES + [z.conj()] + [z.imag] * TIMES + [z.conj().imag]:
        assert_close(kiln.inclusive_scan(x).numpy(), x.cumsum(0).numpy())
    with torch.no_grad():
        assert all(kiln.sum(weights) == N for _ in range(TIMES))
    with pytest.raises(TypeError, match="autograd"):
        kiln.sum(weights)


def test_jaxs_mode_counts(library):
    jax = library("jax-cpu")
    x = jax.numpy.ones(N, "int32")
    for has_64_bits in [True] * TIMES + [False]:
        jax.config.update("jax_enable_x64", has_64_bits)
        assert kiln.sum(x).dtype == x.sum().dtype


def test_no_array_is_kept(on):
    references = []
    for seed in range(TIMES):
        a = on(inputs(seed)[0][:2])
        references += map(weakref.ref, (a, result := kiln.trsm(a, a)))
        on.get(result)
    del a, result
    gc.collect()
    assert not any(reference() is not None for reference in references)


def test_threads_share_more_signatures_than_are_kept():
    def sums(value):
        return all(
            (kiln.sum(np.full((2, n), value)) == n * value).all()
            for n in range(1, 1200)
            for _ in range(3)
        )

    with ThreadPoolExecutor(3) as pool:
        assert all(pool.map(sums, range(1, 4)))
