#!/usr/bin/env python3
"""Times the Python package on a GPU, and prints two tables. It needs PyTorch, CuPy and JAX."""

import itertools
import multiprocessing
import random
import statistics
from collections.abc import Callable
from functools import partial
from timeit import timeit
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


Call = Callable[[], object]


def host_times(calls: dict[str, Call], wait: Call) -> dict[str, float]:
    """In µs, over calls that are queued without waiting. They take turns, in a shuffled order."""
    samples: dict[str, list[float]] = {name: [] for name in calls}
    turns = random.Random(0)
    for _ in range(101):
        for name in turns.sample(list(calls), len(calls)):
            timeit(calls[name], number=5)
            wait()
            samples[name].append(timeit(calls[name], number=100) * 1e4)
    return {name: statistics.median(times) for name, times in samples.items()}


def time_library(name: str) -> dict[str, float]:
    xp = {"PyTorch": torch, "CuPy": cupy, "JAX": jax.numpy}[name]
    where = {"device": "cuda"} if xp is torch else {}
    a, factor = xp.eye(8, dtype=xp.float32, **where), xp.eye(8, dtype=xp.float32, **where)
    x, info = a[0] + 0, xp.zeros((), dtype=xp.int32, **where)
    calls: dict[str, Call] = {
        "`cholesky_ex`": partial(kiln.cholesky_ex, a),
        "`inclusive_scan`": partial(kiln.inclusive_scan, x),
        "`gemm`": partial(kiln.gemm, a, a),
        "`cholesky_solve`": partial(kiln.cholesky_solve, a, x),
    }
    own = {"The library's `x + x`": partial(x.__add__, x)}
    if name == "JAX":
        calls["`gemm` under `jit`"] = partial(jax.jit(kiln.gemm), a, a)
        return host_times(calls | own, lambda: (x + x).block_until_ready())
    calls["`cholesky_solve`, `out=b`"] = partial(kiln.cholesky_solve, a, x, out=x)
    alphas = itertools.count(2)
    calls["`gemm`, with a new `alpha` each time"] = lambda: kiln.gemm(a, a, alpha=next(alphas))
    launch = kiln._native.cholesky(a, None, info, factor, "L", 0)
    calls["C's `kiln_cholesky`"] = partial(launch.run, 0)
    return host_times(calls | own, partial(kiln._native.wait, 0, 0))


def print_host_times() -> None:
    names = "PyTorch", "CuPy", "JAX"
    # Each has a process to itself, since each is slower beside the others.
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        columns = pool.map(time_library, names, chunksize=1)
    print(f"| Call | {' | '.join(names)} |")
    print("|---|---|---|---|")
    for row in columns[0] | columns[-1]:
        cells = [f"{column[row]:.1f}" if row in column else "" for column in columns]
        print(f"| {row} | {' | '.join(cells)} |")
    print()


def device_time(call: Call, flush: Any) -> float:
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
