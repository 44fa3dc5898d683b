"""A folder includes only from those above it, and the library's users only its public API.

No files use each other in a circle.
"""

import graphlib
import re

import pytest

LAYERS = ["base", "vendor", "model", "compute", "sensor", "device", "runtime", "measure"]
# The users of the library, each with the other folders that it may include from.
# A benchmark's baselines call the vendors' libraries directly.
TOOL_LAYERS = ["common", "store", "analysis", "render", "cli"]
USERS = {name: TOOL_LAYERS[:index] for index, name in enumerate(TOOL_LAYERS)}
USERS |= {"examples": [], "python": [], "bench": ["examples", "src/vendor", "tests/model"]}
INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)
PROSE = re.compile(r"""/\*.*?\*/|'(?:\\.|[^'\\])'|"(?:\\.|[^"\\\n])*\"""", re.DOTALL)
DEFINED = re.compile(r"^\w[^;{}=()]*?\b(\w+)\([^;{}]*\) \{", re.MULTILINE)
EXPORTED = re.compile(r"^(?!static)" + DEFINED.pattern, re.MULTILINE)


def sources(root, folder):
    return [
        file for file in sorted((root / folder).rglob("*")) if file.suffix in (".c", ".h", ".cu")
    ]


def includes(root, folder, file):
    """The project's files that it includes."""
    search = [root / name for name in (folder, "include", "src", "cli", "tests", "examples", "")]
    for name in INCLUDE.findall(file.read_text()):
        candidates = (base / name for base in (file.parent, *search))
        target = next((path.resolve() for path in candidates if path.is_file()), None)
        if target and target.is_relative_to(root):
            yield target


def violations(root, folder, allowed):
    """The includes in a folder that name a file of the project outside it and the allowed ones."""
    homes = [root / name for name in (folder, "include", *allowed)]
    return [
        f"{file.relative_to(root)} includes {target.relative_to(root)}"
        for file in sources(root, folder)
        for target in includes(root, folder, file)
        if not any(target.is_relative_to(home) for home in homes)
    ]


def calls(files):
    """Each .c file, with every other whose functions it names. One shared header hides these."""
    code = {file: PROSE.sub("", file.read_text()) for file in files if file.suffix == ".c"}
    homes = {name: file for file, text in code.items() for name in EXPORTED.findall(text)}
    for file, text in code.items():
        names = set(re.findall(r"(?<![\w.>])\w+", text)) - set(DEFINED.findall(text))
        yield from ((file, homes[name]) for name in names & homes.keys())


def circle(root, folder):
    """Files that use each other in a circle, or []. A .c and its .h are one."""
    files = sources(root, folder)
    uses = [(file, target) for file in files for target in includes(root, folder, file)]
    # The tests are many programs, which define the same names.
    uses += calls(files) if folder != "tests" else []
    order = graphlib.TopologicalSorter()
    for pair in uses:
        user, used = (str(file.relative_to(root).with_suffix("")) for file in pair)
        if user != used:
            order.add(used, user)
    try:
        order.prepare()
    except graphlib.CycleError as error:
        return error.args[1]
    return []


def test_every_folder_of_the_library_is_a_layer(root):
    assert {path.name for path in (root / "src").iterdir() if path.is_dir()} == set(LAYERS)


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_includes_only_those_above_it(root, layer):
    above = [f"src/{name}" for name in LAYERS[: LAYERS.index(layer)]]
    assert violations(root, f"src/{layer}", above) == []


def test_the_injector_includes_only_the_lowest_layers(root):
    assert violations(root, "trace", ["src/base", "src/vendor"]) == []


def test_the_tracers_core_knows_no_vendor(root):
    """Only an adapter may include a vendor's declarations, or another adapter's files."""
    adapter = root / "trace" / "cupti"
    outside_base = violations(root, "trace", ["src/base"])
    assert [found for found in outside_base if not found.startswith("trace/cupti/")] == []
    files = (file for file in (root / "trace").rglob("*.[ch]") if not file.is_relative_to(adapter))
    code = {file.name: re.sub(r"(?s)/\*.*?\*/", "", file.read_text()) for file in files}
    vendors = re.compile(r"(?i)cupti|cuda|nvtx|ergi_cu_")
    assert "work.c" in code
    assert [name for name, text in code.items() if vendors.search(text)] == []


def test_public_headers_include_nothing_private(root):
    assert violations(root, "include", []) == []


@pytest.mark.parametrize("user", USERS)
def test_users_include_only_the_public_api(root, user):
    assert violations(root, user, USERS[user]) == []


@pytest.mark.parametrize("include", ['"model/fit.h"', "<model/fit.h>", '"../model/fit.h"'])
def test_an_include_from_below_is_found(tmp_path, include):
    root = tmp_path.resolve()
    for name, text in (("base/text.c", f"#include {include}\n"), ("model/fit.h", "")):
        (root / "src" / name).parent.mkdir(parents=True)
        (root / "src" / name).write_text(text)
    assert violations(root, "src/base", []) == ["src/base/text.c includes src/model/fit.h"]
    assert violations(root, "src/base", ["src/model"]) == []


@pytest.mark.parametrize(
    "folder",
    ["src", "include", "python", "bench", "examples", "trace", "tests", *TOOL_LAYERS],
)
def test_no_files_use_each_other_in_a_circle(root, folder):
    assert circle(root, folder) == []


@pytest.mark.parametrize(
    "files",
    [
        {"a.c": '#include "b.h"', "a.h": "", "b.h": '#include "c.h"', "c.h": '#include "a.h"'},
        {"a.c": "void up(void) {\n down();\n}", "b.c": "void down(void) {\n up();\n}"},
    ],
)
def test_a_circle_is_found(tmp_path, files):
    root = tmp_path.resolve()
    for name, text in files.items():
        (root / name).write_text(text)
    assert set(circle(root, "")) == {name[0] for name in files}
    (root / "a.c").write_text("")
    assert circle(root, "") == []


def test_all_sql_is_in_the_store_and_neither_analysis_nor_the_command_knows_a_format(root):
    def using(word, folders):
        files = (file for folder in folders for file in sources(root, folder))
        return {file.relative_to(root).parts[0] for file in files if word in file.read_text()}

    assert using("sqlite3_", [*TOOL_LAYERS, "src", "trace", "python"]) == {"store"}
    assert using("json_t", ["analysis", "store", "cli"]) == {"store"}
