"""What recording costs the program that is recorded."""

import os
import statistics
import struct
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from measure import run_to_end
from workspace import ROOT

FIXED_WORK = "PYTHON -m timeit -n 100 -r 1 'sorted(map(str, range(100000)))'"
FIXED_JAVASCRIPT = "node generated.js 30000"
NEWER_PYTHON = ROOT / "build/pythons/3.15/bin/python"
UNPARSING = "-m timeit -n 20 -r 1 -s 'import argparse, ast; tree = ast.parse(open(argparse.__file__).read())' 'ast.unparse(tree)'"
ONLY_CALLS = "-m timeit -n 1 -r 1 -s 'fib = lambda n: n if n < 2 else fib(n - 1) + fib(n - 2)' 'fib(33)'"


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    unit: str
    limit: float = 0


def slowdowns(plain: str, *others: str) -> list[float]:
    """In percent, from runs that take turns. Each command writes its own time to `elapsed`."""

    def elapsed(command: str) -> float:
        run_to_end(command)
        return float(Path("elapsed").read_text())

    rounds = [[elapsed(command) for command in (plain, *others)] for _ in range(5)]
    base, *slowed = (float(statistics.median(times)) for times in zip(*rounds))
    return [100 * (seconds / base - 1) for seconds in slowed]


def recorder_cpu(as_user: str) -> Iterator[Figure]:
    every_core = f"sh -c 'seq {len(os.sched_getaffinity(0))} | xargs -P 0 -I each ./split 4'"
    Path("user/workload").unlink(missing_ok=True)
    total = run_to_end(f"{as_user}./prof record -g -o user/a -- time -f '%U %S' -o user/workload {every_core}").cpu_seconds
    workload = sum(map(float, Path("user/workload").read_text().split()))
    yield Figure("CPU time of record -g, with every core busy", 100 * (total / workload - 1), "%", 3)


def workload_slowdown(as_user: str) -> Iterator[Figure]:
    work = f"time -f %e -o elapsed {FIXED_WORK}"
    perf = "perf record --no-bpf-event -B -N -e cpu-clock -F 999 --call-graph dwarf"
    by_prof, by_perf = slowdowns(work, f"./prof record -e cpu-clock -g -o a -- {work}", f"{perf} -o b -- {work}")
    yield Figure("slowdown of python under prof record -g", by_prof, "%")
    yield Figure("slowdown of python under perf record --call-graph dwarf", by_perf, "%")


def size_of_last_feature(path: Path) -> int:
    data = path.read_bytes()
    data_offset, data_size = struct.unpack_from("QQ", data, 40)
    nr_features = int.from_bytes(data[72:104], "little").bit_count()
    return int(struct.unpack_from("QQ", data, data_offset + data_size + 16 * (nr_features - 1))[1])


def stored_names(as_user: str) -> Iterator[Figure]:
    """Names are stored once the workload has ended, in the highest feature."""
    run_to_end("./prof record -g -o a -- sh -c 'PYTHON mixed.py 10; date +%s.%N >ended'")
    yield Figure("time to store names and exit, after 10 s of python", 1000 * (time.time() - float(Path("ended").read_text())), " ms", 100)
    size = size_of_last_feature(Path("a"))
    yield Figure("size that those names add", 100 * size / (Path("a").stat().st_size - size), "%", 10)


def jit_map(as_user: str) -> Iterator[Figure]:
    commands = {"node by its JIT map, making 30,000 functions": FIXED_JAVASCRIPT}
    if NEWER_PYTHON.exists():
        commands["Python 3.13 by prof's hook, rewriting a module's source"] = f"{NEWER_PYTHON} {UNPARSING}"
        commands["Python 3.13 by prof's hook, doing nothing but calls"] = f"{NEWER_PYTHON} {ONLY_CALLS}"
    for name, command in commands.items():
        work = f"-o a -- time -f %e -o elapsed {command}"
        (slowdown,) = slowdowns(f"./prof record --no-jit {work}", f"./prof record --jit {work}")
        yield Figure(f"slowdown of {name}", slowdown, "%")


# Each takes the prefix that runs a command as an ordinary user.
OVERHEADS: dict[str, Callable[[str], Iterator[Figure]]] = {
    "overhead: recorder": recorder_cpu,
    "overhead: workload": workload_slowdown,
    "overhead: stored names": stored_names,
    "overhead: JIT map": jit_map,
}
