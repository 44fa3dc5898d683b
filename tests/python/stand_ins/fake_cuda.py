"""Streams and launches on the fake driver, for the stand-ins of the frameworks."""

import ctypes
import functools
import time
from ctypes import byref, c_void_p

from helpers import WORK_WATTS

waits = []  # the device of every wait for a whole one
_busy_until = {}


def call(name, *arguments):
    status = getattr(ctypes.CDLL("libcuda.so.1"), name)(*arguments)
    assert status == 0, f"{name} gave {status}"


@functools.cache
def _context(index):
    context = c_void_p()
    call("cuInit", 0)
    call("cuDevicePrimaryCtxRetain", byref(context), index)
    return context


def use(index):
    wanted, current = _context(index), c_void_p()
    call("cuCtxGetCurrent", byref(current))
    if current.value != wanted.value:
        call("cuCtxPushCurrent_v2", wanted)


def is_started():
    return _context.cache_info().currsize > 0


class Stream:
    def __init__(self, index=0, is_default=False):
        self.index = index
        self._handle = c_void_p()
        self._is_capturing = False
        if not is_default:
            use(index)
            call("cuStreamCreateWithPriority", byref(self._handle), 1, 0)
        self.ptr = self.cuda_stream = self._handle.value or 0

    def launch(self, seconds):
        use(self.index)
        kernel = _kernel(self.index, seconds)
        call("cuLaunchKernel", kernel, 1, 1, 1, 1, 1, 1, 0, self._handle, None, None)
        start = max(time.monotonic(), _busy_until.get(self.index, 0))
        _busy_until[self.index] = start + seconds

    def begin_capture(self):
        call("cuStreamBeginCapture_v2", self._handle, 0)
        self._is_capturing = True

    def end_capture(self):
        """Fails if the capture was spoilt."""
        call("cuStreamEndCapture", self._handle, byref(c_void_p()))
        self._is_capturing = False

    def is_capturing(self):
        return self._is_capturing


class CurrentStreams(dict):
    def __missing__(self, index):
        return self.setdefault(index, Stream(index, is_default=True))


@functools.cache
def _kernel(index, seconds):
    ptx = f".version 7.0\n.target sm_50\n// fake: seconds={seconds:f} watts={WORK_WATTS}\n"
    ptx += ".visible .entry work() { ret; }\n"
    module, kernel = c_void_p(), c_void_p()
    call("cuModuleLoadDataEx", byref(module), ptx.encode(), 0, None, None)
    call("cuModuleGetFunction", byref(kernel), module, b"work")
    return kernel


def synchronize(index=0):
    waits.append(index)
    time.sleep(max(0, _busy_until.get(index, 0) - time.monotonic()))
