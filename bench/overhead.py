"""What recording costs the program that is recorded."""

import functools
import os
import statistics
import struct
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from measure import AS_USER, Failed, run_to_end
from table import Cells
from workspace import ROOT, WORK, make_inputs, provide_python, provide_runtime

ELAPSED = Path("user/elapsed")
ROUNDS = 21
PY_SPY = ROOT / "build/peers/bin/py-spy"
PY_SPY_VERSION = "3.11"  # of Python
BUSY_ROUND = 128 * 50  # samples: 128 CPUs at 999 Hz, for 50 ms


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    unit: str
    most: float = 0
    least: float = 0
    quartiles: tuple[float, float] | None = None

    def cells(self) -> Cells:
        digits = 2 if self.unit == "x" else 1
        measured = f"{self.value:.{digits}f}{self.unit}" + (" ({:.{digits}f} to {:.{digits}f})".format(*self.quartiles, digits=digits) if self.quartiles else "")
        if not self.most and not self.least:
            return [self.name, measured]
        target, is_met = (f"at most {self.most:g}", self.value <= self.most) if self.most else (f"at least {self.least:g}", self.value >= self.least)
        return [self.name, measured, target + self.unit, "met" if is_met else "**missed**"]


def median_of(name: str, values: list[float], unit: str, most: float = 0, least: float = 0) -> Figure:
    low, median, high = statistics.quantiles(values, n=4, method="inclusive")
    return Figure(name, median, unit, most, least, (low, high))


def timed(command: str) -> str:
    """From within, which leaves out the profiler's start and end."""
    return f"bash -c 'TIMEFORMAT=%R; {{ time {command}; }} 2>{ELAPSED}'"


def slowdowns(plain: str, *others: str, rounds: int = ROUNDS) -> list[list[float]]:
    """In percent, for each round, in which all commands run once. Each writes its own time to ELAPSED."""

    def elapsed(command: str) -> float:
        ELAPSED.unlink(missing_ok=True)
        run_to_end(command)
        return float(ELAPSED.read_text())

    bases, *slowed = zip(*([elapsed(command) for command in (plain, *others)] for _ in range(rounds)))
    return [[100 * (seconds / base - 1) for seconds, base in zip(times, bases)] for times in slowed]


def recorder_cpu() -> Iterator[Figure]:
    every_core = f"sh -c 'seq {len(os.sched_getaffinity(0))} | xargs -P 0 -I each ./split 4'"
    Path("user/workload").unlink(missing_ok=True)
    total = run_to_end(f"{AS_USER}./prof record -g -o user/a -- time -f '%U %S' -o user/workload {every_core}").cpu_seconds
    workload = sum(map(float, Path("user/workload").read_text().split()))
    yield Figure("CPU time of record -g, with every core busy", 100 * (total / workload - 1), "%", 3)


def native_slowdown() -> Iterator[Figure]:
    work = timed("./fixed-work 15000")
    perf = "perf record --no-bpf-event -B -N -e cpu-clock -F 999 --call-graph dwarf"
    by_prof, by_perf = slowdowns(work, f"./prof record -e cpu-clock -g -o a -- {work}", f"{perf} -o b -- {work}")
    yield median_of("slowdown of a C program under record -g", by_prof, "%", most=3)
    yield median_of("the same under perf record --call-graph dwarf", by_perf, "%")


def python_slowdown(version: str) -> Iterator[Figure]:
    python = provide_python(version, WORK) or (provide_python("system", WORK) if version == PY_SPY_VERSION else None)
    if not python:
        print(f"Python {version} is left out: it needs `make setup bench` with micromamba", file=sys.stderr)
        return
    cpus = sorted(os.sched_getaffinity(0))
    trees, apart = f"taskset -c {cpus[0]} {python} trees.py {ELAPSED}", f"taskset -c {cpus[-1]}"
    work = f"{trees} 10"
    name = f"slowdown of Python {python.parent.parent.name}"
    by_user, by_root = slowdowns(work, f"{AS_USER}{apart} ./prof record -g -o user/python -- {work}", f"{apart} ./prof record -g -F 999 -o a -- {work}")
    if os.geteuid() == 0:
        yield median_of(f"{name} under record -g, as root at 999 Hz", by_root, "%", most=3)
    yield median_of(f"{name} under record -g, as a user", by_user, "%", most=5)
    if version == PY_SPY_VERSION and PY_SPY.exists():
        rates, work = (100, 999), f"{trees} 1"  # all of it would take a minute
        # It fails now and then as its child ends. If the child did not run, there is no time to read.
        by_rate = slowdowns(work, *(f"sh -c '{apart} {PY_SPY} record --native -r {rate} -o b -- {work}; test -s {ELAPSED}'" for rate in rates), rounds=3)
        yield from (median_of(f"{name} under py-spy --native at {rate} Hz", values, "%") for rate, values in zip(rates, by_rate))


class Stages(NamedTuple):
    """The microseconds that a sample takes in each part of the live path."""

    drain: float
    order: float
    finish: float
    note: float


def runtime_slowdown(title: str, program: str, arguments: str, preparation: str = "true") -> Iterator[Figure]:
    """RUNTIME in the preparation stands for the program."""
    runtime = provide_runtime(program, WORK)
    if not runtime:
        print(f"{title} is left out: it needs `make setup bench` with micromamba", file=sys.stderr)
        return
    run_to_end(preparation.replace("RUNTIME", str(runtime)))
    work = f"{runtime} {arguments}"
    by_user, by_root = slowdowns(work, f"{AS_USER}./prof record -g -o user/runtime -- {work}", f"./prof record -g -o a -- {work}")
    if os.geteuid() == 0:
        yield median_of(f"slowdown of {title} under record -g, as root", by_root, "%", most=3)
    yield median_of(f"slowdown of {title} under record -g, as a user", by_user, "%", most=5)


def java_slowdown(version: str) -> Iterator[Figure]:
    return runtime_slowdown(f"Java {version}", f"javas/{version}/bin/java", f"Trees {ELAPSED} 1000", "RUNTIMEc Trees.java")


def node_slowdown(version: str) -> Iterator[Figure]:
    return runtime_slowdown(f"node {version}", f"nodes/{version}/bin/node", f"trees.js {ELAPSED} 600")


def finishing() -> Iterator[Figure]:
    """The first pass meets every address for the first time. The second is a long recording's steady state."""

    def microseconds(workers: int) -> list[Stages]:
        command = f"PROF_WORKERS={workers} {ROOT}/build/bench/replay compiler.data {BUSY_ROUND}"
        status, output = subprocess.getstatusoutput(command)
        if status:
            raise Failed(f"{command}: {output}")
        return [Stages(*map(float, line.split())) for line in output.splitlines()]

    make_inputs("compiler.data")
    pairs = [(microseconds(1), microseconds(2)) for _ in range(ROUNDS)]
    for index, code, least in (1, "known", 1.7), (0, "new", 0):
        yield median_of(f"finishing a sample of g++, in {code} code", [one[index].finish for one, _ in pairs], " µs")
        yield median_of(f"two workers against one, in {code} code", [one[index].finish / two[index].finish for one, two in pairs], "x", least=least)
    steady = [one[1] for one, _ in pairs]
    work = [stages.order + stages.finish + stages.note for stages in steady]
    yield median_of("draining that sample, on a thread of its own", [stages.drain for stages in steady], " µs")
    yield median_of("ordering, finishing and noting it, in known code", work, " µs")
    yield median_of("CPUs at 999 Hz that one worker serves", [1e6 / 999 / each for each in work], "", least=250)


def size_of_last_feature(path: Path) -> int:
    data = path.read_bytes()
    data_offset, data_size = struct.unpack_from("QQ", data, 40)
    nr_features = int.from_bytes(data[72:104], "little").bit_count()
    return int(struct.unpack_from("QQ", data, data_offset + data_size + 16 * (nr_features - 1))[1])


def stored_names() -> Iterator[Figure]:
    """Names are stored once the workload has ended, in the highest feature."""
    run_to_end("./prof record -g -o a -- sh -c 'PYTHON mixed.py 10; date +%s.%N >ended'")
    yield Figure("time to store names and exit, after 10 s of python", 1000 * (time.time() - float(Path("ended").read_text())), " ms", 100)
    size = size_of_last_feature(Path("a"))
    yield Figure("size that those names add", 100 * size / (Path("a").stat().st_size - size), "%", 10)


OVERHEADS: dict[str, Callable[[], Iterator[Figure]]] = {
    "overhead: recorder": recorder_cpu,
    "overhead: native": native_slowdown,
    **{f"overhead: Python {version}": functools.partial(python_slowdown, version) for version in ("3.8", "3.11", "3.15")},
    **{f"overhead: Java {version}": functools.partial(java_slowdown, version) for version in ("11", "25")},
    **{f"overhead: node {version}": functools.partial(node_slowdown, version) for version in ("18", "26")},
    "overhead: finishing": finishing,
    "overhead: stored names": stored_names,
}
