"""Modules, operators and lines of unmodified programs, with real interpreters and real PyTorch.

GPUERG_TEST_PYTHONS lists further interpreters, with colons between them.
"""

import contextlib
import os
import shutil
import sqlite3
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from python.conftest import LEAKS_ALLOWED, RARE_COLLECTIONS, TORCH_PYTHON, sanitizer_settings

HERE = Path(__file__).resolve().parent
PYTHONS = [sys.executable, *filter(None, os.getenv("GPUERG_TEST_PYTHONS", "").split(":"))]

needs_torch = pytest.mark.skipif(not TORCH_PYTHON.exists(), reason="PyTorch is not installed")


@pytest.fixture
def profile(cupti):
    """The result of a program, which is recorded in run.db. `lines` has its marked lines."""
    packages = cupti.folder / "site-packages"
    packages.mkdir()
    shutil.copy(HERE / "launching.py", packages)

    def run(program, *options, python=sys.executable, name="train.py", newline=None):
        text = RARE_COLLECTIONS + "from launching import *\n" + textwrap.dedent(program)
        (cupti.folder / name).write_text(text, newline=newline)
        os.utime(cupti.folder / name, (0, 0))  # the simulated clock may be behind the real one
        marked = ((n, line.partition("# ")[2]) for n, line in enumerate(text.split("\n"), 1))
        run.lines = {mark: number for number, mark in marked if mark}
        leaks = LEAKS_ALLOWED if python == TORCH_PYTHON else {}
        settings = [
            f"PYTHONPATH={packages}",
            *map("=".join, (sanitizer_settings() | leaks).items()),
        ]
        words = ["env", *settings, "OMP_NUM_THREADS=1", python, "-B", name]
        return cupti.json("profile", "--record", "run.db", *options, "--", *words, timeout=400)

    return run


def calls(rows, key="name"):
    return {row[key]: row["calls"] for row in rows}


@pytest.mark.parametrize("python", PYTHONS)
def test_work_has_the_innermost_line_of_the_users_own(profile, cupti, python):
    program = """
        import threading
        def größe():
            launch()  # inner
        def produce():
            yield launch()  # generator
        for _ in range(3):
            größe()
        launch()  # top
        list(produce())
        exec("def made(): launch()"), made()  # generated
        thread = threading.Thread(target=größe)
        thread.start()
        thread.join()
        graph = Graph()
        graph.add("first")  # first
        graph.add("second")  # second
        graph.replay(5)
        """
    result = profile(program, python=python, name="größe.py")
    counts = {"inner": 4, "generator": 1, "top": 1, "generated": 1, "first": 5, "second": 5}
    assert calls(result["lines"], "line") == {profile.lines[m]: n for m, n in counts.items()}
    assert {row["file"] for row in result["lines"]} == {str(cupti.folder / "größe.py")}
    assert f"größe.py:{profile.lines['inner']} in größe" in calls(result["lines"])
    assert sum(row["joules"] for row in result["lines"]) == pytest.approx(result["work"]["joules"])
    assert "modules" not in result
    assert "in größe" in cupti("report", "--by", "line", "run.db").stdout


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_line_keeps_the_source_that_ran(profile, cupti, newline):
    program = """
        import os
        open("edited.py", "w").write("def run(launch): launch()")
        os.utime("edited.py", (4e9, 4e9))
        import edited
        if True:
        \tlaunch("größe"[:2]), dict(token="hf_0123456789\\"abcdef")
        edited.run(launch)
        """
    profile(program, newline=newline)
    (cupti.folder / "train.py").write_text("other\n" * 20)
    result = cupti.json("report", "run.db")
    sources = {Path(row["file"]).name: row["source"] for row in result["lines"]}
    assert sources == {"train.py": 'launch("größe"[:2]), dict(token="…")', "edited.py": None}
    assert b"0123456789" not in (cupti.folder / "run.db").read_bytes()
    assert sources["train.py"] in cupti("report", "--by", "line", "run.db").stdout


def test_names_can_be_turned_off(profile):
    result = profile("launch()", "--no-names")
    assert calls(result["kernels"]) == {"work": 1}
    assert "lines" not in result


def test_a_stack_deeper_than_the_limit_keeps_its_inner_frames(profile):
    program = """
        import sys
        sys.setrecursionlimit(5000)
        def descend(depth):
            return descend(depth - 1) if depth else launch()  # here
        descend(3000)
        """
    assert calls(profile(program)["lines"], "line") == {profile.lines["here"]: 1}


MODEL = """
    import copy, gc, os, torch, weakref
    from torch import nn
    from torch.utils.checkpoint import checkpoint
    kept = put_torch_on_the_gpu()
    class Block(nn.Module):
        def __init__(self):
            super().__init__()
            self.up, self.down = nn.Linear(4, 8), nn.Linear(8, 4)
        def forward(self, x):
            x = self.up(x)  # up
            return self.down(x.tanh())  # down
    class Net(nn.Module):
        def __init__(self):
            super().__init__()
            self.h = nn.ModuleList(Block() for _ in range(3))
            self.head = nn.Linear(4, 2, bias=False)
        def forward(self, x, run=lambda block, x: block(x)):
            for block in self.h:
                x = run(block, x)
            return self.head(x)  # head
    torch.manual_seed(0)
    net, x = Net(), torch.ones(5, 4, requires_grad=True)
    """


@needs_torch
def test_backward_work_belongs_to_its_forward_module_and_line(profile, cupti):
    program = """
    optimizer = torch.optim.Adam(net.parameters())
    for _ in range(2):
        optimizer.step(lambda: net(x).sum().backward())  # step
    """
    result = profile(MODEL + program, python=TORCH_PYTHON)
    # A layer has one product forward and two backward, and the net has 13 parameters.
    assert calls(result["phases"]) == {"forward": 14, "backward": 28, "optimizer": 26}
    assert calls(result["modules"]) == {
        **{"Net": 42, "Net.h.*": 36, "Net.h.*.up": 18, "Net.h.*.down": 18},
        **{"Net.head": 6, "Adam": 26},
    }
    assert calls(result["layers"])["Net.h.2.down"] == 6
    counts = {"up": 18, "down": 18, "head": 6, "step": 26}
    assert calls(result["lines"], "line") == {profile.lines[m]: n for m, n in counts.items()}
    head = next(row for row in result["modules"] if row["path"] == ["Net", "head"])
    assert head["backward_share"] == pytest.approx(2 / 3, abs=0.1)
    assert head["forward_share"] + head["backward_share"] == pytest.approx(1)
    assert calls(result["operators"], "signature")["aten::addmm(f32[8], f32[5,4], f32[4,8])"] == 6
    assert "f32[8], f32[5,4], f32[4,8]" in cupti("report", "--by", "operator", "run.db").stdout
    cupti("report", "-o", "saved.json", "run.db")
    assert "Net.h.*.down" in cupti("report", "--by", "module", "saved.json").stdout
    assert "Net.h.*.down" in cupti("compare", "--json", "saved.json", "run.db").stdout


@needs_torch
def test_what_programs_do_with_their_models(profile):
    program = """
    def again(block, x):
        return checkpoint(block, x, use_reentrant=False, early_stop=False)
    net(x, again).sum().backward()

    if os.fork() == 0:
        os._exit(int(nn.Tanh()(x).sum() == 0))
    assert os.wait()[1] == 0

    for index in range(20):
        short = nn.Sequential()
        short.add_module(f"only{index}", nn.Linear(4, 4))
        short(torch.ones(index + 1, 4))
        watch = weakref.ref(short)
        del short
        assert watch() is None
    assert gc.isenabled()

    class Wrapped(Net):
        pass
    torch.compile(Wrapped(), backend=lambda graph, _: launch("tuning") or graph)(x)

    from torch.distributed.algorithms._checkpoint.checkpoint_wrapper import checkpoint_wrapper
    nn.Sequential(*(checkpoint_wrapper(Block()) for _ in range(2)))(x)

    for rows in range(1, 21):
        torch.ones(rows, 7, dtype=torch.bfloat16) @ torch.ones(7, 1, dtype=torch.bfloat16)

    torch._foreach_norm = lambda grads, _: launch() or [each.norm() for each in grads]
    nn.utils.clip_grad_norm_(net.parameters(), 1, foreach=True)

    with torch.profiler.profile(record_shapes=True) as theirs:
        x.tanh()
    assert "aten::tanh" in [event.name for event in theirs.events()]
    """
    result = profile(MODEL + program, python=TORCH_PYTHON)
    assert "profiler_blinded" in [warning["code"] for warning in result["warnings"]]
    layers = calls(result["layers"])
    assert layers["Net.h.1.up"] == layers["Net.h.1.down"] == 4
    assert [layers[f"Sequential.only{index}"] for index in range(20)] == [1] * 20
    assert calls(result["modules"])["Sequential.*.up"] == 2
    assert (layers["Wrapped"], layers["(compiling)"]) == (7, 1)
    assert layers["(gradient clipping)"] == calls(result["phases"])["optimizer"] == 1
    operators = calls(result["operators"], "signature")
    assert operators["aten::mm(bf16[16,7], bf16[7,1])"] == 1
    assert operators["aten::mm(other shapes)"] == 4


@needs_torch
def test_a_compilers_trials_in_the_backward_pass_have_the_forward_line(profile):
    program = """
    class Tuned(torch.autograd.Function):
        forward = staticmethod(lambda _, x: x.clone())
        backward = staticmethod(
            lambda _, x: torch.compile(Block(), backend=lambda g, _: launch("tuning") or g)(x)
        )
    y = Tuned.apply(torch.ones(2, 4, requires_grad=True))  # forward
    y.backward(torch.ones(2, 4))
    """
    result = profile(MODEL + program, python=TORCH_PYTHON)
    assert calls(result["modules"])["(compiling)"] == 1
    assert calls(result["lines"], "line")[profile.lines["forward"]] == 1


@needs_torch
def test_a_loop_that_repeats_keeps_its_names_without_being_followed(profile, cupti):
    program = """
    def follows():
        return open(os.environ["GPUERG_INJECT_LOG"]).read().count("no longer followed")
    def step(model, rows=2):
        model(torch.ones(rows, 4, requires_grad=True)).sum().backward()  # step
    class Twin(Net):
        pass
    twin = Twin()
    for model, rows, rests in ((net, 2, 1), (twin, 2, 2), (twin, 5, 2)):
        for index in range(250 if rows == 2 else 3):
            step(model, rows)
            if model is net and index == 200:
                theirs = torch.profiler.profile().__enter__()
            elif model is net and index == 201:
                theirs.__exit__(None, None, None)
        assert follows() == rests
    """
    cupti.env["GPUERG_INJECT_LOG"] = str(cupti.folder / "inject.log")
    result = profile(MODEL + program, python=TORCH_PYTHON)
    assert "profiler_blinded" in [warning["code"] for warning in result["warnings"]]
    layers = calls(result["layers"])
    assert (layers["Net"], layers["Net.h.0.up"], layers["Twin.h.1.up"]) == (250 * 21, 750, 759)
    assert calls(result["phases"]) == {"forward": 503 * 7, "backward": 503 * 14}
    operators = calls(result["operators"], "signature")
    assert operators["aten::addmm(f32[4], f32[2,8], f32[8,4])"] == 1500
    assert operators["aten::addmm(f32[4], f32[5,8], f32[8,4])"] == 9
    # Each change is noticed within its first operator, which so lacks some names.
    assert (operators[""], layers["(no module)"]) == (2, 4)


@needs_torch
def test_operators_are_followed_only_near_the_traced_time(profile, cupti):
    (cupti.folder / "model.py").write_text(COMPILED)
    os.utime(cupti.folder / "model.py", (0, 0))
    program = """
    import model, time
    os.environ["TORCHINDUCTOR_CACHE_DIR"] = os.path.abspath("cache")
    start = time.monotonic()
    net(x)
    time.sleep(1)
    assert "not followed until" in open(os.environ["GPUERG_INJECT_LOG"]).read()
    put_inductor_on_the_gpu()
    compiled = torch.compile(type("Compiled", (model.Net,), {})())
    with torch.no_grad():
        compiled(x)
    time.sleep(start + 995 - time.monotonic())
    loss = net(x).sum()
    time.sleep(10)
    loss.backward()
    with torch.no_grad():
        compiled(x)
    """
    cupti.env["GPUERG_INJECT_LOG"] = str(cupti.folder / "inject.log")
    result = profile(MODEL + program, "--delay", "1000s", python=TORCH_PYTHON)
    layers = calls(result["layers"])
    assert (layers["Net"], layers["Net.h.1.up"], layers["Compiled.h.1.up"]) == (14, 2, 1)
    assert calls(result["phases"])["backward"] == 14


@needs_torch
def test_a_graph_that_is_captured_before_the_traced_time_has_all_its_names(profile):
    program = """
    import launching, time
    start = time.monotonic()
    net(x)
    time.sleep(1)
    block, graph = Block(), Graph()
    stream = create("cuStreamCreateWithPriority", 1, 0)
    launching.launch = lambda name, _: call(
        "cuLaunchKernel", kernel(name), *[1] * 6, 0, stream, None, None
    )
    call("cuStreamBeginCapture_v2", stream, 0)
    block(x).sum().backward()
    call("cuStreamEndCapture", stream, byref(graph.handle))
    time.sleep(start + 101 - time.monotonic())
    graph.replay(5)
    """
    result = profile(MODEL + program, "--delay", "100s", python=TORCH_PYTHON)
    expected = {"Block": 30, "Block.up": 15, "Block.down": 15, "(untraced)": 1}
    assert calls(result["layers"]) == expected


COMPILED = """\
import torch
from torch import nn
class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm, self.up = nn.LayerNorm(4), nn.Linear(4, 4, bias=False)
    def forward(self, x):
        y = self.norm(x + 1)
        return self.up(y)
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.h = nn.ModuleList(Block() for _ in range(2))
    def forward(self, x):
        for block in self.h:
            x = block(x)
        return x
"""


@needs_torch
def test_compiled_kernels_keep_their_modules_and_lines(profile, cupti):
    for name, text in (("model.py", COMPILED), ("edited.py", "\n" + COMPILED)):
        (cupti.folder / name).write_text(text)
        os.utime(cupti.folder / name, (0, 0))
    program = """
        import os
        os.environ["TORCHINDUCTOR_CACHE_DIR"] = os.path.abspath("cache")
        import edited, model, torch
        put_inductor_on_the_gpu()
        x = torch.ones(3, 5, 4, requires_grad=True)
        for source, cache_hits in ((model, 0), (model, 1), (edited, 1)):
            torch.compiler.reset()
            torch.compile(source.Net())(x).sum().backward()
            assert torch._dynamo.utils.counters["aot_autograd"]["autograd_cache_hit"] == cache_hits

        regional, called = (type(name, (model.Net,), {})() for name in ("Regional", "Global"))
        for block in regional.h:
            block.compile()
        with torch.no_grad():
            regional(x)
            torch.compile(lambda: called(x))()
            torch.compile(torch.nn.Sequential(torch.nn.LayerNorm(4)))(x)  # whole

            del torch._inductor.codegen.wrapper.PythonWrapperCodegen.make_comment
            torch._inductor.ir.ExternKernel.codegen_comment = lambda *_, **__: None
            assert torch.compile(lambda x: x @ x)(torch.ones(2, 2)).sum() == 8  # unknown
        """
    result = profile(program, python=TORCH_PYTHON)
    (warning,) = (each for each in result["warnings"] if each["code"] == "names_unknown")
    assert "make_comment" in warning["message"]
    lines = [row for row in result["lines"] if not row["file"].endswith("train.py")]
    outer = [row for row in result["lines"] if row not in lines]
    assert calls(outer, "line") == {profile.lines["whole"]: 1, profile.lines["unknown"]: 1}
    layers, modules = calls(result["layers"]), calls(result["modules"])
    for index in range(2):
        assert layers[f"Net.h.{index}.up"] == 3 * 3
        for root in ("Regional", "Global"):
            assert layers[f"{root}.h.{index}.up"] == layers[f"{root}.h.{index}.norm"] == 1
    assert layers["Sequential.0"] == 1
    assert modules["Net.h.*.up"] + modules["Net.h.*.norm"] == modules["Net"]
    norms = modules["Net.h.*.norm"] // 3
    assert calls(lines) == {
        "model.py:8 in Block.forward": 2 * norms + 4,
        "model.py:9 in Block.forward": 2 * 6 + 4,
        "edited.py:9 in Block.forward": norms,
        "edited.py:10 in Block.forward": 6,
    }
    assert {row["source"] for row in lines} == {"y = self.norm(x + 1)", "return self.up(y)"}
    assert all(0 < row["backward_share"] < 1 for row in lines)


def compile_c(folder, text, *options):
    if not shutil.which("cc"):
        pytest.skip("no C compiler is installed")
    (folder / "source.c").write_text(text)
    subprocess.run(["cc", "source.c", *options], cwd=folder, check=True)


def test_an_unknown_pytorch_is_left_alone(profile, cupti):
    source = "unsigned long aoti_torch_abi_version(void) { return 3UL << 56; }"
    compile_c(cupti.folder, source, "-shared", "-Wl,-soname,libtorch_cpu.so", "-o", "torch.so")
    result = profile("ctypes.CDLL('./torch.so'); launch()  # here")
    assert "names_unknown" in [warning["code"] for warning in result["warnings"]]
    assert calls(result["lines"], "line") == {profile.lines["here"]: 1}


NATIVE = r"""
int cuInit(), cuDevicePrimaryCtxRetain(), cuCtxPushCurrent_v2(), cuModuleLoadDataEx();
int cuModuleGetFunction(), cuLaunchKernel(), cuCtxSynchronize();
void *context, *module, *kernel, *ptx = ".version 7.0\n.target sm_50\n.entry work() { ret; }\n";
static inline __attribute__((always_inline)) void work(void) { /* as nvcc's stub is named */
    cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, 0L, 0L, 0L);
}
__attribute__((noinline)) void solve(void) {
    work();
    work();
    cuCtxSynchronize();
}
int main(void) {
    cuInit(0), cuDevicePrimaryCtxRetain(&context, 0), cuCtxPushCurrent_v2(context);
    cuModuleLoadDataEx(&module, ptx, 0, 0L, 0L);
    cuModuleGetFunction(&kernel, module, "work");
    for (int i = 0; i < 3; i++) {
        solve();
        work();
    }
    return cuCtxSynchronize();
}"""


@pytest.mark.parametrize(
    ("option", "expected"),
    [
        ("-g", {"source.c:9 in solve": 3, "source.c:10 in solve": 3, "source.c:19 in main": 3}),
        ("-g0", {"solve in solver": 6, "main in solver": 3}),
    ],
)
def test_a_native_program_gives_its_function_and_line(cupti, option, expected):
    if sanitizer_settings():
        pytest.skip("the program is not built with the sanitizers")
    driver = cupti.build / "tests" / "fakes" / "cuda" / "libcuda.so.1"
    compile_c(cupti.folder, NATIVE, "-std=gnu11", "-O2", option, driver, "-o", "solver")

    def lines(saved_at):
        os.utime(cupti.folder / "source.c", (0, saved_at))
        return cupti.json("profile", "--", "./solver")["lines"]

    os.utime(cupti.folder / "solver", (0, 2000))
    rows = lines(saved_at=1000)
    assert calls(rows) == expected
    assert {row["source"] for row in rows} == {"work();" if option == "-g" else None}
    assert {row["source"] for row in lines(saved_at=3000)} == {None}


def test_the_example_from_an_h100_has_all_names(gpuerg):
    result = gpuerg.json("report", HERE.parents[1] / "examples" / "h100-training.db")
    for table in ("phases", "modules", "operators", "lines"):
        unnamed = sum(row["joules"] for row in result[table] if row["name"].startswith("(no "))
        assert unnamed < 0.01 * result["work"]["joules"]
    head = next(row for row in result["modules"] if row["name"] == "GPT.lm_head")
    line = result["lines"][0]
    source = (HERE.parents[1] / "examples" / "train.py").read_text().splitlines()
    assert "self.lm_head(x)" in source[line["line"] - 1]
    assert line["source"] == source[line["line"] - 1].strip()
    # At start-up, the module also has the copy of its weights.
    assert line["step_joules"] == pytest.approx(head["step_joules"])


def test_rows_have_their_part_of_the_step(gpuerg):
    example = HERE.parents[1] / "examples" / "h100-training.db"
    result = gpuerg.json("report", example)
    step = result["steady_step"]
    for table in ("kernels", "phases", "operators", "lines"):
        joules = sum(row["step_joules"] for row in result[table])
        assert joules == pytest.approx(step["kernel_joules"])
    assert {row["step_joules"] for row in result["ranges"]} == {None}
    # It runs once in each of the 20 steps.
    line = result["lines"][0]
    assert line["step_joules"] == pytest.approx(line["joules"] / 20, rel=0.02)
    share = f"{100 * line['step_joules'] / step['joules']:.1f}%"
    text = gpuerg("report", example).stdout
    assert f"{line['name']} {share} {line['source']}" in " ".join(text.split())
    # GPT's own work is the loss. The blocks' is in their children.
    own = text.split("Hottest modules")[1].splitlines()[1:4]
    lines = {row["line"]: row["step_joules"] / step["joules"] for row in result["lines"]}
    assert [row.split() for row in own[:2]] == [
        ["GPT.lm_head", f"{lines[50]:.1%}"],
        ["GPT", f"{lines[51]:.1%}"],
    ]
    assert "_tn_align1> " in text and "<direct_copy_kernel_cuda, …> " in text


def test_xla_names_its_operations(cupti, program):
    ranges = ["Thunk:#name=jit(f)/dot[a=(1,2)],hlo_op=gemm.1#", "Thunk:#hlo_op=copy.2,id=7#"]
    steps = [f"push:{name} kernel:k:0.002:100 pop" for name in ranges]
    result = cupti.json("profile", *program(" ".join(["push:step", *steps])))
    assert calls(result["operators"]) == {"jit(f)/dot[a=(1,2)]": 1, "copy.2": 1}


def test_a_compilers_trials_get_no_advice(gpuerg):
    path = shutil.copy(HERE.parents[1] / "examples" / "h100-training.db", gpuerg.folder)
    assert "unaligned_matmul" in gpuerg("advise", path).stdout
    with contextlib.closing(sqlite3.connect(path)) as database, database:
        database.execute("UPDATE labels SET name = '(compiling)' WHERE name = 'GPT\nlm_head'")
    assert "unaligned_matmul" not in gpuerg("advise", path).stdout
