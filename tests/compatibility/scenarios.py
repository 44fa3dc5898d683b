"""A run of each command on a fake H100. They give the JSON keys, and once gave the samples."""

import json
import shutil
from pathlib import Path

SAMPLES = Path(__file__).with_name("samples")
CALIBRATION = Path(__file__).parents[1] / "calibration" / "version_1.txt"
CARBON = ["--carbon-intensity", 100, "--price", 0.25]
# The board idles at 120 W, and these add to that.
REGIONS = "region_sender burst hot 1 300 burst cool 1 100"
KERNELS = "traced_program push:step repeat:4 kernel:hot:0.3:400 kernel:cool:0.3:100 sync end pop"
LOOP = (
    "traced_program repeat:40 repeat:10 kernel:hot:0.0025:450 kernel:cool:0.00253:100 end sync end"
)
# One search of two kernels. The fake driver reads the load of work.cu from its PTX.
SEARCH = ["-p", "K=0:3", "--grid", 1, "--block", 32, "-a", "f32[32]", "--finalists", 1]
CUDA_SEARCH = ["work.cu", *SEARCH, "-X", "-arch=compute_90", "--allow-no-output"]
OPENCL_SEARCH = ["work.cl", *SEARCH]


def store_calibration(gpuerg, text):
    key = CALIBRATION.read_text().splitlines()[1].split()[1]
    path = Path(gpuerg.env["XDG_CACHE_HOME"], "gpuerg", "calibration", f"{key}.txt")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def prepare(gpuerg):
    gpuerg.use_fakes("nvml", "cuda", "cupti", gpus="kernel_seconds=0.001,kernel_watts=300")
    gpuerg.env["PATH"] += f":{gpuerg.build / 'tests' / 'bin'}"
    for name in ("work.cu", "work.cl"):
        shutil.copy(SAMPLES.with_name(name), gpuerg.folder)
    return gpuerg


def exact_results(gpuerg):
    """Those that measure nothing, and so are the same every time."""
    store_calibration(gpuerg, CALIBRATION.read_text())
    kernel = ["--arch", "sm_90", "--regs", 64, "--block", 256, "--units", 132, "--peak", 3000]
    for name in ("run.json", "runs.json", "profile.json", "replay.json"):
        if not (gpuerg.folder / name).exists():
            shutil.copy(SAMPLES / name, gpuerg.folder)
    return {
        "devices": gpuerg.json("devices", "--verbose"),
        "occupancy": gpuerg.json("occupancy", *kernel, "--plot"),
        "calibrate": gpuerg.json("calibrate", "--show"),
        "compare": gpuerg.json("compare", "run.json", "runs.json", "--max-increase", "3%"),
        "compare-profiles": gpuerg.json("compare", "profile.json", "replay.json"),
    }


def measured_results(gpuerg):
    """They leave their recordings in the command's folder."""
    results = {
        "run": gpuerg.json("run", "--record", "run.db", *CARBON, *REGIONS.split()),
        "runs": gpuerg.json("run", "--runs", 2, "sleep", 0.5),
        "profile": gpuerg.json("profile", "--record", "profile.db", *KERNELS.split()),
        "replay": gpuerg.json("profile", "--replay", "--record", "replay.db", *LOOP.split()),
        "ranges": gpuerg.json("report", "--by", "range", "profile.db"),
        "job": gpuerg.json("report", "--mix-jobs", "run.db", "profile.db"),
        "bench": gpuerg.json("bench", "--builtin", "fma", "--max-time", "2s"),
        "check": gpuerg.json("devices", "--check"),
        "watch": json.loads(gpuerg("watch", "--json", "--count", 1).stdout.splitlines()[-1]),
    }
    for name, result in results.items():
        (gpuerg.folder / f"{name}.json").write_text(json.dumps(result))
    return results


def search_results(gpuerg, search):
    """They leave tune.journal in the command's folder."""
    results = {"tune": gpuerg.json("tune", *search, "--resume", "tune.journal")}
    for name in ("shard-1", "shard-2"):
        results[name] = gpuerg.json("tune", *search, "--shard", f"{name[-1]}/2")
        (gpuerg.folder / f"{name}.json").write_text(json.dumps(results[name]))
    return results | {"shards": gpuerg.json("report", "shard-1.json", "shard-2.json")}
