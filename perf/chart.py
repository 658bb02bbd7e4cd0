#!/usr/bin/env python3
"""Draws Kiln's speedup over the fastest peer as an SVG, from the JSON of `perf/run --benchmark_out`."""

import argparse
import math
import statistics
from html import escape

from results import Shape, convert

PEERS = {
    "cusolver": "cuSOLVER",
    "cublas": "cuBLAS",
    "cub": "CUB",
    "kokkos": "Kokkos",
    "kokkos-kernels": "Kokkos Kernels",
    "lapack": "LAPACK",
    "lapack-loop": "LAPACK",
    "loops": "plain loops",
    "sgemm": "sgemm",
    "sgemv": "sgemv",
    "limit": "a read of the bytes",
}
FAMILY = {
    "cholesky": "Cholesky",
    "solve": "Solve",
    "trsm": "trsm",
    "trmm": "trmm",
    "syrk": "syrk",
    "inverse": "Inverse",
}
ROWS = {
    **{
        (operation, f"f{bits}", ""): f"{title}, fp{bits}"
        for operation, title in FAMILY.items()
        for bits in (32, 64)
    },
    ("gemm", "f16", ""): "GEMM, fp16",
    ("gemm", "f16-alone", ""): "One GEMM, any shape",
    ("gemm", "nvfp4-f16", ""): "GEMM, NVFP4 weights",
    ("gemm", "f32", ""): "GEMM, fp32",
    ("gemm", "f64", ""): "GEMM, fp64",
    ("gemv", "nvfp4", ""): "GEMV, NVFP4",
    ("sum", "f32", ""): "Sum, fp32",
    ("sum", "f32", "rows"): "Row and segment sums",
    ("dot", "f32", ""): "Dot product, fp32",
    ("scan", "f32", ""): "Scan, fp32",
    ("scan", "f32", "rows"): "Row and segment scans",
}
WIDTH, LEFT, RIGHT, TOP, ROW_HEIGHT = 760, 270, 690, 60, 30

Row = tuple[str, list[float]]


def rows_of(shapes: list[Shape]) -> list[Row]:
    """Returns each row's title and speedups. `limit` stands in only where there is no other peer."""
    rows = []
    for key, title in ROWS.items():
        speedups, winners = [], []
        for shape in shapes:
            peer = shape.best_peer() or "limit"
            speedup = shape.speedup("kiln", peer)
            # A mixed batch's peers factor it padded, which is other work.
            is_mixed = "kiln-padded" in shape.seconds
            cut = "rows" if shape.group in ("rows", "segments") else ""
            if (shape.operation, shape.kind, cut) == key and speedup and not is_mixed:
                speedups.append(speedup)
                winners.append(PEERS[peer])
        if speedups:
            rows.append((f"{title}, over {max(PEERS.values(), key=winners.count)}", speedups))
    if not rows:
        raise ValueError("no shape has both Kiln and a peer")
    return rows


def draw(machine: str, rows: list[Row]) -> str:
    every = [speedup for _, speedups in rows for speedup in speedups]
    low = min(-1, math.floor(math.log2(min(every))))
    high = max(1, math.ceil(math.log2(max(every))))
    bottom = TOP + ROW_HEIGHT * len(rows)

    def across(speedup: float) -> float:
        return round(LEFT + (RIGHT - LEFT) * (math.log2(speedup) - low) / (high - low), 1)

    def text(x: float, y: float, words: str, anchor: str = "start") -> str:
        return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{escape(words)}</text>'

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{bottom + 32}"'
        ' font-family="sans-serif" font-size="13" fill="#222">',
        '<rect width="100%" height="100%" fill="white"/>',
        text(12, 22, f"The peer's time over Kiln's. {machine}"),
        text(12, 42, "A dot is one shape. A bar and its number are the geometric mean."),
    ]
    for power in range(low, high + 1):
        x = across(2.0**power)
        colour = "#222" if power == 0 else "#ddd"
        parts.append(f'<path d="M{x} {TOP}V{bottom}" stroke="{colour}"/>')
        parts.append(text(x, bottom + 18, f"{2.0**power:g}\u00d7", "middle"))
    for index, (title, speedups) in enumerate(rows):
        y = TOP + ROW_HEIGHT * index + ROW_HEIGHT // 2
        mean = statistics.geometric_mean(speedups)
        parts.append(text(LEFT - 10, y + 4, title, "end"))
        parts.append(
            f'<path d="M{across(1)} {y}H{across(mean)}" stroke="#f0a860" stroke-width="18"/>'
        )
        parts += [f'<circle cx="{across(s)}" cy="{y}" r="2.5" opacity="0.6"/>' for s in speedups]
        parts.append(text(WIDTH - 12, y + 4, f"{mean:.2f}\u00d7", "end"))
    return "\n".join([*parts, "</svg>", ""])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    convert(parser, lambda run, _: draw(run.machine, rows_of(run.shapes)))
