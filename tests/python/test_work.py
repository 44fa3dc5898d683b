"""Units of work, in results, recordings and comparisons."""


def test_a_region_its_label_and_a_benchmark_know_their_work(python):
    python("""
        with gpuerg.measure("batch", work=(100, "token")) as small:
            work(1)
        with gpuerg.measure("batch") as large:
            work(2)
        large.set_work(400, "token")
        assert small.joules_per_unit == small.joules / 100 and "per token" in str(small)
        total = gpuerg.total("batch")
        assert total.joules_per_unit == total.joules / 500
        with gpuerg.measure("later", work=(10, "token")):
            work(1)
        with gpuerg.measure("later", work=(1000, "token")):
            assert gpuerg.total("later").work_count == 10
        assert small.per(100, "token").joules_per_unit is None

        compared = gpuerg.compare(small, large, max_increase=0.03)
        assert compared.passed and compared.work_unit == "token" and "per token" in str(compared)
        assert abs(compared.ratio - 0.5) <= compared.ratio_error

        with gpuerg.measure("batch") as uncounted:
            work(0.1)
        assert gpuerg.total("batch").joules_per_unit is None
        assert uncounted.joules_per_unit is None
        for region in (small, uncounted):
            with raises(gpuerg.Error, "set once"):
                region.set_work(1, "token")
        for bad in ((-1, "token"), (float("nan"), "token"), (1, ""), (1, "x" * 32), (1, 2)):
            with raises(ValueError, "not"):
                gpuerg.measure(work=bad)

        def bench(unit):
            return gpuerg.bench(lambda: work(0.02), label="call", work=(8, unit), max_seconds=1)

        result = bench("sample")
        assert (result.label, result.joules_per_unit) == ("call", result.joules / 8)
        with raises(gpuerg.Error, "by the sample"):
            gpuerg.compare(result, bench("token"))
    """)


def test_work_reaches_a_recording_and_is_counted_once_on_two_gpus(python):
    program = """
        import subprocess

        def record(tokens):
            script = f'''
        import gpuerg, time
        for number in range(3):
            with gpuerg.measure("decode", work=({tokens}, "token")):
                time.sleep(0.5)
            with gpuerg.measure("mixed", work=(1, "token") if number else None):
                time.sleep(0.2)
        '''
            path = f"{__file__}.{tokens}.db"
            run = ["run", "--device", "0,1", "--record", path, sys.executable, "-c", script]
            subprocess.run([sys.executable, "-m", "gpuerg", *run], check=True, capture_output=True)
            return gpuerg.load(path)

        first, second = record(100), record(200)
        rows = {row["label"]: row for row in first.rows("region")}
        decode, mixed = rows["decode"], rows["mixed"]
        assert (decode["work_count"], decode["work_unit"]) == (150, "token")
        assert abs(decode["joules_per_unit"] - 120 * 0.5 / 50) <= decode["joules_per_unit_error"]
        assert mixed["joules_per_unit"] is None and "work_unknown" in str(mixed["warnings"])
        assert "per token" in str(first)
        show = [sys.executable, "-m", "gpuerg", "report", "--format", "prom", f"{__file__}.100.db"]
        shown = subprocess.run(show, capture_output=True, text=True, check=True)
        series = dict(line.rsplit(" ", 1) for line in shown.stdout.splitlines() if line[0] != "#")
        labels = f'{{label="decode",hw_id="{decode["unique_id"]}",unit="token"}}'
        assert series["gpuerg_region_work" + labels] == "150"
        per_unit = float(series["gpuerg_region_unit_energy_joules" + labels])
        assert abs(per_unit / decode["joules_per_unit"] - 1) < 1e-6
        assert not any("mixed" in name and "unit" in name for name in series)

        changes = {row["label"]: row for row in gpuerg.compare(first, second).rows("region")}
        change = changes["decode"]
        assert (change["a"]["work_count"], change["change"]) == (300, "less")
        assert abs(change["ratio"] - 0.5) <= change["ratio_error"]
        assert changes["mixed"]["work_unit"] is None
    """
    python(program, FAKE_GPUS="name=first;name=second")


def test_a_program_that_dies_within_a_region_keeps_its_joules_per_unit(python):
    python("""
        import subprocess

        script = '''
        import gpuerg, os, time
        gpuerg.measure("uncounted").__enter__()
        for number in range(4):
            with gpuerg.measure("step", work=(100, "token")):
                time.sleep(0.5 if number < 3 else 5)
                if number == 3:
                    os._exit(0)
        '''
        path = f"{__file__}.db"
        run = ["run", "--record", path, sys.executable, "-c", script]
        subprocess.run([sys.executable, "-m", "gpuerg", *run], check=True, capture_output=True)
        rows = {row["label"]: row for row in gpuerg.load(path).rows("region")}
        assert set(rows) == {"uncounted", "step", "step (unfinished)"}
        step = rows["step"]
        assert (step["count"], step["work_count"]) == (3, 300)
        assert abs(step["joules_per_unit"] - 120 * 0.5 / 100) <= step["joules_per_unit_error"]
    """)
