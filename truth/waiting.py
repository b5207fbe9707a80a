"""The rows about waiting: locks' holders, critical paths, and windows of time."""

import json
import os
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from cases import Account
from measure import AS_USER, Failed
from table import Cells, verdict

TITLES = ["Waiting", "As", "Figure", "Measured", "Target", "Result"]
LONGEST_RUN_S = 120
NO_CPU = "[waiting for a CPU]"


@dataclass(frozen=True)
class Figure:
    name: str
    percent: float
    lowest: float = 0
    highest: float | None = None

    def is_met(self) -> bool:
        return self.lowest <= self.percent and (self.highest is None or self.percent <= self.highest)

    def target(self) -> str:
        return f"At least {self.lowest:g}" if self.highest is None else f"{self.lowest:g} to {self.highest:g}" if self.highest else "0"


class Shell:
    """Runs commands in a folder next to the programs."""

    def __init__(self, folder: Path, account: Account) -> None:
        self.folder = folder
        self.as_account = [] if account is Account.ROOT else shlex.split(AS_USER)

    def __call__(self, script: str) -> str:
        command = ["timeout", "-s", "KILL", str(LONGEST_RUN_S), *self.as_account, "bash", "-ec", script]
        done = subprocess.run(command, cwd=self.folder, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
        if done.returncode:
            raise Failed(f"exit status {done.returncode} from {script}: {' '.join(done.stderr.split())[-300:]}")
        return done.stdout

    def folded(self, options: str) -> list[tuple[list[str], float]]:
        """Each stack begins with its command, and has its seconds."""
        lines = (line.rsplit(" ", 1) for line in self(f"../prof export --format folded {options}").splitlines())
        return [(frames.split(";"), int(nanoseconds) / 1e9) for frames, nanoseconds in lines]


def blame_of(printed: str, lock: str) -> Iterator[Figure]:
    """The share is 0 unless the contended lock comes first."""
    first = json.loads(printed.splitlines()[0]) if printed else {"name": ""}
    blamed = 0.0
    if lock in first["name"]:
        blamed = sum(holder["waited_ns"] for holder in first["holders"] if any("rebuild_table" in frame for frame in holder["stack"])) / first["waited_ns"]
    yield Figure("Blamed on the holder's function", 100 * blamed, lowest=90)


def launched(command: str, lock: str = "table_lock", build: str = "") -> Callable[[Shell], Iterator[Figure]]:
    return lambda shell: blame_of(shell(f"{build}\n../prof lock contention --json -- {command}"), lock)


def briefly_held(shell: Shell) -> Iterator[Figure]:
    """Waking the next holder takes much of the time here, during which the lock is free."""
    first = json.loads(shell("../prof lock contention --json -- ../contended mutex 300 1").splitlines()[0])
    held = [holder for holder in first["holders"] if not (holder["stack"][0] == NO_CPU and "pthread_mutex_lock" in holder["stack"])]
    blamed = sum(holder["waited_ns"] for holder in held if "rebuild_table" in holder["stack"])
    yield Figure("The same, apart from handovers", 100 * blamed / sum(holder["waited_ns"] for holder in held), lowest=90)


def attached(shell: Shell) -> Iterator[Figure]:
    """The recorder starts its command once it is sampling. That ends the workload's input, and awaits its exit."""
    script = """
        mkfifo input output
        ../contended mutex 30 <input >output &
        exec 3>input 4<output
        ../prof lock contention --json -p $! -- sh -c 'echo >&3; cat <&4'
    """
    return blame_of(shell(script), "table_lock")


def relay(shell: Shell) -> Iterator[Figure]:
    client, elapsed, computed = shell("../prof record -g --off-cpu -- ../relay 100").split()
    path = shell.folded(f"--critical-path {client}")
    total = sum(seconds for _, seconds in path)
    answering = sum(seconds for stack, seconds in path if stack[0] == "back-end" and "compute_answer" in stack and stack[-1] != NO_CPU)
    yield Figure("Of the back end's true share", 100 * answering / total / (float(computed) / float(elapsed)), lowest=90, highest=110)
    yield Figure("The bystander's share", 100 * sum(seconds for stack, seconds in path if stack[0] == "bystander") / total, highest=0)


def parallel_make(shell: Shell) -> Iterator[Figure]:
    (shell.folder / "Makefile").write_text("all: 1.s 2.s 3.s 4.s 5.s\n%.s:\n\tg++ -O1 -S -o $@ ../contended.cc\n")
    began, ended = shell("""../prof record -g --off-cpu -- bash -c 'echo $EPOCHREALTIME; make -s -j2; echo $EPOCHREALTIME'""").split()
    path = shell.folded("--critical-path make")
    total = sum(seconds for _, seconds in path)
    yield Figure("Of the elapsed time", 100 * total / (float(ended) - float(began)), lowest=98, highest=102)
    yield Figure("The compiler's share", 100 * sum(seconds for stack, seconds in path if stack[0] == "cc1plus") / total, lowest=90)


def windows(shell: Shell) -> Iterator[Figure]:
    """A window's running time is sampled, so it may be off by a sample for each stay on a CPU."""
    shell("../prof record -g --off-cpu -- ../contended mutex 30 20")
    times = [float(time.rstrip(":")) for time in shell("../prof script -F time").split()]
    first, span = min(times), max(times) - min(times)
    shares = []
    for start, length in ((0.11, 0.05), (0.23, 0.137), (0.3, 0.5), (0.57, 0.2), (0.71, 0.1)):
        start = first + span * start
        rows = shell(f"../prof report -q --wall -g none -t '|' -F period,tid --time {start:.6f},{start + length:.6f}").split()
        if len(rows) != 6:
            raise Failed(f"a window has {len(rows)} threads, not 6")
        shares += [100 * int(row.split("|")[0]) / 1e9 / length for row in rows]
    yield Figure("Of a window's length, in the worst thread", max(shares, key=lambda share: abs(share - 100)), lowest=95, highest=105)


@dataclass(frozen=True)
class WaitRow:
    name: str
    account: Account
    measure: Callable[[Shell], Iterator[Figure]]
    needs: str = "sh"


BOTH = (Account.ROOT, Account.USER)
ROWS = [
    *(WaitRow("mutex", account, launched("../contended mutex 30")) for account in BOTH),
    *(WaitRow("mutex, attached", account, attached) for account in BOTH),
    *(WaitRow("mutex, held for 1 ms", account, briefly_held) for account in BOTH),
    *(WaitRow("C++ mutex", account, launched("./contended", build="g++ -O2 -g -pthread -o contended ../contended.cc"), "g++") for account in BOTH),
    WaitRow("Rust mutex", Account.ROOT, launched("./contended", "TABLE_LOCK", "rustc -O -g ../contended.rs"), "rustc"),
    WaitRow("rwlock", Account.ROOT, launched("../contended rwlock 30")),
    WaitRow("semaphore between processes", Account.ROOT, launched("../contended semaphore 30", "(update_table)")),
    WaitRow("client, relay and back end", Account.ROOT, relay),
    WaitRow("make -j2", Account.ROOT, parallel_make, "g++"),
    *(WaitRow("windows of time", account, windows) for account in BOTH),
]


class WaitCheck:
    """Runs one row at a time, as a lock's threads need the CPUs."""

    def __init__(self, programs: Path, why_not_as: Callable[[Account], str]) -> None:
        self.programs, self.why_not_as = programs, why_not_as
        self.has_missed = False

    def judge(self, row: WaitRow) -> Iterator[Cells]:
        if reason := self.why_not_as(row.account) or ("" if shutil.which(row.needs) else f"needs {row.needs}"):
            yield [row.name, row.account.value, "", "", "", f"skipped: {reason}"]
            return
        with tempfile.TemporaryDirectory(dir=self.programs) as folder:
            os.chmod(folder, 0o777)
            for figure in row.measure(Shell(Path(folder), row.account)):
                self.has_missed |= not figure.is_met()
                yield [row.name, row.account.value, figure.name, f"{figure.percent:.1f}", figure.target(), verdict(target=figure.is_met())]
