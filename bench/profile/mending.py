"""From findings to the changes that a program can make, and what its step then takes."""

import math
from typing import Any

from harness.child import Child
from harness.reference import SETTLING_SECONDS, Counter, tick_aligned_watts

Findings = list[dict[str, Any]]


def plan(findings: Findings, known: dict[tuple[str, str], str]) -> dict[str, Findings]:
    """Each change with its findings, which `known` gives by their code and some of their words."""
    changes: dict[str, Findings] = {}
    for (code, words), change in known.items():
        for each in findings:
            if each["code"] == code and words in each["message"]:
                changes.setdefault(change, []).append(each)
    return changes


def unfollowed(findings: Findings, changes: dict[str, Findings]) -> Findings:
    return [each for each in findings if not any(each in made for made in changes.values())]


def measure_step(counter: Counter, child: Child, request: str) -> dict[str, float]:
    """By the raw counter. The child answers "steps", their start, their end and their number."""
    count = 0

    def loop() -> tuple[float, float]:
        nonlocal count
        answer = child.ask(request)
        while answer[:1] != ["steps"]:
            answer = child.read()
        count = int(answer[3])
        return float(answer[1]), float(answer[2])

    polls, start, end = counter.poll_during(loop)
    watts = tick_aligned_watts(polls, start + SETTLING_SECONDS, end) if count else math.nan
    seconds = (end - start) / count if count else math.nan
    return {"joules": watts * seconds, "seconds": seconds, "watts": watts, "steps": count}
