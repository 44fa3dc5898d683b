"""model_worker.py train|decode: steps of GPT-2, or tokens of a Llama. It speaks as spell_worker."""

import os
import sys
import time
from collections.abc import Callable

os.environ["HF_HUB_OFFLINE"] = "1"
import torch
import transformers


def train() -> Callable[[], None]:
    with torch.device("cuda"):
        model = transformers.GPT2LMHeadModel(transformers.GPT2Config(use_cache=False))
    tokens = torch.randint(50257, (8, 512), device="cuda")
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-5)

    def step() -> None:
        with torch.autocast("cuda", torch.bfloat16):
            loss = model(tokens, labels=tokens).loss
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()

    return step


def decode() -> Callable[[], None]:
    config = transformers.LlamaConfig(
        hidden_size=2048, intermediate_size=8192, num_hidden_layers=16
    )
    with torch.device("cuda"):
        model = transformers.LlamaForCausalLM(config).bfloat16().eval()
    prompt = torch.randint(32000, (8, 8), device="cuda")

    def step() -> None:
        model.generate(prompt, min_new_tokens=8, max_new_tokens=8, do_sample=False, pad_token_id=0)

    return step


def main(step: Callable[[], None]) -> None:
    for _ in range(3):
        step()
    torch.cuda.synchronize()
    print(os.getpid(), flush=True)
    for line in sys.stdin:
        batches, start = 0, time.monotonic()
        while time.monotonic() < start + float(line):
            step()
            torch.cuda.synchronize()
            batches += 1
        print(batches, start, time.monotonic(), flush=True)


if __name__ == "__main__":
    main({"train": train, "decode": decode}[sys.argv[1]]())
