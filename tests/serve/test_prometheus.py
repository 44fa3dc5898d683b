"""The exporter, its dashboard and its unit, with the real programs that use them."""

import contextlib
import http.client
import json
import os
import re
import shutil
import statistics
import subprocess
import time
import urllib.parse
from pathlib import Path

import pytest

pytestmark = pytest.mark.real_time

ROOT = Path(__file__).resolve().parents[2]
PACKAGING = ROOT / "packaging"
SEARCH_PATH = os.pathsep.join([os.environ["PATH"], str(ROOT / "build/prometheus/usr/bin")])
VARIABLES = {"$instance": ".*", "$__range": "4s", "$__rate_interval": "4s"}


def tool(name):
    return shutil.which(name, path=SEARCH_PATH) or pytest.skip(f"{name} is not installed")


@pytest.fixture
def prometheus(tmp_path, wait_until):
    """Starts one that scrapes a port, and returns a function that queries it."""
    command = [tool("prometheus"), "--config.file=config.yml", "--storage.tsdb.path=data"]
    log = tmp_path / "log"
    started = []

    def query(kind, **parameters):
        port = int(re.search(r'Listening on" address=127\.0\.0\.1:(\d+)', log.read_text())[1])
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, 30)) as connection:
            connection.request("GET", f"/api/v1/{kind}?{urllib.parse.urlencode(parameters)}")
            return json.load(connection.getresponse())["data"]["result"]

    def start(port):
        job = {"job_name": "gpuerg", "static_configs": [{"targets": [f"127.0.0.1:{port}"]}]}
        config = {"global": {"scrape_interval": "500ms"}, "scrape_configs": [job]}
        (tmp_path / "config.yml").write_text(json.dumps(config))
        with log.open("w") as file:
            listen = "--web.listen-address=127.0.0.1:0"
            started.append(subprocess.Popen([*command, listen], cwd=tmp_path, stderr=file))
        wait_until(lambda: "Server is ready" in log.read_text() or started[0].poll() is not None)
        assert started[0].poll() is None, log.read_text()
        return query

    yield start
    for process in started:
        process.kill()
        process.wait()


def test_promtool_finds_no_fault(serve):
    check = [tool("promtool"), "check", "metrics"]
    text = serve('name=a"\\\n\udcff;no_counter').request("/metrics")[1]
    done = subprocess.run(check, input=text, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stdout + done.stderr) == (0, "")


def test_increase_and_the_dashboard_give_a_known_load(gpuerg, serve, prometheus, wait_until):
    gpuerg.load.write_text(f"0 {time.monotonic()} {time.monotonic() + 1000} 300\n")
    query = prometheus(serve("idle=120;idle=80", "--dcgm", interval="2s").port)
    wait_until(lambda: time.sleep(0.2) or query("query", query="count_over_time(up[1h]) > 14"))
    end = time.time()

    def medians(expression):
        """Over several windows, since a busy machine answers a scrape late now and then."""
        found = query("query_range", query=expression, start=end - 2.5, end=end, step=0.5)
        return sorted(statistics.median(float(v) for _, v in one["values"]) for one in found)

    assert medians("increase(hw_energy_joules_total[4s])") == pytest.approx([320, 1680], rel=0.01)
    millijoules = medians('increase(DCGM_FI_DEV_TOTAL_ENERGY_CONSUMPTION{gpu="0"}[4s])')
    assert millijoules == pytest.approx([1680e3], rel=0.01)

    shown = {}
    for panel in json.loads((PACKAGING / "grafana-dashboard.json").read_text())["panels"]:
        (target,) = panel["targets"]
        shown[panel["title"]] = medians(re.sub(r"\$\w+", lambda v: VARIABLES[v[0]], target["expr"]))
    assert shown == {
        "GPU energy": pytest.approx([2000 / 3.6e6], rel=0.01),
        "GPU power": pytest.approx([500], rel=0.01),
        "Silent sensors": [0],
        "Power": pytest.approx([80, 420], rel=0.01),
        "Utilisation": [0, 1],
        "Memory in use": [0, 0],
        "Temperature": [35, 35],
    }


def test_systemd_accepts_the_unit(gpuerg):
    unit = gpuerg.folder / "gpuerg.service"
    text = (PACKAGING / unit.name).read_text()
    unit.write_text(text.replace("ExecStart=gpuerg", f'ExecStart="{gpuerg.path}"'))
    check = [tool("systemd-analyze"), "verify", unit]
    done = subprocess.run(check, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    assert unit.name not in done.stderr
