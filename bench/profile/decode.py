"""decode.py graph|eager|compiled TOKENS [wide]: a Llama-like decoder of random weights.

Each token sees a full cache, so that the eager kernels, which can be replayed, are the graph's. It
starts and prints as train.py does. `wide` has half the layers at twice the width, and so fewer
launches a second.
"""

import json
import sys
import time
from typing import Any

import torch
from torch.nn import functional

SCALE = 2 if "wide" in sys.argv else 1
BATCH, CONTEXT, VOCABULARY = 32, 2048, 32000
WIDTH, HEADS, HIDDEN, LAYERS = 4096 * SCALE, 32 * SCALE, 14336 * SCALE, 8 // SCALE


def random(*shape: int) -> Any:
    return torch.randn(shape, device="cuda", dtype=torch.bfloat16) / shape[-1] ** 0.5


def create_layer() -> list[Any]:
    cache = (BATCH, HEADS, CONTEXT, WIDTH // HEADS)
    shapes = [(WIDTH, WIDTH), cache, cache, (WIDTH, WIDTH), (2 * HIDDEN, WIDTH), (WIDTH, HIDDEN)]
    return [random(*shape) for shape in shapes]


def decode(tokens: Any, embedding: Any, layers: list[list[Any]], probes: Any = None) -> None:
    """Adds each layer's attention and output to the list `probes`."""
    x = embedding[tokens]
    for query, keys, values, output, up, down in layers:
        heads = functional.linear(functional.rms_norm(x, [WIDTH]), query).view(BATCH, HEADS, 1, -1)
        attended = functional.scaled_dot_product_attention(heads, keys, values)
        x = x + functional.linear(attended.reshape(BATCH, WIDTH), output)
        gate, hidden = functional.linear(functional.rms_norm(x, [WIDTH]), up).chunk(2, -1)
        x = x + functional.linear(functional.silu(gate) * hidden, down)
        if probes is not None:
            probes += [attended.reshape(BATCH, WIDTH), x]
    tokens.copy_(functional.linear(functional.rms_norm(x, [WIDTH]), embedding).argmax(-1))


def main() -> None:
    is_graph, count = sys.argv[1] == "graph", int(sys.argv[2])
    print("ready", flush=True)
    sys.stdin.read()

    torch.manual_seed(0)
    tokens = torch.arange(BATCH, device="cuda")
    model = random(VOCABULARY, WIDTH), [create_layer() for _ in range(LAYERS)]
    step = torch.compile(decode) if sys.argv[1] == "compiled" else decode
    step(tokens, *model)
    graph = torch.cuda.CUDAGraph()
    if is_graph:
        with torch.cuda.graph(graph):
            decode(tokens, *model)
    start, ends = time.monotonic(), []
    for _ in range(count):
        if is_graph:
            graph.replay()
        else:
            step(tokens, *model)
        tokens.cpu()
        ends.append(time.monotonic())
    print(json.dumps({"seconds": ends[-1] - start, "ends": ends}))


if __name__ == "__main__":
    main()
