import kiln
import numpy as np
import pytest
import scipy.linalg
from inputs import adjoint, assert_close, definite, random, transpose


@pytest.mark.parametrize("batch, n", [((), 1), ((), 150), ((20,), 7), ((2, 1, 3), 40)])
def test_the_family_agrees_with_numpy(on, dtype, batch, n):
    a, b = definite(batch, n, dtype), random((*batch, n, 3), dtype)
    lower = np.linalg.cholesky(a)
    for upper, want, keep in ((False, lower, np.tril), (True, adjoint(lower), np.triu)):
        factor = kiln.cholesky(on(keep(a)), upper=upper)
        assert_close(on.get(factor), want)
        assert_close(on.get(kiln.cholesky_solve(factor, on(b), upper=upper)), np.linalg.solve(a, b))
        assert_close(on.get(kiln.cholesky_inverse(factor, upper=upper)), np.linalg.inv(a))
        assert_close(on.get(kiln.cholesky_logdet(factor)), np.asarray(np.linalg.slogdet(a)[1]))


@pytest.mark.parametrize("n", [5, 70, 200])
def test_solves_broadcast(on, n):
    a = definite((2, 1), n)
    factor = on(np.linalg.cholesky(a))
    for b in (random((n, 2)), random((3, n, 2)), random((4, 1, 3, n, 1))):
        want = np.linalg.solve(a, b[(None,) * max(0, 4 - b.ndim)])
        assert_close(on.get(kiln.cholesky_solve(factor, on(b))), want)
    b = random((n,))
    assert_close(on.get(kiln.cholesky_solve(factor, on(b))), np.linalg.inv(a) @ b)


def test_a_bad_pivot_is_named(on):
    a = definite((2, 3), 6)
    a[1, 0, 3, 3] = -1
    a[1, 2, 4, 4] = np.nan
    factor, info = kiln.cholesky_ex(on(a))
    assert on.get(info).tolist() == [[0, 0, 0], [4, 0, 5]]
    assert_close(on.get(factor)[0], np.linalg.cholesky(a[0]))
    with pytest.raises(np.linalg.LinAlgError, match=r"matrix \(1, 0\) .* pivot 4"):
        kiln.cholesky(on(a))
    with pytest.raises(kiln.LinAlgError, match="the matrix .* pivot 5"):
        kiln.cholesky(on(a[1, 2]))


def test_shifts(on, dtype):
    a = definite((3,), 9, dtype)
    shifts = np.arange(3, dtype=a.real.dtype)
    for given, added in ((0.5, 0.5), (on(shifts), shifts[:, None, None])):
        want = np.linalg.cholesky(a + added * np.eye(9, dtype=dtype))
        assert_close(on.get(kiln.cholesky(on(a), shift=given)), want)


@pytest.mark.parametrize("batch, n", [((0,), 4), ((), 0), ((2, 0, 3), 4), ((2,), 0)])
def test_empty_arrays(on, batch, n):
    factor, info = kiln.cholesky_ex(on(np.zeros((*batch, n, n))))
    assert on.get(factor).shape == (*batch, n, n)
    assert np.array_equal(on.get(info), np.zeros(batch))
    assert on.get(kiln.cholesky_solve(factor, on(np.zeros((n, 2))))).shape == (*batch, n, 2)
    assert on.get(kiln.cholesky_inverse(factor)).shape == (*batch, n, n)
    assert np.array_equal(on.get(kiln.cholesky_logdet(factor)), np.zeros(batch))


def test_refined_solve():
    a, b = definite((2,), 60), random((60,))
    assert_close(kiln.refined_solve(np.triu(a), b, upper=True), np.linalg.inv(a) @ b)
    with pytest.raises(kiln.LinAlgError, match="pivot 1"):
        kiln.refined_solve(-a, b)


@pytest.mark.parametrize("trans", "NTC")
@pytest.mark.parametrize("upper", [False, True])
def test_trsm_and_trmm_agree_with_scipy(on, dtype, upper, trans):
    a = (definite((), 37, dtype) + 3 * np.eye(37)).astype(dtype) / 4
    for side, unit, shape in (("L", False, (37, 5)), ("R", True, (5, 37))):
        b = random(shape, dtype)
        options = {"side": side, "upper": upper, "trans": trans, "unit_diagonal": unit, "alpha": 2}
        flags = {
            "side": side == "R",
            "lower": not upper,
            "trans_a": "NTC".index(trans),
            "diag": unit,
        }
        for name in ("trsm", "trmm"):
            want = scipy.linalg.get_blas_funcs(name, (a,))(2, a, b, **flags)
            assert_close(on.get(getattr(kiln, name)(on(a), on(b), **options)), want)


def test_syrk_and_herk(on, dtype):
    a, c = random((2, 19, 7), dtype), definite((), 19, dtype)
    assert_close(on.get(kiln.syrk(on(a))), np.tril(a @ transpose(a)))
    assert_close(on.get(kiln.herk(on(a), trans="C", upper=True)), np.triu(adjoint(a) @ a))
    want = np.tril(2 * a @ adjoint(a) - c) + np.triu(c, 1)
    assert_close(on.get(kiln.herk(on(a), on(c), alpha=2, beta=-1)), want)
