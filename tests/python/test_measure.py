"""Regions on the host's clock, and what surrounds them."""

import os

import pytest


def test_importing_loads_no_driver_and_starts_no_thread(python):
    python("""
        maps = open("/proc/self/maps").read()
        assert "libgpuerg" in maps and "libcuda" not in maps and "libnvidia" not in maps
        assert len(os.listdir("/proc/self/task")) == 1
    """)


def test_a_region_gives_every_key_and_never_starts_cuda(python):
    python("""
        import json
        with gpuerg.measure() as m:
            with raises(gpuerg.Error, "has not ended"):
                m.joules
            assert not m.ready
            work(0.4)
        check_energy(m, 0.4)
        assert m.ready and m.method == "counter" and m.joules_error > 0
        assert m.coverage > 0.5 and m.sample_count > 0
        assert json.loads(json.dumps(m.as_dict()))["joules"] == m.joules
        token = m.per(100, "token")
        assert (token.joules, token.mean_watts) == (m.joules / 100, m.mean_watts)
        assert "per token" in str(token) and "J ±" in str(m)
        with raises(ValueError, "over 0"):
            m.per(0)
        with raises(gpuerg.Error, "serves once"), m:
            pass
        assert "cuInit" not in cuda_calls()
    """)


def test_decorated_functions_add_up_under_their_labels(python):
    python("""
        import asyncio

        @gpuerg.measure
        def step(seconds):
            work(seconds)
            return seconds

        @gpuerg.measure("waited")
        async def coroutine():
            await asyncio.sleep(0)
            work(0.2)
            raise KeyError("mine")

        assert [step(0.2), step(seconds=0.2)] == [0.2, 0.2] and step.__name__ == "step"
        with raises(KeyError, "mine"):
            asyncio.run(coroutine())
        assert gpuerg.total(step).count == 2
        check_energy(gpuerg.total("step"), 0.4)
        check_energy(gpuerg.total("waited"), 0.2)
        with raises(gpuerg.NotFoundError, "'other'"):
            gpuerg.total("other")
        with raises(TypeError, "generator"):
            gpuerg.measure(lambda: (yield))
    """)


def test_every_gpu_counts_unless_some_are_named(python):
    program = """
        first, second = gpuerg.devices()
        assert second == gpuerg.device("second") != first and second.watts > 100
        assert (first.name, first.vendor, first.sensor) == ("first", "NVIDIA", "nvml")
        with gpuerg.measure() as both, gpuerg.measure(device=["second", second]) as one:
            work(0.3, gpu=1)
        check_energy(both, 0.3, boards=2)
        check_energy(one, 0.3)
        assert one.devices == (second,) and second.info().compute_units == 132
        with raises(gpuerg.NotFoundError, "third"), gpuerg.measure(device="third"):
            pass
        with raises(gpuerg.NotFoundError, "CUDA shows cuda:0, cuda:1"):
            gpuerg.device("cuda:2")
        with raises(ValueError, "name one of cuda:0, cuda:1"):
            gpuerg.measure(device="cuda").__enter__()
    """
    python(program, FAKE_GPUS="name=first;name=second")


def test_without_a_gpu_energy_is_none_and_a_budget_is_refused(python):
    program = """
        with gpuerg.measure() as m, gpuerg.Monitor() as monitor:
            time.sleep(0.01)
        for result in (m, monitor):
            assert result.joules is None and result.method is None and result.seconds >= 0.01
            assert codes(result) == ["no_sensor"] and result.per(2).joules is None
        with raises(gpuerg.NoSensorError, "a budget needs"):
            gpuerg.Budget(100)
    """
    python(program, FAKE_GPUS="")


def test_waiting_lets_other_threads_run(python):
    python("""
        import threading, torch
        torch.streams[0].launch(0.001)
        sys.setswitchinterval(1000)  # so that only a wait hands the GIL over
        go, seen = threading.Event(), []
        threading.Thread(target=lambda: (go.wait(), seen.append(True))).start()
        with gpuerg.measure() as m:
            torch.streams[0].launch(0.5)
        go.set()
        assert not seen and m.joules and seen
    """)


def test_threads_that_begin_a_label_together_both_count(python):
    python("""
        import threading
        def region():
            with gpuerg.measure("new", work=(1, "token")):
                work(0.01)
        def give_way(frame, event, argument):
            if event == "call" and type(frame.f_locals.get("self")).__name__ == "_Label":
                other = threading.Thread(target=region)
                other.start()
                other.join()
        sys.setprofile(give_way)
        region()
        sys.setprofile(None)
        total = gpuerg.total("new")
        assert total.count == total.work_count == 2
    """)


@pytest.mark.skipif(os.getenv("TEST_SANITIZER") == "tsan", reason="it allows no thread after fork")
def test_a_forked_child_measures_for_itself_and_leaves_the_parent_unharmed(python):
    python("""
        import warnings
        warnings.simplefilter("ignore", DeprecationWarning)
        if "libasan" in os.getenv("LD_PRELOAD", ""):
            # gcc 12's allocator stays locked in a child that is forked while threads start.
            import time
            with gpuerg.measure():
                pass
            time.sleep(0.7)
        with gpuerg.Monitor() as monitor, gpuerg.measure() as m:
            child = os.fork()
            if child:
                assert os.waitpid(child, 0)[1] == 0
        if not child:
            for inherited in (m, monitor):
                with raises(gpuerg.ForkedError, "fork"):
                    inherited.joules
            with gpuerg.measure() as m:
                work(0.3)
        check_energy(m, 0.3)
    """)


def test_a_label_that_moves_between_gpus_counts_each_region(python):
    program = """
        for device in (0, 1):
            with gpuerg.measure("step", device=device):
                time.sleep(0.5)
        with gpuerg.measure("both"):
            time.sleep(0.5)
        step, both = gpuerg.total("step"), gpuerg.total("both")
        assert (step.count, both.count) == (2, 1)
        assert abs(step.mean_watts - 120) < 5 and abs(both.mean_watts - 240) < 10
        assert step.seconds > 0.99 and abs(step.joules / step.seconds - 120) < 5
    """
    python(program, FAKE_GPUS="name=first;name=second")


def test_a_budget_needs_the_sensor_of_every_gpu_that_it_covers(python):
    program = """
        with raises(gpuerg.NoSensorError, "every GPU's sensor"):
            gpuerg.Budget(500)
        gpuerg.Budget(1e6, device=0).check()
    """
    python(program, FAKE_GPUS="name=first;no_sensor")


def test_a_monitor_gives_running_and_final_totals(python):
    program = """
        with gpuerg.Monitor(interval_seconds=0.1) as monitor:
            work(0.4)
            while not monitor.joules:
                time.sleep(0.05)
        check_energy(monitor, 0.4, boards=2)
        busy, idle = monitor.by_device().values()
        check_energy(busy, 0.4)
        check_energy(idle, 0)
        assert monitor.stop().joules == monitor.joules
    """
    python(program, FAKE_GPUS="name=first;name=second")


def test_a_budget_refuses_the_region_that_would_not_fit(python):
    python("""
        steps = 0
        with gpuerg.Budget(500) as budget, raises(gpuerg.BudgetRefusedError, "refused"):
            while steps < 4:
                with budget.measure("step"):
                    work(0.3)  # 126 J
                steps += 1
        assert steps >= 1
        check_energy(budget, 0.3 * steps)
        assert abs(budget.left_joules + budget.joules - 500) < 1e-6
        with gpuerg.Budget(1) as small:
            with raises(gpuerg.BudgetRefusedError, "refused"):
                small.check(2)
            work(0.1)
        assert small.went_over
        with raises(ValueError, "over 0 J"):
            gpuerg.Budget(-1)
    """)


def test_occupancy(python):
    python("""
        found = gpuerg.occupancy("sm_90", registers=64, block=256)
        assert (found.blocks_per_unit, found.occupancy) == (4, 0.5)
        assert found.limiters == ("registers",) and "registers" in found.advice[0]
        assert gpuerg.occupancy(gpuerg.device(), registers=64, block=256) == found
        assert gpuerg.occupancy("sm_90", registers=32).block == 1024
        too_big = gpuerg.occupancy("sm_90", registers=32, shared_bytes=1 << 20)
        assert (too_big.blocks_per_unit, too_big.best_block) == (0, None)
        with raises(gpuerg.NotFoundError, "sm_90"):
            gpuerg.occupancy("sm_1", registers=32)
    """)


def test_cuda_alone_names_the_only_gpu(python):
    python("""
        assert gpuerg.device("cuda") == gpuerg.device("cuda:0")
    """)
