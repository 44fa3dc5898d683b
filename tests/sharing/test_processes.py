"""`watch` by process and `serve` by control group."""

import json
import re
import signal
import time

import pytest
from serve.conftest import Exporter

COUNTER = "gpuerg_cgroup_energy_joules_total"


def last_processes(watch):
    watch.send_signal(signal.SIGINT)
    frame = json.loads(watch.communicate()[0].splitlines()[-2])
    return [(p["pid"], p["name"], p["watts"]) for p in frame["devices"][0]["processes"]]


def test_watch_lists_processes_by_their_power(board):
    resting, busy = board.neighbour("resting"), board.neighbour("busy\x1b[2J")
    board.list(resting, busy)
    board.plan([(busy, 300, 3, 60)])
    watch = board.gpuerg.start("watch", "--json")
    time.sleep(8)
    assert last_processes(watch) == [
        (busy, "busy\x1b[2J", pytest.approx(360, rel=0.02)),
        (resting, "resting", pytest.approx(60, rel=0.02)),
    ]
    line = board.gpuerg("watch", "-n", 3).stdout.splitlines()[-2]
    assert f"(pid {busy}) about " in line and "\x1b" not in line


def counters(exporter):
    text = exporter.request("/metrics")[1]
    parts = dict(re.findall(rf'^{COUNTER}\{{.*cgroup="([^"]*)".*\}} (\S+)$', text, re.M))
    whole = float(re.search(r"^hw_energy_joules_total\S*.* (\S+)$", text, re.M)[1])
    assert sum(map(float, parts.values())) == pytest.approx(whole, rel=1e-9)
    return {name: float(value) for name, value in parts.items()}


@pytest.mark.parametrize("is_hidden", [False, True])
def test_the_counters_never_fall_and_add_up_to_the_board(board, is_hidden):
    exporter = Exporter(board.gpuerg.start("serve", "--listen", 0))
    pids = [2**22 + 1, 2**22 + 2] if is_hidden else [board.neighbour(), board.neighbour()]
    board.list(*pids)
    truth = board.plan_spells(dict(zip(pids, (400, 100), strict=True)), 19)
    before = {}
    for step in range(40):
        time.sleep(0.8)
        if step == 24:
            board.list()
        now = counters(exporter)
        assert all(now[name] >= joules for name, joules in before.items())
        before = now
    assert now.pop("unassigned") > 5 * board.IDLE_WATTS
    expected = [] if is_hidden else [sum(truth.values()) + 20 * board.IDLE_WATTS]
    assert list(now.values()) == pytest.approx(expected, rel=0.05)
    exporter.stop()


FDINFO = {
    "amdgpu": "drm-engine-gfx:\t5 ns\ndrm-engine-compute:\t{busy} ns\n",
    "xe": "drm-cycles-ccs:\t{busy}\ndrm-total-cycles-ccs:\t{clock}\n",
}


@pytest.mark.parametrize(("form", "has_rocm"), [("amdgpu", False), ("xe", False), ("amdgpu", True)])
def test_drm_clients_are_told_apart_by_their_fdinfo(board, form, has_rocm):
    gpuerg = board.gpuerg.use_fakes("nvml", "cuda", gpus="")

    def write(path, text):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.with_name("new").write_text(text)
        path.with_name("new").replace(path)

    def account(pid, client, busy, card="0000:03:00.0"):
        process = gpuerg.sysfs.with_name("proc") / str(pid)
        figures = FDINFO[form].format(busy=round(busy * 1e9), clock=round(time.monotonic() * 1e9))
        for file in ("5", "6"):
            write(
                process / "fdinfo" / file, f"drm-pdev:\t{card}\ndrm-client-id:\t{client}\n{figures}"
            )
            (process / "fd").mkdir(exist_ok=True)
            if not (process / "fd" / file).is_symlink():
                (process / "fd" / file).symlink_to("/dev/dri/renderD128")

    device = gpuerg.sysfs / "class/drm/card0/device"
    write(device / "uevent", "DRIVER=amdgpu\nPCI_ID=1002:73BF\nPCI_SLOT_NAME=0000:03:00.0\n")
    for name, text in (("name", "amdgpu"), ("power1_input", 20_000_000), ("power1_cap", 3 * 10**8)):
        write(device / "hwmon/hwmon0" / name, f"{text}\n")
    if has_rocm:
        kfd = gpuerg.sysfs / "class/kfd/kfd"
        write(kfd / "topology/nodes/1/properties", "domain 0\nlocation_id 768\n")
        write(kfd / "topology/nodes/1/gpu_id", "7\n")
        write(kfd / "proc/1/queues/0/gpuid", "7\n")
    resting, busy = board.neighbour("resting"), board.neighbour("busy")
    account(board.neighbour("elsewhere"), 1, 1, card="0000:04:00.0")
    account(board.neighbour("display"), 2, 0)
    watch = gpuerg.start("watch", "--json")
    for step in range(140):
        account(resting, 3, 1)
        account(busy, 4, 1 + max(step - 60, 0) * 0.05)
        if step == 60:
            write(device / "hwmon/hwmon0/power1_input", "220000000\n")
        time.sleep(0.05)
    expected = [
        (busy, "busy", pytest.approx(210, rel=0.03)),
        (resting, "resting", pytest.approx(10, rel=0.03)),
    ]
    assert last_processes(watch) == ([] if has_rocm else expected)
    if not has_rocm:
        # This board has no utilisation, as Intel's have none.
        assert len(gpuerg.json("run", "sleep", 2)["neighbours"]) == 2
