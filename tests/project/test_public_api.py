"""What the library shows to the programs that use it, and what it asks of them."""

import re
import shutil

import pytest

SYSTEM_LIBRARY = re.compile(r"(libc|libm|libpthread|libdl|ld-linux[\w-]*|ld64)\.so\.\d+")
SANITIZER = re.compile(r"lib(a|t|ub)san\.so\.\d+")


@pytest.fixture
def headers(root):
    found = sorted((root / "include" / "gpuerg").glob("*.h"))
    assert found
    return found


def declared_in(*headers):
    text = "".join(header.read_text() for header in headers)
    return set(re.findall(r"^ERG_API[^;(]*?(\w+)\(", text, re.MULTILINE))


def test_the_shared_library_exports_each_function_under_its_headers_version(
    run, root, build, headers
):
    listing = run("nm", "--defined-only", "--dynamic", build / "lib" / "libgpuerg.so")
    exported = dict(re.findall(r"^\w+ [^A] (\w+)@*([A-Z_]*)", listing, re.MULTILINE))
    expected = dict.fromkeys(declared_in(*headers), "GPUERG_")
    expected |= dict.fromkeys(declared_in(root / "include/gpuerg_private.h"), "GPUERG_PRIVATE_")
    assert exported == expected
    assert all(name.startswith("erg_") for name in exported)


def test_the_manual_shows_every_public_function(root, headers):
    """One that no user needs belongs in gpuerg_private.h. Conventions cover these endings."""
    pages = [root / "README.md", *root.glob("docs/*.md")]
    shown = {word for page in pages for word in re.findall(r"\w+", page.read_text())}
    others = declared_in(*headers) - shown
    assert {name for name in others if not name.endswith(("_destroy", "_name"))} == set()


def test_no_example_needs_a_private_function(root):
    private = declared_in(root / "include/gpuerg_private.h")
    for example in root.glob("examples/*.[ch]*"):
        assert private.isdisjoint(re.findall(r"\w+", example.read_text())), example


def test_the_static_library_keeps_to_its_prefixes(run, build):
    listing = run("nm", "--defined-only", "--extern-only", build / "lib" / "libgpuerg.a")
    names = re.findall(r"^\w+ [^A] (\w+)", listing, re.MULTILINE)
    assert "erg_version" in names
    # Names with two underscores are the compiler's own.
    assert [name for name in names if not name.startswith(("erg_", "ergi_", "__"))] == []


def test_the_shared_library_needs_only_the_c_library(run, build):
    listing = run("objdump", "--private-headers", build / "lib" / "libgpuerg.so")
    needed = re.findall(r"NEEDED\s+(\S+)", listing)
    assert any(name.startswith("libc.so") for name in needed)
    assert [n for n in needed if not SYSTEM_LIBRARY.fullmatch(n) and not SANITIZER.match(n)] == []


@pytest.mark.parametrize(
    ("compiler", "language", "standard"), [("cc", "c", 11), ("c++", "c++", 17)]
)
def test_each_header_compiles_alone(run, root, headers, compiler, language, standard):
    if not shutil.which(compiler):
        pytest.skip(f"there is no {compiler}")
    flags = [f"-std={language}{standard}", "-Wall", "-Wextra", "-Werror", "-pedantic-errors"]
    for header in headers:
        twice = f"#include <gpuerg/{header.name}>\n" * 2
        command = [compiler, *flags, "-fsyntax-only", "-I", root / "include", "-x", language, "-"]
        run(*command, input=twice)


def test_no_struct_that_can_grow_ends_in_padding_or_lies_in_another(run, root, headers):
    text = re.sub(r"/\*.*?\*/", "", "".join(h.read_text() for h in headers), flags=re.DOTALL)
    bodies = dict(re.findall(r"typedef struct (\w+) {(.*?)}", text, re.DOTALL))
    growing = {name for name, body in bodies.items() if body.split()[:2] == ["size_t", "size;"]}
    assert {"erg_energy", "erg_budget_options", "erg_tune_summary"} <= growing
    program = "#include <gpuerg/gpuerg.h>\n"
    for name in growing:
        last = re.findall(r"(\w+)(?:\[\w+\])?;", bodies[name])[-1]
        end = f"offsetof({name}, {last}) + sizeof((({name} *)0)->{last})"
        program += f'_Static_assert({end} == sizeof({name}), "{name} ends in padding");\n'
        assert not any(re.search(rf"\b{name} \w", body) for body in bodies.values())
    run("cc", "-fsyntax-only", "-I", root / "include", "-x", "c", "-", input=program)


def test_each_header_says_what_threads_may_do(headers):
    assert [h.name for h in headers if "Thread safety:" not in h.read_text()] == ["gpuerg.h"]


def test_the_umbrella_header_includes_all_the_others(root, headers):
    text = (root / "include" / "gpuerg" / "gpuerg.h").read_text()
    included = set(re.findall(r"#include <gpuerg/(\S+)>", text))
    assert included == {header.name for header in headers} - {"gpuerg.h"}
