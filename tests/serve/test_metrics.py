"""What the exporter reports, of sound sensors and of faulty ones."""

import socket
import time
from pathlib import Path

import pytest

ENERGY = "hw_energy_joules_total"


def test_every_figure_has_its_unit(serve, wait_until):
    exporter = serve("idle=70,temperature=41,memory=4194304,memory_used=1048576", "--dcgm")
    wait_until(lambda: exporter.scrape().get("hw_power_watts") == {0: pytest.approx(70, rel=0.02)})
    values = {name: by_gpu[0] for name, by_gpu in exporter.scrape().items()}
    assert values.pop("gpuerg_cgroup_energy_joules_total") == pytest.approx(values[ENERGY])
    assert values.pop("DCGM_FI_DEV_TOTAL_ENERGY_CONSUMPTION") == pytest.approx(
        1000 * values.pop(ENERGY)
    )
    assert values.pop("DCGM_FI_DEV_POWER_USAGE") == values.pop("hw_power_watts")
    assert values == {
        "hw_gpu_utilization_ratio": 0,
        "hw_gpu_memory_usage_bytes": 1048576,
        "hw_gpu_memory_limit_bytes": 4194304,
        "hw_temperature_celsius": 41,
        "gpuerg_power_limit_watts": 700,
        "gpuerg_throttled": 0,
        "gpuerg_sensor_up": 1,
        "gpuerg_sensor_counting": 1,
        "gpuerg_sensor_plausible": 1,
        "gpuerg_sensor_coverage_ratio": 1,
        "gpuerg_device_info": 1,
        "DCGM_FI_DEV_GPU_UTIL": 0,
        "DCGM_FI_DEV_GPU_TEMP": 41,
        "DCGM_FI_DEV_FB_USED": 1,
        "DCGM_FI_DEV_FB_FREE": 3,
        "DCGM_FI_DEV_SM_CLOCK": 1980,
        "DCGM_FI_DEV_MEM_CLOCK": 2619,
    }
    assert "libcuda" not in Path(f"/proc/{exporter.process.pid}/maps").read_text()
    exporter.stop()


def test_a_selected_slice_is_served_as_its_board_with_dcgm_labels(serve):
    gpus = 'idle=1;name=A "B"\\,pci=0000:3b:00.0,mig=2'
    text = serve(gpus, "--dcgm", "--device", "MIG-fa4e0001-1111-2222-3333-444444444402")
    text = text.request("/metrics")[1]
    uuid, name = "GPU-fa4e0001-1111-2222-3333-444444444400", r"A \"B\"\\"
    assert text.count(ENERGY + "{") == 1
    assert f'{ENERGY}{{hw_id="{uuid}",hw_type="gpu",hw_name="{name}"}} ' in text
    assert (
        f'CONSUMPTION{{gpu="1",UUID="{uuid}",pci_bus_id="00000000:3B:00.0",device="nvidia1",'
        f'modelName="{name}",Hostname="{socket.gethostname()}",DCGM_FI_DRIVER_VERSION="580.178.04"}}'
    ) in text


def test_counters_never_fall_and_keep_the_energy_through_faults(gpuerg, serve):
    # The counter freezes before the load, since up to one interval is lost at that moment.
    faults = ["noise=2", "restart_at=2", "frozen_from=1", "no_counter", "fail_from=2,fail_until=3"]
    exporter = serve(";".join(f"idle=5,{fault}" for fault in faults))
    start, first = time.monotonic(), exporter.scrape()[ENERGY]
    gpuerg.load.write_text("".join(f"{i} {start + 0.5} {start + 3.5} 400\n" for i in range(5)))
    last = first
    while (seconds := time.monotonic() - start) < 6:
        now = exporter.scrape()[ENERGY]
        assert all(now[gpu] >= last[gpu] for gpu in first)
        last = now
        time.sleep(0.02)
    for gpu, fault in enumerate(faults):
        assert last[gpu] - first[gpu] == pytest.approx(1200 + 5 * seconds, rel=0.01), fault
    assert exporter.scrape()["gpuerg_sensor_counting"] == {0: 1, 1: 1, 2: 0, 3: 0, 4: 1}


def test_a_restart_at_any_phase_of_the_tick_counts_nothing_twice(gpuerg, serve):
    exporter = serve(
        ";".join(f"idle=5,restart_at={2 + 0.0131 * i},phase={0.017 * i}" for i in range(8))
    )
    start, first = time.monotonic(), exporter.scrape()[ENERGY]
    gpuerg.load.write_text("".join(f"{i} {start + 0.5} {start + 3.5} 400\n" for i in range(8)))
    time.sleep(6)
    for gpu, last in exporter.scrape()[ENERGY].items():
        assert last - first[gpu] == pytest.approx(1200 + 5 * 6, rel=0.01)


def test_a_stuck_or_lost_gpu_holds_up_nothing_and_shows_no_old_figures(serve, wait_until):
    exporter = serve("idle=120;block_from=2;fail_from=2,fail_code=15;counter_scale=0.5")
    wait_until(lambda: exporter.scrape()["gpuerg_sensor_up"] == {0: 1, 1: 0, 2: 0, 3: 1})
    wait_until(lambda: set(exporter.scrape().get("hw_temperature_celsius", ())) == {0, 3})
    before = exporter.scrape()
    wait_until(lambda: exporter.scrape()[ENERGY][0] > before[ENERGY][0] + 30)
    after = exporter.scrape()
    assert [after[ENERGY][gpu] for gpu in (1, 2)] == [before[ENERGY][gpu] for gpu in (1, 2)]
    assert not {1, 2} & set(after["hw_power_watts"])
    assert after["gpuerg_sensor_plausible"][3] == 0
    status, text = exporter.request("/healthz")
    assert status == 200
    assert text.startswith('ok\nsilent sensor: hw_id="GPU-fa4e0001')
    exporter.stop()
