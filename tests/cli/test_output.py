"""Where results go, and how options are refused. `report` stands for every command."""

import json
import os
import pty
import resource
import stat

import pytest


def test_the_extension_picks_the_format_unless_one_is_given(gpuerg, recording, tmp_path):
    assert gpuerg("report", recording, "-o", "a.json").stdout == ""
    assert json.loads((tmp_path / "a.json").read_text())["schema"] == 1
    gpuerg("report", recording, "-o", "a.json", "--format", "csv")
    assert (tmp_path / "a.json").read_text().startswith("scope,")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.json", "steady.db"]


def test_a_replaced_file_keeps_its_mode_and_its_links(gpuerg, recording, tmp_path):
    target = tmp_path / "folder" / "target"
    target.parent.mkdir()
    (tmp_path / "link").symlink_to("folder/target")
    gpuerg("report", recording, "-o", "link")
    target.chmod(0o640)
    gpuerg("report", recording, "-o", "link", "--json")
    assert (tmp_path / "link").is_symlink()
    assert stat.S_IMODE(target.stat().st_mode) == 0o640
    assert json.loads(target.read_text())["schema"] == 1


@pytest.mark.parametrize("name", ["-", "/dev/stdout", "/dev/fd/1"])
def test_a_standard_stream_is_not_truncated(gpuerg, recording, tmp_path, name):
    log = tmp_path / "log"
    log.write_text("earlier\n")
    with log.open("a") as stream:
        gpuerg("report", recording, "-o", name, stdout=stream)
    assert log.read_text().startswith("earlier\nEnergy of")


def test_a_fifo_is_written_in_place(gpuerg, recording, tmp_path):
    os.mkfifo(tmp_path / "fifo")
    process = gpuerg.start("report", recording, "--json", "-o", "fifo")
    assert json.loads((tmp_path / "fifo").read_text())["schema"] == 1
    assert process.wait() == 0


def test_a_failed_write_keeps_the_old_file_and_the_result(gpuerg, recording, tmp_path):
    (tmp_path / "out").write_text("old")
    done = gpuerg(
        *("report", recording, "-o", "out"),
        status=1,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10)),
    )
    assert "File too large" in done.stderr
    assert "3.60 kJ" in done.stderr
    assert (tmp_path / "out").read_text() == "old"
    assert len(list(tmp_path.iterdir())) == 2


def test_no_output_replaces_a_recording(gpuerg, recording, tmp_path):
    sound = recording.read_bytes()
    (tmp_path / "other.db").write_bytes(sound)
    (tmp_path / "link").symlink_to("other.db")
    for name in (recording, "other.db", "link"):
        assert "will not write" in gpuerg("report", recording, "-o", name, status=1).stderr
    assert recording.read_bytes() == (tmp_path / "other.db").read_bytes() == sound


@pytest.mark.parametrize(
    ("env", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False), ({"TERM": "dumb"}, False)]
)
def test_colour_is_for_terminals_that_want_it(gpuerg, recording, env, coloured):
    ours, theirs = pty.openpty()
    gpuerg("report", recording, stdout=theirs, env=env)
    assert (b"\x1b[" in os.read(ours, 4096)) == coloured
    os.close(ours)
    os.close(theirs)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (
            ["--format", "xml"],
            "--format 'xml': expected text, json, csv, html, folded, trace, t4, pprof or prom",
        ),
        (["--frmat"], "option '--frmat'"),
        (["-q"], "option '-q'"),
        (["-o"], "--output needs a value"),
        (["-o", ""], "not empty"),
        (["-o", "a", "-o", "b"], "one value only"),
        (["--json=1"], "--json takes no value"),
        (["--carbon-intensity", "1,5"], "expected a number"),
    ],
)
def test_bad_usage_names_its_cause(gpuerg, recording, options, cause):
    done = gpuerg("report", recording, *options, status=2)
    assert cause in done.stderr
    assert "gpuerg report --help" in done.stderr
