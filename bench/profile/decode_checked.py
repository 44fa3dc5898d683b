"""decode_checked.py STEPS: decode.py's graph, twice with the default kernels and once with
deterministic ones.

It starts and prints as train.py does; the hash covers the last pass and the weights. It adds each
step's checksums. A step has tokens of its own, so that one difference does not hide the next.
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

HELD_SECONDS = 0.1  # a step that takes longer has waited for a loop


def capture(tokens: Any, model: Any) -> tuple[Any, Any]:
    decode.decode(tokens, *model)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        probes: list[Any] = []
        decode.decode(tokens, model[0], model[1], probes)
        return graph, torch.stack(probes).flatten(1).view(torch.int32).sum(1)


def main() -> None:
    torch.use_deterministic_algorithms(False)  # for its imports
    print("ready", flush=True)
    sys.stdin.read()

    torch.manual_seed(0)
    inputs = torch.randint(decode.VOCABULARY, (int(sys.argv[1]), decode.BATCH), device="cuda")
    tokens = inputs[0].clone()
    layers = [decode.create_layer() for _ in range(decode.LAYERS)]
    model = decode.random(decode.VOCABULARY, decode.WIDTH), layers
    found: dict[str, Any] = {"seconds": 0, "held": {}}

    def run(name: str, graph: Any, sums: Any) -> None:
        found[name], found["held"][name] = [], []
        for index, given in enumerate(inputs):
            start = time.monotonic()
            tokens.copy_(given)
            graph.replay()
            found[name].append([*sums.tolist(), tokens.tolist()])
            seconds = time.monotonic() - start
            found["seconds"] += seconds
            if seconds > HELD_SECONDS:
                found["held"][name].append(index)

    default = capture(tokens, model)
    run("default", *default)
    run("again", *default)
    torch.use_deterministic_algorithms(True)
    torch.utils.deterministic.fill_uninitialized_memory = False
    torch.backends.cuda.enable_cudnn_sdp(False)
    run("deterministic", *capture(tokens, model))
    weights = [model[0], *(tensor for layer in layers for tensor in layer)]
    found["weights"] = [int(tensor.view(torch.int64).sum()) for tensor in weights]
    digest = hashlib.sha256(json.dumps([found["deterministic"], found["weights"]]).encode())
    print(json.dumps({"hash": digest.hexdigest(), **found}))


if __name__ == "__main__":
    main()
