"""`gpuerg advise --try`: the search on a stand-in for PyTorch, and the changes on the real one."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from python.conftest import RARE_COLLECTIONS, TORCH_PYTHON

ROOT = Path(__file__).resolve().parents[2]

STAND_IN = """
from types import SimpleNamespace as Names
precision = ["highest"]
set_float32_matmul_precision, manual_seed = precision.append, id
compiler = Names(is_compiling=bool)
class Tensor(float):
    is_cuda, item, numel = False, float.__float__, lambda self: 1
    def backward(self): ...
def optimizer():
    def initialise(self, fused=None, foreach=None):
        self.fused = fused
    return type("AdamW", (), {"__init__": initialise})
optim = Names(Adam=optimizer(), AdamW=optimizer(), SGD=optimizer())
"""

# Its kernels are those that PyTorch would launch with these settings.
TRAIN = """
import os, sys, time, torch
print("noise")
is_tf32, is_fused = torch.precision[-1] == "high", torch.optim.AdamW().fused
fault = os.environ.get("FAULT") if is_tf32 else None
assert fault != "crash", "no TF32 here"
for step in range(20):
    torch.Tensor(float("nan") if fault == "nan" else 5 - step / 10 + is_tf32 / 1000).backward()
    time.sleep(0.007 if is_tf32 and fault != "pace" else 0.015)
product = "tf32_gemm:0.004" if is_tf32 else "sgemm:0.012"
passes = [f"2at6native_elementwise_kernel_{name}:0.001" for name in ("lerp", "sqrt", "addcdiv")]
kernels = [product, *(["FusedAdam:0.0035"] if is_fused else passes)]
steps = ["repeat:1000000000", *(f"kernel:{each}:400" for each in kernels), "sync", "end"]
os.execv(sys.argv[1], [sys.argv[1], *steps])
"""


@pytest.fixture
def trying(cupti, program):
    """The words of the command."""
    (cupti.folder / "torch.py").write_text(STAND_IN)
    (cupti.folder / "train.py").write_text(TRAIN)
    python = [sys.executable, "-B", "train.py", program("")[1]]
    return ["--try", "--steady-time", "1s", "--", *python]


def outcomes(result):
    return {row["change"]: row["outcome"] for row in result["trials"]}


def test_what_pays_is_kept_and_what_does_not_is_reported(cupti, trying):
    files = {path: path.read_bytes() for path in cupti.folder.iterdir()}
    result = cupti.json("advise", *trying)
    assert outcomes(result) == {"tf32": "kept", "fused_optimizer": "no_saving"}
    assert result["lines"] == ['torch.set_float32_matmul_precision("high")']
    assert result["before"]["joules"] == pytest.approx(0.015 * 520, rel=0.02)
    assert result["saving"]["energy"] == pytest.approx(8 / 15, abs=0.02)
    assert result["saving"]["time"] == pytest.approx(8 / 15, abs=0.02)
    assert result["runs"] == 5 and result["before"]["runs"] == result["after"]["runs"] == 2
    assert result["loss"]["change"] == pytest.approx(0.001 / 4.25)
    assert result["loss"]["repeat_change"] == 0
    assert [each["code"] for each in result["findings"]] == ["unfused_optimizer"]
    assert {path: path.read_bytes() for path in cupti.folder.iterdir()} == files


def test_the_text_says_first_that_it_runs_several_times(cupti, trying):
    done = cupti("advise", "--keep", "runs", *trying)
    kept = sorted((cupti.folder / "runs").iterdir())
    assert len(kept) == 5 and [path.name for path in kept[:2]] == ["1-unchanged.db", "2-tf32.db"]
    assert cupti.json("advise", kept[0])["findings"][0]["code"] == "no_tensor_cores"
    assert "File exists" in cupti("advise", "--keep", "runs", *trying, status=1).stderr
    assert done.stderr.startswith("gpuerg: running the program several times")
    assert "noise" not in done.stdout + done.stderr
    for part in ("did not pay", "Saves:   53.", "Loss:    3.501, was 3.5", "precision("):
        assert part in done.stdout


@pytest.mark.parametrize(
    ("fault", "outcome"), [("crash", "failed"), ("nan", "loss_changed"), ("pace", "other_step")]
)
def test_a_change_that_breaks_the_program_is_not_kept(cupti, trying, fault, outcome):
    result = cupti.json("advise", *trying, env={"FAULT": fault})
    assert outcomes(result)["tf32"] == outcome and result["lines"] == []
    assert result["saving"] is None
    assert fault != "crash" or "no TF32 here" in result["trials"][0]["message"]


def test_another_program_gets_its_findings_from_one_run(cupti, program):
    words = program("repeat:100 kernel:sgemm:0.01:400 kernel:k:0.001:400 end sync")
    result = cupti.json("advise", "--try", *words)
    assert result["runs"] == 1 and result["warnings"][0]["code"] == "not_pytorch"
    assert result["findings"][0]["code"] == "no_tensor_cores"


def test_what_cannot_be_tried_names_the_cause(cupti, program, recording):
    for words, status, cause in (
        (["--", "sh", "-c", "echo no data; exit 4"], 1, "exit status 4\nno data"),
        (["--", "no-such-program"], 1, "command not found"),
        (["--", "true"], 1, "no kernels were traced"),
        (program("kernel:k:1:300"), 1, "no steady step"),
        ([recording], 2, "runs a program"),
    ):
        assert cause in cupti("advise", "--try", *words, status=status).stderr


REAL = """
import builtins, torch
from torch import nn
from torch.utils.data import DataLoader, IterableDataset
assert builtins.had_its_own_sitecustomize and torch.initial_seed() == 0
assert torch.get_float32_matmul_precision() == "high"
class Stream(IterableDataset):
    def __iter__(self): ...
assert DataLoader(Stream()).num_workers == 0 and DataLoader([1], num_workers=1).num_workers == 1
loader = DataLoader([1], 1, True, None, None, 0)
assert loader.num_workers == 4 and loader.pin_memory
compiled, compile_function = [], torch.compile
def backend(graph, inputs):
    compiled.append(graph)
    return graph
torch.compile = lambda function, **options: compile_function(function, backend=backend)
class Net(nn.Sequential):
    def forward(self, x):
        return self[2](self[1](self[0](x)))
model = Net(nn.Conv2d(2, 2, 3), nn.Flatten(), nn.Linear(2, 1))
head = nn.Sequential(nn.Linear(1, 1), nn.GELU())
optimizer = torch.optim.AdamW(model.parameters(), 0.1, foreach=True)
assert optimizer.defaults["fused"] and optimizer.defaults["lr"] == 0.1
for _ in range(20):
    loss = nn.MSELoss()(head(model(nn.Identity()(torch.ones(1, 2, 3, 3)))), torch.ones(1, 1))
    loss.backward()
    optimizer.step()
assert len(compiled) == 2 and nn.Module.__call__ is nn.Module._wrapped_call_impl
assert model[0].weight.is_contiguous(memory_format=torch.channels_last)
"""


@pytest.mark.skipif(not TORCH_PYTHON.exists(), reason="PyTorch is not installed")
@pytest.mark.skipif(bool(os.getenv("TEST_SANITIZER")), reason="it runs no compiled code of ours")
def test_the_changes_take_effect_in_real_pytorch(tmp_path):
    own = "import builtins; builtins.had_its_own_sitecustomize = True"
    for name, text in (("hook", (ROOT / "cli/advise/sitecustomize.py").read_text()), ("own", own)):
        (tmp_path / name).mkdir()
        (tmp_path / name / "sitecustomize.py").write_text(text)
    changes = {"tf32", "workers", "pin_memory", "fused_optimizer", "channels_last", "compile"}
    settings = {"PYTHONPATH": f"{tmp_path}/hook:{tmp_path}/own", "GPUERG_TRY": " ".join(changes)}
    command = [TORCH_PYTHON, "-Wignore", "-c", RARE_COLLECTIONS + REAL]
    subprocess.run(command, env=os.environ | settings, check=True)
    report = [line.split() for line in (tmp_path / "hook" / "report").read_text().splitlines()]
    assert {words[1] for words in report if words[0] == "line"} == changes
    kinds = [words[0] for words in report]
    assert (kinds.count("loss"), kinds.count("backward")) == (16, 20)
