"""train.py gpt2|resnet STEPS: a deterministic run, from random weights and a pinning DataLoader.

After its imports it says so, and waits for the end of its standard input. It prints its time, the
end of each step, and a hash of every loss and of the final weights, as JSON.
"""

import hashlib
import json
import os
import sys
import time
from typing import Any

os.environ |= {"CUBLAS_WORKSPACE_CONFIG": ":4096:8", "HF_HUB_OFFLINE": "1"}
import torch


class Batches:
    """Small, since workers pass them through /dev/shm."""

    def __init__(self, name: str, count: int) -> None:
        self.name, self.count = name, count

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, index: int) -> Any:
        random = torch.Generator().manual_seed(index)
        if self.name == "gpt2":
            return [torch.randint(50257, (8, 1024), generator=random)]
        images = torch.randint(256, (128, 3, 56, 56), generator=random, dtype=torch.uint8)
        return [images, torch.randint(1000, (128,), generator=random)]


def create_model(name: str) -> Any:
    if name == "gpt2":
        import transformers

        return transformers.GPT2LMHeadModel(transformers.GPT2Config(use_cache=False))
    import torchvision

    return torchvision.models.resnet50(weights=None).to(memory_format=torch.channels_last)


def loss_of(model: Any, inputs: Any, labels: Any = None) -> Any:
    if labels is None:
        return model(input_ids=inputs, labels=inputs).loss
    images = torch.nn.functional.interpolate(inputs.float() / 255, scale_factor=4)
    logits = model(images.contiguous(memory_format=torch.channels_last))
    return torch.nn.functional.cross_entropy(logits, labels)


def make_deterministic() -> None:
    torch.manual_seed(0)
    torch.use_deterministic_algorithms(True)
    torch.utils.deterministic.fill_uninitialized_memory = False


def step(model: Any, optimizer: Any, batch: Any) -> float:
    optimizer.zero_grad()
    with torch.cuda.nvtx.range("forward"), torch.autocast("cuda", dtype=torch.bfloat16):
        loss = loss_of(model, *(part.cuda(non_blocking=True) for part in batch))
    with torch.cuda.nvtx.range("backward"):
        loss.backward()
    with torch.cuda.nvtx.range("optimizer"):
        optimizer.step()
    return float(loss.item())


def main() -> None:
    name, steps = sys.argv[1], int(sys.argv[2])
    make_deterministic()
    model = create_model(name)
    print("ready", flush=True)
    sys.stdin.read()

    start = time.monotonic()
    model.cuda().train()
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-5)
    batches = Batches(name, steps)
    loader = torch.utils.data.DataLoader(batches, batch_size=None, num_workers=2, pin_memory=True)
    losses, ends = [], []
    for batch in loader:
        losses.append(step(model, optimizer, batch))
        ends.append(time.monotonic())
    seconds = time.monotonic() - start
    digest = hashlib.sha256(repr(losses).encode())
    for weights in model.parameters():
        digest.update(weights.detach().cpu().numpy().tobytes())
    figures = {"seconds": seconds, "ends": ends, "loss": losses[-1], "hash": digest.hexdigest()}
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
