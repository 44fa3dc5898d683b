"""One rank: what it learns from its launcher, how it names its files, and whether it prints."""

import json
import socket

import pytest
from jobs import metadata, torchrun
from support.results import codes

BATCH = {"SLURM_JOB_ID": "41", "SLURM_PROCID": "0", "SLURM_NTASKS": "8"}
SRUN = BATCH | {"SLURM_STEP_ID": "2", "SLURM_PROCID": "1", "SLURM_STEP_NUM_TASKS": "2"}
MPIRUN = {"OMPI_COMM_WORLD_RANK": "5", "OMPI_COMM_WORLD_SIZE": "6", "PMIX_NAMESPACE": "n@1"}
PALS = {"PALS_RANKID": "3", "PALS_APID": "abc"}
FLUX = {"FLUX_TASK_RANK": "3", "FLUX_JOB_SIZE": "4", "FLUX_JOB_ID": "f2Qx"}


@pytest.mark.parametrize(
    ("env", "name", "count"),
    [
        ({}, "none-none-0", None),
        (BATCH, "41-none-0", None),
        (SRUN, "41-2-1", 2),
        (SRUN | {"RANK": "0", "WORLD_SIZE": "9"}, "41-2-1", 2),
        (SRUN | {"SLURM_RESTART_COUNT": "3"}, "41-2q3-1", 2),
        (SRUN | torchrun(7, 16), "41-2-7", 16),
        (SRUN | MPIRUN, "41-n_1-5", 6),
        (PALS, "abc-abc-3", None),
        (PALS | {"PMI_RANK": "3", "PBS_JOBID": "7.pbs"}, "7.pbs-abc-3", None),
        (PALS | {"PMI_RANK": "3", "PMI_SIZE": "4"}, "abc-abc-3", 4),
        (SRUN | PALS | {"PALS_RANKID": "1"}, "41-2-1", 2),
        (FLUX, "f2Qx-f2Qx-3", 4),
        (FLUX | PALS | {"FLUX_JOB_ID": "ƒ2Qx", "PMI_RANK": "3", "PMI_SIZE": "4"}, "f2Qx-f2Qx-3", 4),
        (SRUN | FLUX, "41-f2Qx-3", 4),
        (MPIRUN, "n_1-n_1-5", 6),
        ({"PMI_RANK": "1", "PMI_SIZE": "3", "GPUERG_JOB": "../a b"}, ".._a_b-0-1", 3),
        (torchrun(3, 4) | {"TORCHELASTIC_RESTART_COUNT": "1"}, "run7-0r1-3", 4),
        (torchrun(3, 4, job="none"), "none-0-3", 4),
        (torchrun(4, 4), "none-none-0", None),
        (torchrun("x", 4), "none-none-0", None),
    ],
)
def test_the_innermost_launcher_names_the_file(gpuerg, env, name, count):
    gpuerg("run", "--record", "%j-%s-%r.db", "true", env=env)
    assert [path.name for path in gpuerg.folder.iterdir()] == [f"{name}.db"]
    assert metadata(gpuerg.folder / f"{name}.db").get("rank_count") == count


def test_the_other_patterns(gpuerg):
    process = gpuerg.start("run", "--record", "%h %p %%r 5%.db", "true")
    assert process.wait() == 0
    assert (gpuerg.folder / f"{socket.gethostname()} {process.pid} %r 5%.db").exists()
    done = gpuerg("run", "--record", "%R.db", "touch", "ran", status=125)
    assert "unknown pattern %R" in done.stderr and not (gpuerg.folder / "ran").exists()


@pytest.mark.parametrize("command", ["run", "profile"])
def test_only_rank_0_prints_unless_asked(gpuerg, command):
    first = json.loads(gpuerg(command, "--json", "true", env=torchrun(0, 2)).stderr)
    assert (first["job"], first["rank"], first["rank_count"]) == ("run7", 0, 2)
    assert "one_rank" in codes(first)
    second = gpuerg(command, "sh", "-c", "echo out; exit 3", env=torchrun(1, 2), status=3)
    assert (second.stdout, second.stderr) == ("out\n", "")
    assert "Energy of" in gpuerg(command, "--all-ranks", "true", env=torchrun(1, 2)).stderr
    assert "one_rank" not in codes(gpuerg.json(command, "true", env=torchrun(0, 1)))


def test_a_result_file_is_rank_0s_unless_it_has_the_rank(gpuerg):
    for name in ("all.json", "own-%r.json"):
        for rank in (0, 1):
            gpuerg("run", "--json", "-o", name, "true", env=torchrun(rank, 2))
    ranks = {path.name: json.loads(path.read_text())["rank"] for path in gpuerg.folder.iterdir()}
    assert ranks == {"all.json": 0, "own-0.json": 0, "own-1.json": 1}


def test_ranks_never_share_a_recording(gpuerg):
    gpuerg("run", "--record", "job.db", "true", env=torchrun(0, 2))
    done = gpuerg("run", "--record", "job.db", "true", env=torchrun(1, 2), status=125)
    assert "%r" in done.stderr
    assert metadata(gpuerg.folder / "job.db")["rank"] == 0


def test_a_budget_is_a_ranks_own_and_a_quiet_rank_says_so(h100):
    done = h100("run", "--budget", "30J", "sleep", 300, env=torchrun(1, 2), status=124)
    assert done.stderr == "gpuerg: rank 1 reached its budget, and its program was ended\n"
