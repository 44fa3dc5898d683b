"""Secrets in a command line reach the program, and no file or report."""

import contextlib
import json
import sqlite3

import pytest

WORDS = [
    "--token=hush-1",
    "--api-key",
    "hush-2",
    "https://me:hush-3@host.invalid",
    "--max-tokens=9",
]


@pytest.mark.parametrize("command", ["run", "profile"])
def test_no_file_has_them(h100, command):
    program = [
        "env",
        "HF_TOKEN=hush-4",
        "sh",
        "-c",
        'DB_PASSWORD=hush-5 echo "$HF_TOKEN" "$@"',
        "-",
    ]
    done = h100(command, "--record", "a.db", "-o", "a.json", *program, *WORDS)
    assert done.stdout.split() == ["hush-4", *WORDS]
    h100("report", "-o", "a.html", "a.db")
    h100("report", "-o", "a.txt", "a.db")
    for file in h100.folder.iterdir():
        assert b"hush" not in file.read_bytes(), file.name
    assert json.loads((h100.folder / "a.json").read_text())["command"][-1] == "--max-tokens=9"


@pytest.mark.parametrize("form", ["text", "json", "html"])
def test_those_in_stored_files_are_not_shown(gpuerg, recording, form):
    with contextlib.closing(sqlite3.connect(recording)) as database, database:
        database.execute("REPLACE INTO metadata VALUES ('command', ?)", [json.dumps(["a", *WORDS])])
    saved = gpuerg.json("report", recording) | {"command": ["a", *WORDS]}
    (gpuerg.folder / "saved.json").write_text(json.dumps(saved))
    for file in (recording, "saved.json"):
        shown = gpuerg("report", "--format", form, file).stdout
        assert "--token=***" in shown and "hush" not in shown
