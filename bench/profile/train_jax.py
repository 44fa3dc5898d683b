"""train_jax.py STEPS: trains a transformer with JAX's default allocator and CUDA graphs.

It starts and prints as train.py does. Runs are identical only if they share a compilation cache,
since XLA picks its kernels by timing them.
"""

import hashlib
import json
import sys
import time
from typing import Any

import jax
import numpy as np
from jax import numpy as jnp

BATCH, LENGTH, WIDTH, HEADS, LAYERS = 16, 1024, 1024, 16, 4
SHAPES = [(WIDTH, 3 * WIDTH), (WIDTH, WIDTH), (WIDTH, 4 * WIDTH), (4 * WIDTH, WIDTH)]


def loss_of(layers: Any, inputs: Any) -> Any:
    x = inputs
    for layer in layers:
        attend, output, up, down = (weights.astype(jnp.bfloat16) for weights in layer)
        heads = (jax.nn.standardize(x) @ attend).reshape(BATCH, LENGTH, 3 * HEADS, -1)
        attended = jax.nn.dot_product_attention(*jnp.split(heads, 3, axis=2), is_causal=True)
        x = x + attended.reshape(x.shape) @ output
        x = x + jax.nn.gelu(jax.nn.standardize(x) @ up) @ down
    return jnp.mean(jnp.square((x - jnp.roll(inputs, -1, axis=1)).astype(jnp.float32)))


def descend(layers: Any, inputs: Any) -> Any:
    loss, gradients = jax.value_and_grad(loss_of)(layers, inputs)
    return jax.tree.map(lambda weights, slope: weights - 1e-3 * slope, layers, gradients), loss


def checksums(layers: Any) -> Any:
    """On the GPU, since copies to the host would count as the program's work."""
    return jnp.stack([part.view(jnp.uint32).sum() for part in jax.tree.leaves(layers)])


def main() -> None:
    random = np.random.default_rng(0)
    weights = [
        [random.standard_normal(shape, np.float32) / shape[0] ** 0.5 for shape in SHAPES]
        for _ in range(LAYERS)
    ]
    batch = random.standard_normal((BATCH, LENGTH, WIDTH), np.float32).astype(jnp.bfloat16)
    print("ready", flush=True)
    sys.stdin.read()

    layers, inputs = jax.device_put((weights, batch))
    step = jax.jit(descend, donate_argnums=0).lower(layers, inputs).compile()
    losses, start = [], time.monotonic()
    for _ in range(int(sys.argv[1])):
        layers, loss = step(layers, inputs)
        losses.append(float(loss))
    seconds = time.monotonic() - start
    digest = hashlib.sha256(repr([losses, jax.jit(checksums)(layers).tolist()]).encode())
    print(json.dumps({"seconds": seconds, "loss": losses[-1], "hash": digest.hexdigest()}))


if __name__ == "__main__":
    main()
