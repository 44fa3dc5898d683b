"""The exporter, its dashboard and its unit, with the real programs that use them."""

import contextlib
import functools
import http.client
import json
import os
import re
import shutil
import subprocess
import time
import urllib.parse
from pathlib import Path

import pytest
from support.clock import stop_clock

ROOT = Path(__file__).resolve().parents[2]
PACKAGING = ROOT / "packaging"
SEARCH_PATH = os.pathsep.join([os.environ["PATH"], str(ROOT / "build/prometheus/usr/bin")])
VARIABLES = {"$instance": ".*", "$__range": "4s", "$__rate_interval": "4s"}


def tool(name):
    return shutil.which(name, path=SEARCH_PATH) or pytest.skip(f"{name} is not installed")


@pytest.fixture
def prometheus(tmp_path, wait_until):
    """Starts one that scrapes these ports, and returns a function that queries it."""
    command = [tool("prometheus"), "--config.file=config.yml", "--storage.tsdb.path=data"]
    log = tmp_path / "log"
    started = []

    def query(expression, **parameters):
        port = int(re.search(r'Listening on" address=127\.0\.0\.1:(\d+)', log.read_text())[1])
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, 30)) as connection:
            question = urllib.parse.urlencode({"query": expression, **parameters})
            connection.request("GET", f"/api/v1/query?{question}")
            found = json.load(connection.getresponse())["data"]["result"]
        return sorted(float(series["value"][1]) for series in found)

    def start(*ports):
        targets = [f"127.0.0.1:{port}" for port in ports]
        job = {"job_name": "gpuerg", "static_configs": [{"targets": targets}]}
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


@pytest.mark.real_time
def test_promtool_finds_no_fault(serve):
    check = [tool("promtool"), "check", "metrics"]
    text = serve('name=a"\\\n\udcff;no_counter').request("/metrics")[1]
    done = subprocess.run(check, input=text, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stdout + done.stderr) == (0, "")


def test_promtool_finds_no_fault_in_a_result(gpuerg):
    example = ROOT / "examples" / "h100-training.db"
    gpuerg("report", "-o", "run.prom", example)
    text = (gpuerg.folder / "run.prom").read_text()
    series = dict(line.rsplit(" ", 1) for line in text.splitlines() if line[0] != "#")
    result = gpuerg.json("report", example)
    assert float(series["gpuerg_run_energy_joules{}"]) == pytest.approx(result["joules"])
    step = result["steady_step"]["joules"]
    assert float(series["gpuerg_step_energy_joules{}"]) == pytest.approx(step)

    options = ["--builtin", "copy", "--max-time", "0.3s", "--warmup", "0.1s", "--format", "prom"]
    work = ["--label", 'a"\\\n', "--work", "8", "--unit", "token"]
    bench = gpuerg.use_fakes("nvml", "cuda")("bench", *options, *work).stdout
    assert re.search(r'^gpuerg_bench_work{label="a\\".*unit="token"} 8$', bench, re.MULTILINE)
    for page in (text, bench):
        check = [tool("promtool"), "check", "metrics"]
        done = subprocess.run(check, input=page, capture_output=True, text=True, timeout=120)
        assert (done.returncode, done.stdout + done.stderr) == (0, "")


@pytest.mark.real_time
def test_prometheus_scrapes_it(serve, prometheus, wait_until):
    query = prometheus(serve("idle=120;idle=80", "--dcgm").port)
    wait_until(lambda: time.sleep(0.2) or query("up") == [1])
    assert len(query("hw_energy_joules_total")) == 2
    assert len(query("DCGM_FI_DEV_TOTAL_ENERGY_CONSUMPTION")) == 2


def test_increase_and_the_dashboard_give_a_known_load(gpuerg, serve, prometheus):
    """Prometheus imports scrapes from the simulated clock, on which no answer comes late."""
    gpuerg.load.write_text(f"0 {time.monotonic()} {time.monotonic() + 1000} 300\n")
    exporter, samples = serve("idle=120;idle=80", "--dcgm", interval="2s"), []
    for _ in range(15):
        time.sleep(0.5)
        end = round(time.time(), 3)
        lines = exporter.request("/metrics")[1].splitlines()
        samples += [f"{line} {end}\n" for line in lines if not line.startswith("#")]
    exporter.stop()
    stop_clock()
    (gpuerg.folder / "scrapes").write_text("".join(samples) + "# EOF\n")
    backfill = [tool("promtool"), "tsdb", "create-blocks-from", "openmetrics", "scrapes", "data"]
    subprocess.run(backfill, cwd=gpuerg.folder, check=True, timeout=120)
    query = functools.partial(prometheus(), time=end + 0.01)

    assert query("increase(hw_energy_joules_total[4s])") == pytest.approx([320, 1680], rel=0.01)
    millijoules = query('increase(DCGM_FI_DEV_TOTAL_ENERGY_CONSUMPTION{gpu="0"}[4s])')
    assert millijoules == pytest.approx([1680e3], rel=0.01)

    shown = {}
    for panel in json.loads((PACKAGING / "grafana-dashboard.json").read_text())["panels"]:
        (target,) = panel["targets"]
        shown[panel["title"]] = query(re.sub(r"\$\w+", lambda v: VARIABLES[v[0]], target["expr"]))
    assert shown == {
        "GPU energy": pytest.approx([2000 / 3.6e6], rel=0.01),
        "GPU power": pytest.approx([500], rel=0.01),
        "Silent sensors": [0],
        "Power": pytest.approx([80, 420], rel=0.01),
        "Utilisation": [0, 1],
        "Memory in use": [0, 0],
        "Temperature": [35, 35],
    }


@pytest.mark.real_time
def test_systemd_accepts_the_unit(gpuerg):
    unit = gpuerg.folder / "gpuerg.service"
    text = (PACKAGING / unit.name).read_text()
    unit.write_text(text.replace("ExecStart=gpuerg", f'ExecStart="{gpuerg.path}"'))
    check = [tool("systemd-analyze"), "verify", unit]
    done = subprocess.run(check, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    assert unit.name not in done.stderr
