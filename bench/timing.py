"""What prof latency adds to each call, beside bpftrace with the kernel's return probes."""

import os
import re
import shutil
import statistics
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from measure import AS_USER, Failed
from overhead import Figure
from tracing import WITH_TRACEFS
from waits import output_of

ROUNDS, CALLS = 3, 40_000
SHAPES = {
    "increment": "with no frame",
    "look_up": "that returns after a branch",
    "sum_up": "that returns after a loop",
    "wrap": "that starts with a push and returns after a call",
    "malloc": "in glibc, malloc",
}
SCRIPT = "uprobe:PLACE { @start[tid] = nsecs; } uretprobe:PLACE /@start[tid]/ { @ns = hist(nsecs - @start[tid]); delete(@start[tid]); }"


def microseconds(command: str) -> float:
    """By the workload's own CPU time, which leaves out the tool's start and end."""
    times = [re.findall(r"(\d+) ns a call", output_of(command)) for _ in range(ROUNDS)]
    if not all(times):
        raise Failed(f"no time from {command}")
    return statistics.median(int(found[0]) for found in times) / 1000


def under_prof(function: str, as_user: str = "") -> float:
    return microseconds(f"{as_user}./prof latency {function} -- ./call-shapes {function} {CALLS}")


def under_bpftrace(function: str) -> float:
    Path("script.bt").write_text(SCRIPT.replace("PLACE", f"{'libc' if function == 'malloc' else './call-shapes'}:{function}"))
    return microseconds(WITH_TRACEFS.format(f'bpftrace script.bt -c "./call-shapes {function} {CALLS}"'))


def cost_of_calls() -> Iterator[Figure]:
    yield Figure("latency without root, for each call", under_prof("wrap", AS_USER), " µs")
    if os.geteuid() != 0:
        return
    if not shutil.which("bpftrace"):
        print("root's rows of latency are left out: they need bpftrace", file=sys.stderr)
        return
    for function, shape in SHAPES.items():
        own = under_prof(function)
        yield Figure(f"latency of a function {shape}, for each call", own, " µs")
        yield Figure(f"latency of a function {shape}, against bpftrace", own / under_bpftrace(function), "x", most=1)


TIMING_OVERHEADS: dict[str, Callable[[], Iterator[Figure]]] = {"latency: cost": cost_of_calls}
