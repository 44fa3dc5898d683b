"""The tarball and the .deb, unpacked and never installed."""

import re

import pytest
from packaged import assert_command_keeps_to, need

LIBRARY_FILES = [
    *("gpuerg/gpuerg.h", "libgpuerg.a", "libgpuerg.so", "libgpuerg.so.1"),
    *("pkgconfig/gpuerg.pc", "cmake/gpuerg/gpuerg-config.cmake"),
]


def pack(run, build, folder, generator):
    # A strict umask must not reach the package.
    run("cpack", "--config", build / "CPackConfig.cmake", "-G", generator, "-B", folder, umask=0o77)


@pytest.fixture(scope="module")
def deb(run, build, version, tmp_path_factory):
    need("dpkg-shlibdeps", "file", "scdoc")
    folder = tmp_path_factory.mktemp("deb")
    pack(run, build, folder, "DEB")
    return folder / f"gpuerg_{version}_{run('dpkg', '--print-architecture').strip()}.deb"


def test_the_tarball_runs_where_it_is_unpacked(run, build, version, fake_drivers, tmp_path):
    pack(run, build, tmp_path, "TGZ")
    (tarball,) = tmp_path.glob(f"gpuerg-{version}-linux-*.tar.gz")
    run("tar", "-xf", tarball, cwd=tmp_path)
    prefix = tmp_path / tarball.name.removesuffix(".tar.gz")
    assert [name for name in LIBRARY_FILES if not any(prefix.rglob(name))] == []
    assert not any(prefix.rglob("*private*"))
    assert_command_keeps_to(run, prefix, fake_drivers)


def test_the_deb_runs_where_it_is_unpacked(run, deb, fake_drivers, tmp_path):
    run("dpkg-deb", "--extract", deb, tmp_path / "root")
    prefix = tmp_path / "root" / "usr"
    names = [
        *LIBRARY_FILES,
        *("lib/systemd/system/gpuerg.service", "share/doc/gpuerg/copyright"),
        *("share/man/man1/gpuerg.1.gz", "share/man/man3/libgpuerg.3.gz"),
        *("share/bash-completion/completions/gpuerg", "share/zsh/vendor-completions/_gpuerg"),
        "share/fish/vendor_completions.d/gpuerg.fish",
    ]
    assert [name for name in names if not any(prefix.rglob(name))] == []
    assert_command_keeps_to(run, prefix, fake_drivers)


def test_the_debs_files_are_roots_and_readable_by_all(run, deb):
    for line in run("dpkg-deb", "--contents", deb).splitlines():
        mode, owner, _, _, _, path, *_ = line.split()
        assert mode in ("drwxr-xr-x", "-rwxr-xr-x", "-rw-r--r--", "lrwxrwxrwx"), line
        assert owner == "root/root"
        assert path.startswith("./usr/")


def test_the_deb_names_what_it_needs(run, deb, version):
    assert run("dpkg-deb", "--field", deb, "Version").strip() == version
    depends = re.findall(r"(\S+) \(>=", run("dpkg-deb", "--field", deb, "Depends"))
    assert sorted(depends) == [
        "libc6",
        "libcsv3",
        "libdw1",
        "libelf1",
        "libjansson4",
        "liblz4-1",
        "libsqlite3-0",
        "libutf8proc2",
        "libzstd1",
    ]
    assert "libmicrohttpd12" in run("dpkg-deb", "--field", deb, "Recommends")
    assert run("dpkg-deb", "--info", deb, "shlibs").startswith("libgpuerg 1 gpuerg")
    assert "ldconfig" in run("dpkg-deb", "--info", deb, "postinst")
