"""`load` and `compare`."""

import functools
import shutil
from pathlib import Path

import pytest
from python.conftest import LEAKS_ALLOWED

SAMPLES = Path(__file__).parents[1] / "compatibility" / "samples"


@pytest.fixture
def python(python, tmp_path):
    shutil.copytree(SAMPLES, tmp_path / "samples")
    return functools.partial(python, SAMPLES=str(tmp_path / "samples"))


def test_rows_of_recordings_and_saved_results(python):
    python("""
        import json
        os.chdir(os.environ["SAMPLES"])
        run, profile = gpuerg.load("run.db"), gpuerg.load(["profile.db"])
        os.chdir("/")
        assert [row["label"] for row in run.rows("region")] == ["hot", "cool"]
        assert run.rows("kernel") == run.rows("range") == profile.rows("region") == []
        assert run.joules == run.rows("device")[0]["joules"] and run.method == "counter"
        assert profile.rows("range")[0]["path"] == ["step"]
        assert [row["grid"] for row in profile.rows("launch")] == [[4, 1, 1]] * 2
        assert "Kernel" in str(profile) and "±" in repr(profile)
        profile.rows("kernel")[0].clear()
        assert profile.rows()[0]["name"] == "hot"
        path = f"{os.environ['SAMPLES']}/bench.json"
        assert gpuerg.load(path).joules == json.load(open(path))["joules"]
        assert "pandas" not in sys.modules
    """)


def test_a_data_frame_and_a_notebook(python):
    pytest.importorskip("pandas")
    python(
        """
        import html
        profile = gpuerg.load(f"{os.environ['SAMPLES']}/profile.db")
        frame = profile.to_pandas("kernel")
        assert list(frame["joules"]) == [row["joules"] for row in profile.rows("kernel")]
        assert list(frame.columns) == list(profile.rows("kernel")[0])
        assert list(gpuerg.compare(profile, profile).to_pandas()["a_joules"]) == list(
            frame.sort_values("name")["joules"])
        page = profile._repr_html_()
        assert page.count("<") == 2 and "<!doctype html>" in html.unescape(page).lower()
    """,
        **LEAKS_ALLOWED,
    )


def test_what_cannot_be_loaded(python):
    python("""
        os.chdir(os.environ["SAMPLES"])
        def error(call):
            try:
                call()
            except Exception as raised:
                return f"{type(raised).__name__}: {raised}"
        assert "FileNotFoundError" in error(lambda: gpuerg.load("absent.db"))
        assert "ValueError" in error(lambda: gpuerg.load([]))
        assert "Error: cannot read" in error(lambda: gpuerg.load("tune.journal"))
        assert "not a result" in error(lambda: gpuerg.load("tune.json"))
        assert "tune.journal" in error(lambda: gpuerg.load(["run.db", "tune.journal"]))
        assert "separate runs" in error(lambda: gpuerg.load(["run.db", "profile.db"]))
        assert gpuerg.load(["run.db", "profile.db"], mix_jobs=True).rows("node")
        assert "ValueError: --by 'shape'" in error(lambda: gpuerg.load("run.db").rows("shape"))
        assert "ValueError" in error(lambda: gpuerg.load("run.db").rows("warning"))
    """)


def test_any_two_results_compare(python):
    python("""
        import json, subprocess
        os.chdir(os.environ["SAMPLES"])
        def measured(seconds):
            with gpuerg.measure() as m:
                time.sleep(seconds)
            return m
        short, long = measured(1), measured(2)
        result = gpuerg.compare(short, long.energy, max_increase=0.5)
        assert abs(result.ratio - 2) < 0.02 and (result.change, result.passed) == ("more", False)
        assert "B / A:  2.0" in str(result)
        assert gpuerg.compare(short.as_dict(), "run.db").passed is None
        assert gpuerg.compare(short.per(1, "token"), long.per(2, "token"), max_increase=0.03).passed
        same = gpuerg.compare("profile.db", gpuerg.load("profile.db"))
        assert [row["ratio"] for row in same.rows("range") + same.rows("kernel")] == [1] * 4

        bench = gpuerg.bench(lambda: time.sleep(0.01))
        json.dump(bench.as_dict(), open("mine.json", "w"))
        assert abs(gpuerg.compare("mine.json", bench).ratio - 1) < 1e-12
        assert gpuerg.compare("bench.json", "mine.json").ratio > 0
        for other in (short, short.per(4, "token")):
            try:
                gpuerg.compare(bench, other)
                assert False
            except gpuerg.Error as error:
                assert "of a launch and the other of a" in str(error)
    """)
