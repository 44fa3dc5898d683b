"""Every run of a series gets the same standard input."""

import os
import subprocess

import pytest

SERIES = ["run", "--runs", 2, "--warmup-runs", 1]


def test_a_file_is_read_from_where_it_stood(gpuerg):
    (gpuerg.folder / "in").write_text("taken\nfirst\nsecond\n")
    with (gpuerg.folder / "in").open("rb", buffering=0) as file:
        file.read(len("taken\n"))
        assert gpuerg(*SERIES, "cat", stdin=file).stdout == "first\nsecond\n" * 3


def test_so_is_a_file_on_another_descriptor(gpuerg):
    (gpuerg.folder / "in").write_text("line\n")
    with (gpuerg.folder / "in").open() as file:
        done = gpuerg(*SERIES, "bash", "-c", f"cat <&{file.fileno()}", pass_fds=[file.fileno()])
    assert done.stdout == "line\n" * 3


def test_a_pipe_that_the_command_names_is_refused(gpuerg):
    reader, writer = os.pipe()
    gpuerg(*SERIES, "true", f"/dev/fd/{writer}", pass_fds=[reader, writer])
    done = gpuerg(*SERIES, "true", f"--data=/dev/fd/{reader}", pass_fds=[reader], status=125)
    os.close(reader)
    os.close(writer)
    assert f"/dev/fd/{reader}" in done.stderr


@pytest.mark.parametrize(
    ("source", "reader"),
    [("seq 99999", "cksum"), ("yes", "head -n 99999 | cksum"), ("true", "cksum")],
)
def test_a_pipe_is_replayed(gpuerg, source, reader):
    expected = subprocess.check_output(f"{source} | {reader}", shell=True, text=True)
    with subprocess.Popen(source.split(), stdout=subprocess.PIPE) as writer:
        assert gpuerg(*SERIES, "sh", "-c", reader, stdin=writer.stdout).stdout == expected * 3


@pytest.mark.parametrize("waiting", [b"", b"for the next command"])
def test_an_open_pipe_that_no_run_reads_is_left_alone(gpuerg, waiting):
    reader, writer = os.pipe()
    os.write(writer, waiting)
    gpuerg(*SERIES, "sleep", 0.1, stdin=reader)
    os.close(writer)
    with os.fdopen(reader, "rb") as rest:
        assert rest.read() == waiting
