"""`gpuerg devices`: one device for each physical one, and only those that the environment shows."""

import csv
import io
import json
import subprocess

import pytest
from support.results import codes

KEYS = {
    *("name", "vendor", "unique_id", "uuid", "pci", "framework", "frameworks", "sensor", "watts"),
    *("memory_total_bytes", "memory_free_bytes", "compute_units", "max_work_group_size"),
    *("compute_capability", "fp64"),
}
AMD = "icd_vendor=4098"


def devices(gpuerg, *arguments, **env):
    found = gpuerg.json("devices", *arguments, env=env)["devices"]
    ids = [device["unique_id"] for device in found]
    assert all(ids)
    assert len(set(ids)) == len(ids)
    return found


def column(gpuerg, key, *arguments, **env):
    return [device[key] for device in devices(gpuerg, *arguments, **env)]


def use_icd(gpuerg, *drivers, gpus):
    icd = gpuerg.build / "tests/fakes/icd/libfake-icd.so"
    if not icd.exists():
        pytest.skip("the fake OpenCL driver is not built")
    gpuerg.use_fakes(*drivers, gpus=gpus).env["OCL_ICD_VENDORS"] = str(icd)


def put(folder, **files):
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / name).write_text(f"{text}\n")


def put_card(gpuerg, number, pci, watts=40, product="1002:73BF", driver="amdgpu", **files):
    device = gpuerg.sysfs / f"class/drm/card{number}/device"
    put(device, uevent=f"DRIVER={driver}\nPCI_ID={product}\nPCI_SLOT_NAME={pci}", **files)
    put(device / "hwmon/hwmon0", name=driver, power1_average=watts * 10**6, energy1_input=10**6)
    return device


def put_package(gpuerg, number):
    zone = gpuerg.sysfs / f"class/powercap/intel-rapl:{number}"
    put(zone, name=f"package-{number}", energy_uj=10**9 * (number + 1), max_energy_range_uj=10**11)


def test_cuda_opencl_and_nvml_are_one_device(gpuerg):
    use_icd(gpuerg, "nvml", "cuda", gpus="idle=120,memory=1000,memory_used=100")
    (device,) = devices(gpuerg)
    assert device.keys() >= KEYS
    assert device["unique_id"] == device["uuid"] == "GPU-fa4e0000-1111-2222-3333-444444444400"
    assert (device["framework"], device["frameworks"]) == ("cuda", ["cuda", "opencl"])
    assert (device["sensor"], device["method"]) == ("nvml", "counter")
    assert (device["memory_total_bytes"], device["memory_free_bytes"]) == (1000, 900)
    assert (device["compute_capability"], device["fp64"]) == ("9.0", True)
    assert device["watts"] == pytest.approx(120, abs=1)


def test_text_and_csv_say_how_energy_is_known(gpuerg):
    gpuerg.use_fakes("nvml", "cuda", gpus="idle=80;no_counter;no_sensor")
    lines = gpuerg("devices").stdout.splitlines()
    assert "nvml counter" in lines[1]
    assert "80.0 W" in lines[1]
    assert "nvml power samples" in lines[2]
    assert "no sensor: modelled" in lines[3]
    rows = list(csv.DictReader(io.StringIO(gpuerg("devices", "--format", "csv").stdout)))
    assert rows[0].keys() >= KEYS
    assert [row["method"] for row in rows] == ["counter", "samples", "modelled"]
    assert rows[2]["watts"] == ""


def test_an_empty_machine_says_what_to_install(gpuerg):
    assert devices(gpuerg) == []
    text = gpuerg("devices").stdout
    assert all(word in text for word in ("No devices", "nvml", "rapl", "pocl-opencl-icd"))


@pytest.mark.parametrize("fault", ["mismatch", "stub"])
def test_a_broken_driver_is_named_and_hides_nothing_else(gpuerg, fault):
    gpuerg.use_fakes("nvml", gpus=fault)
    put_card(gpuerg, 0, "0000:03:00.0")
    result = gpuerg.json("devices", "--verbose")
    assert [(d["sensor"], d["frameworks"]) for d in result["devices"]] == [("amdgpu", [])]
    assert any(fault in warning["message"] for warning in result["warnings"])
    assert {b["name"]: b["device_count"] for b in result["backends"]}["amdgpu"] == 1
    assert "Back ends" in gpuerg("devices", "--verbose").stdout


def test_device_selects_one_or_says_why_not(gpuerg):
    gpuerg.use_fakes("nvml", "cuda", gpus="idle=1;idle=2;idle=3")
    assert column(gpuerg, "index", "--device", "12:00") == [2]
    assert "2: NVIDIA H100" in gpuerg("devices", "--device", "h100", status=1).stderr
    assert "the devices are" in gpuerg("devices", "--device", "3", status=1).stderr
    hidden = gpuerg("devices", "--device", "12:00", status=1, env={"CUDA_VISIBLE_DEVICES": "0"})
    assert "CUDA_VISIBLE_DEVICES hides" in hidden.stderr
    gpuerg("devices", "extra", status=2)


@pytest.mark.parametrize(
    ("value", "buses"),
    [("2,0", ["12", "10"]), ("GPU-fa4e0001", ["11"]), ("1,7,0", ["11"]), ("", []), ("0,0", [])],
)
def test_cuda_visible_devices(gpuerg, value, buses):
    gpuerg.use_fakes("nvml", "cuda", gpus="idle=1;idle=2;idle=3")
    found = devices(gpuerg, CUDA_VISIBLE_DEVICES=value)
    assert [device["pci"][5:7] for device in found] == buses
    assert all(device["frameworks"] == ["cuda"] for device in found)


def test_slices_share_their_board(gpuerg):
    gpuerg.use_fakes("nvml", "cuda", gpus="mig=7")
    board, *slices = devices(gpuerg)
    assert [(s["board_id"], s["shares_sensor"]) for s in slices] == [(board["unique_id"], True)] * 7
    chosen = slices[3]["unique_id"]
    found = devices(gpuerg, CUDA_VISIBLE_DEVICES=chosen)
    assert [device["unique_id"] for device in found] == [board["unique_id"], chosen]
    assert [device["framework"] for device in found] == ["cuda", "cuda"]


@pytest.mark.parametrize("faults", ["", "icd_zero_uuid", "icd_zero_uuid,icd_zero_pci", "uuid=77"])
@pytest.mark.parametrize("cards", [1, 2])
def test_each_card_is_one_device_under_two_platforms(gpuerg, faults, cards):
    use_icd(gpuerg, gpus=";".join([f"icd_platforms=2,{AMD},{faults}"] * cards))
    assert column(gpuerg, "compute_capability") == ["OpenCL 3.0"] * cards


def test_without_a_uuid_the_address_is_the_id(gpuerg):
    card = f"{AMD},icd_zero_uuid,pci="
    use_icd(gpuerg, gpus=f"name=far,{card}10000:01:00.0;name=near,{card}0000:01:00.0")
    put_card(gpuerg, 0, "0000:01:00.0", watts=11)
    put_card(gpuerg, 1, "10000:01:00.0", watts=22)
    assert [(d["name"], d["unique_id"], d["uuid"], d["watts"]) for d in devices(gpuerg)] == [
        ("near", "0000:01:00.0", None, 11),
        ("far", "10000:01:00.0", None, 22),
    ]


def test_a_lone_gpu_without_an_address_finds_its_sensor(gpuerg):
    use_icd(gpuerg, gpus=f"{AMD},icd_zero_pci")
    put_card(gpuerg, 0, "0000:64:00.0")
    assert [(d["sensor"], d["framework"]) for d in devices(gpuerg)] == [("amdgpu", "opencl")]


def test_rocm_variables(gpuerg):
    for number in range(3):
        put_card(gpuerg, number, f"0000:0{number + 1}:00.0", number + 1, unique_id=f"{number}a" * 8)
    assert column(gpuerg, "watts", ROCR_VISIBLE_DEVICES="2,GPU-0a0a") == [3, 1]
    assert column(gpuerg, "watts", ROCR_VISIBLE_DEVICES="2,0", HIP_VISIBLE_DEVICES="1") == [1]
    assert column(gpuerg, "watts", CUDA_VISIBLE_DEVICES="1") == [2]
    assert column(gpuerg, "watts", HIP_VISIBLE_DEVICES="") == []

    nodes = gpuerg.sysfs / "class/kfd/kfd/topology/nodes"
    for node, (simds, bus) in enumerate([(0, 0), (64, 3), (64, 1), (64, 2)]):
        put(nodes / str(node), properties=f"simd_count {simds}\nlocation_id {bus << 8}\ndomain 0")
    assert column(gpuerg, "watts") == [3, 1, 2]
    assert column(gpuerg, "watts", ROCR_VISIBLE_DEVICES="0") == [3]


def test_two_dies_share_one_sensor(gpuerg):
    for number, (bus, watts) in enumerate([("c1", 90), ("c6", 0), ("c9", 95), ("ce", 0)]):
        put_card(gpuerg, number, f"0000:{bus}:00.0", watts, product="1002:7408")
    found = devices(gpuerg, ROCR_VISIBLE_DEVICES="3")
    assert [(d["pci"], d["board_id"], d["shares_sensor"], d["watts"]) for d in found] == [
        ("0000:ce:00.0", "0000:c9:00.0", True, 95),
        ("0000:c9:00.0", None, True, 95),
    ]


def test_ze_affinity_mask_counts_tiles(gpuerg):
    for number in range(2):
        card = put_card(
            gpuerg, number, f"0000:0{number + 1}:00.0", product="8086:0BD5", driver="xe"
        )
        put(card / "tile0")
        put(card / "tile1")
    assert column(gpuerg, "pci", ZE_AFFINITY_MASK="1") == ["0000:01:00.0"]
    composite = {"ZE_AFFINITY_MASK": "1.0", "ZE_FLAT_DEVICE_HIERARCHY": "COMPOSITE"}
    assert column(gpuerg, "pci", **composite) == ["0000:02:00.0"]
    assert column(gpuerg, "pci", ZE_AFFINITY_MASK="1.0") == ["0000:02:00.0"]
    assert column(gpuerg, "pci", ZE_AFFINITY_MASK="1.0", ZE_FLAT_DEVICE_HIERARCHY="FLAT") == []


def test_an_integrated_gpu_takes_an_index_without_a_sensor(gpuerg):
    integrated = "DRIVER=i915\nPCI_ID=8086:A780\nPCI_SLOT_NAME=0000:00:02.0"
    put(gpuerg.sysfs / "class/drm/card0/device", uevent=integrated)
    for number in (1, 2):
        put_card(gpuerg, number, f"0000:0{number}:00.0", product="8086:E20B", driver="xe")
    assert column(gpuerg, "pci", ZE_AFFINITY_MASK="1") == ["0000:02:00.0"]
    by_bus = {"ZE_ENABLE_PCI_ID_DEVICE_ORDER": "1"}
    assert column(gpuerg, "pci", ZE_AFFINITY_MASK="1", **by_bus) == ["0000:01:00.0"]
    assert column(gpuerg, "pci", ZE_AFFINITY_MASK="0", **by_bus) == []


def test_an_address_without_a_domain_finds_its_own_sensor_or_none(gpuerg):
    def shown():
        return [(device["watts"], device["framework"]) for device in devices(gpuerg)]

    use_icd(gpuerg, gpus=f"{AMD},icd_rocm,pci=0001:02:00.0")
    put_card(gpuerg, 1, "0001:02:00.0", 50)
    assert shown() == [(50, "opencl")]
    put_card(gpuerg, 0, "0000:02:00.0", 70)
    assert shown() == [(70, None), (50, None), (None, "opencl")]


def test_rapl_measures_an_opencl_processor(gpuerg):
    gpuerg.use_opencl()
    assert [(d["kind"], d["method"]) for d in devices(gpuerg)] == [("cpu", "modelled")]
    put_package(gpuerg, 0)
    assert [(d["sensor"], d["framework"]) for d in devices(gpuerg)] == [("rapl", "opencl")]
    put_package(gpuerg, 1)
    found = devices(gpuerg)
    assert [(d["sensor"], d["framework"]) for d in found] == [
        ("rapl", "opencl"),
        ("rapl", None),
        ("rapl", None),
    ]
    assert [device["unique_id"] for device in found[1:]] == ["cpu-0", "cpu-1"]


def measured(gpuerg, **env):
    result = gpuerg.json("run", "--", "sleep", "0.5", env=env)
    return [device["pci"] for device in result["devices"]], result["mean_watts"], codes(result)


def test_run_measures_the_gpu_that_cuda_means(gpuerg):
    gpuerg.use_fakes("nvml", "cuda", gpus="name=Slow,idle=20,capability=7.5;name=Fast,idle=120")
    assert column(gpuerg, "name") == ["Fast", "Slow"]
    addresses, watts, _ = measured(gpuerg, CUDA_VISIBLE_DEVICES="0")
    assert (addresses, watts) == (["0000:11:00.0"], pytest.approx(120, rel=0.1))


def test_run_counts_a_sliced_board_once(gpuerg):
    gpuerg.use_fakes("nvml", "cuda", gpus="mig=7,idle=100")
    addresses, watts, codes = measured(gpuerg)
    assert (addresses, watts) == (["0000:10:00.0"], pytest.approx(100, rel=0.1))
    assert "shared_sensor" in codes


@pytest.mark.parametrize("visible", ["0,1", "1"])
def test_run_counts_two_dies_once(gpuerg, visible):
    put_card(gpuerg, 0, "0000:c1:00.0", 90, product="1002:7408")
    put_card(gpuerg, 1, "0000:c6:00.0", 0, product="1002:7408")
    addresses, watts, codes = measured(gpuerg, ROCR_VISIBLE_DEVICES=visible)
    assert (addresses, watts) == (["0000:c1:00.0"], pytest.approx(90, rel=0.1))
    assert "shared_sensor" in codes


def test_a_gpu_that_blocks_in_discovery_holds_nobody(gpuerg):
    gpuerg.use_fakes("nvml", "cuda", gpus="block_from=0;idle=50")
    result = gpuerg.json("devices")
    assert [device["sensor"] for device in result["devices"]] == [None, "nvml"]
    assert "did not answer" in result["devices"][0]["no_watts_reason"]
    boards, watts, codes = measured(gpuerg)
    assert (boards, watts) == (["0000:11:00.0"], pytest.approx(50, rel=0.1))
    assert "backend_failed" in codes


def test_a_counter_that_stands_still_is_named(gpuerg):
    gpuerg.use_fakes("nvml", "cuda", gpus="frozen,no_samples,no_power")
    [device] = gpuerg.json("devices")["devices"]
    assert device["watts"] is None
    assert "stands still" in device["no_watts_reason"]


def test_a_slow_start_is_healthy(gpuerg):
    gpuerg.use_fakes("nvml", "cuda", gpus="init_cost=4,open_cost=2.2")
    assert column(gpuerg, "sensor") == ["nvml"]


@pytest.mark.parametrize(
    ("board", "method", "watts", "warnings"),
    [
        ("name=NVIDIA GH200 480GB,c2c,module_watts=160", "samples", 400, set()),
        (
            "name=NVIDIA GH200 480GB,c2c,module_watts=160,no_power,no_samples",
            "counter",
            560,
            {"includes_cpu"},
        ),
        ("name=NVIDIA GB10,c2c", "counter", 400, set()),
    ],
)
def test_a_modules_counter_is_not_passed_off_as_the_gpus(gpuerg, board, method, watts, warnings):
    gpuerg.use_fakes("nvml", gpus=f"{board},idle=400,limit=900")
    assert column(gpuerg, "method") == [method]
    _, found, codes = measured(gpuerg)
    assert found == pytest.approx(watts, rel=0.05)
    assert {"includes_cpu", "sensors_disagree"}.intersection(codes) == warnings


def put_mi300s(gpuerg, partitions=1):
    """Eight boards, of which the Nth draws 701 + N W."""
    nodes = gpuerg.sysfs / "class/kfd/kfd/topology/nodes"
    put(nodes / "0", properties="simd_count 0\ndrm_render_minor 0")
    for board in range(8):
        mode = {"current_compute_partition": "SPX" if partitions == 1 else "CPX"}
        card = put_card(gpuerg, 8 * board, f"0000:1{board}:00.0", 701 + board, "1002:74A1", **mode)
        put(card / f"drm/renderD{128 + 8 * board}")
        for part in range(partitions):
            number, location = 8 * board + part, (0x10 + board) << 8 | part
            text = f"simd_count 64\nlocation_id {location}\ndrm_render_minor {128 + number}"
            put(nodes / str(1 + number), properties=text, gpu_id=5000 + number)
            if part:
                platform = gpuerg.sysfs / f"class/drm/card{number}/device"
                put(platform, uevent=f"MODALIAS=platform:amdgpu_xcp_{number}")


def watts_in_container(gpuerg, minors, **env):
    """Of each GPU that is listed where the tree is /sys, and /dev has just these render nodes."""
    if subprocess.run("unshare -rm mount -t tmpfs none /dev", shell=True).returncode:
        pytest.skip("no mount namespace can be made")
    gpuerg.use_real_time()
    script = f"""mount --bind '{gpuerg.sysfs}' /sys; mount -t tmpfs none /dev; mkdir /dev/dri
        for minor in {" ".join(map(str, minors))}; do : > /dev/dri/renderD$minor; done
        exec '{gpuerg.path}' devices --json"""
    env = gpuerg.env | env | {"GPUERG_SYSFS_ROOT": ""}
    printed = subprocess.check_output(["unshare", "-rm", "sh", "-ec", script], env=env)
    return [device["watts"] for device in json.loads(printed)["devices"]]


@pytest.mark.parametrize("nodes", ["readable", "withheld", "absent"])
def test_a_container_has_the_gpus_whose_render_nodes_it_was_given(gpuerg, nodes):
    put_mi300s(gpuerg)
    for node in gpuerg.sysfs.glob("class/kfd/kfd/topology/nodes/*/properties"):
        if nodes == "absent" or (nodes == "withheld" and node.parent.name not in ("25", "41")):
            node.unlink()
    assert watts_in_container(gpuerg, [152]) == [704]
    assert watts_in_container(gpuerg, [152, 168], ROCR_VISIBLE_DEVICES="1") == [706]
    assert watts_in_container(gpuerg, []) == []
    assert len(devices(gpuerg)) == 8


def test_a_container_with_one_partition_has_its_board(gpuerg):
    put_mi300s(gpuerg, partitions=8)
    assert watts_in_container(gpuerg, [155]) == [704]


def test_a_container_with_one_intel_gpu(gpuerg):
    for number in range(3):
        card = put_card(gpuerg, number, f"0000:0{number + 1}:00.0", 0, "8086:E20B", "xe")
        put(card / f"drm/renderD{128 + number}")
    assert len(watts_in_container(gpuerg, [130])) == 1
    assert watts_in_container(gpuerg, [130], ZE_AFFINITY_MASK="1") == []


@pytest.mark.parametrize(("partitions", "visible"), [(8, "9"), (8, "9,15"), (1, "1")])
def test_partitions_share_their_boards_sensor(gpuerg, partitions, visible):
    put_mi300s(gpuerg, partitions)
    addresses, watts, codes = measured(gpuerg, ROCR_VISIBLE_DEVICES=visible)
    assert (addresses, watts) == (["0000:11:00.0"], pytest.approx(702, rel=0.01))
    assert ("shared_sensor" in codes) == (partitions > 1)


@pytest.mark.parametrize(
    ("ordinals", "others", "watts"),
    [
        ("2", {}, [703]),
        ("", {}, list(range(701, 709))),
        ("1", {"ROCR_VISIBLE_DEVICES": "4,6"}, [707]),
        ("2", {"ROCR_VISIBLE_DEVICES": "2"}, [703]),
        ("2", {"HIP_VISIBLE_DEVICES": "0"}, [701, 703]),
    ],
)
def test_gpu_device_ordinal(gpuerg, ordinals, others, watts):
    put_mi300s(gpuerg)
    assert column(gpuerg, "watts", GPU_DEVICE_ORDINAL=ordinals, **others) == watts


def run_on_queues(gpuerg, *ids, **env):
    """The power of the GPUs that count for a program with a queue on each of KFD's `ids`."""
    queues = f"{gpuerg.sysfs}/class/kfd/kfd/proc/$$/queues"
    script = [f"mkdir -p {queues}/{n}; printf {i} > {queues}/{n}/gpuid" for n, i in enumerate(ids)]
    script += ["sleep 1", f"rm -rf {queues}"]
    result = gpuerg.json("run", "sh", "-c", "; ".join(script), env=env)
    return [round(device["mean_watts"]) for device in result["devices"]]


@pytest.mark.parametrize(("partitions", "second"), [(1, 5008), (8, 5011)])
def test_only_the_amd_boards_that_a_program_uses_count(gpuerg, partitions, second):
    put_mi300s(gpuerg, partitions)
    put(gpuerg.sysfs / "class/kfd/kfd/proc/1/queues/0", gpuid=5000)
    assert run_on_queues(gpuerg, second, second, 5024) == [702, 704]
    assert run_on_queues(gpuerg, second, ROCR_VISIBLE_DEVICES="0") == [702]
    assert len(run_on_queues(gpuerg)) == 8


def put_mi250s(gpuerg):
    """Three boards of two dies each, at 90, 95 and 99 W. KFD's id of die N is 5000 + N."""
    for die, (bus, watts) in enumerate(
        [(0xC1, 90), (0xC6, 0), (0xC9, 95), (0xCE, 0), (0xD1, 99), (0xD6, 0)]
    ):
        put_card(gpuerg, die, f"0000:{bus:x}:00.0", watts, "1002:7408", gpu_busy_percent=0)
        node = gpuerg.sysfs / f"class/kfd/kfd/topology/nodes/{die}"
        put(node, properties=f"simd_count 64\nlocation_id {bus << 8}", gpu_id=5000 + die)


def test_an_mi250_counts_if_either_die_is_used(gpuerg):
    put_mi250s(gpuerg)
    assert run_on_queues(gpuerg, 5003) == [95]
    assert run_on_queues(gpuerg, 5000, 5001, 5004) == [90, 99]
    assert run_on_queues(gpuerg, 5005, ROCR_VISIBLE_DEVICES="1") == [99]
    assert run_on_queues(gpuerg) == [90, 95, 99]
    put(gpuerg.sysfs / "class/drm/card1/device", gpu_busy_percent=80)
    assert column(gpuerg, "utilization", "--device", "c1:00") == [0.8]


def test_an_integrated_gpu_beside_a_card_counts_if_the_program_uses_it(gpuerg):
    put_mi300s(gpuerg)
    put(gpuerg.sysfs / "class/drm/card0/device/hwmon/hwmon0", in1_input=800)
    assert run_on_queues(gpuerg, 5000) == [701]
    assert run_on_queues(gpuerg, 5008) == [702]
    assert run_on_queues(gpuerg) == list(range(702, 709))


BUSY = {
    "i915": "drm-engine-render:\t{ns} ns\ndrm-engine-capacity-video:\t2\ndrm-engine-compute:\t0 ns",
    "xe": "drm-cycles-ccs:\t{cycles}\ndrm-total-cycles-ccs:\t7655183225",
}


def run_on_intel(gpuerg, driver, *seconds, **env):
    """The GPUs that count for a grandchild that has had those `seconds` on each; None is untold."""
    client = gpuerg.folder / "client"
    put(client / "fd")
    for number, time in enumerate(seconds):
        pci, node = f"0000:0{number + 1}:00.0", f"renderD{128 + number}"
        put(put_card(gpuerg, number, pci, 0, "8086:E20B", driver) / "drm" / node)
        text = "pos:\t0"
        if time is not None:
            busy = BUSY[driver].format(ns=round(time * 1e9), cycles=round(time * 19.2e6))
            text += f"\ndrm-pdev:\t{pci}\n{busy}"
        put(client / "fdinfo", **{str(number): text})
        (client / "fd" / str(number)).unlink(missing_ok=True)
        (client / "fd" / str(number)).symlink_to(f"/dev/dri/{node}")
    proc = gpuerg.sysfs.with_name("proc")
    put(proc)
    script = f"sh -c 'ln -sfn {client} {proc}/$$; sleep 1; rm {proc}/$$'; true"
    result = gpuerg.json("run", "sh", "-c", script, env=env)
    return [int(device["pci"][5:7]) - 1 for device in result["devices"]]


@pytest.mark.parametrize("driver", BUSY)
def test_only_the_intel_boards_that_a_program_works_on_count(gpuerg, driver):
    assert run_on_intel(gpuerg, driver, 0.001, 2, 0) == [1]
    assert run_on_intel(gpuerg, driver, 0, 0, 2, ZE_AFFINITY_MASK="0") == [2]
    assert run_on_intel(gpuerg, driver, 0, 0, 0) == [0, 1, 2]
    assert run_on_intel(gpuerg, driver, None, 2, 0) == [0, 1]
    assert run_on_intel(gpuerg, driver, None, None, None, ZE_AFFINITY_MASK="1") == [1]


@pytest.mark.parametrize("seconds", [0.2, 0.3, 0.45])
def test_a_short_run_on_level_readings_has_a_narrow_error(gpuerg, seconds):
    put_card(gpuerg, 0, "0000:10:00.0", 60)
    result = gpuerg.json("run", "sleep", seconds)
    assert abs(result["joules"] - 60 * result["seconds"]) <= result["joules_error"] < 3 * seconds


def put_ryzen(gpuerg, microwatts):
    hwmon = put_card(gpuerg, 0, "0000:02:00.0", product="1002:164E") / "hwmon/hwmon0"
    (hwmon / "power1_average").unlink()
    put(hwmon, in1_input=1190, power1_input=microwatts)


@pytest.mark.parametrize("vendor", ["nvidia", "amd"])
def test_an_integrated_gpu_counts_only_alone_or_selected(gpuerg, vendor):
    put_ryzen(gpuerg, 60 * 10**6)
    if vendor == "nvidia":
        gpuerg.use_fakes("nvml", gpus="idle=150")
        hiding = {"CUDA_VISIBLE_DEVICES": ""}
    else:
        put_card(gpuerg, 1, "0000:10:00.0", 150)
        hiding = {"HIP_VISIBLE_DEVICES": "0"}
    assert measured(gpuerg) == (["0000:10:00.0"], pytest.approx(150, rel=0.05), set())
    assert measured(gpuerg, **hiding) == (
        ["0000:02:00.0"],
        pytest.approx(60, rel=0.01),
        {"includes_cpu"},
    )
    selected = gpuerg.json("run", "--device", "02:00", "--", "sleep", "0.3")
    assert selected["mean_watts"] == pytest.approx(60, rel=0.01)
    assert len(devices(gpuerg)) == 2


@pytest.mark.parametrize(("read", "watts"), [(12_000, 12), (230_000, 230), (1_200_000, 1.2)])
def test_a_ryzen_that_gives_milliwatts_for_microwatts(gpuerg, read, watts):
    put_ryzen(gpuerg, read)
    assert column(gpuerg, "watts") == [pytest.approx(watts)]


def put_grace(gpuerg, socket, watts):
    rails = {"Module": 560, "Grace": watts, "CPU": 90, "SysIO": 7}
    for number, (rail, drawn) in enumerate(rails.items(), 20 - 4 * socket):
        hwmon = gpuerg.sysfs / f"class/hwmon/hwmon{number}"
        put(hwmon, name="power_meter")
        label = f"{rail} Power Socket {socket}"
        put(
            hwmon / "device",
            power1_oem_info=label,
            power1_average=drawn * 10**6,
            power1_average_interval=50,
        )


def test_each_grace_socket_is_one_processor(gpuerg):
    gpuerg.use_fakes("nvml", gpus="idle=400")
    put_grace(gpuerg, 0, 130)
    put_grace(gpuerg, 1, 110)
    assert [(d["unique_id"], d["watts"]) for d in devices(gpuerg)[1:]] == [
        ("cpu-0", 130),
        ("cpu-1", 110),
    ]
    result = gpuerg.json("run", "--", "sleep", "0.5")
    assert result["mean_watts"] == pytest.approx(400, rel=0.05)
    assert result["cpu"]["mean_watts"] == pytest.approx(240, rel=0.01)


def test_an_opencl_processor_has_all_grace_sockets(gpuerg):
    gpuerg.use_opencl()
    put_grace(gpuerg, 0, 130)
    put_grace(gpuerg, 1, 110)
    assert column(gpuerg, "watts") == [240, 130, 110]
