"""traced_turns.py GROUPS BARE_CUPTI [SECONDS]: under `gpuerg profile`, forks GPT-2 trainers.

Each group has one trainer of each kind, and they take turns. One drops gpuerg's injector before it
starts CUDA, and one takes BARE_CUPTI instead. With SECONDS, they warm up for that long, and
BARE_CUPTI then stops tracing. Each group's times are a line of JSON.
"""

import ctypes
import functools
import json
import os
import sys
import time
from pathlib import Path

# Libraries ask whether there is a GPU when they are imported, which must not start CUDA.
os.environ["PYTORCH_NVML_BASED_CUDA_CHECK"] = "1"
sys.path.append(str(Path(__file__).resolve().parents[1]))
import torch
import train
import transformers
from harness import turns

KINDS = ("alone", "traced", "bare_cupti")
ROUNDS = 6


def trainer(kind: str) -> turns.Steps:
    if kind != "traced":
        del os.environ["CUDA_INJECTION64_PATH"], os.environ["NVTX_INJECTION64_PATH"]
    if kind == "bare_cupti":
        os.environ["CUDA_INJECTION64_PATH"] = sys.argv[2]
    with torch.device("cuda"):
        model = train.create_model("gpt2").train()
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-5)
    batch = [part.pin_memory() for part in train.Batches("gpt2", 1)[0]]
    step = functools.partial(train.step, model, optimizer, batch)
    for _ in range(3):
        step()
    if sys.argv[3:]:
        end = time.monotonic() + float(sys.argv[3])
        while time.monotonic() < end:
            step()
        if kind == "bare_cupti" and ctypes.CDLL(sys.argv[2]).stop_tracing():
            raise RuntimeError("CUPTI refuses to stop tracing")
    return {"step": step}


def import_once() -> None:
    """These libraries import most of themselves on first use, which takes many seconds."""
    torch.set_num_threads(1)  # OpenMP's threads would not survive the fork
    config = transformers.GPT2Config(n_layer=1, n_embd=12, use_cache=False)
    torch.optim.AdamW(transformers.GPT2LMHeadModel(config).parameters())


def main() -> None:
    transformers.logging.set_verbosity_error()
    train.make_deterministic()
    import_once()
    for _ in range(int(sys.argv[1])):
        preparations = [functools.partial(trainer, kind) for kind in KINDS]
        with turns.players(preparations) as players:
            _, *played = turns.rounds([(player, "step") for player in players], 1 + ROUNDS)
        by_kind = zip(KINDS, zip(*played, strict=True), strict=True)
        print(json.dumps(dict(by_kind)), flush=True)


if __name__ == "__main__":
    main()
