"""No name that a release's manual showed goes away or changes its meaning."""

import pytest
import surface


@pytest.mark.parametrize("name", surface.LISTS)
def test_the_list_only_grows(gpuerg, name):
    if name == "python" and not (gpuerg.build / "python" / "gpuerg").exists():
        pytest.skip("the Python package is not built")
    assert surface.path_of(name).read_text()
    lost = surface.lost(name, surface.LISTS[name](gpuerg))
    assert not lost, "\n".join(["these are gone; see Compatibility in docs/testing.md", *lost])
