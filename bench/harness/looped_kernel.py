"""A kernel of kernels.cu, sized to a duration and looped in a CUDA graph, through CuPy."""

import functools
import math
import time
from pathlib import Path
from typing import Any

import cupy
import numpy

from .reference import Work

SOURCE = Path(__file__).resolve().parent.parent / "kernels.cu"
BLOCK = 256
BLOCKS_PER_MULTIPROCESSOR = 8
COPY_FLOATS = 1 << 26  # 256 MiB, several times any L2 cache
TILE_FLOATS = 512
GRAPH_SECONDS = 0.02
CALIBRATION_ROUNDS = 4


@functools.cache
def random_floats(count: int) -> Any:
    """Drawn as `gpuerg bench` draws them: power depends on the bits that are moved."""
    return numpy.random.default_rng(0).random(count, dtype=numpy.float32)


class LoopedKernel:
    def __init__(self, name: str, seconds: float) -> None:
        self.name = name
        multiprocessors = cupy.cuda.Device().attributes["MultiProcessorCount"]
        self.grid: int = multiprocessors * BLOCKS_PER_MULTIPROCESSOR
        copies = name == "copy_tiles"
        self.floats = COPY_FLOATS if copies else self.grid * BLOCK
        self.scalar = COPY_FLOATS // TILE_FLOATS if copies else 256

        self._function = cupy.RawKernel(SOURCE.read_text(), name)
        self._stream = cupy.cuda.Stream(non_blocking=True)
        self._buffers = [cupy.asarray(array) for array in self.host_arguments()[:2]]
        self._launch()  # compiles and loads it, which a capture must not include
        cupy.cuda.Device().synchronize()

        self._batch = math.ceil(GRAPH_SECONDS / seconds)
        for _ in range(CALIBRATION_ROUNDS):
            factor = seconds * self._batch / self._capture()
            if copies:
                self.grid = max(1, round(self.grid * factor))
            else:
                self.scalar = max(1, round(self.scalar * factor))

    def host_arguments(self) -> list[Any]:
        output = numpy.zeros(self.floats, dtype=numpy.float32)
        return [output, random_floats(self.floats), numpy.int32(self.scalar)]

    def _launch(self) -> None:
        with self._stream:
            self._function((self.grid,), (BLOCK,), (*self._buffers, numpy.int32(self.scalar)))

    def _capture(self) -> float:
        """Makes the graph of one batch, and returns the seconds that it takes."""
        self._stream.begin_capture()
        for _ in range(self._batch):
            self._launch()
        self._graph = self._stream.end_capture()
        self._replay(1)  # the first launch uploads it
        start, end = self._replay(1)
        return end - start

    def _replay(self, times: int) -> tuple[float, float]:
        start = time.monotonic()
        for _ in range(times):
            self._graph.launch(self._stream)
        self._stream.synchronize()
        return start, time.monotonic()

    def loop(self, seconds: float) -> tuple[Work, int]:
        """Work that lasts about that long, and its number of launches."""
        times = math.ceil(seconds / self._capture())
        return functools.partial(self._replay, times), times * self._batch
