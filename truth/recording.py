"""Runs one case under one profiler, and returns the profile together with the truth."""

import contextlib
import os
import re
import shlex
import subprocess
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from cases import Account, Case
from measure import AS_USER, Failed

LONGEST_RUN_S = 120
STARTED_UP_S = 0.03  # of CPU time

Stack = tuple[str, ...]  # outermost first


@dataclass(frozen=True)
class Run:
    case: Case
    account: Account
    is_attached: bool
    by_perf: bool = False


@dataclass(frozen=True)
class Recording:
    stacks: list[tuple[Stack, float]]  # with seconds
    cpu_seconds: float  # as the kernel counted them
    parts: dict[str, float]  # as the workload timed them
    peer: dict[str, int]  # the samples of each function, as the runtime's own profiler took them


class Runner:
    """In a folder of its own. A script's reader gets another CPU, since on the same one a late read would pass."""

    def __init__(self, run: Run, folder: Path, cpus: tuple[int, int]) -> None:
        self.run, self.folder = run, folder
        self.as_account = [] if run.account is Account.ROOT else shlex.split(AS_USER)
        self.pin_target, self.pin_profiler = (["taskset", "-c", str(cpu)] if run.case.python else [] for cpu in cpus)
        command = run.case.command.replace("PYTHON", f"../pythons/{run.case.python}/bin/python3").replace("RUNTIME", f"../{run.case.runtime}")
        self.workload = [*self.pin_target, *shlex.split(command)]

    @contextlib.contextmanager
    def start(self, command: list[str], needs_own_pid: bool = False) -> Iterator["subprocess.Popen[str]"]:
        """Leaving the block ends the command's input, and waits for it to succeed."""
        limited = [] if needs_own_pid else ["timeout", "-s", "KILL", str(LONGEST_RUN_S)]
        with tempfile.TemporaryFile("w+") as errors:
            with subprocess.Popen(
                [*limited, *self.as_account, *command], cwd=self.folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=errors, text=True, errors="replace"
            ) as process:
                yield process
            if process.returncode:
                errors.seek(0)
                raise Failed(f"exit status {process.returncode} from {shlex.join(command)}: {' '.join(errors.read().split())[-300:]}")

    def output_of(self, command: list[str]) -> str:
        with self.start(command) as process:
            return process.communicate()[0]

    def recorder(self) -> list[str]:
        if self.run.by_perf:
            event = "cpu-clock" if self.run.account is Account.ROOT else "cpu-clock:u --user-callchains"
            return shlex.split(f"perf record --no-bpf-event -B -N -o perf.data -e {event} {self.run.case.perf}")
        blocked = ["../no-perf-events"] if self.run.account is Account.PTRACE else []
        return [*self.pin_profiler, *blocked, "../prof", "record", "-g", "-o", "perf.data", "-e", "cpu-clock"]

    def launch(self) -> tuple[str, float]:
        """Returns what the workload printed, and its CPU time."""
        printed = self.output_of([*self.recorder(), "--", "../cpu-time", "seconds", *self.workload])
        return printed, float((self.folder / "seconds").read_text())

    def attach(self) -> tuple[str, float]:
        with self.start(self.workload, needs_own_pid=True) as target:
            assert target.stdin and target.stdout
            awaits_profiler = self.run.case.has_parts or self.run.case.has_peer
            if awaits_profiler:
                target.stdout.readline()
            while not awaits_profiler and cpu_seconds_of(target.pid) < STARTED_UP_S and not has_ended(target.pid):
                time.sleep(0.005)
            # The recorder starts its command once it is sampling.
            with self.start([*self.recorder(), "-p", str(target.pid), "--", "sh", "-c", "echo; exec cat"]) as recorder:
                assert recorder.stdout
                recorder.stdout.readline()
                before = cpu_seconds_of(target.pid)
                target.stdin.close()
                printed = target.stdout.read()
                os.waitid(os.P_PID, target.pid, os.WEXITED | os.WNOWAIT)
                return printed, cpu_seconds_of(target.pid) - before

    def stacks_of_prof(self) -> Iterator[tuple[Stack, float]]:
        for line in self.output_of(["../prof", "export", "-i", "perf.data", "--format", "folded", "--no-inline", "-o", "-"]).splitlines():
            frames, nanoseconds = line.rsplit(" ", 1)
            yield tuple(map(plain_name, frames.split(";")[1:])), int(nanoseconds) / 1e9

    def stacks_of_perf(self) -> Iterator[tuple[Stack, float]]:
        for sample in self.output_of(["perf", "script", "-i", "perf.data", "--no-inline", "-F", "period,ip,sym"]).split("\n\n"):
            if sample.strip():
                nanoseconds, *frames = sample.strip().splitlines()
                yield tuple(frame.split(maxsplit=1)[-1] for frame in reversed(frames)), int(nanoseconds) / 1e9


def plain_name(function: str) -> str:
    """A Java method loses its types, and in Parts.java its class."""
    method = re.fullmatch(r"\S+ (\S+\.[^\s.]+)\(.*\)", function)
    return method[1].removeprefix("Parts.") if method else function


def cpu_seconds_of(pid: int) -> float:
    """Python lacks clock_getcpuclockid(), which makes this id."""
    return time.clock_gettime(~pid << 3 | 2)


def has_ended(pid: int) -> bool:
    return os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT | os.WNOHANG) is not None


def record(run: Run, programs: Path, cpus: tuple[int, int]) -> Recording:
    with tempfile.TemporaryDirectory(dir=programs) as folder:
        os.chmod(folder, 0o777)
        runner = Runner(run, Path(folder), cpus)
        printed, cpu_seconds = runner.attach() if run.is_attached else runner.launch()
        stacks = list(runner.stacks_of_perf() if run.by_perf else runner.stacks_of_prof())
    parts = {name: float(seconds) for name, seconds in re.findall(r"^(\w+_from_\w+) ([\d.]+)$", printed, re.MULTILINE)}
    peer = {name: int(count) for count, name in re.findall(r"^peer (\d+) (.+)$", printed, re.MULTILINE)}
    if not stacks:
        raise Failed("the profile is empty")
    if run.case.has_parts and not parts:
        raise Failed("the workload gave no times")
    if run.case.has_peer and not peer:
        raise Failed("the runtime's own profiler gave no samples")
    return Recording(stacks, cpu_seconds, parts, peer)
