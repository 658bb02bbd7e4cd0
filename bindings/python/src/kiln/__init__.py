"""Cholesky and its family, GEMM, NVFP4 products, sums and scans.

The functions take arrays of NumPy, PyTorch, CuPy or JAX, and return arrays of the same library and
device. Leading axes are the batch, and broadcast as in NumPy. On a GPU, a call is queued on the
library's current stream. Nothing is converted: a wrong element type raises `TypeError`, and a wrong
shape or device `ValueError`.
"""

from importlib.metadata import version

from numpy.linalg import LinAlgError

from . import _native
from ._cholesky import (
    CholeskyResult,
    cholesky,
    cholesky_ex,
    cholesky_inverse,
    cholesky_logdet,
    cholesky_solve,
    refined_solve,
    trmm,
    trsm,
)
from ._nvfp4 import Nvfp4, dequantize, find_global_scale, gemv, quantize
from ._products import gemm, herk, syrk
from ._sums import dot, exclusive_scan, inclusive_scan, sum

__all__ = [
    "CholeskyResult",
    "LinAlgError",
    "Nvfp4",
    "cholesky",
    "cholesky_ex",
    "cholesky_inverse",
    "cholesky_logdet",
    "cholesky_solve",
    "dequantize",
    "dot",
    "exclusive_scan",
    "find_global_scale",
    "gemm",
    "gemv",
    "has_cuda",
    "herk",
    "inclusive_scan",
    "quantize",
    "refined_solve",
    "release_memory",
    "self_check",
    "sum",
    "syrk",
    "trmm",
    "trsm",
]

__version__ = version("kiln")

has_cuda: bool = _native.has_cuda
"""Whether this build has the CUDA kernels."""


def release_memory() -> None:
    """Frees the scratch memory that Kiln keeps for each CUDA stream. It waits for the device."""
    _native.release_memory()


def self_check(device: int = 0) -> None:
    """Runs known answers through the kernels of a CUDA device, and waits.

    Blackwell's fastest kernels serve from then on. If one is wrong, it is retired, and a
    `RuntimeError` names it.
    """
    _native.self_check(device)
