"""An example of examples/tune, and its kernel looped by plain launches through libgpuerg."""

import ctypes
import re
import time
from pathlib import Path
from typing import Any

import numpy

FOLDER = Path(__file__).resolve().parents[2] / "examples" / "tune"
LANGUAGE_CUDA = FRAMEWORK_CUDA = 1

Result = dict[str, Any]


class Example:
    def __init__(self, name: str, folder: Path = FOLDER) -> None:
        self.name = name
        self.source = folder / f"{name}.cu"
        self.options = folder / f"{name}.options"
        self.constants: dict[str, Any] = {}

    def build(self, parameters: Result) -> tuple[str | None, Result]:
        """The kernel's name, and the macros."""
        return None, parameters

    def values_of(self, option: str) -> list[str]:
        return re.findall(rf"^--(?:{option}) (.*)$", self.options.read_text(), re.MULTILINE)

    def host_arguments(self) -> list[Any]:
        """Drawn as gpuerg draws them, since power depends on the bits that are moved."""
        random = numpy.random.default_rng(0)
        return [
            random.random(int(buffer[1]), dtype=numpy.float32)
            if (buffer := re.match(r"f32\[(\d+)\]", text))
            else numpy.int32(text.removeprefix("i32="))
            for text in self.values_of("arg|out")
        ]


class ProgramSource(ctypes.Structure):
    _fields_ = (
        ("size", ctypes.c_size_t),
        ("language", ctypes.c_int),
        ("code", ctypes.c_char_p),
        ("code_bytes", ctypes.c_size_t),
        ("name", ctypes.c_char_p),
        ("options", ctypes.POINTER(ctypes.c_char_p)),
        ("option_count", ctypes.c_size_t),
        ("skip_cache", ctypes.c_bool),
        ("kernels", ctypes.POINTER(ctypes.c_char_p)),
        ("kernel_count", ctypes.c_size_t),
    )


class Launcher:
    """Uses the library to compile and to launch, and nothing of its measuring."""

    def __init__(self, build: Path, example: Example) -> None:
        self._example = example
        self._library = ctypes.CDLL(str(build / "lib" / "libgpuerg.so"))
        self._library.erg_last_error.restype = ctypes.c_char_p
        self._context = self._make("context_create", self._make("device_default"), FRAMEWORK_CUDA)
        self._queue = self._make("queue_create", self._context)
        self._arguments = [self._upload(a) if a.ndim else a for a in example.host_arguments()]

    def _call(self, name: str, *arguments: object) -> None:
        if getattr(self._library, f"erg_{name}")(*arguments):
            raise RuntimeError(f"erg_{name}: {self._library.erg_last_error().decode()}")

    def _make(self, name: str, *arguments: object) -> ctypes.c_void_p:
        handle = ctypes.c_void_p()
        self._call(name, *arguments, ctypes.byref(handle))
        return handle

    def _upload(self, array: Any) -> ctypes.c_void_p:
        size = ctypes.c_size_t(array.nbytes)
        buffer = self._make("buffer_create", self._context, size)
        data = ctypes.c_void_p(array.ctypes.data)
        self._call("buffer_write", None, buffer, ctypes.c_size_t(0), data, size)
        return buffer

    def load(self, configuration: Result) -> tuple[object, object]:
        """The kernel and its range. It comes from the cache if a search has compiled it."""
        name, macros = self._example.build(configuration["parameters"])
        names = [name.encode()] if name else []
        options = [f"-D{macro}={value}".encode() for macro, value in macros.items()]
        source = ProgramSource(
            size=ctypes.sizeof(ProgramSource),
            language=LANGUAGE_CUDA,
            code=self._example.source.read_bytes(),
            name=bytes(self._example.source),
            options=(ctypes.c_char_p * len(options))(*options),
            option_count=len(options),
            kernels=(ctypes.c_char_p * len(names))(*names),
            kernel_count=len(names),
        )
        program = self._make("program_create", self._context, ctypes.byref(source))
        kernel = self._make("kernel_create", program, names[0] if names else None)
        for variable, array in self._example.constants.items():
            size = ctypes.c_size_t(array.nbytes)
            self._call("kernel_set_constant", kernel, variable.encode(), array.tobytes(), size)
        for index, argument in enumerate(self._arguments):
            if isinstance(argument, ctypes.c_void_p):
                self._call("kernel_set_buffer", kernel, index, argument)
            else:
                size = ctypes.c_size_t(argument.nbytes)
                self._call("kernel_set_scalar", kernel, index, argument.tobytes(), size)
        shape = (ctypes.c_uint32 * 6)(*configuration["grid"], *configuration["block"])
        self._call("launch", None, kernel, shape)
        return kernel, shape

    def read(self, index: int, like: Any) -> Any:
        array = numpy.empty_like(like)
        data, size = ctypes.c_void_p(array.ctypes.data), ctypes.c_size_t(array.nbytes)
        self._call("buffer_read", None, self._arguments[index], ctypes.c_size_t(0), data, size)
        return array

    def loop(self, loaded: tuple[object, object], launches: int) -> tuple[float, float]:
        start = time.monotonic()
        for _ in range(launches):
            self._call("launch", self._queue, *loaded)
        self._call("queue_finish", self._queue)
        return start, time.monotonic()
