"""The library's ABI, as libabigail describes and compares it."""

import subprocess
from pathlib import Path
from xml.etree import ElementTree

BASELINE = Path(__file__).with_name("baseline") / "libgpuerg.abi"


def text_of(corpus):
    """With abidw's own quotes."""
    ElementTree.indent(corpus)
    return ElementTree.tostring(corpus, encoding="unicode").replace('"', "'") + "\n"


def hide_private_structs(corpus, headers):
    """abidw takes a private header for a public one if they have the same name."""
    text = "".join(header.read_text() for header in headers.glob("*.h"))
    for struct in corpus.iter("class-decl"):
        if f"struct {struct.get('name')} {{" not in text:
            kept = {key: struct.get(key) for key in ("name", "is-struct", "visibility", "id")}
            struct.clear()
            struct.attrib.update(kept, **{"is-declaration-only": "yes"})


def drop_functions(corpus, names):
    for parent in [*corpus.findall("elf-function-symbols"), *corpus.findall("abi-instr")]:
        parent[:] = [item for item in parent if item.get("name") not in names]


def drop_unused(corpus):
    """Leaves the exported functions and the types that they lead to."""
    types = {item.get("id"): item for item in corpus.iter() if item.get("id")}
    used, waiting = set(), corpus.findall("abi-instr/*[@elf-symbol-id]")
    while waiting:
        references = {item.get("type-id") for item in waiting.pop().iter()} - used - {None}
        used |= references
        waiting += [types[reference] for reference in references]
    for unit in corpus.findall("abi-instr"):
        unit[:] = [item for item in unit if item.get("id") in used or item.get("elf-symbol-id")]


def describe(library, headers):
    """Of the public types only, and with nothing of this machine."""
    options = ["--headers-dir", headers, "--drop-private-types", "--exported-interfaces-only"]
    options += ["--no-corpus-path", "--no-comp-dir-path", "--short-locs", "--no-show-locs"]
    options += ["--no-architecture", "--no-elf-needed", "--type-id-style", "hash"]
    corpus = ElementTree.fromstring(
        subprocess.check_output(["abidw", *options, library], timeout=300)
    )
    symbols = list(corpus.iter("elf-symbol"))
    drop_functions(corpus, {s.get("name") for s in symbols if "PRIVATE" in s.get("version", "")})
    hide_private_structs(corpus, headers)
    drop_unused(corpus)
    # Of a function without types, abidiff compares the symbol alone, and says nothing.
    typed = {item.get("name") for item in corpus.iterfind("abi-instr/*[@elf-symbol-id]")}
    untyped = {symbol.get("name") for symbol in corpus.iter("elf-symbol")} - typed
    assert not untyped, f"the library has no debug information for {untyped}"
    return text_of(corpus)


def growing_structs(corpus):
    for struct in corpus.iter("class-decl"):
        if (
            struct.find("data-member[@layout-offset-in-bits='0']/var-decl[@name='size']")
            is not None
        ):
            yield struct


def without_growth(description):
    """Cuts each struct that starts with its size back to its size in the baseline.

    A suppression rule for members at the end would hide the struct's other changes too. A member in
    what was padding stays, and fails: an old caller's size covers it, with any bytes in it.
    """
    old = {
        s.get("name"): s.get("size-in-bits") for s in growing_structs(ElementTree.parse(BASELINE))
    }
    corpus = ElementTree.fromstring(description)
    for struct in list(growing_structs(corpus)):
        bits = int(old.get(struct.get("name"), struct.get("size-in-bits")))
        for member in struct.findall("data-member"):
            if int(member.get("layout-offset-in-bits")) >= bits:
                struct.remove(member)
        struct.set("size-in-bits", str(min(bits, int(struct.get("size-in-bits")))))
    return text_of(corpus)


def breaks(description, folder):
    """abidiff's report of what would break a program built against the baseline, or ""."""
    path = folder / "now.abi"
    path.write_text(without_growth(description))
    command = ["abidiff", "--no-default-suppression", "--no-added-syms", BASELINE, path]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert done.returncode in (0, 4, 12), done.stderr
    return done.stdout if done.returncode else ""
