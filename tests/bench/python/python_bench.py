"""The CPU of memreuse.check on dicts, as a ratio to the C++ library's on the same documents.

python3 tests/bench/python/python_bench.py build/bin/library_bench
"""

import json
import random
import subprocess
import sys
import time

import memreuse

CHECKS = 10_000
TENSORS = 20
ROUNDS = 5


def make_document(seed):
    """A graph with skip connections and a first-fit plan; every tenth has a moved tensor."""
    rng = random.Random(seed)
    names = [f"t{i}" for i in range(TENSORS)]
    graph = {
        "tensors": [{"id": name, "size": 16 * rng.randint(1, 256)} for name in names],
        "kernels": [
            {
                "id": f"k{i}",
                "op": "Add",
                "inputs": [names[i - 1], rng.choice(names[:i])] if i else [],
                "outputs": [name],
            }
            for i, name in enumerate(names)
        ],
        "outputs": names[-1:],
    }
    document = memreuse.plan({"graph": graph}, planner="first-fit")
    if seed % 10 == 0:
        rng.choice(document["plan"]["placements"])["offset"] = 0
    return document


def verdict_only(document):
    return memreuse.check(document).passed


def with_fields(document):
    report = memreuse.check(document)
    return len(report.findings) + report.arenas[0].size > 0 and report.passed


def time_python(check, documents):
    start = time.process_time()
    passed = sum(map(check, documents))
    return time.process_time() - start, passed


def time_library(program, documents):
    lines = "\n".join(json.dumps(document, separators=(",", ":")) for document in documents)
    run = subprocess.run([program], input=lines, text=True, capture_output=True, check=True)
    seconds, passed = run.stdout.split()
    return float(seconds), int(passed)


def main(program):
    documents = [make_document(seed) for seed in range(CHECKS)]
    rows = {
        "CheckBytes() in C++": lambda: time_library(program, documents),
        "check(dict).passed": lambda: time_python(verdict_only, documents),
        "the same, and its findings and arenas": lambda: time_python(with_fields, documents),
    }
    rounds = [[measure() for measure in rows.values()] for _ in range(ROUNDS)]
    best = [min(column) for column in zip(*rounds, strict=True)]
    if len({passed for each in rounds for _, passed in each}) != 1:
        sys.exit(f"the verdicts differ: {rounds}")
    print(f"{CHECKS:,} documents of {TENSORS} tensors, of which {best[0][1]:,} pass")
    for name, (seconds, _) in zip(rows, best, strict=True):
        print(f"{name:40} {seconds:6.3f} s of CPU {seconds / best[0][0]:5.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
