"""Measures how often prof diff is wrong on real recordings: noise.py [COMPARISONS].

Each trial records a program unchanged, unchanged again, and with one function 20% slower, five
times in turn. The first five are compared with each of the other two sets. Trials share no
recordings, and one runs on each core. It needs `make prof build/workloads/fixed-work`.

Then it compares single recordings of one compilation, in which the periods differ widely.
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
PROF = ROOT / "prof"
WORKLOAD = ROOT / "build/workloads/fixed-work"
FUNCTION = "adjustable"
FUNCTION_SAMPLES = 5000
PERIOD_NS = 20_000  # as short as is safe from the kernel's throttling, to keep the runs short
RECORDINGS_A_SIDE = 5
SLOWDOWN_PERCENT = 20
MOST_ALARMS = 2 / 40
FEWEST_CAUGHT = 36 / 40
UNEVEN_PAIRS = 20


def record(path: Path, rounds: int, slowdown: int) -> Path:
    subprocess.run([PROF, "record", "-q", "-e", "cpu-clock:u", "-c", str(PERIOD_NS), "-o", path, WORKLOAD, str(rounds), str(slowdown)], check=True)
    return path


def compare(old: list[Path], new: list[Path]) -> Any:
    return json.loads(subprocess.check_output([PROF, "diff", "-q", "--json", *old, "vs", *new]))


def own_cost(comparison: Any) -> Any:
    return next(function["self"] for function in comparison["functions"] if function["name"] == FUNCTION)


def calibrate(folder: Path) -> int:
    """The number of rounds that gives the function its samples, at the machine's present speed."""
    rounds = 500
    runs = [record(folder / "calibration.data", rounds, 0)]
    return round(rounds * FUNCTION_SAMPLES * PERIOD_NS / float(own_cost(compare(runs, runs))["old"]))


def run_trial(folder: Path) -> tuple[Any, Any]:
    """The comparisons with the unchanged program, and with the slower one."""
    folder.mkdir()
    rounds = calibrate(folder)
    slowdowns = {"old": 0, "same": 0, "slower": SLOWDOWN_PERCENT}
    sets: dict[str, list[Path]] = {name: [] for name in slowdowns}
    for i in range(RECORDINGS_A_SIDE):
        for name, slowdown in slowdowns.items():
            sets[name].append(record(folder / f"{name}{i}.data", rounds, slowdown))
    comparisons = compare(sets["old"], sets["same"]), compare(sets["old"], sets["slower"])
    shutil.rmtree(folder)
    return comparisons


def has_alarm(comparison: Any) -> bool:
    return any(row["significant"] for row in [comparison["total"], *comparison["functions"]])


def compare_uneven(prefix: Path) -> Any:
    """At a frequency, page faults start with a period of 1 and are then adjusted, as cycles are."""
    old, new = prefix.with_suffix(".old"), prefix.with_suffix(".new")
    compiler = ["gcc", "-O2", "-D_GNU_SOURCE", "-S", "-o", os.devnull, str(ROOT / "tests/workloads/callers.c")]
    for path in old, new:
        subprocess.run([PROF, "record", "-q", "-e", "page-faults:u", "-F", "1000", "-o", path, *compiler], check=True)
    return compare([old], [new])


def main() -> int:
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 40
    if not PROF.exists() or not WORKLOAD.exists():
        sys.exit("first run: make prof build/workloads/fixed-work")
    with tempfile.TemporaryDirectory() as name, ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        unchanged, slower = zip(*pool.map(run_trial, (Path(name, str(trial)) for trial in range(count))))
        uneven_alarms = sum(map(has_alarm, pool.map(compare_uneven, (Path(name, str(pair)) for pair in range(UNEVEN_PAIRS)))))

    alarms = sum(map(has_alarm, unchanged))
    costs = [own_cost(each) for each in slower]
    caught = sum(cost["significant"] and cost["delta"] > 0 for cost in costs)
    scaled = sum(each["speed_spread_percent"] is not None for each in unchanged + slower)
    print(f"samples of the function in a recording: {statistics.median(cost['old'] for cost in costs) / PERIOD_NS:.0f} (median)")
    print(f"scaled for the machine's speed: {scaled} of {2 * count} comparisons")
    print(f"unchanged: {alarms} of {count} raised an alarm (at most {MOST_ALARMS * count:g} may)")
    print(f"{SLOWDOWN_PERCENT}% slower: {caught} of {count} caught (at least {FEWEST_CAUGHT * count:g} must be)")
    print(f"measured slowdown: {100 * (statistics.median(cost['ratio'] for cost in costs) - 1):.1f}% (median)")
    print(f"unchanged, with uneven periods: {uneven_alarms} of {UNEVEN_PAIRS} raised an alarm (at most {MOST_ALARMS * UNEVEN_PAIRS:g} may)")
    return int(uneven_alarms > MOST_ALARMS * UNEVEN_PAIRS or alarms > MOST_ALARMS * count or caught < FEWEST_CAUGHT * count)


if __name__ == "__main__":
    sys.exit(main())
