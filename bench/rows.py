"""What the benchmark runs.

In commands, TOOL stands for the profiler, OUT for the input being made, PYTHON for the interpreter,
PID for the program that runs beside a row, and SIZE for each of the sizes in turn.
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


@dataclass(frozen=True)
class Bound:
    """One command of prof's against a baseline."""

    name: str
    command: str
    baseline: str
    limit: float = 0  # at most this many times as long


BUILT = ["workloads/threads", "workloads/split", "workloads/stacks", "workloads/fixed-work", "workloads/ping-pong", "bench/words", "bench/malloc-loop", "bench/call-shapes", "bench/large"]
PERF_RECORD = "perf record -q --no-bpf-event -o OUT"
TWO_CLOCKS = "-e cpu-clock,task-clock -F 20000"
STACKS = "-e cpu-clock -F 20000 -g"
SCHED_RECORD = "unshare -m sh -c 'mount -t tracefs none /sys/kernel/tracing; perf sched record -o OUT -- perf bench sched pipe -l {}'"
SIZES = {"tiny": 0.005, "usual": 2, "tenfold": 20}  # seconds at 20 kHz
# The mean bytes between samples, for about 200, 20,000 and 200,000 of them.
HEAP_SIZES = {"tiny": "4M", "usual": "32K", "tenfold": "2K"}
COMPILE = "g++ -std=c++17 -O1 -S -o /dev/null large.cc"

INPUTS = {
    "tiny.data": f"{PERF_RECORD} -e cpu-clock:u ./split 0.05",
    "flat.data": f"{PERF_RECORD} {TWO_CLOCKS} PYTHON mixed.py 10",
    "node.data": f"{PERF_RECORD} {STACKS} node --perf-basic-prof mixed.js 10",
    "dwarf.data": f"{PERF_RECORD} -e cpu-clock -F 2000 -m 4096 --call-graph dwarf PYTHON mixed.py 10",
    "sched.data": SCHED_RECORD.format(200000),
    "millions.data": f"{PERF_RECORD} {TWO_CLOCKS} PYTHON mixed.py 135",
    "zstd.data": f"{PERF_RECORD} {TWO_CLOCKS} -z PYTHON mixed.py 10",
    "pipe.data": f"perf record -q --no-bpf-event -o - {TWO_CLOCKS} PYTHON mixed.py 10 >OUT",
    "deep.data": "./prof record -q -o OUT -e cpu-clock:u -g ./stacks deep 5",
    "compiler.data": "./prof record -q -o OUT -e cpu-clock -F 4000 -m 4096 --call-graph dwarf,65528 g++ -std=c++17 -O2 -S -o /dev/null large.cc",
    "processes.data": f"{PERF_RECORD} {STACKS} sh -c 'seq 3000 | xargs -P 8 -n 1 basename'",
    "generated.data": f"{PERF_RECORD} {STACKS} node --perf-basic-prof --always-sparkplug generated.js 50000",
    "rust.data": f"{PERF_RECORD} -e cpu-clock:u -F 1000 -m 4096 --call-graph dwarf ./words 3",
    "large.data": f"{PERF_RECORD} -e cpu-clock -F 4000 -g ./large",
    "large-dwarf.data": f"{PERF_RECORD} -e cpu-clock -F 1000 -m 4096 --call-graph dwarf ./large",
    "build.data": f"{PERF_RECORD} -e cpu-clock -F 4000 -g sh -c 'seq 1000 | xargs -P 4 -I each gcc -O2 -c -o /dev/null unit.c'",
    "threads.data": f"{PERF_RECORD} {STACKS} perf bench sched messaging -t -g 100 -l 10",
}
for size, seconds in SIZES.items():
    INPUTS[f"{size}-flat.data"] = f"{PERF_RECORD} -e cpu-clock -F 20000 ./words {seconds}"
    INPUTS[f"{size}-again.data"] = INPUTS[f"{size}-flat.data"]
    INPUTS[f"{size}-stacks.data"] = f"{PERF_RECORD} {STACKS} ./words {seconds}"
    INPUTS[f"{size}-zstd.data"] = f"{PERF_RECORD} {STACKS} -z ./words {seconds}"
    INPUTS[f"{size}-pipe.data"] = f"perf record -q --no-bpf-event -o - {STACKS} ./words {seconds} >OUT"
    INPUTS[f"{size}-sched.data"] = SCHED_RECORD.format(int(seconds * 5000))
for size, interval in HEAP_SIZES.items():
    INPUTS[f"{size}-heap.data"] = f"./prof record -q -o OUT --heap --heap-interval {interval} {COMPILE}"

QUICK_RECORD = "TOOL record --no-bpf-event -B -N"
# With no options for the layout, prof would print less than perf.
REPORT = "TOOL report --stdio -i"
FLAT_REPORT = "TOOL report --stdio -s comm,dso,sym -i"
GRAPHS = "--children -g graph,0.5,caller"
GRAPH_REPORT = f"TOOL report --stdio {GRAPHS} -i"
TOP = "TOOL top --stdio -e cpu-clock -F 999 -d 1 -p PID --children"
BUSY = "sh -c 'echo ready; exec PYTHON mixed.py 600'"
FORMATS = ["pprof", "firefox", "speedscope", "folded", "callgrind", "trace"]

RACES = [
    Race("record true, as a user", "TOOL record -o user/a -- true", 5, peer_command=f"{QUICK_RECORD} -o user/b -- true", as_user=True),
    Race("record true, as root", "TOOL record -o a -- true", 2.5, peer_command=f"{QUICK_RECORD} -o b -- true", needs_root=True),
    Race("record -a, 15,000 threads", "TOOL record -a -o a -- true", 4, peer_command=f"{QUICK_RECORD} -a -o b -- true", needs_root=True, beside="./threads 15000 idle"),
    Race("stat true", "TOOL stat -- true", 2),
    Race("report, tiny", f"{FLAT_REPORT} tiny.data"),
    Race("report, 400,000 flat", f"{FLAT_REPORT} flat.data", 10, 1),
    Race("report, 200,000 node stacks", f"{GRAPH_REPORT} node.data", 60, 0.25),
    Race("report, 20,000 dwarf", f"{GRAPH_REPORT} dwarf.data", 70, 0.25),
    Race("report, dwarf, no graph", f"{REPORT} dwarf.data --no-inline -g none", 2, peer_command="TOOL import --save-only -o samply.json dwarf.data", peers=("samply",)),
    Race("annotate, one function", "TOOL annotate --stdio -i flat.data _PyEval_EvalFrameDefault", 4),
    Race("script, 200,000 node stacks", "TOOL script -i node.data", 25),
    Race("flame against script, dwarf", "TOOL flame -i dwarf.data -o flame.html", 20, peer_command="TOOL script -i dwarf.data"),
    Race("sched timehist", "TOOL sched timehist -i sched.data", 5, needs_root=True),
    Race("sched latency", "TOOL sched latency -i sched.data", 5, needs_root=True),
    Race("top -g, CPU time", f"{TOP} -g", 2, 0.5, needs_root=True, beside=BUSY, stop_after_s=4),
    Race("top against dwarf, CPU time", f"{TOP} -g", 10, peer_command=f"{TOP} --call-graph dwarf", needs_root=True, beside=BUSY, stop_after_s=4),
    Race("list", "TOOL list"),
    Race("shape: 5 million samples", f"{FLAT_REPORT} millions.data"),
    Race("shape: -z", f"{FLAT_REPORT} zstd.data"),
    Race("shape: a pipe", f"sh -c 'cat pipe.data | {FLAT_REPORT} -'"),
    Race("shape: -s srcline", f"{REPORT} flat.data -s srcline"),
    Race("shape: stacks 100 deep", f"{GRAPH_REPORT} deep.data"),
    Race("shape: 3,000 processes", f"{GRAPH_REPORT} processes.data"),
    Race("shape: a parallel build", f"{GRAPH_REPORT} build.data"),
    Race("shape: 4,000 threads", f"{GRAPH_REPORT} threads.data"),
    Race("shape: 4,000 threads, by thread", f"{REPORT} threads.data -s tid,sym --no-children -g none", peer_command=f"{REPORT} threads.data -s pid,sym --no-children -g none"),
    Race("shape: 50,000 JIT functions", f"{GRAPH_REPORT} generated.data"),
    Race("shape: Rust, dwarf", f"{GRAPH_REPORT} rust.data"),
    Race("shape: 500 MB binary", f"{GRAPH_REPORT} large.data"),
    Race("shape: 500 MB binary, --no-inline", f"{GRAPH_REPORT} large.data --no-inline"),
    Race("shape: 500 MB binary, flat", f"{REPORT} large.data --no-children -g none --no-inline"),
    Race("shape: 500 MB binary, dwarf", f"{GRAPH_REPORT} large-dwarf.data"),
    Race("shape: 500 MB binary, -s srcline", f"{REPORT} large.data --no-children -g none -s srcline"),
    Race("shape: 500 MB binary, script", "TOOL script -i large.data"),
    Race("shape: 500 MB binary, script --no-inline", "TOOL script -i large.data --no-inline"),
]

FLAT, WITH_STACKS = "-i SIZE-flat.data", "-i SIZE-stacks.data"


def against_script(name: str, options: str) -> Race:
    """With perf, `script` is the first step towards any of these."""
    return Race(f"sizes: {name}", f"TOOL {name} {WITH_STACKS} {options}", peer_command=f"TOOL script {WITH_STACKS}")


def alike(arguments: str, recording: str, name: str = "") -> Race:
    return Race(f"sizes: {name or arguments.replace(' --stdio', '')}", f"TOOL {arguments} {recording}", needs_root="sched" in recording)


# Each is run at every size.
LADDERS = [
    alike("report --stdio -s comm,dso,sym", FLAT, "report, flat"),
    alike("report --stdio -s dso", FLAT),
    alike("report --stdio -s srcline", FLAT),
    alike(f"report --stdio {GRAPHS}", WITH_STACKS, "report, stacks"),
    alike("report --stdio", WITH_STACKS, "report, the overview"),
    alike("report --stdio --no-children", WITH_STACKS),
    alike(f"report --stdio {GRAPHS} --no-inline", WITH_STACKS, "report --no-inline"),
    alike("report --stdio --no-children -g folded", WITH_STACKS),
    alike(f"report --stdio {GRAPHS}", "-i SIZE-zstd.data", "report, -z"),
    Race("sizes: report, a pipe", f"sh -c 'cat SIZE-pipe.data | {GRAPH_REPORT} -'"),
    alike("report --stats", WITH_STACKS),
    alike("report -D", WITH_STACKS),
    alike("report --header-only", WITH_STACKS),
    alike("annotate --stdio", FLAT),
    alike("diff", "SIZE-flat.data SIZE-again.data"),
    alike("script", FLAT, "script, flat"),
    alike("script", WITH_STACKS, "script, stacks"),
    alike("script --no-inline", WITH_STACKS),
    alike("script -F +srcline", FLAT),
    alike("script", "-i SIZE-sched.data", "script, tracepoints"),
    against_script("flame", "-o flame.html"),
    against_script("flame -o flame.svg", ""),
    *(against_script(f"export --format {name}", "-o /dev/null") for name in FORMATS),
    *(alike(f"sched {view}", "-i SIZE-sched.data") for view in ("latency", "timehist", "timehist -s", "map")),
    alike("buildid-list", WITH_STACKS),
    alike("evlist", WITH_STACKS),
    Race("sizes: archive", f"TOOL archive {WITH_STACKS} -o archived", peer_command="TOOL archive SIZE-stacks.data"),
]

HEAP_INPUT = "-i SIZE-heap.data"
HEAP_VIEWS = {
    "report": f"report --stdio {HEAP_INPUT}",
    **{f"report --heap {view}": f"report --stdio --heap {view} {HEAP_INPUT}" for view in ("live", "peak", "allocated", "temporary")},
    "live at --time": f"report --stdio --heap live --time 50% {HEAP_INPUT}",
    "annotate": f"annotate --stdio {HEAP_INPUT} xmalloc",
    "diff": "diff SIZE-heap.data SIZE-heap.data",
    "script": f"script --show-heap-events {HEAP_INPUT}",
    "flame": f"flame -o flame.html {HEAP_INPUT}",
    **{f"export {name}": f"export --format {name} --heap allocated -o /dev/null {HEAP_INPUT}" for name in FORMATS},
}

LARGE = {
    "flat": f"{FLAT_REPORT} flat.data",
    "5 million": f"{FLAT_REPORT} millions.data",
    "node stacks": f"{GRAPH_REPORT} node.data",
    "dwarf": f"{GRAPH_REPORT} dwarf.data",
    "script": "TOOL script -i node.data",
}

BOUNDS = [
    *(Bound(f"{name}, on two CPUs against one", f"taskset -c 0,1 {command}", f"taskset -c 0 {command}", 0.6) for name, command in LARGE.items()),
    Bound("flat report, against reading the file", f"{FLAT_REPORT} flat.data", "cat flat.data"),
    Bound("report --stats, against reading the file", "TOOL report --stats -i tenfold-stacks.data", "cat tenfold-stacks.data"),
    Bound("flame, against report", "TOOL flame -i node.data -o flame.html", f"{GRAPH_REPORT} node.data", 2),
    *(Bound(f"export {name}, against report", f"TOOL export --format {name} -i node.data -o /dev/null", f"{GRAPH_REPORT} node.data", 2) for name in FORMATS),
]
