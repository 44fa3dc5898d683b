"""Real Slurm, with two nodes whose GPUs have equal PCI addresses, and real Open MPI."""

import os
import tempfile
import time
from pathlib import Path

import pytest
from jobs import has_energy, metadata, watched_seconds
from sandbox import TIMEOUT_SECONDS, sandbox

pytestmark = pytest.mark.real_time

CONFIGURATION = """ClusterName=test
SlurmctldHost=head(127.0.0.1)
SlurmUser=root
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}
SlurmctldPidFile={folder}/head.pid
SlurmdPidFile={folder}/%n.pid
SlurmdSpoolDir={folder}/%n.spool
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SlurmdParameters=config_overrides
ReturnToService=2
MessageTimeout=60
KillWait=60
NodeName=n1 NodeAddr=127.0.0.1 Port=6821 CPUs=8
NodeName=n2 NodeAddr=127.0.0.1 Port=6822 CPUs=8
PartitionName=all Nodes=n1,n2 Default=YES State=UP
"""
NODE = """hostname "$1" && mount --bind "$0/$1.boot" /proc/sys/kernel/random/boot_id &&
exec slurmd -D -N "$1"
"""
# Open MPI 4 and 5 pass over loopback unless it is named, and 4 insists on some remote shell.
LOCAL_MPI = {
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "PRTE_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_plm_rsh_agent": "false",
}
WATTS = 150  # of a node's two GPUs


def wait_for(condition, log):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not condition():
        assert time.monotonic() < deadline, log.read_text()
        time.sleep(0.1)


def start_slurm(box, folder):
    key, log = folder / "munge.key", folder / "log"
    key.write_bytes(os.urandom(64))
    key.chmod(0o600)
    (folder / "slurm.conf").write_text(CONFIGURATION.format(folder=folder))
    box.env["SLURM_CONF"] = str(folder / "slurm.conf")
    with log.open("a") as stream:
        logged = {"stdout": stream, "stderr": stream}
        files = [f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "seed")]
        box.start("munged", "--foreground", f"--socket={folder}/munge.socket", *files, **logged)
        wait_for((folder / "munge.pid").exists, log)
        box.start("slurmctld", "-D", **logged)
        for node in ("n1", "n2"):
            (folder / f"{node}.boot").write_text(f"boot-of-{node}\n")
            box.start("unshare", "--uts", "--mount", "sh", "-c", NODE, folder, node, **logged)
    wait_for(lambda: box.run("sinfo", "-ho", "%D %t", check=False).stdout == "2 idle\n", log)


@pytest.fixture(scope="module")
def slurm():
    # A socket's path must be short, and munged wants all to be able to reach it.
    with tempfile.TemporaryDirectory(prefix="slurm-", dir="/tmp") as name:
        folder = Path(name)
        folder.chmod(0o755)
        with sandbox(folder, "munged", "slurmctld", "slurmd", "srun") as box:
            start_slurm(box, folder)
            yield box


@pytest.fixture
def job(gpuerg):
    """The words and options that run a program on every rank."""
    gpuerg.use_fakes("nvml", gpus="idle=100,no_uuid;idle=50,no_uuid")
    words = [gpuerg.path, "run", "--record", "job-%j-%r.db", "--"]
    return words, {"cwd": gpuerg.folder, "env": gpuerg.env}


def check_total(gpuerg, nodes):
    """`nodes` has each host's ranks."""
    paths = sorted(gpuerg.folder.glob("job-*.db"))
    result = gpuerg.json("report", *paths)
    assert {node["host"]: node["ranks"] for node in result["nodes"]} == nodes
    assert [gpu["pci"] for gpu in result["devices"]] == len(nodes) * [
        "0000:10:00.0",
        "0000:11:00.0",
    ]
    seconds = sum(watched_seconds(paths[rank] for rank in ranks) for ranks in nodes.values())
    assert result["joules"] == pytest.approx(WATTS * seconds, rel=0.02)
    assert result["complete"]
    return result


def test_srun(slurm, gpuerg, job):
    words, options = job
    program = ["sh", "-c", "sleep 0.$((3 + 2 * SLURM_PROCID))"]
    done = slurm.run("srun", "-N2", "--ntasks-per-node=2", *words, *program, **options)
    assert done.stderr.count("Energy of") == 1
    result = check_total(gpuerg, {"n1": [0, 1], "n2": [2, 3]})
    assert (gpuerg.folder / f"job-{result['job']}-3.db").exists() and result["job"].isdigit()


def cancel(slurm, job_id):
    slurm.run("scancel", job_id)


def end_time_limit(slurm, job_id):
    slurm.run("scontrol", "update", f"JobId={job_id}", "EndTime=now+2")


SLOW = pytest.mark.skipif(
    "GPUERG_SLOW_TESTS" not in os.environ,
    reason="Slurm looks at time limits every 30 s; GPUERG_SLOW_TESTS=1 waits for that",
)


@pytest.mark.parametrize("end", [cancel, pytest.param(end_time_limit, marks=SLOW)])
def test_a_job_that_slurm_ends_keeps_its_recordings(slurm, gpuerg, job, wait_until, end):
    words, options = job
    srun = " ".join(f"'{word}'" for word in ["srun", *words, "sleep", 600])
    submit = ["sbatch", "--parsable", "--time=10", "-N2", "--ntasks-per-node=2", "--wrap", srun]
    job_id = slurm.run(*submit, **options).stdout.strip()
    paths = [gpuerg.folder / f"job-{job_id}-{rank}.db" for rank in range(4)]
    wait_until(lambda: all(map(has_energy, paths)))
    end(slurm, job_id)
    wait_until(lambda: all("stop_seconds" in metadata(path) for path in paths))
    result = check_total(gpuerg, {"n1": [0, 1], "n2": [2, 3]})
    assert (result["failed_ranks"], result["exit_code"]) == ([0, 1, 2, 3], 143)


def test_mpirun(gpuerg, job):
    words, options = job
    mpirun = ["mpirun.openmpi", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none"]
    options["env"] = options["env"] | LOCAL_MPI | {"TMPDIR": str(gpuerg.sysfs.parent)}
    with sandbox(gpuerg.sysfs.parent, mpirun[0]) as box:
        done = box.run(*mpirun, "-n", 3, *words, "sleep", 0.5, **options)
    assert done.stderr.count("Energy of") == 1
    assert check_total(gpuerg, {"head": [0, 1, 2]})["job"]
