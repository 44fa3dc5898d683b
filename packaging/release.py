"""Builds and checks a release. scripts/release runs it, in the environment of the release tools."""

import argparse
import json
import os
import platform
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
TOOLS = Path(sys.prefix)
MACHINE = platform.machine()
BINUTILS = f"{MACHINE}-conda-linux-gnu-"
BUILD_TYPE = os.environ.get("CMAKE_BUILD_TYPE", "Release")
# Those that every manylinux system has.
SYSTEM_LIBRARY = re.compile(r"(lib(c|m|dl|rt|pthread|util|resolv|gcc_s|z)|ld-linux[\w-]*)\.so\.\d+")
# Under /usr/share, on Debian and on RHEL.
LIBCSV_LICENCES = ("doc/libcsv-dev/copyright", "common-licenses/LGPL-2.1", "licenses/libcsv/*")
# The two builds compile the same sources, which ccache does once.
ENVIRONMENT = os.environ | {
    "PATH": f"{TOOLS / 'bin'}:{os.environ['PATH']}",
    "CC": f"{BINUTILS}gcc",
    "CFLAGS": f"-ffile-prefix-map={ROOT}=. -Werror=implicit-function-declaration",
    "LDFLAGS": f"-Wl,-rpath-link,{TOOLS / 'lib'}",
    "CMAKE_C_COMPILER_LAUNCHER": "ccache",
    "CMAKE_GENERATOR": "Ninja",
    "CCACHE_DIR": str(TOOLS.with_name("release-cache")),
    "CCACHE_DEPEND": "1",
    "PKG_CONFIG_LIBDIR": f"{TOOLS / 'lib/pkgconfig'}:{TOOLS / 'share/pkgconfig'}",
    "PKG_CONFIG_PATH": "",
    "LD_LIBRARY_PATH": "",
}


def run(*command: str | Path, **variables: str) -> str:
    done = subprocess.run(command, env=ENVIRONMENT | variables, stdout=subprocess.PIPE, text=True)
    if done.returncode:
        sys.exit(f"{done.stdout}\nThis failed: {' '.join(map(str, command))}")
    return done.stdout


def binaries(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.rglob("*")):
        if path.is_file() and not path.is_symlink() and path.read_bytes().startswith(b"\x7fELF"):
            yield path


def libraries_of(binary: Path, search: str = "") -> dict[str, Path]:
    """All that the loader gives it beyond the system's, by soname."""
    found = re.findall(
        r"^\s*(\S+) => (.*?)(?: \(0x.*)?$", run("ldd", binary, LD_LIBRARY_PATH=search), re.M
    )
    return {name: Path(path) for name, path in found if not SYSTEM_LIBRARY.fullmatch(name)}


def bundle(prefix: Path) -> set[Path]:
    """Copies in the tools' libraries that its programs need, and returns the originals.

    Not into lib/, which users put in LD_LIBRARY_PATH.
    """
    home, bundled = prefix / "lib" / "gpuerg", set()
    for binary in list(binaries(prefix)):
        needed = libraries_of(binary, str(TOOLS / "lib"))
        needed = {name: path for name, path in needed.items() if path.is_relative_to(TOOLS)}
        for name, path in needed.items():
            shutil.copy(path, home / name)
            run("patchelf", "--set-rpath", "$ORIGIN", home / name)
        if needed:
            run(
                "patchelf", "--add-rpath", f"$ORIGIN/{os.path.relpath(home, binary.parent)}", binary
            )
        bundled |= {path.resolve() for path in needed.values()}
    return bundled


def write_licences(libraries: set[Path], folder: Path) -> None:
    """A list of the packages that the libraries come from, and each one's own licence files."""
    lines = [
        "These libraries are bundled, as conda-forge builds them. Each one's recipe there names",
        "its source.",
        "",
    ]
    folder.mkdir(parents=True)
    for record in sorted(TOOLS.glob("conda-meta/*.json")):
        package = json.loads(record.read_text())
        owned = libraries & {TOOLS.resolve() / name for name in package["files"]}
        if not owned:
            continue
        libraries = libraries - owned
        lines.append(f"{record.stem}: {package['license']}")
        texts = Path(package["link"]["source"]) / "info" / "licenses"
        # SQLite is in the public domain.
        if texts.is_dir() or package["license"] != "blessing":
            shutil.copytree(texts, folder / package["name"])
    # See scripts/setup.sh.
    from_system = {path for path in libraries if path.name.startswith("libcsv.so")}
    if from_system:
        libraries = libraries - from_system
        lines.append("libcsv, as the build machine's distribution has it: LGPL-2.1-or-later")
        (folder / "libcsv").mkdir()
        notices = [path for name in LIBCSV_LICENCES for path in Path("/usr/share").glob(name)]
        if not notices:
            sys.exit("the licence of this system's libcsv is not installed")
        for notice in notices:
            shutil.copy(notice, folder / "libcsv")
    if libraries:
        sys.exit(f"no package has a licence for {libraries}")
    (folder / "README").write_text("\n".join(lines) + "\n")


def check(folder: Path, glibc: str) -> None:
    """Reads versions from the bytes, which covers the programs that are embedded in others."""
    limit = tuple(map(int, glibc.split(".")))
    for binary in binaries(folder):
        data = binary.read_bytes()
        for version in set(re.findall(rb"\0GLIBC_(\d[\d.]*)(?=\0)", data)):
            if tuple(map(int, version.split(b"."))) > limit:
                sys.exit(f"{binary} needs glibc {version.decode()}")
        if b"\0GLIBC_ABI_DT_RELR\0" in data:
            sys.exit(f"{binary} needs glibc 2.36, for its relocations")
        for name, path in libraries_of(binary).items():
            if not path.is_relative_to(folder):
                sys.exit(f"{binary} takes {name} from outside: {path}")
        if bytes(TOOLS / "lib") in data:
            sys.exit(f"{binary} names the folder of the release tools")


def as_roots(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid, member.gid, member.uname, member.gname = 0, 0, "root", "root"
    return member


def make_tarball(work: Path, glibc: str, output: Path) -> tuple[Path, Path]:
    """Returns it, and its folder of the bundled libraries' licences."""
    build = work / "tarball"
    options = [
        f"-DCMAKE_BUILD_TYPE={BUILD_TYPE}",
        "-DBUILD_TESTING=OFF",
        "-DCMAKE_INSTALL_LIBDIR=lib",
    ]
    run("cmake", "-S", ROOT, "-B", build, *options)
    # The build runs the command, for its man pages.
    libraries = {"LD_LIBRARY_PATH": str(TOOLS / "lib")}
    run("cmake", "--build", build, **libraries)
    version = run(build / "bin" / "gpuerg", "--version", **libraries).split()[1]
    prefix = work / f"gpuerg-{version}-linux-{MACHINE}"
    run("cmake", "--install", build, "--prefix", prefix, "--strip")
    licences = prefix / "share" / "doc" / "gpuerg" / "bundled"
    write_licences(bundle(prefix), licences)
    check(prefix, glibc)
    tarball = output / f"{prefix.name}.tar.gz"
    with tarfile.open(tarball, "w:gz") as archive:
        archive.add(prefix, prefix.name, filter=as_roots)
    return tarball, licences


def make_wheel(work: Path, glibc: str, licences: Path, output: Path) -> Path:
    """auditwheel bundles the command's libraries under names that no other package has."""
    settings = [f"-Cbuild-dir={work / 'wheel'}", f"-Ccmake.build-type={BUILD_TYPE}"]
    settings += ["-Ccmake.define.GPUERG_BUNDLE_LIBRARIES=OFF"]
    run("pip", "wheel", "--no-index", "--no-build-isolation", *settings, "-w", work / "plain", ROOT)
    policy = f"manylinux_{glibc.replace('.', '_')}_{MACHINE}"
    repair = ["auditwheel", "repair", "--plat", policy, "--only-plat", "-w", str(work / "repaired")]
    run(*repair, *work.glob("plain/*.whl"), LD_LIBRARY_PATH=str(TOOLS / "lib"))
    (wheel,) = work.glob("repaired/*.whl")
    run("wheel", "unpack", "--dest", work / "unpacked", wheel)
    (unpacked,) = work.glob("unpacked/*")
    shutil.copytree(licences, next(unpacked.glob("*.dist-info")) / "licenses" / "bundled")
    check(unpacked, glibc)
    run("wheel", "pack", "--dest-dir", output, unpacked)
    return output / wheel.name


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--glibc", required=True)
    parser.add_argument("output", type=Path)
    arguments = parser.parse_args()
    os.umask(0o022)
    arguments.output.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as work:
        tarball, licences = make_tarball(Path(work), arguments.glibc, arguments.output)
        print(tarball, flush=True)
        print(make_wheel(Path(work), arguments.glibc, licences, arguments.output))


if __name__ == "__main__":
    main()
