"""jax_model.py STEPS: trains a small transformer in JAX. It starts and prints as train.py does."""

import json
import os
import sys
import time
from typing import Any

# Without these, its kernels could not be replayed for a reference.
os.environ |= {
    "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
    "XLA_FLAGS": "--xla_gpu_enable_command_buffer=",
}
os.environ["XLA_FLAGS"] += " --xla_gpu_autotune_level=0"  # so that two runs have the same kernels
import jax
from jax import numpy

BATCH, LENGTH, HEADS, WIDTH, LAYERS = 16, 1024, 16, 1024, 2


def loss_of(layers: Any, x: Any) -> Any:
    for attention, up, down in layers:
        heads = (jax.nn.standardize(x) @ attention).reshape(BATCH, LENGTH, 3 * HEADS, -1)
        x += jax.nn.dot_product_attention(*numpy.split(heads, 3, 2)).reshape(x.shape)
        x += jax.nn.gelu(jax.nn.standardize(x) @ up) @ down
    return numpy.mean(x.astype(numpy.float32) ** 2)


def step(layers: Any, x: Any) -> Any:
    return jax.tree.map(lambda w, g: w - 1e-4 * g, layers, jax.grad(loss_of)(layers, x))


def random(*shape: int) -> Any:
    return jax.random.normal(jax.random.key(sum(shape)), shape, numpy.bfloat16) / shape[0] ** 0.5


def main() -> None:
    print("ready", flush=True)
    sys.stdin.read()
    layers = [
        [random(WIDTH, 3 * WIDTH), random(WIDTH, 4 * WIDTH), random(4 * WIDTH, WIDTH)]
    ] * LAYERS
    x, compiled = random(BATCH, LENGTH, WIDTH), jax.jit(step)
    layers = jax.block_until_ready(compiled(layers, x))
    start, ends = time.monotonic(), []
    for _ in range(int(sys.argv[1])):
        layers = jax.block_until_ready(compiled(layers, x))
        ends.append(time.monotonic())
    print(json.dumps({"seconds": ends[-1] - start, "ends": ends}))


if __name__ == "__main__":
    main()
