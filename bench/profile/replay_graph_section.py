"""Replay of a decoder that runs as a CUDA graph, and then a run that remembers those loops."""

import json
import sys
from typing import Any

import replayed
from harness.results import Row
from harness.session import Session
from profiled import Profiled


def first_difference(steps: list[list[Any]], others: list[list[Any]]) -> str | None:
    for index, (step, other) in enumerate(zip(steps, others, strict=False)):
        if step == other:
            continue
        if index and step == steps[index - 1]:
            return f"step {index} did not run"
        if step in others[index + 1 :]:
            return f"step {index} is the other's step {others.index(step, index + 1)}"
        probe = next(i for i, value in enumerate(step) if value != other[i])
        part = f"layer {probe // 2}'s {'output' if probe % 2 else 'attention'}"
        return f"step {index}, from {'the tokens' if probe == len(step) - 1 else part}"
    return None


def differences(alone: dict[str, Any], profiled: dict[str, Any]) -> dict[str, Any]:
    """Only the last two are replay's fault, and only if the others are None."""
    before, after = profiled["weights"]
    changed = [i for i, checksum in enumerate(before) if checksum != after[i]]
    return {
        "within the plain run": first_difference(alone["again"], alone["steps"]),
        "between the runs, after replay": first_difference(profiled["again"], alone["steps"]),
        "between the runs, during replay": first_difference(profiled["steps"], alone["steps"]),
        "weights that changed": changed or None,
    }


def run(session: Session) -> None:
    program = [sys.executable, *replayed.script("decode_checked.py", "500")]
    rows, alone, profiled = replayed.measure(session, "graph-replay", program)
    found = differences(alone, profiled)
    print("graph: differences:", json.dumps(found), file=sys.stderr)
    rows.append(Row("graph: results of the default attention", "x", alone["attentions"]))
    session.save(rows, differences=found)

    again = Profiled(session, "graph-again", program, ["--replay-time", "3s"], remembers=True)
    replay, closure = again.result["replay"], again.result["closure"]
    output = json.loads(again.output.splitlines()[-1])
    is_identical = float(output["hash"] == alone["hash"])
    rows += [
        Row("graph, second run: output is bit-identical", "%", is_identical, at_least=1),
        Row("graph, second run: work's time that was remembered", "%", replay["remembered_share"]),
        Row("graph, second run: time in replays", "s", replay["seconds"]),
        Row("graph, second run: closure is off by", "%", closure and abs(closure - 1)),
    ]
    session.save(
        rows, second_profile=again.summary(), second_differences=differences(alone, output)
    )
