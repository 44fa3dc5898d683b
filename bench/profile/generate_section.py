"""Llama's `generate`: prefill plus decode, against a loop of it on the raw counter.

The host sets its pace, which drifts by more than the target. So the counter watches the same loop.
"""

import os
import statistics
import sys
import time
from typing import Any

os.environ["HF_HUB_OFFLINE"] = "1"
import torch
import transformers
from harness.reference import Counter, joules_between
from harness.results import Row
from harness.session import Session

LOOP_SECONDS, MARGIN_SECONDS = 3.0, 0.4
PROMPTS, NEW_TOKENS = (8, 1024), 32
SHAPE = {"hidden_size": 2048, "intermediate_size": 8192, "num_hidden_layers": 16}
DEVICE = "cuda"
KEPT_KEYS = ("joules", "joules_error", "seconds", "joules_per_unit")


def both_phases(call: Any) -> float:
    return float(call.prefill.joules + call.decode.joules)


def run(session: Session) -> None:
    sys.path.insert(0, str(session.build / "python"))
    import gpuerg.transformers

    transformers.logging.set_verbosity_error()
    torch.backends.cuda.enable_cudnn_sdp(False)  # which builds a plan for each length
    config = transformers.LlamaConfig(**SHAPE, eos_token_id=None)
    with torch.device(DEVICE):
        model = transformers.LlamaForCausalLM(config).bfloat16().eval()
        prompts = torch.randint(config.vocab_size, PROMPTS)
    calls: list[Any] = []

    def generate() -> Any:
        """It has waited for the GPU, to count the tokens."""
        options = {"max_new_tokens": NEW_TOKENS, "do_sample": False}
        return gpuerg.transformers.generate(model, prompts, **options)[1]

    def calls_for(seconds: float) -> list[Any]:
        end, made = time.monotonic() + seconds, []
        while time.monotonic() < end:
            made.append(generate())
        return made

    def loop() -> tuple[float, float]:
        """Whole calls within a longer loop, so that the sensor's lag moves nothing out."""
        calls_for(MARGIN_SECONDS)
        start = time.monotonic()
        calls.extend(calls_for(LOOP_SECONDS))
        end = time.monotonic()
        calls_for(MARGIN_SECONDS)
        return start, end

    generate()
    polls, start, end = Counter(session.gpu).poll_during(loop)
    expected = joules_between(polls, start, end) / len(calls)
    looped = statistics.fmean(map(both_phases, calls))
    phases = {
        phase: [{key: getattr(getattr(call, phase), key) for key in KEPT_KEYS} for call in calls]
        for phase in ("prefill", "decode")
    }
    session.save(
        [Row("generate: prefill plus decode, error", "%", abs(looped / expected - 1), 0.02)],
        reference_joules=expected,
        reference_seconds=(end - start) / len(calls),
        looped_joules=looped,
        **phases,
    )
