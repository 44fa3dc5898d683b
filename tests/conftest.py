"""The simulated clock. A file asks for it with `pytestmark = pytest.mark.usefixtures("clock")`."""

import pytest
from support.clock import simulated_clock


def pytest_configure(config):
    config.addinivalue_line("markers", "real_time: stays off the simulated clock of its file")


@pytest.fixture
def clock(request):
    if request.node.get_closest_marker("real_time"):
        yield None
    else:
        with simulated_clock() as simulated:
            yield simulated
