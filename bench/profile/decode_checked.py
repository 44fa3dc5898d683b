"""decode_checked.py TOKENS: decode.py's graph with deterministic kernels, twice from one start.

It starts and prints as train.py does, and adds checksums that show where two runs part: those of
each step's probes and tokens, and those of the weights before and after.
"""

import hashlib
import json
import os
import sys
import time
from typing import Any

os.environ["CUBLAS_WORKSPACE_CONFIG"] = ":4096:8"
import decode
import torch
from torch.nn import functional

REPEATED_STEPS = 100


def checksums(rows: Any) -> list[int]:
    return list(rows.view(torch.int32).sum(1).tolist())


def weights_of(model: Any) -> list[int]:
    tensors = [model[0], *(tensor for layer in model[1] for tensor in layer)]
    return [checksums(tensor.view(1, -1))[0] for tensor in tensors]


def count_attentions(layer: list[Any]) -> int:
    """The different results that the default kernel gives for one input, in 30 calls."""
    inputs = decode.random(decode.BATCH, decode.HEADS, 1, decode.WIDTH // decode.HEADS), *layer[1:3]
    results = (functional.scaled_dot_product_attention(*inputs) for _ in range(30))
    return len({checksums(result.reshape(1, -1))[0] for result in results})


def main() -> None:
    print("ready", flush=True)
    sys.stdin.read()

    torch.manual_seed(0)
    first = torch.arange(decode.BATCH, device="cuda")
    tokens = first.clone()
    layers = [decode.create_layer() for _ in range(decode.LAYERS)]
    model = decode.random(decode.VOCABULARY, decode.WIDTH), layers
    attentions, before = count_attentions(layers[0]), weights_of(model)
    torch.use_deterministic_algorithms(True)
    torch.utils.deterministic.fill_uninitialized_memory = False
    torch.backends.cuda.enable_cudnn_sdp(False)
    decode.decode(tokens, *model)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        probes: list[Any] = []
        decode.decode(tokens, *model, probes)
        sums = torch.stack(probes).flatten(1).view(torch.int32).sum(1)

    def run(count: int) -> list[list[Any]]:
        tokens.copy_(first)
        steps = []
        for _ in range(count):
            graph.replay()
            steps.append([*sums.tolist(), tokens.tolist()])
        return steps

    start = time.monotonic()
    steps = run(int(sys.argv[1]))
    seconds = time.monotonic() - start
    checks = {"steps": steps, "again": run(REPEATED_STEPS), "weights": [before, weights_of(model)]}
    digest = hashlib.sha256(json.dumps(checks).encode()).hexdigest()
    print(json.dumps({"seconds": seconds, "hash": digest, "attentions": attentions, **checks}))


if __name__ == "__main__":
    main()
