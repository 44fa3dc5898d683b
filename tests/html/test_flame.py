"""The steady step, its flame graph and its lines, on a profile from an H100."""

import json
import re
import shutil
from pathlib import Path

import pytest
from support.results import edit
from test_data import data_of
from test_layout import CLIPPED
from test_page import HOSTILE, view

TRAINING = Path(__file__).resolve().parents[2] / "examples" / "h100-training.db"


def frame(name):
    return f'.frame[aria-label^="{name}\\a "]'


def share(browser, name):
    return browser.box(frame(name))["width"] / browser.box(".flame")["width"]


def choose(browser, label, value):
    browser(
        f"""{{ const choice = document.querySelector('#flame [aria-label={label}]');
        choice.value = {json.dumps(value)};
        choice.dispatchEvent(new Event(choice.options ? 'change' : 'input')); }}"""
    )
    browser.check()


def found(browser):
    return float(re.search(r"([\d.]+)%", browser.texts("#found")[0])[1]) / 100


def test_the_page_opens_on_the_step(gpuerg, browser, page):
    result = gpuerg.json("report", TRAINING)
    step, line = result["steady_step"], result["lines"][0]
    browser.open(page("report", TRAINING))
    assert browser.texts(".figure b")[0] == f"{step['joules']:.1f} J"
    start, end = view(browser)
    assert start > result["startup"]["seconds"]
    assert end - start == pytest.approx(3 * step["seconds"], abs=0.002)
    cells = browser.texts("#lines tbody tr:first-child td")
    assert cells[:2] == [line["name"], "logits = self.lm_head(x)"]
    assert f"{100 * line['step_joules'] / step['joules']:.1f}%" in cells
    assert browser.texts("#kernels .name")[0].endswith("align1>")
    assert browser.texts(".frame.kernel")[0].count("align1>") == 1
    assert "unaligned_matmul" in browser.texts("#findings")[0]


def test_the_flame_graph_zooms_and_is_searched(gpuerg, browser, page):
    result = gpuerg.json("report", TRAINING)
    modules = {row["name"]: row for row in result["modules"]}
    of_step = {
        n: row["step_joules"] / result["steady_step"]["joules"] for n, row in modules.items()
    }
    browser.open(page("report", TRAINING))
    assert share(browser, "GPT.lm_head") == pytest.approx(of_step["GPT.lm_head"], abs=0.002)
    browser.click(frame("GPT.h.*"))
    part = of_step["GPT.h.*.mlp"] / of_step["GPT.h.*"]
    assert share(browser, "GPT.h.*.mlp") == pytest.approx(part, abs=0.002)
    assert browser.texts(frame("GPT.lm_head")) == []
    browser.press("[aria-current]", "Escape")
    assert share(browser, "GPT.h.*") == pytest.approx(of_step["GPT.h.*"], abs=0.002)
    choose(browser, "Search", "H.*.mlp")
    assert found(browser) == pytest.approx(of_step["GPT.h.*.mlp"], abs=0.001)
    assert len(browser.texts(".frame.match")) == 1
    choose(browser, "Grouping", "layer")
    assert share(browser, "GPT.h.3") > 0.03
    # One stack has several such frames, and counts once.
    choose(browser, "Grouping", "line")
    choose(browser, "Search", "train.py")
    choose(browser, "Time", "run")
    assert found(browser) == pytest.approx(result["work"]["share"], abs=0.002)
    assert share(browser, "[idle]") == pytest.approx(result["idle"]["share"], abs=0.002)


def test_every_tree_has_all_the_work(page):
    data = data_of(page("report", TRAINING))
    assert [flame["by"] for flame in data["flames"]][:3] == ["module", "layer", "line"]
    for flame in data["flames"]:
        top = [each for each in flame["frames"] if each[0] == 0]
        assert sum(each[3] for each in top) == pytest.approx(data["work"]["joules"])
        assert sum(each[5] for each in top) == pytest.approx(data["steady_step"]["kernel_joules"])


def test_a_site_for_each_launch_still_fits(gpuerg, page):
    path = shutil.copy(TRAINING, gpuerg.folder / "run.db")
    edit(
        path,
        """CREATE TABLE n AS SELECT row_number() OVER () AS i, start_seconds AS start FROM launches;
        CREATE INDEX by_start ON n (start);
        INSERT INTO labels SELECT 1000 + i, 'site', printf('net\n%0200d', i) FROM n;
        INSERT INTO labels SELECT 100000 + i, 'site', printf('f\t/a.py\t%d\tx = y', i) FROM n;
        DELETE FROM sites;
        INSERT INTO sites SELECT i, 0, 1000 + i, 1000 + i, 0, 100000 + i FROM n;
        UPDATE launches SET site = (SELECT i FROM n WHERE start = start_seconds);""",
    )
    written = page("report", path)
    data = data_of(written)
    assert written.stat().st_size < 3e6 and data["omitted"]["modules"] > 0
    net, *parts = data["flames"][0]["frames"]
    assert sum(each[3] for each in parts if each[0] == 1) == pytest.approx(net[3])
    assert parts[-1][2].endswith(" small)")


def test_modules_and_source_stay_text(gpuerg, browser, page):
    path = shutil.copy(TRAINING, gpuerg.folder / "run.db")
    quoted = HOSTILE.replace("'", "''")
    edit(path, f"UPDATE labels SET name = replace(name, 'lm_head', '{quoted}')")
    browser.open(page("report", path))
    assert browser.texts("#lines code")[0] == f"logits = self.{HOSTILE}(x)"
    assert browser.texts(".frame.module")[1].startswith(HOSTILE)
    assert len(browser.texts("img, script")) == 2
    browser.open(page("report", path), width=360)
    assert browser("document.documentElement.scrollWidth") <= 360


def test_a_saved_result_and_a_job_keep_their_lines(gpuerg, browser, page):
    gpuerg("report", "-o", "saved.json", TRAINING)
    browser.open(page("report", "saved.json"))
    assert browser.texts("#lines h2") == ["Hottest lines of a step"]
    assert not any(browser(CLIPPED % ".scroll"))
    other = shutil.copy(TRAINING, gpuerg.folder / "other.db")
    edit(
        other,
        """UPDATE metadata SET value = 'other' WHERE key IN ('host', 'boot_id');
        UPDATE devices SET unique_id = 'other', board_id = 'other';""",
    )
    browser.open(page("report", "--mix-jobs", TRAINING, other))
    assert browser.texts("#lines h2") == ["Hottest lines"]
    assert browser.texts("#lines code")[0] == "logits = self.lm_head(x)"
    assert "Of step" not in browser.texts("th")
