"""The installed man pages agree with the command and the library."""

import os
import re
import shlex

import pytest
from packaged import need, options_by_command


@pytest.fixture
def page(run, prefix):
    need("scdoc", "groff")

    def page(name):
        path = prefix / "share" / "man" / f"man{name[-1]}" / name
        # Warnings go to the same stream, and fail the comparisons.
        script = 'groff -man -ww -Tascii -P-cbou -rLL=1000n "$0" 2>&1'
        text = run("sh", "-c", script, path, env=os.environ | {"LC_ALL": "C"})
        assert "warning:" not in text
        return text

    return page


@pytest.fixture
def gpuerg(prefix):
    return prefix / "bin" / "gpuerg"


def section(text, title):
    found = re.search(rf"^{title}\n(.*?)^\S", text, re.MULTILINE | re.DOTALL)
    return found[1] if found else ""


def test_each_commands_page_has_every_word_of_its_help(run, gpuerg, page, version):
    overview = page("gpuerg.1")
    for name in options_by_command(run, gpuerg):
        assert f"gpuerg-{name}(1)" in overview
        text = page(f"gpuerg-{name}.1")
        assert f"gpuerg {version}" in text
        assert "gpuerg(1)" in section(text, "SEE ALSO"), f"commands.scd lacks {name}"
        words = set(run(gpuerg, name, "--help").replace("`", "").split())
        assert words - set(text.split()) == {"Usage:", "Options:"}


def test_the_examples_options_are_accepted(run, gpuerg, page):
    examples = []
    for name in options_by_command(run, gpuerg):
        lines = section(page(f"gpuerg-{name}.1"), "EXAMPLES").replace("\\\n", "").splitlines()
        examples += [shlex.split(line.split(" -- ")[0]) for line in lines if line.strip()]
    assert len(examples) > 10
    for words in examples:
        # Options are read in order, so a bad one fails before --help ends the command.
        assert run(gpuerg, *words[1:], "--help").startswith("Usage:")


def test_the_pages_refer_to_what_is_installed(prefix, page):
    names = {path.name for path in prefix.glob("share/man/man?/*")}
    for name in names:
        text = page(name)
        assert {f"{a}.{b}" for a, b in re.findall(r"([\w-]*gpuerg[\w-]*)\((\d)\)", text)} <= names
        for document in re.findall(r"[\w-]+\.md\b", text):
            assert (prefix / "share/doc/gpuerg/docs" / document).is_file()


def test_the_librarys_page_lists_its_functions(run, root, prefix, page):
    symbols = run("nm", "--dynamic", "--defined-only", next(prefix.rglob("libgpuerg.so")))
    listed = section(page("libgpuerg.3"), "FUNCTIONS")
    header = (root / "include/gpuerg_private.h").read_text()
    private = re.findall(r"ERG_API [^(]*\b(erg_\w+)\(", header)
    public = set(re.findall(r"\berg_\w+", symbols)) - set(private)
    assert set(re.findall(r"\berg_\w+", listed)) == public


def test_the_librarys_example_runs(run, prefix, page, fake_drivers, tmp_path):
    source, program = tmp_path / "main.c", tmp_path / "main"
    source.write_text(section(page("libgpuerg.3"), "EXAMPLES"))
    library = next(prefix.rglob("libgpuerg.a"))
    run("cc", "-I", prefix / "include", source, library, "-pthread", "-lm", "-ldl", "-o", program)
    assert " J +- " in run(program, env=fake_drivers)
