"""`--format pprof`, as pprof itself reads it. Go's toolchain has a copy."""

import os
import pty
import re
import shutil
import subprocess
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
TRAINING = EXAMPLES / "h100-training.db"


@pytest.fixture
def pprof(gpuerg):
    if not shutil.which("go"):
        pytest.skip("Go is not installed")

    def run(*options):
        command = ["go", "tool", "pprof", "-nodefraction=0", *options, "run.pprof"]
        plain = {"PATH": os.environ["PATH"], "HOME": str(gpuerg.folder)}
        done = subprocess.run(command, cwd=gpuerg.folder, env=plain, capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    return run


def own_amounts(top):
    rows = (line.split(None, 5) for line in top.partition("cum%\n")[2].splitlines())
    return {row[5]: int(re.match(r"\d+", row[0])[0]) for row in rows if row[0] != "0"}


def test_pprof_finds_the_figures_of_the_report(gpuerg, pprof):
    result = gpuerg.json("report", TRAINING)
    gpuerg("report", "-o", "run.pprof", TRAINING)

    def joules(*options):
        return sum(own_amounts(pprof("-top", *options)).values()) / 1e6

    amounts = own_amounts(pprof("-top"))
    for row in [*result["kernels"][:5], {"name": "[idle]", **result["idle"]}]:
        assert amounts[row["name"]] / 1e6 == pytest.approx(row["joules"], abs=1e-3)
    assert joules() == pytest.approx(result["joules"], abs=1e-2)
    step = "-sample_index=step_energy"
    assert joules(step) == pytest.approx(result["steady_step"]["joules"], abs=1e-2)
    head = next(row for row in result["modules"] if row["name"] == "GPT.lm_head")
    assert joules("-tagfocus=module=lm_head") == pytest.approx(head["joules"], abs=1e-3)
    assert joules("-tagfocus=module=lm_head", step) == pytest.approx(head["step_joules"], abs=1e-3)
    launches = own_amounts(pprof("-top", "-sample_index=launches"))
    assert sum(launches.values()) == sum(row["calls"] for row in result["kernels"])
    listing = pprof("-list=GPT.forward", f"-source_path={EXAMPLES}", "-trim_path=/srv/demo")
    microjoules = re.search(r"(\d+)\w* +\d+: +logits = self.lm_head\(x\)", listing)[1]
    assert int(microjoules) / 1e6 == pytest.approx(result["lines"][0]["joules"], abs=1e-3)


def test_a_run_without_kernels_has_its_total(cupti, pprof):
    cupti("profile", "-o", "run.pprof", "--record", "run.db", "sleep", 1)
    amounts = own_amounts(pprof("-top"))
    total = cupti.json("report", "run.db")["joules"]
    assert amounts == {"[not traced]": pytest.approx(1e6 * total)}


def test_a_terminal_gets_no_binary(gpuerg):
    ours, theirs = pty.openpty()
    command = [gpuerg.build / "bin" / "gpuerg", "report", "--format=pprof", TRAINING]
    done = subprocess.run(command, stdout=theirs, stderr=subprocess.PIPE, text=True)
    os.close(ours)
    os.close(theirs)
    assert done.returncode == 2 and "give -o FILE" in done.stderr
