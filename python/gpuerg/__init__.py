"""How many joules did this GPU work use?

    with gpuerg.measure() as m:
        train_step()
    print(m.joules, m.seconds)

Importing touches no GPU. What is unknown is None, and failures are exceptions.
"""

from types import ModuleType

from . import _native
from ._bench import Benchmark, bench, do_bench
from ._devices import Device, DeviceInfo, device, devices
from ._energy import Caveat, Energy
from ._errors import BudgetRefusedError, Error, ForkedError, NoSensorError, NotFoundError
from ._measure import Measurement, Total, measure, total
from ._monitor import Budget, Monitor
from ._occupancy import Occupancy, occupancy
from ._results import Comparison, Result, compare, load
from ._server import Cost, Costs, RequestEnergy, Server, ServerTotals
from ._tune import tune
from ._tuning import Candidate, Tuning

__version__: str = _native.version

__all__ = [
    "Benchmark",
    "Budget",
    "BudgetRefusedError",
    "Candidate",
    "Caveat",
    "Comparison",
    "Cost",
    "Costs",
    "Device",
    "DeviceInfo",
    "Energy",
    "Error",
    "ForkedError",
    "Measurement",
    "Monitor",
    "NoSensorError",
    "NotFoundError",
    "Occupancy",
    "RequestEnergy",
    "Result",
    "Server",
    "ServerTotals",
    "Total",
    "Tuning",
    "bench",
    "compare",
    "device",
    "devices",
    "do_bench",
    "load",
    "measure",
    "occupancy",
    "total",
    "tune",
]


def __getattr__(name: str) -> ModuleType:
    """The modules for frameworks import those, so they wait until they are used."""
    if name not in ("lightning", "transformers"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    import importlib

    return importlib.import_module(f"{__name__}.{name}")
