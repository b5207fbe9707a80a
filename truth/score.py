"""Compares a profile with the truth. It goes by the stacks alone, never by what a profiler says of them."""

import functools
import re
from collections import defaultdict
from collections.abc import Container, Iterator
from dataclasses import dataclass

from cases import EVERY_PART, Case, Targets
from recording import Recording, Stack
from workspace import ROOT

NR_HOTTEST = 10


@dataclass(frozen=True)
class Score:
    """In percent. None where the case cannot tell."""

    error: float | None  # of the part whose share of the profile is furthest from its share of the time
    whole: float
    wrong: float | None
    named: float | None  # the samples whose innermost frame has a name
    same_hottest: float | None  # of the peer's samples in its hottest functions, those in twice as many of the profile's
    covered: float  # the profile's total, against the CPU time
    sampled: float  # the same, without the rows of unsampled time
    faults: dict[str, list[str]]  # the heaviest stacks, by the target that they count against


@functools.cache
def names_with_callers() -> set[str]:
    """The workloads' functions named A_from_B. Other code has such names too, as in ret_from_fork."""
    sources = "".join(path.read_text() for folder in ("tests", "truth") for path in (ROOT / folder / "workloads").iterdir() if path.is_file())
    return set(re.findall(r"\b[a-z]+_from_[a-z]+\b", sources))


def has(stack: Stack, pattern: str) -> bool:
    return any(re.fullmatch(pattern, function) for function in stack)


def is_unsampled(stack: Stack) -> bool:
    return len(stack) == 1 and bool(re.fullmatch(r"\[(?!stack ).* .*\]", stack[0]))


def is_whole(stack: Stack, case: Case) -> bool:
    """A chain of frame pointers ends soon after main, so a cut beyond that is forgiven."""
    return has(stack, case.roots) and not has(stack, case.unread) and ("main" in stack or not has(stack, r"\[stack .*\]"))


def is_wrong(stack: Stack, case: Case) -> bool:
    """A function named A_from_B is only called by B, or by B_from_C. A caller may be unknown."""
    names = [function.removeprefix("main.") for function in stack]
    for caller, callee in zip(names, names[1:]):
        if callee in names_with_callers() and not re.match(r"\[|0x0+$", caller) and caller.partition("_from_")[0] != callee.partition("_from_")[2]:
            return True
    return any(has(stack, one) and has(stack, other) for one, other in case.never_together)


def find_error(recording: Recording, case: Case) -> float:
    stacks = [((case.in_kernel,) if stack == ("[kernel, not visible]",) else stack, seconds) for stack, seconds in recording.stacks]
    total = sum(seconds for stack, seconds in stacks if stack != (EVERY_PART,))

    def share(part: str) -> float:
        return sum(seconds for stack, seconds in stacks if part in stack) / total

    return 100 * max(abs(share(part) - seconds / recording.cpu_seconds) for part, seconds in recording.parts.items())


def hot_method(stack: Stack) -> str:
    """JFR takes no samples in the JVM's C++ code, JNI or system calls, and counts stubs and faults for their callers."""
    for function in reversed(stack):
        if re.search("::|^Java_|^JVM_|syscall", function):
            break
        if re.search(r"\.(?!cold|isra|part|constprop|\d)", function):
            return function
    return ""


def hot_script_function(stack: Stack, known: Container[str]) -> str:
    """V8's profiler counts all native code for its caller, except for the collector's."""
    names = (function.partition(" (")[0] for function in reversed(stack))
    return "" if has(stack, ".*::CollectGarbage") else next((name for name in names if name in known), "")


def compare_hottest(recording: Recording, case: Case) -> float:
    seconds_in: defaultdict[str, float] = defaultdict(float)
    for stack, seconds in recording.stacks:
        function = hot_script_function(stack, recording.peer) if case.runtime.endswith("node") else hot_method(stack)
        if function and has(stack, ".*watched_by_peer.*"):
            seconds_in[function] += seconds
    own = sorted(seconds_in, key=lambda name: -seconds_in[name])[: 2 * NR_HOTTEST]
    peers = sorted(recording.peer, key=lambda name: -recording.peer[name])[:NR_HOTTEST]
    return 100 * sum(recording.peer[name] for name in peers if name in own) / sum(recording.peer[name] for name in peers)


def heaviest(label: str, stacks: list[tuple[Stack, float]]) -> list[str]:
    def shorten(stack: Stack) -> str:
        return ";".join(stack if len(stack) <= 12 else (*stack[:6], "...", *stack[-5:]))

    return [f"{label}, {1000 * seconds:.0f} ms: {shorten(stack)}" for stack, seconds in sorted(stacks, key=lambda item: -item[1])[:3]]


def score(recording: Recording, case: Case) -> Score:
    def seconds_in(stacks: list[tuple[Stack, float]]) -> float:
        return sum(seconds for _, seconds in stacks)

    samples = [(stack, seconds) for stack, seconds in recording.stacks if not is_unsampled(stack)]
    partial = [(stack, seconds) for stack, seconds in samples if not is_whole(stack, case)]
    wrong = [(stack, seconds) for stack, seconds in samples if is_wrong(stack, case)]
    unnamed = [(stack, seconds) for stack, seconds in samples if stack[-1].startswith("0x")]
    sampled = seconds_in(samples)
    return Score(
        error=find_error(recording, case) if recording.parts else None,
        whole=100 * (1 - seconds_in(partial) / sampled) if samples else 0,
        wrong=100 * seconds_in(wrong) / sampled if samples and not case.is_real_program else None,
        named=100 * (1 - seconds_in(unnamed) / sampled) if samples and case.runtime else None,
        same_hottest=compare_hottest(recording, case) if recording.peer else None,
        covered=100 * seconds_in(recording.stacks) / recording.cpu_seconds,
        sampled=100 * sampled / recording.cpu_seconds,
        faults={
            "wrong": heaviest("wrong", wrong),
            "whole": heaviest("not whole", partial),
            "named": heaviest("unnamed", unnamed),
            "error": heaviest("unsampled", [(stack, seconds) for stack, seconds in recording.stacks if is_unsampled(stack)]),
        },
    )


def misses(own: Score, perfs: Score | None, targets: Targets) -> Iterator[str]:
    if own.error is not None and targets.error is not None and own.error > targets.error:
        yield "error"
    if targets.beats_perf and own.error is not None and perfs and perfs.error is not None and own.error > perfs.error:
        yield "perf's error"
    if targets.whole is not None and own.whole < targets.whole:
        yield "whole"
    if targets.named is not None and own.named is not None and own.named < targets.named:
        yield "named"
    if own.same_hottest is not None and own.same_hottest < targets.same_hottest:
        yield "hottest"
    if own.wrong:
        yield "wrong"
    if abs(own.covered - 100) > targets.uncovered:
        yield "covered"
