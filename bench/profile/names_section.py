"""How much of the kernels' energy has names. The programs share the GPU, which blurs it."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from typing import Any

from harness.results import Row
from harness.session import Session
from profiled import Profiled

HERE = Path(__file__).parent
MODELS = [
    f"{m} {how}" for m in ("gpt2", "resnet", "llama") for how in ("eager", "compiled", "graph")
]
# What each of the others is to give.
FRAMEWORKS = {
    "jax": "operators",
    "cupy": "lines",
    "triton": "lines",
    "numba": "lines",
    "nvcc": "lines",
}
SHOWN_ROWS = 12


def unnamed_share(result: dict[str, Any], table: str, key: str) -> float:
    rows = result.get(table, [{"name": "(no ", **result["work"]}])
    unnamed: float = sum(row[key] or 0 for row in rows if row["name"].startswith("(no "))
    return unnamed / float(result["work"][key])


def observe(session: Session, name: str) -> tuple[float | None, Any]:
    """The least part that has all its names, and the details."""
    if name == "nvcc":
        program = [session.program("kernel_mix"), "loop", "0.3"]
    elif name == "jax":  # a whole model, of which XLA makes CUDA graphs
        program = [sys.executable, str(HERE / "train_jax.py"), "10"]
    else:
        script = HERE / ("models.py" if name in MODELS else "frameworks.py")
        program = [sys.executable, str(script), *name.split()]
    try:
        result = Profiled(session, "names-" + name.replace(" ", "-"), program).result
    except subprocess.CalledProcessError as error:
        return None, str(error)
    tables = [FRAMEWORKS[name]] if name in FRAMEWORKS else ["modules", "operators", "lines"]
    # Without their origins, compiled kernels would still have the outer module and line.
    has_fallen_back = any(each["code"] == "names_unknown" for each in result["warnings"])
    if has_fallen_back or not (result["work"] or {}).get("joules"):
        return None, result["warnings"]
    unnamed, unnamed_time = (
        {table: unnamed_share(result, table, key) for table in tables}
        for key in ("joules", "seconds")
    )
    heaviest = {
        t: [(r["name"], r["share"]) for r in result.get(t, [])[:SHOWN_ROWS]] for t in tables
    }
    details = {"unnamed": unnamed, "unnamed_time": unnamed_time, "seconds": result["seconds"]}
    details |= heaviest
    return max(0, 1 - sum(unnamed.values())), details


def run(session: Session) -> None:
    # JAX would take most of the GPU's memory, and time kernels among the others'.
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    os.environ["XLA_FLAGS"] = "--xla_gpu_autotune_level=0"
    rows, details = [], {}
    names = [*MODELS, *FRAMEWORKS]
    with ThreadPoolExecutor(len(names)) as pool:
        running = {pool.submit(observe, session, name): name for name in names}
        for done in as_completed(running):
            named, details[running[done]] = done.result()
            rows.append(Row(f"{running[done]}: energy with names", "%", named, at_least=0.95))
            session.save(rows, programs=details)
