"""What three stock models save by following their findings, and which findings did not pay."""

import math
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from harness.child import Child
from harness.reference import Counter
from harness.results import Row
from harness.session import Session
from mending import Findings, measure_step, plan, unfollowed
from slices import profile_slices, waste_in

# Compiling comes last.
CHANGES = {
    ("no_tensor_cores", ""): "tf32",
    ("unfused_attention", ""): "sdpa",
    ("unfused_optimizer", ""): "fused",
    ("slow_copies", "layout"): "channels_last",
    ("unaligned_matmul", "layout"): "channels_last",
    ("slow_copies", "casts"): "compile",
    ("unfused_elementwise", "pointwise"): "compile",
    ("launch_bound", ""): "cuda_graphs",
}
PAYS_FROM = 0.01

Turns = list[list[dict[str, float]]]


def changes_for(result: dict[str, Any]) -> dict[str, Findings]:
    """Compiling for CUDA graphs fuses too."""
    changes = plan(waste_in(result), CHANGES)
    if "cuda_graphs" in changes:
        changes["cuda_graphs"] += changes.pop("compile", [])
    return changes


def measure(counter: Counter, child: Child, count: int) -> Turns:
    """Two turns of each variant, in the order ABC CBA."""
    turns: Turns = [[] for _ in range(count)]
    for number in (*range(count), *reversed(range(count))):
        turns[number].append(measure_step(counter, child, str(number)))
    return turns


def judge(name: str, result: dict[str, Any], turns: Turns) -> list[Row]:
    """The last row is the whole saving, with the changes that did not pay."""
    joules = [statistics.fmean(turn["joules"] for turn in variant) for variant in turns]
    changes, rows, before = changes_for(result), [], joules[0]
    for (change, findings), after in zip(changes.items(), joules[1:], strict=True):
        codes = ", ".join(each["code"] for each in findings)
        promised = sum(each["saving_joules"] for each in findings) / result["regions"][0]["joules"]
        saved = None if math.isnan(after) else (before - after) / joules[0]
        what = f"{name}: {change} for {codes}"
        rows.append(Row(what, "%", saved, at_least=PAYS_FROM, peer=promised, peer_name="promised"))
        before = before if math.isnan(after) else after
    for each in unfollowed(waste_in(result), changes):
        rows.append(Row(f"{name}: {each['code']}, not followed", "%", at_least=PAYS_FROM))
    return [*rows, Row(f"{name}: fewer joules a step", "%", 1 - before / joules[0])]


def run(session: Session) -> None:
    script = str(Path(__file__).with_name("stock.py"))
    program = ["env", f"PYTHONPATH={session.build / 'python'}", sys.executable, script]
    # They import meanwhile, and touch the GPU only once they have their changes.
    children = {name: Child([*program, name]) for name in ("vit", "t5", "unet")}
    results = profile_slices(session, "stock", "stock.py")
    session.save([], found={name: waste_in(result) for name, result in results.items()})
    plans = {name: changes_for(result) for name, result in results.items()}

    def prepare(name: str) -> tuple[str, float]:
        start = time.monotonic()
        answer = children[name].ask(" ".join(plans[name]))
        while answer != ["ready"]:
            answer = children[name].read()
        return name, time.monotonic() - start

    # They compile side by side, and are then measured one at a time.
    with ThreadPoolExecutor(len(children)) as pool:
        session.save([], preparing_seconds=dict(pool.map(prepare, children)))
    counter = Counter(session.gpu)
    rows, savings, turns = [], [], {}
    for name, child in children.items():
        turns[name] = measure(counter, child, 1 + len(plans[name]))
        rows += judge(name, results[name], turns[name])
        savings.append(rows[-1].ours or 0)
        session.save(rows, turns=turns)
    median = Row("stock models: median saving", "%", statistics.median(savings), at_least=0.2)
    session.save([*rows, median])
    for child in children.values():
        child.hang_up()
