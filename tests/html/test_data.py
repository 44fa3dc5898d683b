"""What a page holds. These need no browser."""

import itertools
import json
import os
import re

import pytest
from support.results import edit
from test_real_mix import TABLES

HOUR = """
UPDATE metadata SET value = 4600 WHERE key IN ('stop_seconds', 'written_seconds');
UPDATE devices SET has_counter = 0;
CREATE TEMP TABLE n AS WITH RECURSIVE r(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM r
  WHERE i < 399999) SELECT i FROM r;
INSERT INTO readings SELECT NULL, 0, 2, 1000 + i * 0.02, 1000 + i * 0.02,
  CASE i WHEN 77777 THEN 699.5 WHEN 123456 THEN 61.25 ELSE 300 + i * 7919 % 10007 / 50.0 END
  FROM n WHERE i <= 180000;
INSERT INTO labels SELECT 10 + i, 'kernel', i || replace(hex(zeroblob(400)), '00', '<T>')
  FROM n WHERE i < 1500;
INSERT INTO kernels SELECT 3 + i, 0, 'kernel', 10 + i, 8, 1, 1, 256, 1, 1, 64, 0, 0, 0
  FROM n WHERE i < 1500;
INSERT INTO launches SELECT 1000 + i * 0.008, 3 + i % 1500, 7, 1000.001 + i * 0.008, 0, 1, 0, 0
  FROM n;
INSERT INTO launches VALUES (4300, 0, 7, 4310, 0, 1, 0, 0);
INSERT INTO labels SELECT 10000 + i, 'range', 'step ' || i FROM n WHERE i < 30000;
INSERT INTO ranges SELECT 10000 + i, 1000 + i * 0.12, 1000.05 + i * 0.12, 1, 1
  FROM n WHERE i < 30000;
INSERT INTO labels VALUES (5, 'region', 'step');
INSERT INTO spans SELECT NULL, 0, 5, 1000 + i * 0.36, 1000.1 + i * 0.36, 1 FROM n WHERE i < 10000;
"""


def data_of(path):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', path.read_text())[1])


def points_of(device):
    power = device["power"]
    times = itertools.accumulate(tick * power["tick_seconds"] for tick in power["points"][::2])
    return [(watts / 100, time) for time, watts in zip(times, power["points"][1::2], strict=True)]


def spans_of(timeline, kind):
    """Each is a name, a start, a length and a count."""
    (lane,) = (lane for lane in timeline["devices"][0]["lanes"] if lane["kind"] == kind)
    numbers, tick, names = lane["spans"], lane["tick_seconds"], timeline["names"][kind]
    starts = itertools.accumulate(numbers[::5])
    return [
        (names[name] if name >= 0 else None, round(start * tick, 6), round(length * tick, 6), count)
        for start, length, name, count in zip(
            starts, numbers[1::5], numbers[2::5], numbers[3::5], strict=True
        )
    ]


@pytest.mark.skipif(bool(os.getenv("TEST_SANITIZER")), reason="it takes minutes with a sanitizer")
def test_an_hour_fits_in_3_mb_with_its_peaks(page, recording):
    edit(recording, TABLES + HOUR)
    path = page("report", recording)
    assert path.stat().st_size <= 3_000_000
    data = data_of(path)
    points = points_of(data["timeline"]["devices"][0])
    assert max(points) == pytest.approx((699.5, 77777 * 0.02))
    assert min(points) == pytest.approx((61.25, 123456 * 0.02))
    kernels = spans_of(data["timeline"], "kernels")
    assert sum(span[3] for span in kernels) == 400_001
    assert kernels[-1] == ("fma", 3300, 10, 1)
    assert sum(span[3] for span in spans_of(data["timeline"], "regions")) == 10_000
    assert len(data["kernels"]) + data["omitted"]["kernels"] == 1501


def test_a_short_run_keeps_every_span(page, recording):
    assert spans_of(data_of(page("report", recording))["timeline"], "regions") == [
        ("epoch", 2, 30, 1),
        ("step", 10, 2, 1),
        ("step", 20, 3, 1),
    ]


def test_a_counter_alone_shows_its_means(page, recording):
    edit(recording, "INSERT INTO totals VALUES (0, 1000, 1002, 200), (0, 1002, 1003, 150)")
    (device,) = data_of(page("report", recording))["timeline"]["devices"]
    assert (device["power"]["source"], points_of(device)) == ("means", [(100, 1), (150, 2.5)])


def test_the_figures_are_those_of_json(gpuerg, page, mix):
    result, data = gpuerg.json("report", mix), data_of(page("report", mix))
    for ours, theirs in zip([data, *data["kernels"]], [result, *result["kernels"]], strict=True):
        assert ours["joules"] == pytest.approx(theirs["joules"])
        assert ours["joules_error"] == pytest.approx(theirs["joules_error"])
    curve = {p["value"]: p["occupancy"] for p in data["kernels"][0]["curves"]["registers"]}
    assert (curve[32], curve[64], curve[128]) == (1, 0.5, 0.25)
    assert "timeline" not in result


def test_a_damaged_timeline_leaves_the_figures(page, recording):
    edit(recording, "DROP TABLE totals")
    data = data_of(page("report", recording))
    assert data["joules"] == pytest.approx(3600)
    assert "timeline" not in data and data["warnings"][-1]["code"] == "no_timeline"


def test_run_shows_the_selected_gpu(gpuerg, page):
    gpuerg.use_fakes("nvml", "cuda", gpus="name=First;name=Second,idle=80")
    both = data_of(page("run", "--record", "run.db", "sleep", 0.3))["timeline"]["devices"]
    assert [device["name"] for device in both] == ["First", "Second"]
    (one,) = data_of(page("report", "-d", "Second", "run.db"))["timeline"]["devices"]
    assert {round(watts) for watts, _ in points_of(one)} == {80}


def test_run_has_a_timeline_and_leaves_no_recording(h100, page):
    path = page("run", "sleep", 0.3, env={"TMPDIR": str(h100.folder)})
    assert points_of(data_of(path)["timeline"]["devices"][0])[0][0] == pytest.approx(120)
    assert list(h100.folder.iterdir()) == [path]


def test_a_page_that_cannot_be_written_falls_back_on_text(h100):
    done = h100("run", "--format", "html", "-o", "/dev/full", "true", status=125)
    assert "cannot write" in done.stderr and "Energy" in done.stderr and "<" not in done.stderr


def test_other_commands_refuse_html(h100):
    assert "expected text, json or csv" in h100("devices", "--format", "html", status=2).stderr
