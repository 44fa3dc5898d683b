"""Requests under transformers' continuous batching: do costs that were fitted to one mix predict
another, and do the requests add up to the counter?

Beside the results it leaves a recording with the readings and the rounds, and each trial's steps.
"""

import json
import math
import os
import random
import sys
import time
from dataclasses import dataclass
from typing import Any, NamedTuple

from .reference import POLL_PAUSE_SECONDS, Counter, Poll
from .results import Row
from .session import Session

SETTLING_SECONDS = 0.15
RECORDING = "REQUESTS_SECTION_RECORDING"


class Phase(NamedTuple):
    """Each client sends its next request when the last is answered. Lengths are in tokens."""

    clients: int
    prompts: tuple[int, int]
    answers: tuple[int, int]


FITTED = [
    Phase(4, (32, 1024), (4, 32)),
    Phase(32, (16, 512), (8, 48)),
    Phase(8, (128, 2048), (2, 16)),
    Phase(16, (16, 1024), (16, 64)),
]
PREDICTED = {
    "long prompts": Phase(12, (512, 1536), (4, 12)),
    "long answers": Phase(24, (16, 96), (32, 96)),
}


def make_model() -> Any:
    """Llama of 1 billion weights, which are random. Without a GPU, a toy."""
    os.environ["HF_HUB_OFFLINE"] = "1"
    import torch
    import transformers

    width, layers, device = (2048, 16, "cuda") if torch.cuda.is_available() else (16, 1, "cpu")
    number_type = torch.bfloat16 if device == "cuda" else torch.float32
    # It would make a plan for each new shape, and every step has one.
    torch.backends.cuda.enable_cudnn_sdp(False)
    config = transformers.LlamaConfig(
        vocab_size=32000 if device == "cuda" else 64,
        hidden_size=width,
        intermediate_size=4 * width,
        num_hidden_layers=layers,
        num_attention_heads=max(1, width // 64),
        num_key_value_heads=max(1, width // 256),
        max_position_embeddings=4096,
    )
    with torch.device(device):
        return transformers.LlamaForCausalLM(config).to(number_type).eval()


def batching(model: Any, is_async: bool) -> Any:
    import transformers

    return model.continuous_batching_context_manager(
        transformers.GenerationConfig(do_sample=False, eos_token_id=-1, max_new_tokens=128),
        continuous_batching_config=transformers.ContinuousBatchingConfig(
            num_blocks=192, max_batch_tokens=1024, use_async_batching=is_async
        ),
        warmup=False,
    )


def send(manager: Any, phase: Phase, seconds: float, chance: random.Random) -> None:
    def length(limits: tuple[int, int]) -> int:
        return round(math.exp(chance.uniform(*map(math.log, limits))))

    def add() -> None:
        prompt = chance.choices(range(manager.model.config.vocab_size), k=length(phase.prompts))
        manager.add_request(prompt, max_new_tokens=length(phase.answers))

    end, waiting = time.monotonic() + seconds, phase.clients
    for _ in range(waiting):
        add()
    while waiting:
        result = manager.get_result(timeout=60)
        if result is None or result.error:
            raise RuntimeError(f"a request failed: {result and result.error}")
        if time.monotonic() < end:
            add()
        else:
            waiting -= 1


def next_tick(counter: Counter) -> Poll:
    """The counter is polled only at rest, since polls slow a loop that its launches bound."""
    before = counter.joules()
    while (joules := counter.joules()) == before:
        time.sleep(POLL_PAUSE_SECONDS)
    return time.monotonic(), joules


@dataclass
class Trial:
    start: float
    end: float
    idle_watts: float
    reference_joules: float
    request_joules: float
    unassigned_joules: float | None
    tokens: int
    requests: list[Any]
    costs: Any
    steps: dict[str, list[Any]]

    def details(self) -> dict[str, Any]:
        return vars(self) | {"costs": self.costs._asdict(), "steps": len(self.steps["ends"])}


def log_steps(server: Any) -> dict[str, list[Any]]:
    steps: dict[str, list[Any]] = {"starts": [], "ends": [], "batches": []}
    begin_step, end_step = server.begin_step, server.end_step

    def begin() -> None:
        begin_step()
        steps["starts"].append(time.monotonic())

    def end(batch: Any) -> None:
        steps["ends"].append(time.monotonic())
        steps["batches"].append(batch)
        end_step(batch)

    server.begin_step, server.end_step = begin, end
    return steps


def run_trial(
    model: Any, manager: Any, counter: Counter, phases: list[Phase], seconds: float
) -> Trial:
    import gpuerg

    chance = random.Random(repr(phases))
    with gpuerg.transformers.serve(model) as server:
        steps = log_steps(server)
        rest = next_tick(counter)
        time.sleep(0.45)
        first = next_tick(counter)
        for phase in phases:
            send(manager, phase, seconds, chance)
        end = time.monotonic()
        time.sleep(SETTLING_SECONDS)
        last = next_tick(counter)
    idle_watts = (first[1] - rest[1]) / (first[0] - rest[0])
    requests = server.take()
    return Trial(
        start=first[0],
        end=end,
        idle_watts=idle_watts,
        reference_joules=last[1] - first[1] - idle_watts * (last[0] - end),
        request_joules=sum(each.joules or math.nan for each in requests),
        unassigned_joules=server.totals.unassigned_joules,
        tokens=sum(each.prefill_tokens + each.decode_tokens for each in requests),
        requests=requests,
        costs=server.costs,
        steps=steps,
    )


def sum_row(name: str, trial: Trial) -> Row:
    error = abs(trial.request_joules / trial.reference_joules - 1)
    return Row(f"requests, {name}: sum against the counter", "%", error, at_most=0.01)


def prediction_row(name: str, fitted: Trial, trial: Trial) -> Row:
    pairs = zip(fitted.costs, trial.costs, strict=True)
    predicted = sum(cost.joules * other.count_so_far for cost, other in pairs)
    by_tokens = fitted.request_joules / fitted.tokens * trial.tokens
    ours, peer = (abs(joules / trial.reference_joules - 1) for joules in (predicted, by_tokens))
    return Row(f"requests, {name}: predicted", "%", ours, 0.05, peer=peer, peer_name="by tokens")


def run(session: Session) -> None:
    if os.getenv(RECORDING) is None:
        recording = session.output.with_name(f"{session.output.stem}-requests.db")
        recording.unlink(missing_ok=True)
        command = [
            session.gpuerg,
            "run",
            "--record",
            str(recording),
            "--",
            sys.executable,
            *sys.orig_argv[1:],
        ]
        os.execve(session.gpuerg, command, os.environ | {RECORDING: str(recording)})
    measure(session, make_model())


def measure(session: Session, model: Any) -> None:
    sys.path.insert(0, str(session.build / "python"))
    seconds = 1.0 if session.quick else 4.0
    counter = Counter(session.gpu)
    rows: list[Row] = []
    trials: dict[str, Trial] = {}

    def keep(name: str, trial: Trial, *more: Row) -> None:
        trials[name] = trial
        rows.extend([*more, sum_row(name, trial)])
        session.save(rows, trials={key: each.details() for key, each in trials.items()})
        steps = json.dumps({key: each.steps for key, each in trials.items()})
        session.output.with_name(f"{session.output.stem}-requests-steps.json").write_text(steps)

    warm_up = Phase(16, (16, 2048), (2, 8))
    with batching(model, is_async=False) as manager:
        send(manager, warm_up, seconds / 2, random.Random(0))
        fitted = run_trial(model, manager, counter, FITTED, seconds)
        keep("fitted mix", fitted)
        for name, phase in PREDICTED.items():
            trial = run_trial(model, manager, counter, [phase], 1.5 * seconds)
            keep(name, trial, prediction_row(name, fitted, trial))
    if model.device.type == "cuda":
        with batching(model, is_async=True) as manager:
            send(manager, warm_up, 0, random.Random(0))
            keep("asynchronous", run_trial(model, manager, counter, FITTED[:1], seconds))
