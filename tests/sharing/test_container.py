"""The Dockerfile and the DaemonSet, as far as they can be checked without a cluster."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


@pytest.mark.parametrize("version", ["1.33", "1.37"])
def test_the_daemonset_fits_the_schema(version):
    schemas, yaml = map(pytest.importorskip, ("kubernetes_validate", "yaml"))
    daemonset = yaml.safe_load((ROOT / "packaging" / "daemonset.yaml").read_text())
    schemas.validate(daemonset, version, strict=True)
    daemonset["spec"]["template"]["spec"]["hostPid"] = True
    with pytest.raises(schemas.ValidationError):
        schemas.validate(daemonset, version, strict=True)


def test_the_image_is_built_with_what_a_build_needs():
    setup = (ROOT / "scripts" / "setup.sh").read_text()
    needed = re.search(r"^BUILD_PACKAGES=\((.*?)\)", setup, re.M | re.S)[1].split()
    assert set(needed) <= set((ROOT / "packaging" / "Dockerfile").read_text().split())
