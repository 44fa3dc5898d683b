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


@pytest.fixture
def declared(headers):
    text = "".join(header.read_text() for header in headers)
    return set(re.findall(r"^ERG_API[^;(]*?(\w+)\(", text, re.MULTILINE))


@pytest.fixture
def defined(run, build):
    def defined(library, *options):
        listing = run("nm", "--defined-only", "--extern-only", *options, build / "lib" / library)
        return set(re.findall(r"^\w+ [^A] (\w+)", listing, re.MULTILINE))

    return defined


def test_the_shared_library_exports_only_the_public_api(declared, defined):
    assert all(name.startswith("erg_") for name in declared)
    assert defined("libgpuerg.so", "--dynamic") - declared == set()


def test_every_declared_function_is_exported(declared, defined):
    assert declared - defined("libgpuerg.so", "--dynamic") == set()


def test_the_static_library_keeps_to_its_prefixes(defined):
    names = defined("libgpuerg.a")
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


def test_the_umbrella_header_includes_all_the_others(root, headers):
    text = (root / "include" / "gpuerg" / "gpuerg.h").read_text()
    included = set(re.findall(r"#include <gpuerg/(\S+)>", text))
    assert included == {header.name for header in headers} - {"gpuerg.h"}
