"""What record --heap costs a program, beside heaptrack and jemalloc's profiler."""

import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from measure import run_to_end
from overhead import ELAPSED, Figure, median_of, slowdowns, timed
from workspace import ROOT

PROF = "./prof record --heap -o a --"
HEAPTRACK = "heaptrack -o peer"


def jemalloc(profiles: bool) -> str | None:
    found = sorted(Path("/usr/lib").glob("*/libjemalloc.so.2"))
    settings = " MALLOC_CONF=prof:true,prof_final:true,prof_prefix:user/jemalloc" * profiles
    return f"env LD_PRELOAD={found[0]}{settings}" if found else None


def beside_heaptrack(title: str, work: str) -> Iterator[Figure]:
    """heaptrack follows no children, so the program is started by it directly, and timed with it."""
    if not shutil.which("heaptrack"):
        print("heaptrack is left out: it needs `make setup bench`", file=sys.stderr)
        return
    plain = run_to_end(work).seconds
    yield Figure(f"time of {title} under heaptrack", run_to_end(f"{HEAPTRACK} {work}").seconds / plain, "x")
    run_to_end(f"{PROF} {work}")
    peer = max(Path().glob("peer.*"), key=os.path.getmtime)
    yield Figure(f"size of prof's file of {title}, against heaptrack's", 100 * Path("a").stat().st_size / peer.stat().st_size, "%", most=10)


def compare(title: str, work: str, most: float) -> Iterator[Figure]:
    """`work` writes its own time. Over jemalloc, both profilers are compared with jemalloc alone."""
    yield median_of(f"slowdown of {title} under record --heap", slowdowns(work, f"{PROF} {work}")[0], "%", most=most)
    plain, profiling = jemalloc(False), jemalloc(True)
    if not plain:
        print("jemalloc is left out: it needs `make setup bench`", file=sys.stderr)
        return
    by_prof, by_jemalloc = slowdowns(f"{plain} {work}", f"{plain} {PROF} {work}", f"{profiling} {work}", rounds=7)
    yield median_of(f"slowdown of {title} over jemalloc, under record --heap", by_prof, "%")
    yield median_of(f"slowdown of {title} under jemalloc's own profiler", by_jemalloc, "%")


def malloc_loop() -> Iterator[Figure]:
    yield from compare("a malloc loop", timed("./malloc-loop 30"), 10)
    yield from beside_heaptrack("a malloc loop", "./malloc-loop 3")


def compiler() -> Iterator[Figure]:
    run_to_end(f"g++ -std=c++17 -E -o unit.ii {ROOT}/tests/workloads/contended.cc")
    work = f"{subprocess.getoutput('g++ -print-prog-name=cc1plus')} -quiet -std=c++17 -O2 unit.ii -o /dev/null"
    yield from compare("g++", timed(work), 3)
    yield from beside_heaptrack("g++", work)


def python() -> Iterator[Figure]:
    yield from compare("Python", f"/usr/bin/python3 trees.py {ELAPSED} 8", 3)


HEAP_OVERHEADS: dict[str, Callable[[], Iterator[Figure]]] = {
    "overhead: heap, malloc loop": malloc_loop,
    "overhead: heap, g++": compiler,
    "overhead: heap, Python": python,
}
