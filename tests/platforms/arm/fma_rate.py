#!/usr/bin/env python3
"""Prints the share of a Neoverse V2's FMA rate that llvm-mca gives the NEON microkernels' loops.

It reads the innermost loops over a whole patch, in the functions whose names match, and fails if one
falls short. llvm-mca takes every load to hit the first-level cache.
"""

import argparse
import re
import subprocess
from collections.abc import Iterator

LLVM = "llvm-{}-22"
FMA_PIPES = 4
PATCH_REGISTERS = 24
ITERATIONS = 200
LEAST_RATE = 0.85
BRANCH = re.compile(r"(b|b\.\w+|bl|cbn?z|tbn?z)\s.*?0x([0-9a-f]+) <")

Listing = dict[int, str]


def output_of(command: list[str], given: str = "") -> str:
    return subprocess.run(
        command, input=given, stdout=subprocess.PIPE, text=True, check=True
    ).stdout


def functions(path: str) -> Iterator[tuple[str, Listing]]:
    text = output_of([LLVM.format("objdump"), "-dC", "--no-show-raw-insn", path])
    parts = re.split(r"^[0-9a-f]+ <(.*)>:$", text, flags=re.MULTILINE)
    for name, body in zip(parts[1::2], parts[2::2]):
        lines = re.findall(r"^ +([0-9a-f]+):\s+(.*)$", body, flags=re.MULTILINE)
        short = re.sub(r"kiln::(host::)?|\(anonymous namespace\)::|^void |^int ", "", name)
        yield re.sub(r"(?<=[\w>])\(.*", "", short), {int(at, 16): line for at, line in lines}


def patch_loops(listing: Listing) -> Iterator[list[str]]:
    """Loops that add to every register of a patch and hold no other loop."""
    jumps = {at: int(m[2], 16) for at, line in listing.items() if (m := BRANCH.match(line))}
    backward = {at: to for at, to in jumps.items() if to < at}
    for end, begin in backward.items():
        body = [re.sub(r"0x\w+ <.*", ".", listing[at]) for at in listing if begin <= at <= end]
        sums = {line.split()[1] for line in body if line.startswith("fmla")}
        if len(sums) >= PATCH_REGISTERS and not any(begin <= at < end for at in backward):
            yield body


def fma_rate(loop: list[str]) -> float:
    flags = ["-mtriple=aarch64", "-mcpu=neoverse-v2", f"-iterations={ITERATIONS}"]
    report = output_of([LLVM.format("mca"), *flags], "\n".join(loop))
    cycles = int(re.findall(r"Total Cycles: +(\d+)", report)[0])
    return sum(line.startswith("fmla") for line in loop) * ITERATIONS / (FMA_PIPES * cycles)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("object")
    parser.add_argument("functions", help="a regular expression")
    arguments = parser.parse_args()
    rates = [
        (fma_rate(loop), name)
        for name, listing in functions(arguments.object)
        if re.search(arguments.functions, name)
        for loop in patch_loops(listing)
    ]
    for rate, name in rates:
        print(f"{rate:.2f} {name}")
    if not rates or min(rates)[0] < LEAST_RATE:
        raise SystemExit(f"no loop was found, or one is below {LEAST_RATE}")


if __name__ == "__main__":
    main()
