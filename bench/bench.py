"""Times prof beside perf, and prints Markdown tables: bench.py [REGEX].

With REGEX, it runs the rows whose names match; without, all but the slow ones. Inputs are recorded
once and kept in $BENCH_DIR. $NEWEST_PERF and $SAMPLY name the other tools; a row is compared with
those that are there.
"""

import contextlib
import dataclasses
import functools
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from measure import LONGEST_RUN_S, Cost, Failed, expand, run_once, run_repeatedly
from overhead import OVERHEADS
from rows import BOUNDS, BUILT, INPUTS, RACES, Bound, Race

ROOT = Path(__file__).resolve().parent.parent
WORK = Path(os.environ.get("BENCH_DIR", "/tmp/prof-bench"))
AS_USER = "setpriv --reuid=65534 --regid=65534 --clear-groups " if os.geteuid() == 0 else ""
TOO_SHORT_TO_JUDGE_S = 0.01

Cells = list[str]


def find_peers() -> dict[str, str]:
    finder = ROOT.parent / "shared/tools/newest-perf"
    newest = os.environ.get("NEWEST_PERF") or (subprocess.getoutput(f"XDG_CACHE_HOME={WORK}/cache {finder} 2>/dev/null") if finder.exists() else "")
    found = {"perf": shutil.which("perf"), "newest": newest, "samply": os.environ.get("SAMPLY") or shutil.which("samply")}
    return {name: path for name, path in found.items() if path}


def prepare() -> None:
    """Copies everything to where an ordinary user can run it. Recorded binaries must not change."""
    (WORK / "user").mkdir(parents=True, exist_ok=True)
    (WORK / "user").chmod(0o777)
    for file in [ROOT / "prof", *(ROOT / "bench/workloads").iterdir()]:
        (WORK / file.name).unlink(missing_ok=True)
        shutil.copy(file, WORK)
    for name in BUILT:
        if not (WORK / name).exists():
            shutil.copy(ROOT / "build/workloads" / name, WORK)
    os.chdir(WORK)
    os.environ["HOME"] = str(WORK / "user")  # perf copies what it samples into ~/.debug


def make_inputs(command: str) -> None:
    for name in re.findall(r"\w+\.data", command):
        if not Path(name).exists():
            print(f"recording {name}", file=sys.stderr)
            recipe = expand(INPUTS[name]).replace("OUT", f"{name}.part")
            if subprocess.run(recipe, shell=True, check=False, stdout=subprocess.DEVNULL).returncode:
                raise Failed(f"cannot record {name}")
            Path(f"{name}.part").rename(name)


@contextlib.contextmanager
def beside(command: str) -> Iterator[int]:
    """Keeps a program running meanwhile, and gives its pid. It prints a line once it is ready."""
    if not command:
        yield 0
        return
    with subprocess.Popen(shlex.split(expand(command)), stdout=subprocess.PIPE) as process:
        assert process.stdout
        process.stdout.readline()
        try:
            yield process.pid
        finally:
            process.kill()


def show(cost: Cost | None) -> str:
    if not cost:
        return ""
    milliseconds = f"{cost.seconds * 1000:,.{1 if cost.seconds < 0.1 else 0}f}"
    return f"{'over ' * cost.was_stopped}{milliseconds} ms, {cost.megabytes:,.0f} MB"


def verdict(**targets_met: bool) -> str:
    missed = [name for name, is_met in targets_met.items() if not is_met]
    return f"**missed** ({', '.join(missed)})" if missed else "met"


def run_tool(race: Race, command: str, tool: str, pid: int, limit_s: float) -> Cost:
    command = AS_USER * race.as_user + command.replace("PID", str(pid)).replace("TOOL", tool)
    if not race.stop_after_s:
        return run_repeatedly(command, limit_s)
    cost = run_once(command, race.stop_after_s)
    if not cost.was_stopped:
        raise Failed(f"{command} ended early")
    return dataclasses.replace(cost, seconds=cost.cpu_seconds, was_stopped=False)


def run_race(race: Race, peers: dict[str, str]) -> Iterator[Cells]:
    if race.needs_root and os.geteuid() != 0:
        yield [race.name, "needs root"]
        return
    make_inputs(race.command)
    others: dict[str, Cost] = {}
    with beside(race.beside) as pid:
        own = run_tool(race, race.command, "./prof", pid, LONGEST_RUN_S)
        for name in filter(peers.__contains__, race.peers):
            # Only the fastest peer counts, so a much slower one is not waited for.
            limit_s = min([LONGEST_RUN_S, *(cost.seconds + 3 for cost in others.values())])
            try:
                others[name] = run_tool(race, race.peer_command or race.command, peers[name], pid, limit_s)
            except Failed as failure:
                print(failure, file=sys.stderr)
    if not others:
        yield [race.name, show(own), "", "", "", "", "no peer"]
        return
    best = min(others.values(), key=lambda cost: cost.seconds)
    ratio = best.seconds / own.seconds
    is_exempt = max(best.seconds, own.seconds) < TOO_SHORT_TO_JUDGE_S and race.target == Race.target
    yield [
        race.name,
        show(own),
        show(others.get("perf")),
        f"samply: {show(others['samply'])}" if "samply" in others else show(others.get("newest")),
        f"{'over ' * best.was_stopped}{ratio:.1f}x",
        f"{race.target:g}x" + (f", {race.memory_target:.0%} of the memory" if race.memory_target else ""),
        "both under 10 ms" if is_exempt else verdict(time=ratio >= race.target, memory=not race.memory_target or own.megabytes <= race.memory_target * best.megabytes),
    ]


@functools.cache
def run_own(command: str) -> Cost:
    make_inputs(command)
    return run_repeatedly(command.replace("TOOL", "./prof"))


def run_bound(bound: Bound) -> Iterator[Cells]:
    own, baseline = run_own(bound.command), run_own(bound.baseline)
    ratio = own.seconds / baseline.seconds
    cells = [bound.name, show(own), show(baseline), f"{ratio:.1f}x"]
    if bound.limit:
        cells.append(f"{bound.limit:g}x" + (f", {bound.memory_limit:g}x the memory" if bound.memory_limit else ""))
        cells.append(verdict(time=ratio <= bound.limit, memory=not bound.memory_limit or own.megabytes <= bound.memory_limit * baseline.megabytes))
    yield cells


def run_overhead(name: str) -> Iterator[Cells]:
    for figure in OVERHEADS[name](AS_USER):
        judged = [f"{figure.limit:g}{figure.unit}", "met" if figure.value <= figure.limit else "**missed**"] if figure.limit else []
        yield [figure.name, f"{figure.value:.1f}{figure.unit}", *judged]


def print_table(titles: Cells, jobs: Iterable[Callable[[], Iterator[Cells]]]) -> bool:
    """Returns whether every job could be run."""

    def print_row(cells: Cells) -> None:
        print("|", " | ".join(cells + [""] * (len(titles) - len(cells))), "|", flush=True)

    all_ran = True
    for index, job in enumerate(jobs):
        if index == 0:
            print()
            print_row(titles)
            print_row(["---"] * len(titles))
        try:
            for cells in job():
                print_row(cells)
        except Failed as failure:
            print_row([f"**failed**: `{failure}`".replace("|", "\\|")])
            all_ran = False
    return all_ran


def main(pattern: str) -> int:
    def is_wanted(name: str, on_request: bool = False) -> bool:
        return bool(re.search(pattern, name)) if pattern else not on_request

    peers = find_peers()
    prepare()
    races = (functools.partial(run_race, race, peers) for race in RACES if is_wanted(race.name, race.on_request))
    bounds = (functools.partial(run_bound, bound) for bound in BOUNDS if is_wanted(bound.name, bound.on_request))
    overheads = (functools.partial(run_overhead, name) for name in OVERHEADS if is_wanted(name))
    all_ran = [
        print_table(["Job", "prof", "perf", "Newest perf", "Speed-up", "At least", "Result"], races),
        print_table(["Job", "prof", "Baseline", "Time taken", "At most", "Result"], bounds),
        print_table(["Overhead", "Measured", "At most", "Result"], overheads),
    ]
    return 0 if all(all_ran) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1] if len(sys.argv) > 1 else ""))
