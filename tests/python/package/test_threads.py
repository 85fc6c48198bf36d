import json
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import memreuse

# Mixed alignments put the lower bound out of reach, so `tight` takes all the time that it is given.
SEARCH = """
import random, signal, threading, time, memreuse
signal.signal(signal.SIGINT, signal.default_int_handler)
rng = random.Random(1)
graph = {"tensors": [
    {"id": str(i), "size": rng.randrange(1, 1000), "alignment": 2 ** rng.randrange(10),
     "live": [[at, at + rng.randrange(1, 60)]]}
    for i, at in enumerate(rng.choices(range(100), k=500))]}
def announce(start=time.process_time()):
    while time.process_time() < start + 0.5:
        time.sleep(0.01)
    print("searching", flush=True)
threading.Thread(target=announce, daemon=True).start()
try:
    %s
except KeyboardInterrupt:
    print("interrupted", memreuse.check(graph, planner="bump").verdict)
"""


@pytest.mark.parametrize("call", ["plan", "compare"])
def test_ctrl_c_ends_a_search(call):
    script = SEARCH % f"memreuse.{call}(graph, time_limit=300)"
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as child:
        try:
            assert child.stdout.readline() == b"searching\n"
            child.send_signal(signal.SIGINT)
            # Python does not exit while the search's thread runs.
            assert child.communicate(timeout=120)[0] == b"interrupted pass\n"
        finally:
            child.kill()


def test_other_threads_run_during_a_check(example, tmp_path):
    pipe = tmp_path / "plan.json"
    os.mkfifo(pipe)

    def write():
        # More than a pipe holds, in many calls that each need the GIL.
        with open(pipe, "wb", buffering=0) as out:
            out.write(json.dumps(example("attention")).encode())
            out.writelines([b" " * 1000] * 1000)

    writer = threading.Thread(target=write)
    writer.start()
    assert memreuse.check(pipe).passed
    writer.join()


def test_many_threads_check_at_once(example):
    documents = [example("attention"), example("attention_faulty")] * 100
    with ThreadPoolExecutor(8) as pool:
        reports = list(pool.map(lambda document: str(memreuse.check(document)), documents))
    assert reports == [str(memreuse.check(document)) for document in documents]
