#!/usr/bin/env python3
"""simulate_requests.py BUILD OUTPUT.json: the section `requests`, with no GPU and no real time.

transformers schedules a toy on the processor, and each step loads a fake board as its shape might a
large model's. A step takes the longer of its launches and its work, which no sum of costs fits.
"""

import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

sys.path.append(str(Path(__file__).resolve().parents[1]))
from harness import requests_section, results
from harness.session import Session


def load_board(_: Any, __: Any, inputs: dict[str, Any]) -> None:
    if inputs.get("cu_seq_lens_q") is None or inputs.get("attention_mask") is None:
        return
    requests, new = len(inputs["cu_seq_lens_q"]) - 1, inputs["input_ids"].shape[1]
    mask = inputs["attention_mask"]
    tokens = (next(iter(mask.values())) if isinstance(mask, dict) else mask).shape[-1]
    # Seconds, and watts above idle: weights, products, the cache, and attention in tiles of 64.
    parts = (
        (1.2e-3, 450),
        (4e-6 * new, 560),
        (4e-7 * tokens, 450),
        (9e-10 * max(new, 64) * tokens, 480),
    )
    joules = sum(seconds * watts for seconds, watts in parts) * random.gauss(1, 0.02)
    seconds = max(0.012 * random.gauss(1, 0.05), sum(seconds for seconds, _ in parts))
    start = time.monotonic() + 5e-4 + 6e-5 * requests + 1.5e-7 * tokens
    with Path(os.environ["FAKE_GPU_LOAD"]).open("a") as load:
        print(0, start, start + seconds, joules / seconds, file=load)
    time.sleep(max(start + seconds - time.monotonic(), 0))


def main(build: Path, output: Path) -> None:
    if "SIMULATED_CLOCK" not in os.environ:
        fakes = build / "tests" / "fakes"
        with tempfile.TemporaryDirectory() as folder:
            load = Path(folder, "load")
            load.touch()
            settings = {
                "LD_LIBRARY_PATH": f"{fakes / 'nvml'}:{fakes / 'cuda'}",
                "FAKE_GPU_LOAD": str(load),
                "OMP_NUM_THREADS": "1",
            }
            command = [str(fakes / "clock" / "simulate"), sys.executable, *sys.argv]
            sys.exit(subprocess.call(command, env=os.environ | settings))
    random.seed(1)
    model = requests_section.make_model()
    model.model.register_forward_pre_hook(load_board, with_kwargs=True)
    # Only the shapes matter, and this would take most of the time.
    sys.modules["torch"].nn.functional.scaled_dot_product_attention = lambda query, *_, **__: query
    results.start(output, quick=False)
    requests_section.measure(Session("requests", build, output, False, 0), model)
    results.update(output, "requests", {"failure": None})
    print(results.table(output))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]))
