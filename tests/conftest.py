"""The simulated clock, on which the fixtures that run the product on the fakes stand."""

import pytest
from support.clock import start_clock, stop_clock


def pytest_configure(config):
    config.addinivalue_line("markers", "real_time: stays off the simulated clock")


@pytest.fixture
def clock(request):
    # A browser outlives the test, and so its clock.
    is_real = request.node.get_closest_marker("real_time") or "browser" in request.fixturenames
    yield None if is_real else start_clock()
    stop_clock()
