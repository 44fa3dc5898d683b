"""GPT-2 in Trainer with bf16 and SDPA.

trainer.py        trains
trainer.py serve  trains once for each line of changes that it reads, and prints "steps", the start
                  and the end of the warm ones, and their number
"""

import importlib
import os
import sys
import tempfile
import time
from typing import Any

os.environ |= {"HF_HUB_OFFLINE": "1", "TORCHINDUCTOR_COMPILE_THREADS": "1"}
import torch
import transformers
from transformers import GPT2LMHeadModel, Trainer

DEVICE, BATCH, LENGTH, LAYERS, WORDS = "cuda", 16, 512, 12, 50257
PROFILED_STEPS, STEPS, WARMING_STEPS = 25, 50, 10


class Stopwatch(transformers.TrainerCallback):
    def __init__(self) -> None:
        self.times: list[float] = []

    def on_step_end(self, _: Any, state: Any, *__: Any, **___: Any) -> None:
        if state.global_step in (WARMING_STEPS, state.max_steps):
            torch.get_device_module(DEVICE).synchronize()
            self.times.append(time.monotonic())


def train(changes: list[str], steps: int) -> list[float]:
    config = transformers.GPT2Config(n_layer=LAYERS, use_cache=False, attn_implementation="sdpa")
    options: dict[str, Any] = {}
    if "gelu" in changes:
        config.activation_function = "gelu_pytorch_tanh"
    if "fused" in changes:
        options["optim"] = "adamw_torch_fused"
    if "workers" in changes:
        options |= {"dataloader_num_workers": 4, "logging_nan_inf_filter": False}
    with torch.device(DEVICE):
        model = GPT2LMHeadModel(config)
    if "padding" in changes:
        model.resize_token_embeddings(WORDS, pad_to_multiple_of=64, mean_resizing=False)
    if "loss" in changes:
        model.loss_function = torch.compile(model.loss_function)
    texts = [{"input_ids": t, "labels": t} for t in torch.randint(WORDS, (BATCH * steps, LENGTH))]
    stopwatch = Stopwatch()
    with tempfile.TemporaryDirectory() as folder:
        arguments = transformers.TrainingArguments(
            folder,
            max_steps=steps,
            per_device_train_batch_size=BATCH,
            bf16=True,
            use_cpu=DEVICE == "cpu",
            save_strategy="no",
            report_to="none",
            disable_tqdm=True,
            **options,
        )
        Trainer(model, arguments, train_dataset=texts, callbacks=[stopwatch]).train()
    return stopwatch.times


def serve() -> None:
    importlib.import_module("torch._inductor.compile_fx")  # while there is nothing else to do
    for line in sys.stdin:
        print("steps", *train(line.split(), STEPS), STEPS - WARMING_STEPS, flush=True)


if __name__ == "__main__":
    serve() if sys.argv[1:] else train([], PROFILED_STEPS)
