"""What three stock models save by following their findings, and which findings did not pay."""

import math
import statistics
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from harness.child import Child
from harness.reference import SETTLING_SECONDS, Counter, tick_aligned_watts
from harness.results import Row
from harness.session import Session
from slices import profile_slices, waste_in

# What a finding says to do, by its code and a word of its message. Compiling comes last.
CHANGES = {
    ("unfused_attention", ""): "sdpa",
    ("unfused_optimizer", ""): "fused",
    ("slow_copies", "layout"): "channels_last",
    ("slow_copies", "casts"): "compile",
    ("unfused_elementwise", ""): "compile",
    ("launch_bound", ""): "cuda_graphs",
}
PAYS_FROM = 0.01


def plan(findings: list[dict[str, Any]]) -> dict[str, list[dict[str, Any]]]:
    """Each change with its findings. Compiling for CUDA graphs fuses too."""
    changes: dict[str, list[dict[str, Any]]] = {}
    for (code, word), change in CHANGES.items():
        for each in findings:
            if each["code"] == code and word in each["message"]:
                changes.setdefault(change, []).append(each)
    if "cuda_graphs" in changes:
        changes["cuda_graphs"] += changes.pop("compile", [])
    return changes


def step_joules(counter: Counter, child: Child, number: int) -> float:
    """By the raw counter, since the other models' processes hold the GPU too."""
    answer: list[float] = []

    def loop() -> tuple[float, float]:
        answer.extend(map(float, child.ask(str(number))))
        return answer[0], answer[1]

    polls, start, end = counter.poll_during(loop)
    if not answer[2]:
        return math.nan
    return tick_aligned_watts(polls, start + SETTLING_SECONDS, end) * (end - start) / answer[2]


def measure(counter: Counter, child: Child, count: int) -> list[float]:
    """The joules a step of each variant, in the order ABC CBA."""
    joules = [0.0] * count
    for number in (*range(count), *reversed(range(count))):
        joules[number] += step_joules(counter, child, number) / 2
    return joules


def judge(name: str, result: dict[str, Any], joules: list[float]) -> list[Row]:
    """The last row is the whole saving, with the changes that did not pay."""
    changes, rows, before = plan(waste_in(result)), [], joules[0]
    for (change, findings), after in zip(changes.items(), joules[1:], strict=True):
        codes = ", ".join(each["code"] for each in findings)
        promised = sum(each["saving_joules"] for each in findings) / result["regions"][0]["joules"]
        saved = None if math.isnan(after) else (before - after) / joules[0]
        what = f"{name}: {change} for {codes}"
        rows.append(Row(what, "%", saved, at_least=PAYS_FROM, peer=promised, peer_name="promised"))
        before = before if math.isnan(after) else after
    for each in waste_in(result):
        if not any(each in findings for findings in changes.values()):
            rows.append(Row(f"{name}: {each['code']}, not followed", "%", at_least=PAYS_FROM))
    return [*rows, Row(f"{name}: fewer joules a step", "%", 1 - before / joules[0])]


def run(session: Session) -> None:
    script = str(Path(__file__).with_name("stock.py"))
    program = ["env", f"PYTHONPATH={session.build / 'python'}", sys.executable, script]
    # They import meanwhile, and touch the GPU only once they have their changes.
    children = {name: Child([*program, name]) for name in ("vit", "t5", "unet")}
    results = profile_slices(session, "stock", "stock.py")
    session.save([], found={name: waste_in(result) for name, result in results.items()})
    plans = {name: plan(waste_in(result)) for name, result in results.items()}

    def prepare(name: str) -> None:
        answer = children[name].ask(" ".join(plans[name]))
        while answer != ["ready"]:
            answer = children[name].read()

    # They compile side by side, and are then measured one at a time.
    with ThreadPoolExecutor(len(children)) as pool:
        list(pool.map(prepare, children))
    counter = Counter(session.gpu)
    rows, savings, joules = [], [], {}
    for name, child in children.items():
        joules[name] = measure(counter, child, 1 + len(plans[name]))
        child.finish()
        rows += judge(name, results[name], joules[name])
        savings.append(rows[-1].ours or 0)
        session.save(rows, joules=joules)
    median = Row("stock models: median saving", "%", statistics.median(savings), at_least=0.2)
    session.save([*rows, median])
