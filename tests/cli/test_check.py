"""`gpuerg devices --check`."""

import re
import socket

import pytest
from support.results import codes

pytestmark = pytest.mark.usefixtures("clock")


def findings(result):
    return {finding["name"]: finding for finding in result["findings"]}


def test_a_sound_sensor_agrees_and_its_record_names_no_machine(gpuerg, tmp_path):
    gpuerg.use_fakes("nvml", "cuda", gpus="noise=1")
    result = gpuerg.json("devices", "--check", "--record", tmp_path / "check.csv")
    assert {finding["verdict"] for finding in result["findings"]} == {"agrees"}
    text = (tmp_path / "check.csv").read_text()
    assert text.startswith("gpuerg sensor check 1: NVIDIA H100")
    assert len(text) < 100_000
    assert socket.gethostname() not in re.split(r"[\s,;:]", text)
    assert result["device"]["unique_id"] not in text


def test_a_sensor_that_sees_less_than_assumed_is_named(gpuerg):
    gpuerg.use_fakes(
        "nvml", "cuda", gpus="capability=8.9,no_counter,no_samples,instant_window=0.025"
    )
    result = gpuerg.json("devices", "--check")
    assert findings(result)["power_seen_share"]["measured"] == pytest.approx(0.25, abs=0.06)
    assert findings(result)["power_seen_share"]["verdict"] == "differs"
    assert "sensor_differs" in codes(result)


def test_a_counter_that_reads_drain_is_named(gpuerg):
    gpuerg.use_fakes("nvml", "cuda", gpus="capability=8.9,drain=0.0106")
    kept = findings(gpuerg.json("devices", "--check"))["counter_kept_when_polled"]
    assert (kept["measured"], kept["verdict"]) == (pytest.approx(0.19, abs=0.03), "differs")


def test_findings_outlast_a_file_that_cannot_be_written(gpuerg, tmp_path):
    gpuerg.use_fakes("nvml", "cuda", gpus="idle=120")
    done = gpuerg("devices", "--check", "--record", tmp_path / "no" / "file", status=1)
    assert "counter_period_seconds" in done.stdout
    assert "cannot write" in done.stderr
    assert "go with --check" in gpuerg("devices", "--record", "file", status=2).stderr


def test_a_recording_keeps_what_the_board_can_draw(gpuerg):
    laptop = "name=RTX 4090 Laptop GPU,limit=0,idle=30,no_counter,false_watts=593,false_every=10"
    gpuerg.use_fakes("nvml", gpus=laptop)
    gpuerg("run", "--record", "run.db", "sleep", 4)
    (device,) = gpuerg.json("report", "run.db")["devices"]
    assert (device["joules"], device["peak_watts"]) == pytest.approx((120, 30), abs=1)
