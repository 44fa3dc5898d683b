"""Asynchronous work, from stand-ins for the frameworks."""

import pytest


@pytest.mark.parametrize("name", ["torch", "cupy"])
def test_a_region_covers_its_own_queued_work_and_stalls_nothing(python, name):
    python(f"""
        import fake_cuda, {name} as framework
        stream = framework.streams[0] = fake_cuda.Stream()
        with gpuerg.measure():
            pass
        stream.launch(0.3)
        with gpuerg.measure() as m:
            stream.launch(0.4)
        stream.launch(0.3)
        check_energy(m, 0.4)
        assert not fake_cuda.waits and "cuStreamSynchronize" not in cuda_calls()
        assert cuda_calls().count("cuStreamGetCtx") == 1
    """)


def test_imported_frameworks_are_not_started(python):
    python("""
        import cupy, jax, torch
        with gpuerg.measure() as m:
            pass
        assert m.devices and "cuInit" not in cuda_calls()
    """)


@pytest.mark.parametrize(
    ("before", "options", "inside"),
    [
        ("import torch", "", "torch.streams[0].launch(0.3)"),
        ("import jax; jax.compute(0.2)", "", "jax.compute(0.3)"),
        ("import torch; side = Stream()", "sync=True", "side.launch(0.3)"),
        ("import torch, cupy; side = cupy.streams[0] = Stream()", "", "side.launch(0.3)"),
    ],
    ids=["started inside", "no stream", "asked to", "two streams"],
)
def test_otherwise_it_synchronises(python, before, options, inside):
    python(f"""
        from fake_cuda import Stream, waits
        {before}
        with gpuerg.measure({options}) as m:
            {inside}
        assert waits
        check_energy(m, 0.3)
    """)


def test_it_measures_the_gpus_in_use_in_cudas_order(python):
    program = """
        import torch
        torch.streams[1].launch(0.001)
        with gpuerg.measure() as m:
            torch.streams[1].launch(0.3)
        assert [device.name for device in m.devices] == ["old"]
        check_energy(m, 0.3)
        assert "missed_device" not in codes(m)
        with gpuerg.measure() as m:
            torch.streams[0].launch(0.001)
        assert "missed_device" in codes(m)
        with raises(ValueError, "one GPU"):
            gpuerg.bench(lambda: None)
    """
    python(program, FAKE_GPUS="name=old,capability=8.0;name=new")


def test_a_region_leaves_a_graph_capture_whole(python):
    python("""
        import fake_cuda, torch
        stream = torch.streams[0] = fake_cuda.Stream()
        stream.launch(0.001)
        with gpuerg.measure() as around:
            stream.begin_capture()
            with gpuerg.measure() as m, gpuerg.measure(sync=True):
                stream.launch(0.001)
            with raises(gpuerg.Error, "captured"):
                gpuerg.bench(lambda: None)
            stream.end_capture()
        assert m.joules is None and codes(m) == ["graph_capture"] and not fake_cuda.waits
        assert around.seconds is not None
    """)


@pytest.mark.parametrize(
    ("name", "call"), [("torch", "torch.streams[0].launch(0.004)"), ("jax", "jax.compute(0.004)")]
)
def test_bench_gives_the_energy_of_one_call(python, name, call):
    python(f"""
        import {name}
        result = gpuerg.bench(lambda: {call}, precision=0.03, max_seconds=3)
        check_energy(result, 0.004)
        assert result.launches > 20 and "per call" in str(result)
        assert result.per(2).joules == result.joules / 2
    """)


def test_bench_says_when_the_gpu_waits_for_the_calls(python):
    python("""
        import torch

        def slow_call():
            time.sleep(0.0005)
            torch.streams[0].launch(0.000001)

        result = gpuerg.bench(slow_call, max_seconds=0.5)
        assert "launch_bound" in codes(result), result
    """)


def test_an_exception_or_a_signal_ends_a_benchmark(python):
    python("""
        import itertools, signal, torch
        for end, kind in (
            (lambda: 1 / 0, ZeroDivisionError),
            (lambda: signal.raise_signal(signal.SIGINT), KeyboardInterrupt),
        ):
            signal.signal(signal.SIGINT, signal.default_int_handler)
            calls = itertools.count()
            with raises(kind, ""):
                gpuerg.bench(lambda: end() if next(calls) == 6 else torch.streams[0].launch(0.001))
            assert next(calls) == 7
        with raises(ValueError, "negative"):
            gpuerg.bench(lambda: None, precision=-1)
    """)


def test_on_rocm_a_region_covers_and_waits_for_the_gpus_in_use(python):
    program = """
        import torch
        from pathlib import Path

        def put(name, text):
            path = Path(os.environ["GPUERG_SYSFS_ROOT"], "class", name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"{text}\\n")

        for n in range(3):
            uevent = f"DRIVER=amdgpu\\nPCI_ID=1002:74A1\\nPCI_SLOT_NAME=0000:1{n}:00.0"
            put(f"drm/card{n}/device/uevent", uevent)
            put(f"drm/card{n}/device/hwmon/hwmon0/name", "amdgpu")
            put(f"drm/card{n}/device/hwmon/hwmon0/power1_input", (n + 1) * 10**8)
            node = f"kfd/kfd/topology/nodes/{n}"
            put(f"{node}/properties", f"simd_count 64\\nlocation_id {0x10 + n << 8}")
            put(f"{node}/gpu_id", 5000 + n)
        put("kfd/kfd/proc/1/queues/0/gpuid", 5000)
        waits = set()
        torch.version.hip = "7.0"
        vars(torch.cuda).update(
            is_initialized=lambda: True,
            device_count=lambda: 3,
            current_device=lambda: 0,
            memory_reserved=lambda index: index == 1,
            synchronize=lambda index=0: waits.add(index),
        )

        def measured(work=lambda: None):
            with gpuerg.measure() as m:
                work()
                time.sleep(0.5)
            return round(m.mean_watts), [warning.code for warning in m.warnings]

        def use(n):
            put(f"kfd/kfd/proc/{os.getpid()}/queues/{n}/gpuid", 5000 + n)

        assert measured()[0] == 600 and waits == {0, 1}
        use(1)
        assert measured() == (200, [])
        assert measured(lambda: use(2)) == (200, ["missed_device"])
        assert measured() == (500, [])
    """
    python(program, FAKE_GPUS="")
