"""What `make truth` runs, and what it demands. Each case runs as each of its accounts, launched and attached."""

import enum
from dataclasses import dataclass, field, replace


class Account(enum.Enum):
    ROOT = "root"
    USER = "user"
    PTRACE = "ptrace"  # an ordinary user for whom perf events are blocked


@dataclass(frozen=True)
class Targets:
    """No stack may be wrong, whatever these are. None is not judged."""

    error: float | None = 3  # at most, in points
    whole: float | None = 99  # at least, in percent
    named: float | None = None  # at least, in percent
    same_hottest: float = 70  # at least, in percent, where the runtime's own profiler runs too
    uncovered: float = 5  # at most, in percent either way
    beats_perf: bool = False  # its error is no larger than perf's


# These hold on a machine under any load, and still fail if a mechanism breaks.
QUICK_TARGETS = Targets(error=10, whole=80, uncovered=15)

EVERY_PART = "*"
# The functions in which processes and threads begin. One that is exiting has no user stack left.
NATIVE_ROOTS = r"_start|_dl_start_user|main|__libc_start_main.*|start_thread|_*clone3?|do_exit"


@dataclass(frozen=True)
class Case:
    name: str
    command: str  # run in a folder next to the programs. PYTHON stands for the interpreter, and RUNTIME for `runtime`
    targets: dict[Account, Targets] = field(default_factory=dict)  # where they are not the default
    accounts: tuple[Account, ...] = tuple(Account)
    has_parts: bool = False  # it awaits the profiler and times its functions, as parts.c does
    # Whose time it is that an ordinary user cannot sample in the kernel: a part's, or EVERY_PART's in proportion.
    in_kernel: str = ""
    roots: str = NATIVE_ROOTS  # a whole stack has one of these functions,
    unread: str = ""  # and none of these
    never_together: tuple[tuple[str, str], ...] = ()  # functions that no true stack has both of
    perf: str = "-F 999 --call-graph dwarf"  # the options that suit it best. Empty leaves perf out
    python: str = ""  # a folder in build/pythons, or "system"
    runtime: str = ""  # a program in build/, such as javas/11/bin/java
    has_peer: bool = False  # it awaits the profiler, and prints "peer COUNT FUNCTION" for its time in watched_by_peer
    is_real_program: bool = False  # so its names do not tell a wrong stack
    needs_x86: bool = False
    can_attach: bool = True
    is_quick: bool = False


STRICT_FOR_ROOT = {Account.ROOT: Targets(whole=99.5)}
# For an ordinary user, a deep stack is read in full only after one has been seen cut.
DEEP = {**STRICT_FOR_ROOT, Account.USER: Targets(whole=90)}
FRAME_POINTERS = "-F 999 -g"

NATIVE = [
    Case("75/25 split", "../parts split 1", has_parts=True),
    Case("kernel time", "../parts kernel 1", has_parts=True, in_kernel="reading_from_turn", is_quick=True),
    Case(
        "0.7 ms threads",
        "../parts threads 2",
        {Account.USER: Targets(error=None, beats_perf=True), Account.PTRACE: Targets(error=None)},
        has_parts=True,
        perf="--call-graph dwarf,1024",
    ),
    Case(
        "1 MB recursion",
        "../parts recursion 1.5",
        DEEP,
        has_parts=True,
        never_together=(("first_from_turn", "rare_.*"), ("second_from_turn", "common_.*")),
    ),
    Case("two callers of a 100 KB recursion", "../stacks turns 1 0.002", DEEP, never_together=(("work_of_a", "caller_b"), ("work_of_b", "caller_a"))),
    Case("libc", "../callers library 1"),
    Case("signal handler", "../callers signal 1"),
    Case("assembly", "../callers assembly 1", needs_x86=True),
    Case("fiber", "../callers fiber 1", roots=f"{NATIVE_ROOTS}|body"),
    Case("100 KB frame, with frame pointers", "../callers-fp big 1", perf=FRAME_POINTERS),
    Case("sigaltstack, with frame pointers", "../callers-fp altstack 1", perf=FRAME_POINTERS),
    Case("musl", "../callers-musl library 1", is_quick=True),
    Case(
        "Go with cgo",
        "../callers-go",
        roots=rf"{NATIVE_ROOTS}|runtime\.(goexit|mstart|rt0_go|mcall|morestack|clone)(\.abi0)?",
        never_together=(("burn", "main.allocate_from_main"),),
        perf=FRAME_POINTERS,
        can_attach=False,
    ),
    Case("OpenSSL", "openssl speed -seconds 1 -bytes 16384 -evp aes-128-gcm", is_real_program=True),
    Case("g++", "g++ -std=c++17 -O1 -S -o large.s ../large.cc", STRICT_FOR_ROOT, is_real_program=True, can_attach=False),
    Case("rustc", "rustc -O -C codegen-units=1 --emit obj ../words.rs", DEEP, is_real_program=True, can_attach=False),
]


def python_case(version: str, kind: str) -> Case:
    titles = {"calls": "calls against a loop", "numpy": "numpy", "threads": "50 threads"}
    return Case(
        f"Python {version}, {titles[kind]}",
        f"PYTHON ../parts.py {kind} {3 if kind == 'threads' else 2}",
        has_parts=True,
        in_kernel=EVERY_PART if kind == "threads" else "",  # waiting for the GIL wakes each thread every 5 ms
        roots=rf"{NATIVE_ROOTS}|<module>.*|(Thread\.)?_bootstrap|_find_and_load",
        unread="_PyEval_EvalFrameDefault.*",
        never_together=((".*gemm.*", "(sort|loop)_from_turn"),),
        perf=Case.perf if (version, kind) == ("3.11", "calls") else "",
        python=version,
        is_quick=version == "system",
    )


JIT_TARGETS = Targets(whole=98, named=99)
EVERY_PC = "-XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints"


def java_cases(version: str) -> list[Case]:
    def case(title: str, arguments: str, targets: Targets = JIT_TARGETS) -> Case:
        return Case(
            f"Java {version}, {title}",
            f"RUNTIME -cp .. {arguments}",
            dict.fromkeys(Account, targets),
            accounts=(Account.ROOT, Account.USER),
            has_parts=True,
            never_together=(("odd_from_turn|.*Odd.*", r"Parts\$Even.*"), ("even_from_turn", ".*Odd.*")),
            perf="",
            runtime=f"javas/{version}/bin/java",
        )

    return [
        replace(case("compiled", "Parts 4 calls loop lambdas copy"), accounts=tuple(Account)),
        case("inlined", f"{EVERY_PC} Parts 4 calls loop lambdas"),
        case("interpreted", "-Xint Parts 4 calls lambdas"),
        # Code that is freed within milliseconds of a sample is not named.
        case("reused code", "Parts 4 odd even", Targets(error=None, whole=85)),
        *([case("virtual threads", "Parts 4 virtual loop")] if int(version) >= 21 else []),
        replace(case("javac, against JFR", f"{EVERY_PC} Javac"), has_parts=False, has_peer=True, is_real_program=True),
    ]


def node_cases(version: str) -> list[Case]:
    def case(title: str, arguments: str) -> Case:
        return Case(
            f"node {version}, {title}",
            f"RUNTIME {arguments}",
            dict.fromkeys(Account, JIT_TARGETS),
            accounts=(Account.ROOT, Account.USER),
            has_parts=True,
            perf="",
            runtime=f"nodes/{version}/bin/node",
            needs_x86=True,
        )

    return [
        replace(case("compiled", "../parts.js 4 calls loop library"), accounts=tuple(Account)),
        case("interpreted", "--jitless ../parts.js 4 calls library"),
        replace(case("tsc, against V8's profiler", "../parts.js 8"), has_parts=False, has_peer=True, is_real_program=True),
    ]


CASES = [
    *NATIVE,
    *(python_case(version, kind) for version in ("3.8", "3.11", "3.15") for kind in ("calls", "numpy", "threads")),
    python_case("3.14t", "threads"),
    python_case("system", "calls"),
    *java_cases("11"),
    *java_cases("25"),
    *node_cases("18"),
    *node_cases("26"),
]
