"""The exporter's command line, its answers and its limits."""

import contextlib
import socket
from pathlib import Path

import pytest

MAX_CONNECTIONS = 512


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


def connect_many(stack, exporter, count):
    address = ("127.0.0.1", exporter.port)
    return [stack.enter_context(socket.create_connection(address, 30)) for _ in range(count)]


@pytest.mark.parametrize(
    "sent", [b"", b"G", b"GET /healthz HTTP/1.1\r\nHost: a\r\n\r\n"], ids=["idle", "slow", "kept"]
)
def test_other_clients_never_keep_a_scraper_out(serve, sent):
    exporter = serve("idle=120", "--idle-timeout", "1h")
    with contextlib.ExitStack() as stack:
        for _ in range(MAX_CONNECTIONS + 100):
            connect_many(stack, exporter, 1)[0].sendall(sent)
        assert exporter.request("/metrics")[0] == 200
    exporter.stop()


def test_idle_connections_are_closed(serve):
    exporter = serve("idle=120", "--idle-timeout", 1)
    with contextlib.ExitStack() as stack:
        assert all(idle.recv(1) == b"" for idle in connect_many(stack, exporter, 3))


def test_a_list_selects_devices_and_the_host_label_is_a_choice(serve):
    exporter = serve("idle=1;idle=2;idle=3", "--device", "2,0,2", "--dcgm-host-label", "hostname")
    assert set(exporter.scrape()["DCGM_FI_DEV_POWER_USAGE"]) == {0, 2}
    text = exporter.request("/metrics")[1]
    assert ',hostname="' in text and "Hostname" not in text
