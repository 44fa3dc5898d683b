"""As much of JAX as the package uses."""

import contextlib
import sys
from types import SimpleNamespace

import fake_cuda

sys.modules["jax._src.xla_bridge"] = SimpleNamespace(backends_are_initialized=fake_cuda.is_started)
ensure_compile_time_eval = contextlib.nullcontext


class Array:
    def is_deleted(self):
        return False

    def devices(self):
        return {0}

    def block_until_ready(self):
        fake_cuda.synchronize()
        return self


def compute(seconds):
    fake_cuda.Stream(is_default=True).launch(seconds)
    return Array()


def device_put(value, device):
    class Operand:
        def __add__(self, other):
            return Array()

    return Operand()


def live_arrays():
    return [Array()]


def local_devices():
    return [0]


def default_backend():
    return "gpu"
