"""A folder includes only from those above it, and the library's users only its public API."""

import re

import pytest

LAYERS = ["base", "vendor", "model", "compute", "sensor", "device", "runtime", "measure"]
# The users of the library, each with the other folders that it may include from.
# A benchmark's baselines call the vendors' libraries directly.
TOOL_LAYERS = ["common", "store", "analysis", "render", "cli"]
USERS = {name: TOOL_LAYERS[:index] for index, name in enumerate(TOOL_LAYERS)}
USERS |= {"examples": [], "python": [], "bench": ["examples", "src/vendor"]}
INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)


def violations(root, folder, allowed):
    """The includes in a folder that name a file of the project outside it and the allowed ones."""
    homes = [root / name for name in (folder, "include", *allowed)]
    search = [root / name for name in (folder, "include", "src", "cli", "tests", "examples", "")]
    found = []
    for file in sorted((root / folder).rglob("*")):
        if file.suffix not in (".c", ".h", ".cu"):
            continue
        for name in INCLUDE.findall(file.read_text()):
            candidates = (base / name for base in (file.parent, *search))
            target = next((path.resolve() for path in candidates if path.is_file()), None)
            inside = target is not None and target.is_relative_to(root)
            if inside and not any(target.is_relative_to(home) for home in homes):
                found.append(f"{file.relative_to(root)} includes {target.relative_to(root)}")
    return found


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
