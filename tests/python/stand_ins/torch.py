"""As much of PyTorch as the package uses."""

from types import SimpleNamespace

import fake_cuda

streams = fake_cuda.CurrentStreams()
version = SimpleNamespace(hip=None)
cuda = SimpleNamespace(
    is_initialized=fake_cuda.is_started,
    current_stream=streams.__getitem__,
    is_current_stream_capturing=lambda: streams[0].is_capturing(),
    empty_cache=lambda: None,
    synchronize=fake_cuda.synchronize,
)
