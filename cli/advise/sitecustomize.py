"""Makes changes in a PyTorch program from outside, for `gpuerg advise --try`.

The command puts this file first on PYTHONPATH. GPUERG_TRY names the changes, and the file `report`
beside it takes lines of "line CHANGE TEXT", "loss VALUE" and "backward TIME".
"""

from __future__ import annotations

import importlib.machinery
import importlib.util
import os
import sys
import time

TYPE_CHECKING = False  # every Python that the program starts imports this, so it imports little
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

FOLDER = __file__.rpartition("/")[0]
CHANGES = os.environ.get("GPUERG_TRY", "").split()
KEPT_LOSSES = 16
WORKERS = 4


def report(*words: object) -> None:
    if os.environ.get("RANK", "0") == "0":
        file = os.open(f"{FOLDER}/report", os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        os.write(file, " ".join(map(str, words)).encode() + b"\n")
        os.close(file)


def is_compiling(torch: Any) -> bool:
    """PyTorch tells from 2.3 on."""
    return bool(getattr(getattr(torch, "compiler", None), "is_compiling", bool)())


def adjust(kind: Any, change: Callable[[dict[str, Any]], None]) -> None:
    """Lets `change` edit the arguments, by name, with which objects of a class are made."""
    import functools
    import inspect

    original = kind.__init__
    signature = inspect.signature(original)

    @functools.wraps(original)
    def initialise(*arguments: Any, **options: Any) -> None:
        bound = signature.bind(*arguments, **options)
        bound.apply_defaults()
        change(bound.arguments)
        original(*bound.args, **bound.kwargs)

    kind.__init__ = initialise


def use_tf32(torch: Any) -> None:
    torch.set_float32_matmul_precision("high")
    report("line tf32", 'torch.set_float32_matmul_precision("high")')


def fuse_optimizers(torch: Any) -> None:
    def fuse(arguments: dict[str, Any]) -> None:
        if not arguments.get("fused", True):
            arguments.update(fused=True, foreach=None)
            name = type(arguments["self"]).__name__
            report("line fused_optimizer", f"torch.optim.{name}(..., fused=True)")

    for kind in (torch.optim.Adam, torch.optim.AdamW, torch.optim.SGD):
        adjust(kind, fuse)


def change_loaders(torch: Any) -> None:
    def change(arguments: dict[str, Any]) -> None:
        # Each worker would yield all of an iterable's items.
        is_divisible = not isinstance(arguments["dataset"], torch.utils.data.IterableDataset)
        if "workers" in CHANGES and is_divisible and not arguments["num_workers"]:
            arguments["num_workers"] = WORKERS
            report("line workers", f"DataLoader(..., num_workers={WORKERS})")
        if "pin_memory" in CHANGES and not arguments["pin_memory"]:
            arguments["pin_memory"] = True
            report("line pin_memory", "DataLoader(..., pin_memory=True)")

    adjust(torch.utils.data.DataLoader, change)


def change_model(torch: Any, model: Any) -> None:
    place = f"  # the {type(model).__name__}"
    has_convolutions = any(isinstance(part, torch.nn.Conv2d) for part in model.modules())
    if "channels_last" in CHANGES and has_convolutions:
        with torch.inference_mode(False):
            model.to(memory_format=torch.channels_last)
        report("line channels_last", "model.to(memory_format=torch.channels_last)" + place)
    if hasattr(model, "_orig_mod") or getattr(model, "_compiled_call_impl", None):
        return
    if not {"compile", "cuda_graphs"}.intersection(CHANGES):
        return
    change = "cuda_graphs" if "cuda_graphs" in CHANGES else "compile"
    options = {"mode": "reduce-overhead"} if change == "cuda_graphs" else {}
    words = [f'{name}="{value}"' for name, value in options.items()]
    # Module.compile() passes over PyTorch's own classes, such as Sequential.
    if type(model).forward.__module__.startswith("torch.nn."):
        model.forward = torch.compile(model.forward, **options)
        line = f"model.forward = torch.compile({', '.join(['model.forward', *words])})"
    else:
        model.compile(**options)
        line = f"model.compile({', '.join(words)})"
    report("line", change, line + place)


def change_models(torch: Any) -> None:
    """A model is an outermost module with weights. Once one comes again, all have been seen."""
    original = torch.nn.Module.__call__
    seen: set[int] = set()

    def call(module: Any, *arguments: Any, **options: Any) -> Any:
        if is_compiling(torch) or next(module.parameters(), None) is None:
            return original(module, *arguments, **options)
        torch.nn.Module.__call__ = original
        if id(module) in seen:
            return original(module, *arguments, **options)
        seen.add(id(module))
        change_model(torch, module)
        result = original(module, *arguments, **options)
        torch.nn.Module.__call__ = call
        return result

    torch.nn.Module.__call__ = call


def watch_losses(torch: Any) -> None:
    """Reading a loss waits for the GPU, so only the first few are read."""
    original = torch.Tensor.backward
    count = 0

    def backward(loss: Any, *arguments: Any, **options: Any) -> Any:
        nonlocal count
        if not is_compiling(torch):
            report("backward", time.monotonic())
            is_capturing = loss.is_cuda and torch.cuda.is_current_stream_capturing()
            if count < KEPT_LOSSES and loss.numel() == 1 and not is_capturing:
                count += 1
                report("loss", loss.item())
        return original(loss, *arguments, **options)

    torch.Tensor.backward = backward


def prepare(torch: Any) -> None:
    import random

    # So that the losses of a program without seeds can be compared.
    random.seed(0)
    torch.manual_seed(0)
    if "numpy" in sys.modules:
        sys.modules["numpy"].random.seed(0)
    report("torch")
    watch_losses(torch)
    for names, change in (
        ({"tf32"}, use_tf32),
        ({"fused_optimizer"}, fuse_optimizers),
        ({"workers", "pin_memory"}, change_loaders),
        ({"channels_last", "compile", "cuda_graphs"}, change_models),
    ):
        if names.intersection(CHANGES):
            change(torch)


class AfterTorch:
    """Finds nothing itself, but has torch's loader call prepare()."""

    is_finding = False

    def find_spec(self, name: str, path: object = None, target: object = None) -> Any:
        if name != "torch" or self.is_finding:
            return None
        self.is_finding = True
        try:
            spec: Any = importlib.util.find_spec(name)
        finally:
            self.is_finding = False
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def execute_and_prepare(module: Any) -> None:
                execute(module)
                if module.__name__ == name:
                    prepare(module)

            spec.loader.exec_module = execute_and_prepare
        return spec


def run_hidden_sitecustomize() -> None:
    others = [folder for folder in sys.path if folder != FOLDER]
    spec = importlib.machinery.PathFinder.find_spec(__name__, others)
    if spec and spec.loader:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


sys.meta_path.insert(0, AfterTorch())
run_hidden_sitecustomize()
