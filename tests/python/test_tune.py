"""gpuerg.tune() and do_bench, on a board whose power and time each candidate sets."""

import textwrap

# Milliseconds, and watts above idle. The fastest is not the most frugal.
BOARD = """
from pathlib import Path
LOADS = {"plain": (8, 300), "fast": (4, 560), "frugal": (6, 200), "slow": (20, 100)}
calls = []

def spend(milliseconds, watts):
    start = time.monotonic()
    with Path(os.environ["FAKE_GPU_LOAD"]).open("a") as load:
        load.write(f"0 {start} {start + milliseconds / 1000} {watts}\\n")
    time.sleep(milliseconds / 1000)

def run(way):
    calls.append(way)
    spend(*LOADS[way])
    return [1.0, "same"]

def joules(way):
    return LOADS[way][0] / 1000 * (LOADS[way][1] + IDLE_WATTS)
"""


def on_board(program):
    return BOARD + textwrap.dedent(program)


def test_the_least_energy_wins_and_the_front_has_the_fastest(python):
    program = """
        import itertools, json
        found = gpuerg.tune(run, {"way": LOADS})
        assert found.winner.parameters == {"way": "frugal"} and found.winner.stage == "final"
        assert found.reference.parameters == {"way": "plain"} and not found.warnings
        assert abs(found.winner.joules / joules("frugal") - 1) < 0.02, found
        assert abs(found.saving - (1 - joules("frugal") / joules("plain"))) < 0.02
        assert [each.parameters["way"] for each in found.front] == ["fast", "frugal"]
        turns = [way for way, _ in itertools.groupby(calls)]
        assert turns[-3:] == ["frugal", "plain", "frugal"], turns
        assert json.loads(json.dumps(found.as_dict()))["winner"]["parameters"] == {"way": "frugal"}
        assert "Least energy per call: way=frugal" in str(found)

        for options in ({"max_slowdown": 0.2}, {"objective": "time"}):
            assert gpuerg.tune(run, {"way": LOADS}, **options).winner.parameters == {"way": "fast"}
    """
    python(on_board(program))


def test_the_fastest_says_that_it_uses_more_energy(python):
    program = """
        found = gpuerg.tune(run, {"way": ["frugal", "fast"]}, objective="time")
        assert abs(found.saving - (1 - joules("fast") / joules("frugal"))) < 0.02
        assert f"Uses {-found.saving:.1%}" in str(found) and "more energy than" in str(found)
    """
    python(on_board(program))


def test_work_makes_batches_comparable_and_memory_may_run_out(python):
    program = """
        import torch
        class OutOfMemoryError(RuntimeError): ...
        prepared = []
        def step(batch):
            assert prepared[-1] == batch
            if batch == 64 or (batch == 32 and prepared.count(32) > 2):
                raise OutOfMemoryError("tried to allocate 2 GiB")
            spend(4 + batch / 4, 300)
            return [0.5] * batch
        sizes = {"batch": [64, 4, 16, 32, 128]}
        found = gpuerg.tune(step, sizes, work=("batch", "sample"),
                            constraint=lambda batch: batch < 99,
                            setup=lambda batch: prepared.append(batch))
        outcomes = [each.outcome for each in found.candidates]
        assert outcomes == ["out_of_memory", "valid", "valid", "out_of_memory"], found
        assert found.winner.parameters == {"batch": 16} and found.unit == "sample"
        assert abs(found.winner.joules / (0.008 * 420 / 16) - 1) < 0.02, found
        assert found.reference.parameters == {"batch": 4} and "2 GiB" in str(found)
        assert codes(found) == ["no_output"] and "amount of work" in found.warnings[0].message
    """
    python(on_board(program))


def test_a_wrong_output_never_wins(python):
    program = """
        outputs = {"plain": 1.0, "fast": float("nan"), "frugal": 1.01, "slow": 1.00001}
        def compute(way):
            run(way)
            return {"loss": outputs[way]}
        found = gpuerg.tune(compute, {"way": ["fast", "plain", "frugal", "slow"]})
        assert [c.outcome for c in found.candidates] == ["wrong_output", "valid"] * 2
        assert found.winner is found.reference and found.saving == 0
        assert "NaN" in found.candidates[0].message and "rtol" in found.candidates[2].message
        ways = {"way": ["plain", "frugal"]}
        for options in ({"rtol": 0.02}, {"check": lambda a, b: a["loss"] >= b["loss"]}):
            assert gpuerg.tune(compute, ways, **options).winner.parameters == {"way": "frugal"}
        for function in (lambda way: run(way) and None, lambda way: run(way) and len(calls)):
            found = gpuerg.tune(function, ways)
            assert codes(found) == ["no_output"] and found.winner.parameters == {"way": "frugal"}
    """
    python(on_board(program))


def test_tensors_are_compared_by_their_type_and_kept_from_later_calls(real_torch):
    real_torch("""
        from gpuerg._outputs import mismatch, snapshot
        def agree(output, expected):
            return mismatch(output, snapshot(expected), None, 0) is None
        x = torch.linspace(-1, 1, 101, requires_grad=True) * 2
        masked = x.masked_fill(x < -1, -torch.inf)
        for convert in (lambda t: t, lambda t: t.detach().numpy()):
            for right in (x, masked):
                assert agree(convert(right + 1e-5), convert(right))
                assert not agree(convert(right + 1e-2), convert(right))
            for wrong in (masked, x * torch.nan, x[1:]):
                assert not agree(convert(wrong), convert(x))
                assert not agree(convert(x), convert(wrong))
        assert agree((x + 1e-2).bfloat16(), x.bfloat16()) and not agree(x.bfloat16(), x)
        assert agree(x > 0, x > 0) and not agree(x > 0, x > 1) and not agree(None, x)
        buffer = torch.ones(3)
        kept = snapshot((buffer,))
        assert mismatch((buffer.zero_(),), kept, None, 0)
    """)


def test_a_limit_leaves_candidates_untried_and_says_so(python):
    program = """
        found = gpuerg.tune(lambda a, b: spend(2 + abs(a - 3) + abs(b - 5), 300) or 1,
                            {"a": range(10), "b": range(10)}, max_trials=40, finalists=1)
        assert sum(each.outcome == "valid" for each in found.candidates) == 40
        assert codes(found) == ["partial_search"] and found.winner.parameters == {"a": 3, "b": 5}
    """
    python(on_board(program))


def test_queued_work_is_measured_at_the_power_limit(python):
    program = """
        import torch
        stream = torch.cuda.current_stream(0)
        found = gpuerg.tune(lambda ms: stream.launch(ms / 1000), {"ms": [3, 2]}, check=False)
        assert found.winner.parameters == {"ms": 2}
        assert abs(found.winner.joules / found.winner.seconds / 380 - 1) < 0.02, found
    """
    python(program, FAKE_GPUS="limit=380,limiter=1")


def test_bad_requests_name_their_cause(python):
    program = """
        for parameters, options, cause in (
            ({}, {}, "values of each"),
            ({"way": "fast"}, {}, "needs a list"),
            ({"way": range(10**12)}, {}, "4096"),
            (dict.fromkeys("abc", range(99)), {}, "give fewer"),
            ({"way": [0]}, {"work": "way"}, "not over 0"),
            ({"way": [1]}, {"work": "x"}, "no parameter"),
            ({"way": [1]}, {"objective": "power"}, "one of"),
            ({"way": [1]}, {"rtol": -1}, "negative"),
            ({"way": [1]}, {"constraint": lambda way: 0}, "constraint"),
        ):
            with raises(ValueError, cause):
                gpuerg.tune(run, parameters, **options)
        assert not calls
        with raises(gpuerg.Error, "unexpected keyword argument 'manner'"):
            gpuerg.tune(run, {"manner": LOADS})
        def impatient(way):
            if len(calls) > 30:
                raise KeyboardInterrupt
            return run(way)
        with raises(KeyboardInterrupt, ""):
            gpuerg.tune(impatient, {"way": LOADS})
    """
    python(on_board(program))


def test_a_call_that_puts_off_its_work_is_refused(python):
    program = """
        def stream(way):
            yield run(way)
        async def serve(way):
            run(way)
        async def serve_stream(way):
            yield run(way)
        kinds = {stream: "generator", serve: "coroutine", serve_stream: "generator"}
        for function, kind in kinds.items():
            with raises(gpuerg.Error, kind):
                gpuerg.tune(function, {"way": LOADS}, check=False)
            with raises(TypeError, kind):
                gpuerg.bench(lambda: function("fast"))
    """
    python(on_board(program))


def test_do_bench_answers_as_tritons_autotuner_asks(python):
    program = """
        found = {way: gpuerg.do_bench(lambda: run(way), quantiles=(0.5, 0.2, 0.8)) for way in LOADS}
        assert min(found, key=found.get) == "frugal" and len(found["fast"]) == 3
        assert abs(gpuerg.do_bench(lambda: run("fast"), rep=100) / joules("fast") - 1000) < 20
    """
    python(on_board(program))
