"""As much of CuPy as the package uses."""

from types import SimpleNamespace

import fake_cuda

streams = fake_cuda.CurrentStreams()
cuda = SimpleNamespace(
    get_current_stream=streams.__getitem__,
    Device=lambda index: SimpleNamespace(synchronize=lambda: fake_cuda.synchronize(index)),
)
