"""The pages in Chromium. Opening or using one also checks that it had no error, and asked for
nothing."""

import json
import re

import pytest
from support.results import edit

GUTTER = 56
HOSTILE = "</script><img src=x onerror=alert(1)><!--<script>\"'&amp;/* SCRIPT */"


def view(browser):
    return [float(time) for time in re.findall(r"[\d.]+", browser.texts("#range")[0])]


def place(browser, part, y):
    box = browser.box("canvas")
    return box["x"] + GUTTER + part * (box["width"] - GUTTER), box["y"] + y


def picture(browser):
    return browser("document.querySelector('canvas').toDataURL()")


def configuration(index, seconds, joules, method="counter"):
    figures = {"seconds": seconds, "seconds_error": seconds / 100, "method": method}
    figures |= {"joules": joules, "joules_error": joules / 50, "mean_watts": joules / seconds}
    return {
        "index": index,
        "parameters": {"K": index},
        "outcome": "valid",
        "stage": "final",
    } | figures


@pytest.fixture
def search(gpuerg):
    entries = [configuration(0, 2e-3, 0.84), configuration(1, 4e-4, 0.27)]
    entries += [configuration(2, 1e-3, 0.18), configuration(3, 9e-3, 1.2, "modelled")]
    entries += [{"index": 4, "parameters": {HOSTILE: 4}, "outcome": "crashed", "message": HOSTILE}]
    result = {"schema": 1, "tune_version": 1, "search_id": "a", "objective": "energy"}
    result |= {"max_slowdown": None, "shard": 0, "shard_count": 1, "complete": True}
    result |= {"configuration_count": 5, "reference_index": 0, "file": HOSTILE, "warnings": []}
    path = gpuerg.folder / "search.json"
    path.write_text(json.dumps(result | {"configurations": entries}))
    return path


def test_the_figures_and_their_errors_show(gpuerg, browser, page, recording):
    edit(recording, "INSERT INTO warnings VALUES ('throttled', 'it was hot')")
    browser.open(page("report", recording))
    assert browser.texts("h1") == ["train --fast"]
    assert browser.texts(".figure b")[:3] == ["3.60 kJ", "36.0 s", "100 W"]
    assert "±" in browser.texts(".figure")[0]
    assert "Warning: it was hot" in browser.texts(".warnings li")
    assert browser.texts("#regions tbody tr:last-child td")[:4] == ["step", "2", "5.00 s", "500 J"]


def test_zoom_by_mouse_and_by_keys(browser, page, recording):
    browser.open(page("report", recording))
    whole = picture(browser)
    assert view(browser) == [0, 36]
    browser.drag(place(browser, 0.25, 50), place(browser, 0.75, 50))
    assert view(browser) == pytest.approx([9, 27], abs=0.1) and picture(browser) != whole
    browser.press("canvas", "+")
    assert view(browser) == pytest.approx([13.5, 22.5], abs=0.1)
    browser.press("canvas", "ArrowRight")
    assert view(browser) == pytest.approx([15.3, 24.3], abs=0.1)
    browser.drag(place(browser, 0.2, 50), place(browser, 0.7, 50), modifiers=8)
    assert view(browser) == pytest.approx([10.8, 19.8], abs=0.1)
    browser.mouse("Moved", *place(browser, 0.05, 150))
    browser.check()
    assert browser.texts("#tip")[0].startswith("step\n2.00 s, from 10.00 s\nAll 2: 500 J")
    browser.press("canvas", "0")
    assert view(browser) == [0, 36] and picture(browser) == whole


def test_kernels_sort_and_can_be_picked_out(browser, page, mix):
    browser.open(page("report", mix))
    by_name = "#kernels th:first-child button"
    assert browser.texts("#kernels .name")[-1] == "spin"
    browser.click(by_name)
    assert browser.texts("#kernels .name") == ["copy", "fma", "spin"]
    browser.press(by_name, "Enter", text="\r")
    assert browser.texts("#kernels .name") == ["spin", "fma", "copy"]
    assert browser.texts("th[aria-sort=descending]") == ["Kernel"]
    whole = picture(browser)
    browser.click("#kernels .name")
    assert picture(browser) != whole
    browser.click("#kernels .name")
    assert picture(browser) == whole
    assert len(browser.texts("#occupancy .curve")) == 3
    assert "50%, limited by registers" in browser.texts("#occupancy")[0]


def test_names_stay_text(browser, page, mix):
    quoted = HOSTILE.replace("'", "''")
    edit(
        mix,
        f"""UPDATE labels SET name = '{quoted}' WHERE id = 1;
        INSERT INTO labels VALUES (9, 'region', '{quoted}' || char(0x202e, 27) || x'ff');
        INSERT INTO spans SELECT NULL, 0, 9, min(start_seconds), max(end_seconds), 1 FROM launches;
        UPDATE devices SET name = '{quoted}';
        UPDATE metadata SET value = json_array('{quoted}') WHERE key IN ('command', 'host');
        INSERT INTO warnings VALUES ('{quoted}', '{quoted}');""",
    )
    browser.open(page("report", mix))
    browser.mouse("Moved", *place(browser, 0.5, 230))
    browser.check()
    shown = HOSTILE + r"\u202e\u001b\xff"
    assert browser.texts("#regions .name") == [shown] and shown in browser.texts("#tip")[0]
    assert f"Warning: {HOSTILE}" in browser.texts(".warnings li")
    assert len(browser.texts("img, script")) == 2


def test_dark_and_narrow(browser, page, mix):
    background = "getComputedStyle(document.body).backgroundColor"
    browser.open(page("report", mix), width=360)
    assert browser("document.documentElement.scrollWidth") <= 360
    light = browser(background), picture(browser)
    browser.use_scheme("dark")
    browser.check()
    assert browser(background) != light[0] and picture(browser) != light[1]


def test_a_search_shows_its_front(browser, page, search):
    browser.open(page("report", search))
    assert len(browser.texts("#pareto .dot")) == 4 and len(browser.texts(".dot.front")) == 2
    winner, reference = browser.box(".dot.chosen"), browser.box(".dot.reference")
    assert winner["x"] < reference["x"] and winner["y"] > reference["y"]
    assert browser.texts(".figure b")[:3] == ["180 mJ", "1.00 ms", "78.6%"]
    assert browser.texts("#configurations td:first-child") == ["K=2", "K=1", "K=0", "K=3"]
    assert len(browser.texts(".dot.modelled")) == 1
    assert "1.20 J (modelled)" in browser.texts("#configurations td")
    assert browser.texts("#failures td") == [f"{HOSTILE}=4", "crashed", HOSTILE]


def test_occupancy_has_its_curves(browser, page):
    browser.open(page("occupancy", "--arch", "sm_90", "--regs", 33, "--block", 128))
    assert len(browser.texts(".curve")) == 3
    assert "75%, limited by registers" in browser.texts("#occupancy")[0]


def test_without_a_sensor_nothing_is_zero(browser, page):
    browser.open(page("run", "--record", "run.db", "true"))
    assert browser.texts(".figure b")[0] == "unknown"
    assert "no GPU with a readable sensor" in browser.texts(".warnings")[0]


def test_several_runs_and_the_carbon_options_are_named(h100, browser, page):
    options = ["--runs", 2, "--country", "FR", "--pue", 1.5, "--price", 0.3]
    browser.open(page("run", *options, "sleep", 0.2))
    assert "mean of 2 runs" in browser.texts("header")[0]
    assert browser.texts("#runs td:first-child") == ["run 1", "run 2"]
    carbon, cost = browser.texts(".figure")[-2:]
    assert "56 g/kWh · PUE 1.5" in carbon and "Ember" in carbon and "0.3 per kWh" in cost


def test_causes_are_a_stacked_bar(gpuerg, browser, page):
    gpuerg.use_fakes("nvml", "cuda", "cupti", gpus="counters")
    program = gpuerg.build / "tests" / "bin" / "traced_program"
    steps = ["sleep:0.5", "repeat:100", "kernel:tensor:0.01:360", "sync", "end"]
    browser.open(page("profile", "--counters", "auto", program, *steps))
    widths = "[...document.querySelectorAll('#kernels .causes span')].map((e) => e.style.width)"
    assert [float(width[:-1]) for width in browser(widths)] == pytest.approx([25, 75], abs=2)
    assert "Causes (modelled)" in browser.texts("#kernels th")
    assert browser.texts("#causes .legend > span")[1].startswith("tensor cores 6")
