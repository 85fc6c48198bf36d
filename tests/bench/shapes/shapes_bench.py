#!/usr/bin/env python3
"""How the CPU time and memory of check, diff, tight and fix grow on awkward graphs.

Prints its table in docs/benchmarks.md. The shapes are those of the corpus's tools/shapes.py, and
the ones below. tight and fix get no time to search, so that only their preparation counts.
"""

import argparse
import itertools
import json
import os
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path

MAX_MEMORY_BYTES = 4_000_000_000
MAX_CPU_SECONDS = 60
# Below this, the clock's grain and the start of the process would decide a ratio.
LEAST_SECONDS = 0.01


def columns(doc, n):
    """Strided refs fill the columns of one tensor from two streams; then all of it is read."""
    m = n // 2
    doc.tensor("grid", 4 * 64 * m, kind="state")
    for i in range(m):
        ref = {"of": "grid", "offset": 64 * i, "rows": 4, "stride": 64 * m}
        doc.kernel([], [doc.tensor(f"c{i}", 4 * 64, None, ref=ref)], stream=i % 2)
    doc.kernel([f"c{m - 2}", f"c{m - 1}"], [])
    for _ in range(m):
        doc.kernel(["grid"], [])
    return []


def pipeline(doc, n):
    """One long loop without a barrier, in which a copy stream feeds a compute stream."""
    for i in range(n // 2):
        doc.kernel([], [doc.tensor(f"t{i}")], stream=0)
        doc.kernel([f"t{i}"], [], stream=1)
    last = doc.k[-1]["id"]
    doc.g["regions"] = [{"loop": {"first": "k0", "last": last}, "barrier": False}]
    doc.g["syncs"] = [{"from": last, "to": "k0", "next_trip": True}]
    return []


def pipeline_bad(doc, n):
    pipeline(doc, n)
    del doc.g["syncs"]
    return []


def kvparallel(doc, n):
    """A parallel executor fills the rows of a cache, joins, and reads it from many kernels."""
    m = n // 2
    doc.g["ordered_by"] = ["data"]
    doc.tensor("kv", 64 * m, kind="state")
    for i in range(m):
        doc.kernel([], [doc.tensor(f"r{i}", 64, None, ref={"of": "kv", "offset": 64 * i})])
    doc.kernel([f"r{i}" for i in range(m)], [doc.tensor("ready")])
    for _ in range(m):
        doc.kernel(["ready", "kv"], [])
    return []


def kvreused(doc, n):
    """Two streams read ever longer views of a cache; small tensors then take its bytes."""
    m = n // 2
    doc.kernel([], [doc.tensor("kv", 64 * m)])
    for i in range(m):
        view = doc.tensor(f"v{i}", 64 * (i + 1), None, view={"of": "kv", "offset": 0})
        doc.kernel([view], [doc.tensor(f"t{i}")], stream=i % 2)
    doc.kernel([f"t{m - 2}", f"t{m - 1}"], [])
    for i in range(m):
        doc.kernel([], [doc.tensor(f"s{i}", 64, 64 * i)])
    return []


def twocaches_bad(doc, n):
    """A key cache and a value cache on the same bytes, with a kernel on a second stream."""
    m, before = n // 3, []
    for cache in "kv":
        doc.tensor(cache, 64 * m, 0, kind="state")
    doc.top = 64 * m
    for i in range(m):
        inputs = []
        for cache in "kv":
            row = doc.tensor(f"{cache}r{i}", 64, None, ref={"of": cache, "offset": 64 * i})
            doc.kernel(before, [row])
            view = {"of": cache, "offset": 0}
            inputs += [row, doc.tensor(f"{cache}v{i}", 64 * (i + 1), None, view=view)]
        before = [doc.tensor(f"t{i}")]
        doc.kernel(inputs, before)
    doc.kernel([], [doc.tensor("side")], stream=1)
    return before


def slices(doc, n):
    """Each slice of one buffer is a view that an output overwrites in place."""
    doc.kernel([], [doc.tensor("flat", 64 * n)])
    for i in range(n):
        view = doc.tensor(f"v{i}", 64, None, view={"of": "flat", "offset": 64 * i})
        doc.kernel([view], [doc.tensor(f"t{i}", 64, 64 * i, may_overwrite=[view])])
    return []


OWN_SHAPES = [columns, pipeline, pipeline_bad, kvparallel, kvreused, twocaches_bad, slices]


def write_document(tool, shape, count, path):
    """In a child, so that the generator's memory counts towards no later figure."""
    if path.exists():
        return
    if os.fork() == 0:
        doc = tool["Doc"]()
        path.write_text(json.dumps(doc.out(shape(doc, count)), separators=(",", ":")))
        os._exit(0)
    os.wait()


def measure(command):
    """CPU seconds and peak megabytes; None if the run passed a limit."""
    limits = ["prlimit", f"--as={MAX_MEMORY_BYTES}", f"--cpu={MAX_CPU_SECONDS}"]
    with subprocess.Popen(
        limits + command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    ) as child:
        out_of_memory = any(b"not enough memory" in line for line in child.stderr)
        _, status, usage = os.wait4(child.pid, 0)
    if out_of_memory or not os.WIFEXITED(status):
        return None
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


def growth(costs):
    """The worst factors from one size to the next."""
    if None in costs:
        return "failed"
    steps = list(itertools.pairwise(costs))
    cpu = max(large[0] / max(small[0], LEAST_SECONDS) for small, large in steps)
    memory = max(large[1] / small[1] for small, large in steps)
    return f"{costs[-1][0]:.2f} s, ×{cpu:.0f}, ×{memory:.0f}"


def commands(program, path, smaller):
    return {
        "check": [program, "check", "--format", "json", path],
        "diff": [program, "diff", "--format", "json", smaller, path],
        "tight": [program, "plan", "--time-limit", "0", path],
        "fix": [program, "fix", "--time-limit", "0", path],
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="a release build of memreuse")
    parser.add_argument("shapes", nargs="*", help="all of them by default")
    parser.add_argument("--sizes", type=int, nargs=3, default=[1000, 10_000, 100_000])
    parser.add_argument("--keep", type=Path, help="a folder that keeps the documents")
    arguments = parser.parse_args()
    if "MEMREUSE_CORPUS" not in os.environ:
        sys.exit("set MEMREUSE_CORPUS")
    tool = runpy.run_path(str(Path(os.environ["MEMREUSE_CORPUS"], "tools", "shapes.py")))
    shapes = [each for each in tool.values() if getattr(each, "__code__", None)] + OWN_SHAPES
    print(f"| Shape | Check at {arguments.sizes[1]:,}, MB | `check` | `diff` | `tight` | `fix` |")
    print("|---|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        for shape in shapes:
            if arguments.shapes and shape.__name__ not in arguments.shapes:
                continue
            costs = {}
            for size in arguments.sizes:
                counts = [size, size - size // 100]
                paths = [folder / f"{shape.__name__}.{count}.json" for count in counts]
                for count, path in zip(counts, paths, strict=True):
                    write_document(tool, shape, count, path)
                for name, command in commands(arguments.program, *paths).items():
                    costs.setdefault(name, []).append(measure(command))
            middle = costs["check"][1]
            cells = [f"{middle[1]:.0f}" if middle else "failed", *map(growth, costs.values())]
            print(f"| `{shape.__name__}` | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
