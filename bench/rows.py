"""What the benchmark runs.

In commands, TOOL stands for the profiler, OUT for the input being made, PYTHON for the interpreter
and PID for the program that runs beside a row.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Race:
    """prof against the fastest of its peers."""

    name: str
    command: str
    target: float = 3  # at least this many times as fast
    memory_target: float = 0  # in at most this share of the peer's memory
    peer_command: str = ""  # if it differs
    peers: tuple[str, ...] = ("newest", "perf")
    as_user: bool = False
    needs_root: bool = False
    beside: str = ""
    stop_after_s: float = 0  # for a command that never ends. Its CPU time then counts
    on_request: bool = False


@dataclass(frozen=True)
class Bound:
    """One command of prof's against a baseline."""

    name: str
    command: str
    baseline: str
    limit: float = 0  # at most this many times as long
    memory_limit: float = 0
    on_request: bool = False


BUILT = ["threads", "split", "stacks", "words"]
PERF_RECORD = "perf record -q --no-bpf-event -o OUT"
TWO_CLOCKS = "-e cpu-clock,task-clock -F 20000"
STACKS = "-e cpu-clock -F 20000 -g"

INPUTS = {
    "tiny.data": f"{PERF_RECORD} -e cpu-clock:u ./split 0.05",
    "flat.data": f"{PERF_RECORD} {TWO_CLOCKS} PYTHON mixed.py 10",
    "node.data": f"{PERF_RECORD} {STACKS} node --perf-basic-prof mixed.js 10",
    "dwarf.data": f"{PERF_RECORD} -e cpu-clock -F 2000 -m 4096 --call-graph dwarf PYTHON mixed.py 10",
    "sched.data": "unshare -m sh -c 'mount -t tracefs none /sys/kernel/tracing; "
    "perf sched record -o OUT -- perf bench sched pipe -l 200000'",
    "tenfold.data": f"{PERF_RECORD} {TWO_CLOCKS} PYTHON mixed.py 100",
    "zstd.data": f"{PERF_RECORD} {TWO_CLOCKS} -z PYTHON mixed.py 10",
    "pipe.data": f"perf record -q --no-bpf-event -o - {TWO_CLOCKS} PYTHON mixed.py 10 >OUT",
    "deep.data": "./prof record -q -o OUT -e cpu-clock:u -g ./stacks deep 5",
    "processes.data": f"{PERF_RECORD} {STACKS} sh -c 'seq 3000 | xargs -P 8 -n 1 basename'",
    "generated.data": f"{PERF_RECORD} {STACKS} node --perf-basic-prof --always-sparkplug generated.js 50000",
    "rust.data": f"{PERF_RECORD} -e cpu-clock:u -F 1000 -m 4096 --call-graph dwarf ./words 3",
}

QUICK_RECORD = "TOOL record --no-bpf-event -B -N"
REPORT = "TOOL report --stdio -i"
TOP = "TOOL top --stdio -e cpu-clock -F 999 -d 1 -p PID --children"
BUSY = "sh -c 'echo ready; exec PYTHON mixed.py 600'"
FORMATS = ["pprof", "firefox", "speedscope", "folded", "callgrind", "trace"]

RACES = [
    Race("record true, as a user", "TOOL record -o user/a -- true", 5, peer_command=f"{QUICK_RECORD} -o user/b -- true", as_user=True),
    Race("record true, as root", "TOOL record -o a -- true", 2.5, peer_command=f"{QUICK_RECORD} -o b -- true", needs_root=True),
    Race("record -a, 15,000 threads", "TOOL record -a -o a -- true", 3, peer_command=f"{QUICK_RECORD} -a -o b -- true", needs_root=True, beside="./threads 15000 idle"),
    Race("stat true", "TOOL stat -- true", 2),
    Race("report, tiny", f"{REPORT} tiny.data"),
    Race("report, 400,000 flat", f"{REPORT} flat.data", 5, 1),
    Race("report, 200,000 node stacks", f"{REPORT} node.data", 30, 0.25),
    Race("report, 20,000 dwarf", f"{REPORT} dwarf.data", 15, 0.25),
    Race("report, dwarf, no graph", f"{REPORT} dwarf.data --no-inline -g none", 2, peer_command="TOOL import --save-only -o samply.json dwarf.data", peers=("samply",)),
    Race("annotate, one function", "TOOL annotate --stdio -i flat.data _PyEval_EvalFrameDefault", 4),
    Race("script, 200,000 node stacks", "TOOL script -i node.data", 10),
    Race("flame against script, dwarf", "TOOL flame -i dwarf.data -o flame.html", 20, peer_command="TOOL script -i dwarf.data"),
    Race("sched timehist", "TOOL sched timehist -i sched.data", 5, needs_root=True),
    Race("sched latency", "TOOL sched latency -i sched.data", 5, needs_root=True),
    Race("top -g, CPU time", f"{TOP} -g", 2, 0.5, needs_root=True, beside=BUSY, stop_after_s=4),
    Race("top against dwarf, CPU time", f"{TOP} -g", 10, peer_command=f"{TOP} --call-graph dwarf", needs_root=True, beside=BUSY, stop_after_s=4),
    Race("report, -z", f"{REPORT} zstd.data"),
    Race("report, pipe", f"sh -c 'cat pipe.data | {REPORT} -'"),
    Race("report, stacks 100 deep", f"{REPORT} deep.data"),
    Race("report, 3,000 processes", f"{REPORT} processes.data"),
    Race("shape: 50,000 JIT functions", f"{REPORT} generated.data", on_request=True),
    Race("shape: 4 million flat", f"{REPORT} tenfold.data", on_request=True),
    Race("shape: -s srcline", f"{REPORT} flat.data -s srcline", on_request=True),
    Race("shape: Rust with inlines", f"{REPORT} rust.data", on_request=True),
]

BOUNDS = [
    Bound("flat report, against reading the file", f"{REPORT} flat.data", "cat flat.data"),
    Bound("flame, against report", "TOOL flame -i node.data -o flame.html", f"{REPORT} node.data", 2),
    *(Bound(f"export {name}, against report", f"TOOL export --format {name} -i node.data -o exported", f"{REPORT} node.data", 2) for name in FORMATS),
    Bound("shape: ten times the samples", f"{REPORT} tenfold.data", f"{REPORT} flat.data", 12, 2, on_request=True),
]
