"""Whether two outputs of a function agree. Arrays of any framework are compared where they are."""

import dataclasses
import math
from collections.abc import Mapping
from typing import Any


def _is_array(value: object) -> bool:
    return hasattr(value, "shape") and hasattr(value, "dtype")


def _unwrapped(output: Any) -> Any:
    return (
        vars(output) if dataclasses.is_dataclass(output) and hasattr(output, "__dict__") else output
    )


def snapshot(output: Any) -> Any:
    """A copy that later calls cannot overwrite."""
    output = _unwrapped(output)
    if _is_array(output):
        return output.detach().clone() if hasattr(output, "detach") else output.copy()
    if isinstance(output, Mapping):
        return {key: snapshot(value) for key, value in output.items()}
    if isinstance(output, list | tuple):
        return [snapshot(value) for value in output]
    return output


def _tolerance(expected: Any) -> float:
    """Python's floats are often a tensor's item(), so they count as single precision."""
    name = str(expected.dtype) if _is_array(expected) else "float32"
    if "float" not in name and "complex" not in name:
        return 0
    if name.endswith(("float64", "complex128")):
        return 1e-10
    return 1e-4 if name.endswith(("float32", "complex64")) else 1e-2


def _largest(values: Any) -> float:
    return float(abs(values).max()) if math.prod(values.shape) else 0


def _array_mismatch(output: Any, expected: Any, rtol: float | None, atol: float) -> str | None:
    if not _is_array(output) or tuple(output.shape) != tuple(expected.shape):
        shape = getattr(output, "shape", type(output).__name__)
        return f"it gave {shape}, and the reference {expected.shape}"
    if hasattr(output, "detach"):
        output = output.detach()
    differs = output != expected
    if not differs.any():
        return None
    if _tolerance(expected) == 0:
        return f"{int(differs.sum())} elements differ from the reference's"
    scale = _largest(expected)
    if math.isinf(scale):  # as in a mask
        gap = _largest(output[differs] - expected[differs])
        scale = _largest(expected[abs(expected) < math.inf])
    else:
        gap = _largest(output - expected)
    return _excess(gap, scale, _tolerance(expected) if rtol is None else rtol, atol)


def _excess(gap: float, scale: float, rtol: float, atol: float) -> str | None:
    if math.isnan(gap):
        return "it gave a NaN"
    if gap <= atol + rtol * scale < math.inf:
        return None
    return f"it is off by {gap:.3g} where the reference reaches {scale:.3g}, and rtol is {rtol:g}"


def mismatch(output: Any, expected: Any, rtol: float | None, atol: float) -> str | None:
    """How an output differs from a snapshot by more than the tolerance, if it does."""
    output = _unwrapped(output)
    if _is_array(expected):
        return _array_mismatch(output, expected, rtol, atol)
    if (
        isinstance(expected, dict)
        and isinstance(output, Mapping)
        and expected.keys() == output.keys()
    ):
        output, expected = [output[key] for key in expected], list(expected.values())
    if isinstance(expected, list) and isinstance(output, list | tuple):
        if len(output) != len(expected):
            return f"it gave {len(output)} values, and the reference {len(expected)}"
        parts = (mismatch(*pair, rtol, atol) for pair in zip(output, expected, strict=True))
        return next(filter(None, parts), None)
    if isinstance(expected, float) and isinstance(output, float | int) and output != expected:
        rtol = _tolerance(expected) if rtol is None else rtol
        return _excess(abs(output - expected), abs(expected), rtol, atol)
    if _is_array(output) or output != expected:
        return f"it gave {output!r:.60}, and the reference {expected!r:.60}"
    return None
