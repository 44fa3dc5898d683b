"""The library under each fault, through the programs of scenarios/."""

import ctypes.util
import re
import shutil
import subprocess

import pytest
from sweep import FAKES, FAULTY, Subject, found_in, injectors_symbols, vendor_symbols

PROGRAM = FAULTY / "bin" / "fault_scenarios"
SPIRV = FAKES / "level_zero" / "conformance.spv"
UNKNOWN = ("nan", "-nan", "-1", "")
NVIDIA = ("nvml", "cuda", "nvrtc", "opencl", "level_zero_stub")
QUICK = "counter_cost=0,samples_cost=0"
STEADY = f"{QUICK},kernel_watts=0,kernel_seconds=0.01,sms=2,memory=67108864"
FOCUS = {
    "cuda": None,
    "opencl": None,
    "spans": "src/measure/(span|tracker|label|power)",
    "budgets": "src/measure/",
    "benchmark": "src/measure/|src/runtime/launch|src/compute/cuda/kernel",
    "calibration": "src/measure/|src/runtime/builtin|src/model/(sensor_|calibration)",
    "tuner": "src/measure/tuner/|src/model/tuning/",
    "server": "src/measure/server|src/model/requests|src/base/(array|table|thread)",
}
needs_level_zero = pytest.mark.skipif(
    not SPIRV.exists(), reason="install libze-dev, clang-15 and llvm-spirv-15"
)

AMD_CARD = "class/drm/card0/device"
INTEL_CARD = "class/drm/card1/device"
SYSFS = {
    f"{AMD_CARD}/uevent": "DRIVER=amdgpu\nPCI_ID=1002:73BF\nPCI_SLOT_NAME=0000:c1:00.0",
    f"{AMD_CARD}/hwmon/hwmon3/name": "amdgpu",
    f"{AMD_CARD}/hwmon/hwmon3/power1_average": "30000000",
    f"{AMD_CARD}/hwmon/hwmon3/power1_cap": "250000000",
    "class/hwmon/hwmon1/name": "ina3221",
    "class/hwmon/hwmon1/in1_label": "VDD_GPU_SOC",
    "class/hwmon/hwmon1/in1_input": "20000",
    "class/hwmon/hwmon1/curr1_input": "750",
    "firmware/devicetree/base/compatible": "nvidia,tegra234",
}
COUNTERS = {
    f"{INTEL_CARD}/uevent": "DRIVER=i915\nPCI_ID=8086:56A0\nPCI_SLOT_NAME=0000:03:00.0",
    f"{INTEL_CARD}/hwmon/hwmon4/name": "i915",
    f"{INTEL_CARD}/hwmon/hwmon4/energy1_input": "1000000",
    "class/powercap/intel-rapl:0/name": "package-0",
    "class/powercap/intel-rapl:0/energy_uj": "1000000",
    "class/powercap/intel-rapl:0/max_energy_range_uj": "100000000",
}
GRACE = {
    "class/hwmon/hwmon5/device/power1_oem_info": "Grace Power Socket 0",
    "class/hwmon/hwmon5/device/power1_average": "130000000",
    "class/hwmon/hwmon5/device/power1_average_interval": "50",
}


def lines(run, kind):
    return re.findall(rf"^{kind} (.*)", run.stdout, re.MULTILINE)


def facts(run):
    return [line.rpartition("=")[::2] for line in lines(run, "fact")]


class Scenario(Subject):
    def __init__(self, folder, name, gpus, fakes=NVIDIA, refusals=None, **options):
        super().__init__(folder, [PROGRAM, name], fakes, FAKE_GPUS=gpus, **options)
        self.refusals = refusals

    def complaints(self, run, clean):
        if run.status != 0:
            return [f"exit status {run.status}: {run.stderr}"]
        if not run.fault:
            errors = lines(run, "error")
            errors = [e for e in errors if not (self.refusals and re.search(self.refusals, e))]
            return lines(run, "wrong") + errors + [f"it keeps {kind}" for kind in run.kept]
        known = facts(clean)
        return lines(run, "wrong") + [
            f"{name} is {value}, not {dict(known)[name]}"
            for name, value in facts(run)
            if name in dict(known) and (name, value) not in known and value not in UNKNOWN
        ]


def write_tree(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text + "\n")
    return root


@pytest.mark.parametrize("name", ["analysis", "attribution", "occupancy"])
def test_pure_code(sweeper, tmp_path, name):
    sweeper.sweep(Scenario(tmp_path, name, QUICK))


def test_a_monitor_of_two_boards(sweeper, tmp_path):
    sweeper.sweep(Scenario(tmp_path, "monitor", f"{QUICK};{QUICK},idle=80"), again=True)


def test_a_monitor_of_the_board_that_cuda_leaves_visible(sweeper, tmp_path):
    gpus = f"{QUICK},name=V100,capability=7.0,idle=40,hidden;{QUICK},pids=1"
    hidden = "nvmlDeviceGetComputeRunningProcesses_v2"
    sweeper.sweep(
        Scenario(tmp_path, "monitor", gpus, CUDA_VISIBLE_DEVICES=0, FAULTS_WITHOUT=hidden)
    )


def test_a_monitor_of_a_shared_board(sweeper, tmp_path):
    # By its path, it passes for a process that has the driver loaded.
    user = shutil.copy("/bin/sh", tmp_path / "libcuda.so.user")
    words = [user, "-c", "read -r _"]
    with (
        subprocess.Popen(words, stdin=subprocess.PIPE) as first,
        subprocess.Popen(words, stdin=subprocess.PIPE) as second,
    ):
        (tmp_path / "holders").write_text(f"0 1e9 {first.pid}\n")
        gpus = f"{QUICK},pids={first.pid}+{second.pid},holders={tmp_path}/holders"
        focus = "src/measure/(neighbours|monitor)|src/model/(holders|split)|src/sensor/nvml_state"
        sweeper.sweep(Scenario(tmp_path, "sharing", gpus, focus=focus))


def test_a_monitor_of_sensors_in_sysfs(sweeper, tmp_path):
    tree = write_tree(tmp_path / "sys", SYSFS)
    settings = {"GPUERG_SYSFS_ROOT": tree, "fakes": ("level_zero_stub",)}
    sweeper.sweep(Scenario(tmp_path, "monitor", "idle=30,steady;idle=15,steady", **settings))


def test_nvidia_devices(sweeper, tmp_path):
    gpus = f"{QUICK};{QUICK},mig=2,no_samples,no_instant"
    refusals = "erg_device_get_spec|erg_device_find_by_pci"
    sweeper.sweep(Scenario(tmp_path, "devices", gpus, refusals=refusals), again=True)


@pytest.mark.parametrize("files", [SYSFS | COUNTERS, GRACE], ids=["x86", "grace"])
def test_devices_in_sysfs(sweeper, tmp_path, files):
    tree = write_tree(tmp_path / "sys", files)
    settings = {"GPUERG_SYSFS_ROOT": tree, "fakes": ("level_zero_stub",)}
    sweeper.sweep(Scenario(tmp_path, "devices", "", refusals="most_efficient|power", **settings))


@pytest.mark.parametrize("name", FOCUS)
def test_work(sweeper, tmp_path, name):
    sweeper.sweep(Scenario(tmp_path, name, STEADY, focus=FOCUS[name]), again=name == "spans")


@needs_level_zero
@pytest.mark.parametrize("name", ["devices", "monitor", "level_zero"])
def test_intel(sweeper, tmp_path, name):
    files = {"kernels.spv": SPIRV}
    sweeper.sweep(Scenario(tmp_path, name, "name=Arc", ("level_zero_loader",), files=files))


@needs_level_zero
def test_intel_behind_the_real_loader(sweeper, tmp_path):
    """With two drivers it wraps their handles, and it is too old for zesInit()."""
    if not ctypes.util.find_library("ze_loader"):
        pytest.skip("install libze1")
    drivers = ",".join(str(FAKES / "level_zero" / f"libze_fake{i}.so.1") for i in (0, 1))
    options = {"files": {"kernels.spv": SPIRV}, "ZE_ENABLE_ALT_DRIVERS": drivers}
    sweeper.sweep(Scenario(tmp_path, "level_zero", "name=Arc", (), **options))


@needs_level_zero
def test_every_vendor_call_has_failed(sweeper):
    """Holds only after all the tests above. test_injector.py has the calls that are left out."""
    used = vendor_symbols() - (injectors_symbols() - found_in("src", "*.c", r"\w+"))
    assert len(used) > 150
    assert not used - sweeper.failed_names, used - sweeper.failed_names


def test_the_scenarios_call_every_function_that_can_fail():
    declared = found_in("include", "*.h", r"ERG_API erg_status\s+(\w+)")
    called = set(subprocess.check_output(["nm", "-u", PROGRAM], text=True).split())
    assert len(declared) > 80
    assert not declared - called, declared - called
