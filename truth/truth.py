"""Checks prof's profiles against what is known to be true, and prints a Markdown table.

It exits with 1 if a target is missed. Documentation/accuracy.md has the method.
"""

import argparse
import contextlib
import functools
import io
import os
import platform
import queue
import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import heap
import latency
import waiting
from cases import CASES, QUICK_TARGETS, Account, Case, Targets
from measure import Failed
from recording import Run, record
from score import Score, misses, score
from table import Cells, print_table, verdict
from workspace import ROOT, provide_python, provide_runtime

PAGE = ROOT / "Documentation/accuracy.md"
PROGRAMS = ["build/truth/*", "truth/workloads/*.py", "truth/workloads/*.js", "bench/workloads/*", "tests/workloads/contended.*", "tests/workloads/timed.go", *(f"build/workloads/{name}" for name in ("callers", "stacks", "no-perf-events", "contended", "relay", "timed"))]
TITLES = ["Workload", "As", "Error", "Whole", "Wrong", "Named", "Hottest", "Covered", "Sampled", "perf: error", "Whole", "Wrong", "Covered", "Result"]
FIGURE_TABLES = [(waiting.TITLES, waiting.ROWS), (heap.TITLES, heap.ROWS), (latency.TITLES, latency.ROWS)]


def prepare(folder: Path, prof: Path) -> None:
    """Puts the programs where an ordinary user can run them, and leaves out what only this user has."""
    os.umask(0o022)
    folder.chmod(0o755)
    for source in [prof, *(path for pattern in PROGRAMS for path in ROOT.glob(pattern) if path.is_file())]:
        Path(shutil.copy(source, folder / ("prof" if source is prof else source.name))).chmod(0o755)
    os.environ.clear()
    os.environ.update(PATH="/usr/bin:/bin:/usr/local/bin", HOME=str(folder), LC_ALL="C")


def kernel_setting(name: str) -> int:
    path = Path("/proc/sys/kernel", name)
    return int(path.read_text()) if path.exists() else 0


def why_not_as(account: Account) -> str:
    if account is Account.ROOT and os.geteuid() != 0:
        return "needs root"
    if account is Account.USER and kernel_setting("perf_event_paranoid") > 2:
        return "needs a perf_event_paranoid of at most 2"
    return ""


def why_skipped(case: Case, account: Account, folder: Path) -> str:
    program = case.command.split()[0]
    if reason := why_not_as(account):
        return reason
    if case.needs_x86 and platform.machine() != "x86_64":
        return "needs x86-64"
    if case.python or case.runtime:
        is_there = provide_python(case.python, folder) if case.python else provide_runtime(case.runtime, folder)
        return "" if is_there else "needs `make setup truth` with micromamba"
    return "" if shutil.which(program.replace("..", str(folder))) else f"needs {Path(program).name}"


def plan_runs(case: Case, account: Account, is_quick: bool) -> Iterator[Run]:
    yield Run(case, account, is_attached=False)
    may_attach = kernel_setting("yama/ptrace_scope") == 0 or account is Account.ROOT or (account is Account.USER and not case.python and not case.runtime)
    # Under load, a workload that does not wait might end before prof has attached.
    if case.can_attach and may_attach and (case.has_parts or not is_quick):
        yield Run(case, account, is_attached=True)
    if case.perf and account is not Account.PTRACE and not is_quick and shutil.which("perf"):
        yield Run(case, account, is_attached=False, by_perf=True)


def show(scores: list[Score], *figures: str) -> Cells:
    """A share that is only nearly 0% or 100% is not rounded to that."""

    def number(figure: str, value: float) -> str:
        if figure in ("whole", "wrong", "named") and 0 < value < 100:
            value = min(max(value, 0.1), 99.9)
        return f"{value:.1f}".removesuffix(".0") if figure in ("whole", "wrong", "named", "error") else f"{value:.0f}"

    return [" / ".join(number(figure, value) for each in scores if (value := getattr(each, figure)) is not None) for figure in figures]


class Check:
    """Runs one recording on each CPU, and judges the rows in order."""

    def __init__(self, folder: Path, pool: ThreadPoolExecutor, is_quick: bool) -> None:
        self.folder, self.pool, self.is_quick = folder, pool, is_quick
        self.has_missed = False
        self.free_cpus: queue.Queue[tuple[int, int]] = queue.Queue()
        cpus = sorted(os.sched_getaffinity(0))
        for pair in zip(cpus, cpus[1:] + cpus[:1]):
            self.free_cpus.put(pair)

    def measure(self, run: Run) -> Score:
        cpus = self.free_cpus.get()
        try:
            return score(record(run, self.folder, cpus), run.case)
        except Failed as failure:
            raise Failed(f"{run.case.name} as {run.account.value}: {failure}") from None
        finally:
            self.free_cpus.put(cpus)

    def start_row(self, case: Case, account: Account) -> Callable[[], Iterator[Cells]]:
        if reason := why_skipped(case, account, self.folder):
            return lambda: iter([[case.name, account.value, *[""] * (len(TITLES) - 3), f"skipped: {reason}"]])
        runs = [(run, self.pool.submit(self.measure, run)) for run in plan_runs(case, account, self.is_quick)]
        return functools.partial(self.judge_row, case, account, runs)

    def judge_row(self, case: Case, account: Account, runs: list[tuple[Run, Future[Score]]]) -> Iterator[Cells]:
        own = [future.result() for run, future in runs if not run.by_perf]
        perfs = [future.result() for run, future in runs if run.by_perf]
        targets = QUICK_TARGETS if self.is_quick else case.targets.get(account, Targets())
        missed: dict[str, bool] = {}
        for how, each in zip(("launched", "attached"), own):
            names = list(misses(each, perfs[0] if perfs else None, targets))
            missed |= dict.fromkeys(names, False)
            for fault in (fault for name in names for fault in each.faults.get(name, [])):
                print(f"{case.name}, {account.value}, {how}: {fault}", file=sys.stderr)
        self.has_missed |= bool(missed)
        yield [case.name, account.value, *show(own, "error", "whole", "wrong", "named", "same_hottest", "covered", "sampled"), *show(perfs, "error", "whole", "wrong", "covered"), verdict(**missed)]


def publish(first_title: str, table: str) -> None:
    PAGE.write_text(re.sub(rf"^\| {first_title} \| As \|.*\n(\|.*\n)*", lambda _: table, PAGE.read_text(), flags=re.MULTILINE))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", default="", help="a regular expression for 'WORKLOAD as ACCOUNT'")
    parser.add_argument("--prof", type=Path, default=ROOT / "prof")
    parser.add_argument("--quick", action="store_true", help="a few rows, with targets that hold under load")
    parser.add_argument("--publish", action="store_true", help=f"write the table into {PAGE.name}")
    options = parser.parse_args()
    rows = [(case, account) for case in CASES for account in case.accounts if re.search(options.only, f"{case.name} as {account.value}") and (case.is_quick or not options.quick)]
    figure_tables = [
        (titles, [row for row in all_rows if re.search(options.only, f"{titles[0].lower()}: {row.name} as {row.account.value}") and not options.quick], io.StringIO())
        for titles, all_rows in FIGURE_TABLES
    ]
    if not rows and not any(chosen for _, chosen, _ in figure_tables):
        parser.error(f"no row matches '{options.only}'")
    if options.publish and (options.only or options.quick):
        parser.error("only the whole table can be published")

    table = io.StringIO()
    with tempfile.TemporaryDirectory(prefix="prof-truth-") as folder, contextlib.ExitStack() as cleanup:
        prepare(Path(folder), options.prof)
        pool = ThreadPoolExecutor(len(os.sched_getaffinity(0)))
        cleanup.callback(pool.shutdown, cancel_futures=True)
        check = Check(Path(folder), pool, options.quick)
        all_ran = print_table(TITLES, [check.start_row(case, account) for case, account in rows], copy=table)
        wait_check = waiting.WaitCheck(Path(folder), why_not_as)
        for titles, chosen, copy in figure_tables:
            all_ran &= print_table(titles, [functools.partial(wait_check.judge, row) for row in chosen], copy=copy)
    if options.publish:
        publish(TITLES[0], table.getvalue())
        for titles, _, copy in figure_tables:
            publish(titles[0], copy.getvalue())
    return 0 if all_ran and not check.has_missed and not wait_check.has_missed else 1


if __name__ == "__main__":
    sys.exit(main())
