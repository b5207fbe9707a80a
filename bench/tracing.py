"""What tracing system calls costs, and how fast its recordings are read."""

import os
import shutil
from collections.abc import Callable, Iterator

from measure import run_once, run_repeatedly, run_to_end
from overhead import Figure
from workspace import find_peers

WITH_TRACEFS = "unshare -m sh -c 'mount -t tracefs none /sys/kernel/tracing 2>/dev/null; exec {}'"
TARGET_SPEED_UP = 15


def dd(calls: int) -> str:
    return f"dd if=/dev/zero of=/dev/null bs=1 count={calls // 2} status=none"


def perfs() -> list[str]:
    return [path for name, path in find_peers().items() if name in ("perf", "newest")]


def summary_of_dd() -> Iterator[Figure]:
    """Each tool is timed from its start to its end. strace is fastest on the same CPU as its program."""
    work = dd(1_000_000)
    alone, own = run_repeatedly(work).seconds, run_repeatedly(f"./prof trace -s -o /dev/null {work}").seconds
    peers = {"perf trace -s": min(run_to_end(WITH_TRACEFS.format(f"{perf} trace -s -o /dev/null {work}")).seconds for perf in perfs())}
    if shutil.which("strace"):
        peers["strace -c"] = run_to_end(f"taskset -c {min(os.sched_getaffinity(0))} strace -c -o /dev/null {work}").seconds
    for tool, seconds in {"trace -s": own, **peers}.items():
        yield Figure(f"time of dd bs=1 under {tool}", seconds / alone, "x")
    yield Figure("speed-up of trace -s over the faster of those", min(peers.values()) / own, "x", least=TARGET_SPEED_UP)


def reading_of_calls() -> Iterator[Figure]:
    run_to_end(f"./prof trace record -o calls {dd(1_000_000)}")
    for options in ("trace", "trace -s", "trace --json", "report --stdio -s syscall,path"):
        yield Figure(f"{options} on a recording of a million calls", 1000 * run_repeatedly(f"./prof {options} -i calls").seconds, " ms")
    run_to_end(WITH_TRACEFS.format(f"perf record -q -B -N --no-bpf-event -m 64M -e raw_syscalls:sys_enter,raw_syscalls:sys_exit -o calls {dd(1_000_000)}"))
    own = run_repeatedly("./prof trace -i calls -o /dev/null").seconds
    best = min(run_once(WITH_TRACEFS.format(f"{perf} trace -i calls -o /dev/null"), 20 * own).seconds for perf in perfs())
    yield Figure("trace on perf's recording of a million calls, against perf trace", best / own, "x", least=3)
    for name in ("calls", "calls.old"):
        os.unlink(name)


TRACE_OVERHEADS: dict[str, Callable[[], Iterator[Figure]]] = {"trace: dd": summary_of_dd, "trace: reading": reading_of_calls} if os.geteuid() == 0 else {}
