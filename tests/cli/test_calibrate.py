"""`gpuerg calibrate`, and `--device efficient`."""

import json
import time
from pathlib import Path

import pytest
from support.results import codes

SAMPLE = (Path(__file__).parents[1] / "calibration" / "version_1.txt").read_text()
KEY = SAMPLE.splitlines()[1].split()[1]


def store(gpuerg, text):
    path = Path(gpuerg.env["XDG_CACHE_HOME"], "gpuerg", "calibration", f"{KEY}.txt")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def assert_fitted(device, key, truth):
    assert device[key] == pytest.approx(truth, abs=device[f"{key}_error"])


def test_a_board_is_measured_stored_and_ranked(gpuerg):
    board = "idle=70,context_watts=50,kernel_watts=300,period=0.05,lag=0.04,sample_lag=0.03"
    gpuerg.use_fakes("nvml", "cuda", gpus=f"{board};name=Other")
    path = store(gpuerg, "damaged")
    result = gpuerg.json("calibrate", "--device", "0")
    (device,) = result["devices"]
    assert device["idle_watts"] == pytest.approx(120, rel=0.05)
    assert device["active_watts"] == pytest.approx(420, rel=0.1)
    assert device["peak_watts"] >= device["active_watts"]
    for work in ("flops", "bytes"):
        watts = device[f"{work}_per_second"] / device[f"{work}_per_joule"]
        assert watts == pytest.approx(420, rel=0.15)
    assert_fitted(device, "counter_period_seconds", 0.05)
    assert_fitted(device, "counter_lag_seconds", 0.04)
    assert device["power_lag_seconds"] == pytest.approx(0.03, abs=0.01)
    assert [place["basis"] for place in result["ranking"]["memory"]] == ["measured", "estimated"]
    assert list(path.parent.iterdir()) == [path] == [Path(device["file"])]

    shown = gpuerg.json("calibrate", "--show")
    assert shown["devices"][0]["flops_per_joule"] == pytest.approx(device["flops_per_joule"])
    assert "not_calibrated" in codes(shown)


@pytest.mark.parametrize("gpus", ["pids=self+1", "idle=120"])
def test_a_busy_board_is_refused(gpuerg, gpus):
    gpuerg.use_fakes("nvml", "cuda", gpus=gpus)
    if "pids" not in gpus:
        gpuerg.load.write_text(f"0 0 {time.monotonic() + 1000} 100\n")
    path = store(gpuerg, SAMPLE)
    assert "busy with other work" in gpuerg("calibrate", status=1).stderr
    assert path.read_text() == SAMPLE


def test_without_a_sensor_only_throughput_is_stored(gpuerg):
    gpuerg.use_fakes("nvml", "cuda", gpus="no_sensor")
    store(gpuerg, "gpuerg-calibration 2\n")
    result = gpuerg.json("calibrate", "--force")
    assert "no_sensor" in codes(result)
    (device,) = gpuerg.json("calibrate", "--show")["devices"]
    figures = {key for key, value in device.items() if isinstance(value, float)}
    assert figures == {"unix_seconds", "flops_per_second", "bytes_per_second"}
    assert result["ranking"]["compute"][0]["basis"] == "guessed"


def test_figures_outlive_a_cache_that_cannot_be_written(gpuerg):
    gpuerg.use_fakes("nvml", "cuda", gpus="no_sensor")
    Path(gpuerg.env["XDG_CACHE_HOME"]).touch()
    result = gpuerg.json("calibrate", "--force", status=1)
    assert "calibration_failed" in codes(result)
    assert result["devices"][0]["flops_per_second"] > 0
    assert result["devices"][0]["file"] is None


def test_a_later_version_is_kept(h100):
    path = store(h100, "gpuerg-calibration 2\n")
    assert "version 2" in h100("calibrate", status=1).stderr
    assert codes(h100.json("calibrate", "--show")) == {"calibration_too_new"}
    assert path.read_text() == "gpuerg-calibration 2\n"


def test_a_damaged_file_is_ignored(h100):
    path = store(h100, SAMPLE.replace("122.5", "12x"))
    text = h100("calibrate", "--show").stdout
    assert f"{path}: line 5" in text
    assert "estimated" in text
    assert h100.json("run", "--", "true")["exit_code"] == 0


def test_every_format_shows_the_figures(h100):
    store(h100, SAMPLE)
    assert "125.0 GFLOP/J ± 500.0 MFLOP/J" in h100("calibrate", "--show").stdout
    assert ",122.5,505.25," in h100("calibrate", "--show", "--format", "csv").stdout


def test_efficient_selects_by_the_bound(gpuerg):
    gpuerg.use_fakes("nvml", "cuda", gpus="name=Wide;name=Frugal,limit=300,bus_bits=256")
    for selector, name in [("efficient", "Frugal"), ("efficient:memory", "Wide")]:
        done = gpuerg("devices", "--json", "--device", selector)
        assert json.loads(done.stdout)["devices"][0]["name"] == name
        assert "estimated" in done.stderr
    store(gpuerg, SAMPLE)
    done = gpuerg("devices", "--json", "--device", "efficient:compute")
    assert (json.loads(done.stdout)["devices"][0]["name"], done.stderr) == ("Wide", "")
    assert "efficient:memory" in gpuerg("devices", "--device", "efficient:io", status=2).stderr


def test_no_device_is_a_failure(gpuerg):
    assert "no device" in gpuerg("calibrate", status=1).stderr
    assert "no device" in gpuerg("devices", "--device", "efficient", status=1).stderr


@pytest.fixture
def package(gpuerg):
    """The counter of a processor that draws 40 W throughout."""
    gpuerg.use_opencl()
    zone = gpuerg.sysfs / "class/powercap/intel-rapl:0"
    zone.mkdir(parents=True)
    (zone / "name").write_text("package-0\n")
    (zone / "max_energy_range_uj").write_text(f"{10**18}\n")
    counter = zone / "energy_uj"
    counter.write_text("1\n")
    fake = gpuerg.build / "tests/fakes/rapl/libfake-rapl.so"
    gpuerg.env.update(LD_PRELOAD=str(fake), FAKE_RAPL_WATTS="40")
    return counter


def test_a_processor_is_measured_by_rapl(gpuerg, package):
    (device,) = gpuerg.json("calibrate", "--force")["devices"]
    assert device["sensor"] == "rapl"
    assert device["active_watts"] == pytest.approx(40, rel=0.15)
    assert device["flops_per_joule"] == pytest.approx(device["flops_per_second"] / 40, rel=0.2)
    assert device["counter_lag_seconds"] is None

    package.unlink()
    assert "is kept" in gpuerg("calibrate", status=1).stderr
