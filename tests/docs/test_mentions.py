"""What the manual names exists: C and Python names, options, keys, variables and files."""

import functools
import re
import subprocess
import sys

import pytest
from cli.conftest import BUILD, ROOT
from manual import PAGES, Page

# test_surface.py holds the product to these lists.
BASELINE = ROOT / "tests" / "compatibility" / "baseline"
PRODUCT = (
    "include",
    "src",
    "common",
    "store",
    "analysis",
    "render",
    "cli",
    "trace",
    "python",
    "packaging",
)
SUPPORT = ("tests", "bench", "scripts", "examples", "CMakeLists.txt")
# Those of Slurm, torchrun and the linker.
FOREIGN_OPTIONS = {"--gpus-per-task", "--pid", "--rdzv-id", "--wrap"}
FOREIGN_NAMES = {"cl_command_queue", "cl_mem", "honor_labels"}

sys.path.append(str(ROOT / "packaging" / "help"))
import command_help  # noqa: E402

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@functools.cache
def words_in(*places):
    """With the names of the files. Options keep their dashes."""
    words = set()
    for place in places:
        for path in (ROOT / place, *(ROOT / place).rglob("*")):
            if path.is_file() and path.parent.name != "docs" and path.suffix not in (".md", ".pyc"):
                text = path.read_text(errors="replace")
                words |= {path.stem, *re.findall(r"\w+", text), *re.findall(r"--[\w-]+", text)}
    return words


def mentions(page, pattern):
    return {found for code in page.code() for found in re.findall(pattern, code)}


@functools.cache
def options_by_command():
    def help_of(*words):
        return subprocess.check_output([BUILD / "bin" / "gpuerg", *words], text=True, timeout=120)

    _, commands = command_help.read(help_of)
    return {c.name: {word for option in c.options for word in option.spellings} for c in commands}


@each_page
def test_c_names(page):
    assert mentions(page, r"\b(?:erg|ERG)_\w+") - words_in("include/gpuerg") == set()
    assert mentions(page, r"\bergi_\w+") - words_in("src") == set()


@each_page
def test_a_commands_options(page):
    for code in page.code():
        for name, rest in re.findall(r"\bgpuerg (?!-)(\w+)(.*)", code.replace("\\\n", " ")):
            if name.islower():
                own = re.split(r" -- |#|\|", rest)[0]
                used = set(re.findall(r"(?<=[ \[])--?[a-zA-Z][\w-]*", own))
                assert used <= options_by_command()[name], code


@each_page
def test_options_on_their_own(page):
    known = set().union(*options_by_command().values(), words_in("bench", "tests/runtime"))
    known |= words_in("tests/compatibility/renew.py") | FOREIGN_OPTIONS
    used = {found[0] for span in page.spans() if (found := re.match(r"--[a-z][\w-]*", span))}
    assert used - known == set()


@each_page
def test_python_names(page):
    lines = (BASELINE / "python.txt").read_text().splitlines()
    names = {line.split()[0] for line in lines}
    # gpuerg.h and gpuerg.service are files.
    assert mentions(page, r"\bgpuerg\.(\w+)") - names - {"h", "service"} == set()
    if page.name == "python.md":
        known = {word for line in lines for word in re.findall(r"\w+", line)}
        for span in page.spans():
            used = re.findall(
                r"\b(?!erg_)\w+(?=[(=])|(?<=\bm\.)\w+|(?<=budget\.)\w+|\w+Error", span
            )
            assert span.startswith("-") or set(used) <= known | {"ValueError"}, span


@each_page
def test_keys_codes_and_variables(page):
    """Every word in snake case or in capitals that stands alone."""
    used = {
        s for span in page.spans() if re.fullmatch(r"[a-zA-Z]\w*_\w+", s := span.rstrip("[]()"))
    }
    known = words_in(*PRODUCT, "tests/compatibility/baseline") | FOREIGN_NAMES
    # The page of metrics gives this prefix apart.
    known |= {"DCGM_FI_DEV_", *(word.removeprefix("DCGM_FI_DEV_") for word in known)}
    assert used - known - words_in(*SUPPORT) == set()


@each_page
def test_files(page):
    folders = "|".join((*PRODUCT, *SUPPORT, "docs", "build/dev"))
    for name in mentions(page, rf"(?<![\w/.-])(?:{folders})/[\w./-]*"):
        assert (ROOT / name.replace("build/dev", str(BUILD))).exists(), name
    for header in mentions(page, r"\bgpuerg/\w+\.h\b"):
        assert (ROOT / "include" / header).exists(), header


def test_every_warning_of_the_library_is_explained():
    header = (ROOT / "include/gpuerg/energy.h").read_text()
    codes = {name.lower() for name in re.findall(r"ERG_WARNING_(\w+) =", header)}
    assert codes and codes - set(Page(ROOT / "docs/method.md").spans()) == set()
