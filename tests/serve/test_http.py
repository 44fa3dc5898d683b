"""The exporter's command line, its answers and its limits."""

import contextlib
import socket
from pathlib import Path

import pytest

CONNECTIONS_PER_CLIENT = 256


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--listen", "127.0.0.1"], "HOST:PORT"),
        (["--listen", "127.0.0.1:65536"], "65535"),
        (["--listen", "::1:0"], "[IPv6]:PORT"),
        (["--listen", ":0"], "a host before the colon"),
        (["--interval", "3s"], "200ms to 2s"),
        (["--json"], "writes no result"),
        (["0"], "--listen"),
    ],
)
def test_bad_usage_is_named(gpuerg, arguments, cause):
    assert cause in gpuerg("serve", *arguments, status=2).stderr


def test_without_a_sensor_it_says_why(gpuerg):
    message = gpuerg("serve", "--listen", 0, status=1).stderr
    assert "nvml:" in message
    assert "nothing to measure" in message


def test_a_port_in_use_is_named(gpuerg):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        done = gpuerg.use_fakes("nvml")("serve", "--listen", address, status=1)
    assert f"cannot listen on {address}: Address already in use" in done.stderr


def test_it_answers_on_loopback_only_what_it_serves(serve):
    exporter = serve("idle=120")
    assert f" 0100007F:{exporter.port:04X} 00000000:0000 0A" in Path("/proc/net/tcp").read_text()
    assert exporter.request("/healthz") == (200, "ok\n")
    assert "DCGM" not in exporter.request("/metrics?a=b")[1]
    assert exporter.request("/metrics", "HEAD") == (200, "")
    assert exporter.request("/")[0] == 404
    assert exporter.request("/metrics", "DELETE")[0] == 405
    with contextlib.suppress(ConnectionError):
        assert exporter.request("/metrics", headers={"Padding": "x" * 20000})[0] == 431
    with contextlib.closing(exporter.connect()) as connection:
        connection.request("GET", "/metrics")
        response = connection.getresponse()
        assert response.getheader("Content-Type").startswith("text/plain; version=0.0.4")
        assert not response.will_close
    exporter.stop()


def test_connections_are_limited_and_idle_ones_closed(serve):
    exporter = serve("idle=120", "--idle-timeout", 3)
    with contextlib.ExitStack() as stack:
        idle = [
            stack.enter_context(socket.create_connection(("127.0.0.1", exporter.port), 30))
            for _ in range(CONNECTIONS_PER_CLIENT)
        ]
        with pytest.raises(ConnectionError):
            exporter.request("/healthz")
        assert all(connection.recv(1) == b"" for connection in idle)
    assert exporter.request("/healthz")[0] == 200
