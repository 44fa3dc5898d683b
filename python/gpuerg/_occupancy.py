"""How many of a kernel's blocks fit on one unit of a GPU."""

from dataclasses import dataclass

from . import _native
from ._devices import Device


@dataclass(frozen=True)
class Occupancy:
    """A kernel that cannot launch has no blocks, and `limiters` says why."""

    architecture: str
    verified: bool  # its rules are tested against the vendor's calculator or compiler
    block: int
    blocks_per_unit: int
    warps_per_unit: int
    occupancy: float
    best_block: int | None
    limiters: tuple[str, ...]
    advice: tuple[str, ...]  # for each limiter


def occupancy(
    gpu: Device | str,
    *,
    registers: int,
    block: int | None = None,
    shared_bytes: int = 0,
    barriers: int | None = None,
) -> Occupancy:
    """For a device, or an architecture such as "sm_90". Without `block`, at the best size."""
    if block is not None and block < 1:
        raise ValueError(f"a block cannot have {block} threads")
    values, limiters = _native.occupancy(
        gpu.handle if isinstance(gpu, Device) else gpu,
        registers,
        block or 0,
        shared_bytes,
        -1 if barriers is None else barriers,
    )
    return Occupancy(
        limiters=tuple(name for name, _ in limiters),
        advice=tuple(text for _, text in limiters),
        **values,
    )
