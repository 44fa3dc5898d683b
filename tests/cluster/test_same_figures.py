"""The same work has the same figure in every view, format and language, merged or not."""

import csv
import json
import os
import random
import re
import subprocess
import sys

import pytest
from jobs import torchrun
from support.results import codes

pytestmark = pytest.mark.usefixtures("clock")

FIGURES = ("joules", "joules_error", "dynamic_joules", "seconds", "mean_watts")


def random_steps(seed):
    """Kernels in nested ranges, in a loop that is too quick for the sensor and in long spells."""
    draw = random.Random(seed)
    watts = {name: draw.randint(20, 500) for name in ("a", "b", "c", "d")}

    def launch(name, longest):
        return f"kernel:{name}:{draw.uniform(longest / 4, longest):.4f}:{watts[name]}"

    loop = f"push:loop repeat:{draw.randint(20, 60)} {launch('a', 0.004)} push:inner"
    spells = [f"{launch(draw.choice('bcd'), 0.3)} sync sleep:0.1" for _ in range(4)]
    return f"push:all {loop} {launch('b', 0.004)} pop end pop sync {' '.join(spells)} pop".split()


@pytest.fixture
def ranks(gpuerg):
    """Records one program for each seed, each on a GPU of its own."""
    gpuerg.use_fakes("nvml", "cuda", "cupti", gpus="idle=100;idle=70;idle=85")

    def record(*seeds):
        program = gpuerg.build / "tests" / "bin" / "traced_program"
        for rank, seed in enumerate(seeds):
            env = torchrun(rank, len(seeds)) | {"CUDA_VISIBLE_DEVICES": str(rank)}
            gpuerg("profile", "--record", f"{rank}.db", "--", program, *random_steps(seed), env=env)
        return [f"{rank}.db" for rank in range(len(seeds))]

    return record


def figures(rows, key):
    return {(row[key], name): float(row[name]) for row in rows for name in FIGURES}


def same(rows, key):
    return pytest.approx(figures(rows, key), rel=1e-8)


def in_python(gpuerg, expression):
    if os.getenv("TEST_SANITIZER"):
        pytest.skip("the interpreter has no sanitizer")
    program = f"import gpuerg, json; print(json.dumps({expression}))"
    env = gpuerg.env | {"PYTHONPATH": str(gpuerg.build / "python")}
    command = [sys.executable, "-B", "-c", program]
    return json.loads(subprocess.check_output(command, cwd=gpuerg.folder, env=env))


@pytest.mark.parametrize("seeds", [(1,), (2, 3), (4, 4, 5)])
def test_every_format_and_language(gpuerg, ranks, seeds):
    files = ranks(*seeds)
    result = gpuerg.json("report", *files)
    gpuerg("report", "-o", "saved.json", *files)
    assert gpuerg.json("report", "saved.json") == result
    assert gpuerg("report", "saved.json").stdout == gpuerg("report", *files).stdout

    table = gpuerg("report", "--by", "range", "--format", "csv", *files).stdout
    lines = list(csv.DictReader(table.splitlines()))
    page = gpuerg("report", "--format", "html", *files).stdout
    drawn = json.loads(re.search(r'id="data"[^>]*>(.*?)</script>', page, re.DOTALL)[1])
    compared = gpuerg.json("compare", "saved.json", "saved.json")
    for key in ("kernels", "ranges"):
        scoped = [line for line in lines if f"{line['scope']}s" == key]
        assert figures(scoped, "name") == figures(result[key], "name")
        assert figures(drawn[key], "name") == same(result[key], "name")
        sides = {row["name"]: row["a"] for row in compared[key]}
        for row in result[key]:
            side = sides[row["name"]]
            assert (side["joules"], side["joules_error"]) == (row["joules"], row["joules_error"])
    for source in (files, "saved.json"):
        rows = f"[gpuerg.load({source!r}).rows(by) for by in ('kernel', 'range', 'device')]"
        assert in_python(gpuerg, rows) == [result["kernels"], result["ranges"], result["devices"]]


@pytest.mark.parametrize("seed", [6, 7])
@pytest.mark.parametrize("by", ["kernel", "launch", "range"])
def test_a_job_of_one_is_its_rank(gpuerg, ranks, seed, by):
    (file,) = ranks(seed)
    alone, merged = (gpuerg.json("report", "--by", by, *[file] * count) for count in (1, 2))
    assert merged["nodes"] and codes(merged) == codes(alone) | {"duplicates"}
    for row in alone["kernels"]:
        row["step_joules"] = None  # a job has no step
    for key in ("kernels", "ranges", "work", "idle", "closure", "unresolved_share", "co2_grams"):
        assert merged[key] == alone[key]
    assert figures([merged], "sensor") == same([alone], "sensor")


def test_a_sum_is_the_same_by_every_path(gpuerg, ranks):
    files = ranks(8, 9, 10)
    job = gpuerg.json("report", *files)
    assert gpuerg.json("report", *reversed(files)) == job
    own = [gpuerg.json("report", file) for file in files]
    assert {key for row in job["kernels"] for key in row} == own[0]["kernels"][0].keys()
    for key in ("kernels", "ranges"):
        # As one process with three GPUs would have them: a row for each on each.
        (gpuerg.folder / "a.json").write_text(
            json.dumps(own[0] | {key: [row for rank in own for row in rank[key]]})
        )
        compared = {
            row["name"]: row["a"] for row in gpuerg.json("compare", "a.json", "a.json")[key]
        }
        for row in job[key]:
            side = compared[row["name"]]
            assert side["joules"] == pytest.approx(row["joules"])
            assert side["joules_error"] == pytest.approx(row["joules_error"])
    everything = next(row for row in job["ranges"] if row["name"] == "all")
    for name in ("joules", "seconds"):
        assert everything[f"kernel_{name}"] == pytest.approx(job["work"][name])


@pytest.mark.parametrize(
    ("method", "shared", "error"),
    [("counter", None, 5), ("attributed", None, 7), ("attributed", 2, (5 + 12 + 4**2) ** 0.5)],
)
def test_shared_errors_add_in_full_and_the_others_in_quadrature(gpuerg, method, shared, error):
    row = {"label": "step", "joules": 100, "seconds": 1, "method": method}
    rows = [row | {"joules_error": each, "joules_shared_error": shared} for each in (3, 4)]
    result = {"schema": 1, "joules": 1, "regions": rows}
    (gpuerg.folder / "a.json").write_text(json.dumps(result))
    (summed,) = gpuerg.json("compare", "a.json", "a.json")["regions"]
    assert (summed["a"]["joules"], summed["a"]["joules_error"]) == pytest.approx((200, error))


@pytest.mark.parametrize("gpus", ["01", "00"])
def test_regions_across_ranks(gpuerg, gpus):
    gpuerg.use_fakes("nvml", "cuda", gpus="idle=100;idle=100")
    sender = gpuerg.build / "tests" / "bin" / "region_sender"
    started = [
        gpuerg.start(
            *("run", "--record", f"{rank}.db", sender, "burst", "step", 2, 0),
            env=torchrun(rank, 2) | {"CUDA_VISIBLE_DEVICES": gpu},
        )
        for rank, gpu in enumerate(gpus)
    ]
    assert [rank.wait(timeout=120) for rank in started] == [0, 0]
    job = gpuerg.json("report", "--by", "region", "0.db", "1.db")
    (step,) = job["regions"]
    truth = 200 * len(set(gpus))
    assert step["count"] == 2 and abs(step["joules"] - truth) <= step["joules_error"]
    assert step["joules"] <= job["joules"]
    assert ("regions_contended" in codes(job)) == (gpus == "00")
    assert in_python(gpuerg, "gpuerg.load(['0.db', '1.db']).rows('region')") == [step]
