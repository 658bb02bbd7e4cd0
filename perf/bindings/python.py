#!/usr/bin/env python3
"""Times the Python package on a GPU, and prints two tables. It needs PyTorch, CuPy and JAX."""

import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import cupy
import jax
import kiln
import torch

SHAPES = [
    (4096, 32),
    (1024, 64),
    (256, 128),
    (64, 256),
    (16, 512),
    (640, 512),
    (4, 1024),
    (60, 1024),
]
SHAPES += [(2, 2048), (8, 2048), (1, 4096), (2, 4096), (1, 8192), (1, 16384), (1, 32768)]


def host_time(call: Callable[[], object]) -> float:
    """In µs, over calls that are queued without waiting."""
    samples = []
    for _ in range(15):
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(100):
            call()
        samples.append((time.perf_counter() - start) * 1e4)
    return statistics.median(samples)


def print_host_times() -> None:
    print(
        "| Library | `cholesky_ex` | `inclusive_scan` | `gemm` | `cholesky_solve` | With `out=b` | `x + x` |"
    )
    print("|---|---|---|---|---|---|---|")
    makers: dict[str, Callable[[], Any]] = {
        "PyTorch": lambda: torch.eye(8, device="cuda"),
        "CuPy": lambda: cupy.eye(8, dtype="float32"),
        "JAX": lambda: jax.numpy.eye(8),
    }
    for name, make in makers.items():
        a, x, y = make(), make()[0], make()[0]
        calls = [
            partial(kiln.cholesky_ex, a),
            partial(kiln.inclusive_scan, x),
            partial(kiln.gemm, a, a),
            partial(kiln.cholesky_solve, a, x),
            None if name == "JAX" else partial(kiln.cholesky_solve, a, y, out=y),
            partial(x.__add__, x),
        ]
        cells = ["" if call is None else f"{host_time(call):.1f}" for call in calls]
        print(f"| {name} | {' | '.join(cells)} |")
    own = host_time(partial(jax.numpy.linalg.cholesky, jax.numpy.eye(8)))
    print(f"\nJAX's own Cholesky takes {own:.1f} µs.")
    # A native call that only checks and plans lacks nothing but the launch.
    a, factor = torch.eye(8, device="cuda"), torch.eye(8, device="cuda")
    info = torch.zeros((), dtype=torch.int32, device="cuda")

    def native(only_checks: bool) -> None:
        arrays = map(torch.utils.dlpack.to_dlpack, (a, info, factor))
        kiln._native.cholesky(
            (0, only_checks), next(arrays), None, next(arrays), next(arrays), "L", 0
        )

    launch = host_time(partial(native, False)) - host_time(partial(native, True))
    print(f"\nOf `cholesky_ex`, the launch itself takes {launch:.1f} µs.\n")


def device_time(call: Callable[[], object], flush: Any) -> float:
    """In µs. The flush empties the cache, and hides the host's time."""
    start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    flush.zero_()
    start.record()
    call()
    end.record()
    end.synchronize()
    return float(start.elapsed_time(end)) * 1e3


def print_speedups() -> None:
    print("| batch x n | Kiln, µs | PyTorch, µs | Speedup |")
    print("|---|---|---|---|")
    flush = torch.empty(1 << 28, dtype=torch.uint8, device="cuda")
    speedups = []
    for batch, n in SHAPES:
        g = torch.randn(batch, n, n, device="cuda")
        a = g @ g.mT / n + 0.01 * torch.eye(n, device="cuda")
        del g
        calls = [partial(kiln.cholesky_ex, a), partial(torch.linalg.cholesky_ex, a)]
        (ours, info), (theirs, _) = (call() for call in calls)
        if info.any() or (ours - theirs).abs().max() > 1e-3:
            raise SystemExit(f"the factors of {batch}x{n} differ")
        del ours, theirs
        rounds = [
            [device_time(call, flush) for call in calls] for _ in range(3 if n > 8192 else 11)
        ]
        own, peer = map(statistics.median, zip(*rounds))
        speedups.append(peer / own)
        print(f"| {batch}x{n} | {own:.1f} | {peer:.1f} | {peer / own:.2f} |")
    print(f"| Geometric mean | | | {statistics.geometric_mean(speedups):.2f} |")


if __name__ == "__main__":
    print_host_times()
    print_speedups()
