"""Three models that no rule was written for, trained under bf16 autocast with AdamW.

stock.py        runs some steps of each, as slices
stock.py MODEL  reads a line of changes, and prepares it with none, one, two... of those; then loops
                the variant whose number it reads, and prints "steps", their start, end and number
"""

import functools
import importlib
import os
import sys
import time
import traceback
from collections.abc import Callable
from typing import Any

os.environ |= {"HF_HUB_OFFLINE": "1", "TORCHINDUCTOR_COMPILE_THREADS": "5"}
import torch
import transformers
from slice_marks import marked_slice
from torch import nn

DEVICE, BATCH, STEPS, WARMING_STEPS = "cuda", 32, 15, 3
LOOP_SECONDS = 0.8


def convolutions(inputs: int, outputs: int) -> Any:
    layers = []
    for width in (inputs, outputs):
        layers += [nn.Conv2d(width, outputs, 3, padding=1, bias=False), nn.BatchNorm2d(outputs)]
        layers.append(nn.ReLU(inplace=True))
    return nn.Sequential(*layers)


class UNet(nn.Module):
    """Ronneberger, Fischer and Brox's, with the padding and normalisation that are now usual."""

    def __init__(self) -> None:
        super().__init__()
        widths = (512, 256, 128, 64)
        self.first, self.last = convolutions(3, 64), nn.Conv2d(64, 2, 1)
        self.down = nn.ModuleList(convolutions(w, 2 * w) for w in reversed(widths))
        self.grow = nn.ModuleList(nn.ConvTranspose2d(2 * w, w, 2, stride=2) for w in widths)
        self.up = nn.ModuleList(convolutions(2 * w, w) for w in widths)

    def forward(self, images: Any, labels: Any) -> Any:
        x, skipped = self.first(images), []
        for down in self.down:
            skipped.append(x)
            x = down(nn.functional.max_pool2d(x, 2))
        for grow, up in zip(self.grow, self.up, strict=True):
            x = up(torch.cat([skipped.pop(), grow(x)], 1))
        return {"loss": nn.functional.cross_entropy(self.last(x), labels)}


def vit() -> tuple[Any, dict[str, Any]]:
    model = transformers.ViTForImageClassification(transformers.ViTConfig(num_labels=1000))
    images, labels = torch.randn(2 * BATCH, 3, 224, 224), torch.randint(1000, (2 * BATCH,))
    return model, {"pixel_values": images, "labels": labels}


def t5() -> tuple[Any, dict[str, Any]]:
    config = transformers.T5Config(decoder_start_token_id=0, use_cache=False)
    text, labels = (torch.randint(32000, (BATCH, length)) for length in (512, 128))
    return transformers.T5ForConditionalGeneration(config), {"input_ids": text, "labels": labels}


def unet() -> tuple[Any, dict[str, Any]]:
    images, labels = torch.randn(BATCH // 2, 3, 256, 256), torch.randint(2, (BATCH // 2, 256, 256))
    return UNet(), {"images": images, "labels": labels}


def contiguous(function: Any, *arguments: Any, **options: Any) -> Any:
    return function(*arguments, **options).contiguous()


def warm_step(name: str, changes: list[str]) -> Callable[[], None]:
    torch.manual_seed(0)
    with torch.device(DEVICE):
        model, batch = globals()[name]()
    if "sdpa" in changes:
        model.set_attn_implementation("sdpa")
        for part in model.modules():
            if hasattr(part, "compute_bias"):  # which becomes the mask
                part.compute_bias = functools.partial(contiguous, part.compute_bias)
    if "channels_last" in changes:
        model.to(memory_format=torch.channels_last)
    has_graphs = "cuda_graphs" in changes
    if has_graphs or "compile" in changes:
        # Blocks that are alike compile once, and their attention gets no mask.
        block = transformers.GradientCheckpointingLayer
        for part in [each for each in model.modules() if isinstance(each, block)] or [model]:
            part.compile(dynamic=False, mode="reduce-overhead" if has_graphs else None)
    optimizer = torch.optim.AdamW(model.parameters(), 1e-4, fused="fused" in changes or None)

    def step() -> None:
        if has_graphs:
            torch.compiler.cudagraph_mark_step_begin()
        torch.set_float32_matmul_precision("high" if "tf32" in changes else "highest")
        with torch.autocast(DEVICE, torch.bfloat16):
            loss = model(**batch)["loss"]
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()

    for _ in range(WARMING_STEPS):
        step()
    return step


def serve(name: str) -> None:
    """A change that fails is left out of the later variants, and its own has no steps."""
    importlib.import_module("torch._inductor.compile_fx")  # while there is nothing else to do
    changes = input().split()
    steps: list[Callable[[], None] | None] = [warm_step(name, [])]
    made: list[str] = []
    for change in changes:
        try:
            steps.append(warm_step(name, [*made, change]))
            made.append(change)
        except Exception:
            traceback.print_exc()
            steps.append(None)
    torch.cuda.synchronize()
    print("ready", flush=True)
    for line in sys.stdin:
        step = steps[int(line)]
        if step:  # after another variant's graphs were captured, the first step is slow
            step()
            torch.cuda.synchronize()
        start, count = time.monotonic(), 0
        while step and time.monotonic() < start + LOOP_SECONDS:
            step()
            count += 1
        torch.cuda.synchronize()
        print("steps", start, time.monotonic(), count, flush=True)


def run_slices() -> None:
    for name in ("vit", "t5", "unet"):
        step = warm_step(name, [])
        with marked_slice(name):
            for _ in range(STEPS):
                step()


if __name__ == "__main__":
    serve(sys.argv[1]) if sys.argv[1:] else run_slices()
