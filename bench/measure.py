"""Runs one command and says what it cost."""

import json
import os
import resource
import shlex
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

AS_USER = "setpriv --reuid=65534 --regid=65534 --clear-groups " if os.geteuid() == 0 else ""
LONGEST_RUN_S = 40
TIMEOUT_STATUSES = (124, 137)


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    megabytes: float
    was_stopped: bool


class Failed(Exception):
    pass


def expand(command: str) -> str:
    return command.replace("PYTHON", sys.executable)


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run_once(command: str, limit_s: float = LONGEST_RUN_S) -> Cost:
    watched = f"time -f %M -o usage timeout --foreground -k 1 {limit_s} {expand(command)}"
    cpu_before, before = children_cpu_seconds(), time.monotonic()
    # perf top spins on an input that is at its end, so every command gets one that stays open.
    with subprocess.Popen(shlex.split(watched), stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        status = process.wait()
    seconds = time.monotonic() - before
    if status and status not in TIMEOUT_STATUSES:
        raise Failed(f"exit status {status} from {command}")
    kilobytes = int(Path("usage").read_text().split()[-1])
    return Cost(seconds, children_cpu_seconds() - cpu_before, kilobytes / 1024, status != 0)


def run_to_end(command: str) -> Cost:
    cost = run_once(command)
    if cost.was_stopped:
        raise Failed(f"over {LONGEST_RUN_S} s for {command}")
    return cost


def run_repeatedly(command: str, limit_s: float = LONGEST_RUN_S, as_user: str = "") -> Cost:
    """The first run gives the memory, and the time too if it takes long. Becoming a user is not timed."""
    first = run_once(as_user + command, limit_s)
    if first.was_stopped or first.seconds > 1.5:
        return first
    runs = max(3, min(30, int(0.6 / first.seconds)))
    times = Path("user/times.json")
    times.unlink(missing_ok=True)
    timer = subprocess.run([*shlex.split(as_user), "hyperfine", "-N", "--runs", str(runs), "--export-json", str(times), expand(command)], capture_output=True, check=False)
    if timer.returncode:
        raise Failed(f"hyperfine failed on {command}")
    median = json.loads(times.read_text())["results"][0]["median"]
    return Cost(median, first.cpu_seconds, first.megabytes, False)
