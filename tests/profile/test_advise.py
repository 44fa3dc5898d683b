"""Each kind of waste is found where it is planted, and not in its mended twin."""

import csv
import lzma
import sqlite3
from pathlib import Path

import pytest
from support.results import edit

TRAINER = Path(__file__).parents[3] / "shared" / "traces" / "h100-trainer" / "gpt2.db.xz"
EXAMPLE = Path(__file__).parents[2] / "examples" / "h100-training.db"
PRODUCT = "kernel:nvjet_tst_192x64:0.004:400"  # a narrow tile, since it draws as the others do
UNALIGNED = "kernel:cutlass_75_tensorop_bf16_s1688gemm_bf16_128x128_tn_align{}:0.004:400"


def pointwise(*names):
    return " ".join(f"kernel:_ZN2at6native18elementwise_kernel{name}:0.001:400" for name in names)


def loop(step, count=100):
    return f"repeat:{count} {step} end sync"


# A step that wastes, and its twin.
PAIRS = {
    "idle_gaps": (f"{PRODUCT} sync sleep:0.01", PRODUCT),
    "launch_bound": ("repeat:8 kernel:k:0.0002:50 sync sleep:0.0003 end", "kernel:k:0.004:400"),
    "no_tensor_cores": (
        "kernel:sm80_xmma_gemm_f32f32_f32f32_f32_nn_ffma:0.004:400",
        "kernel:sm90_xmma_gemm_f32f32_tf32f32_f32_nn:0.004:400",
    ),
    "unaligned_matmul": (UNALIGNED.format(1), UNALIGNED.format(16)),
    "unfused_attention": (
        f"{PRODUCT} {pointwise('Mul')} kernel:softmax_warp_forward:0.002:400 {PRODUCT}",
        f"{PRODUCT} kernel:cunn_SoftMaxForward_LogSoftMax:0.002:400 {PRODUCT}",
    ),
    "unfused_optimizer": (
        f"{PRODUCT} {pointwise('lerp', 'sqrt', 'addcdiv')}",
        f"{PRODUCT} kernel:multi_tensor_apply_kernel_FusedAdam:0.003:400",
    ),
    "unfused_elementwise": (
        f"{PRODUCT} {pointwise('pow', 'Mul', 'tanh', 'add')}",
        f"{PRODUCT} {pointwise('Gelu', 'Gelu', 'Gelu')}",
    ),
    "slow_copies": (f"{PRODUCT} kernel:nchwToNhwcKernel:0.002:400", PRODUCT),
}


@pytest.fixture
def findings(cupti, program):
    def find(steps, *options):
        (cupti.folder / "a.db").unlink(missing_ok=True)
        cupti("profile", "--record", "a.db", *options, *program(steps))
        return cupti.json("advise", "a.db")["findings"]

    return find


def codes(found):
    return [each["code"] for each in found if each["code"] != "startup"]


@pytest.mark.parametrize("code", PAIRS)
def test_planted_waste_is_found_and_its_twin_has_none(findings, code):
    wasteful, mended = PAIRS[code]
    count = 400 if code == "launch_bound" else 100  # so that no single wait is 3% of its energy
    assert codes(findings(loop(wasteful, count))) == [code]
    assert codes(findings(loop(mended))) == []


def test_waits_cost_the_idle_power_and_start_up_is_apart(cupti, findings):
    steps = f"upload:1024 sync sleep:3 {loop(f'{PRODUCT} sync sleep:0.03')} sleep:1"
    found = {each["code"]: each for each in findings(steps)}
    idle_watts = cupti.json("report", "a.db")["idle_watts"]
    assert found["startup"]["seconds"] == pytest.approx(4, abs=0.3)
    assert found["idle_gaps"]["seconds"] == pytest.approx(3, abs=0.15)
    for each in found.values():
        assert each["joules"] == pytest.approx(idle_watts * each["seconds"], rel=0.05)


def test_waits_in_the_first_step_are_start_up_and_early_ones_in_later_steps_are_not(findings):
    first = " ".join(f"{PRODUCT} sync sleep:0.2" for _ in range(3))
    assert codes(findings(f"{first} {loop(f'{PRODUCT} kernel:k:0.004:400', 10)}")) == []
    [waits] = findings(loop(f"{PRODUCT} kernel:k:0.004:400 sync sleep:0.03", 300))
    assert waits["code"] == "idle_gaps" and waits["count"] >= 298


def test_products_in_fp64_are_no_waste(findings):
    kernels = ("cutlass_80_tensorop_d884gemm_64x32_16x4_nn_align1", "_Z12dgrad_engineIdLi128EE")
    assert codes(findings(loop(" ".join(f"kernel:{name}:0.004:400" for name in kernels)))) == []


def test_a_normalisation_is_fused_with_its_neighbours_unless_a_compiler_has_done_so(findings):
    norm = "kernel:vectorized_layer_norm_kernel:0.001:400"
    [found] = findings(loop(f"{PRODUCT} {pointwise('add')} {norm}", 300))
    assert found["code"] == "unfused_elementwise" and "compile" in found["change"]
    assert found["seconds"] == pytest.approx(0.6, rel=0.01)
    fused = "kernel:triton_red_fused_native_batch_norm_backward_0:0.002:400"
    assert codes(findings(loop(f"{PRODUCT} {norm} {PRODUCT} {fused} {pointwise('add')}"))) == []


def test_work_on_a_few_numbers_makes_no_chain(findings):
    small = pointwise("add", "sqrt").replace("0.001", "0.00001")
    assert codes(findings(loop(f"{PRODUCT} {pointwise('Gelu', 'Gelu')} {small}"))) == []


def test_a_softmax_is_attention_only_if_it_feeds_a_product(findings):
    softmax, back = (f"kernel:softmax_warp_{way}:0.002:400" for way in ("forward", "backward"))
    many = f"repeat:40 {pointwise('sin')} end"
    step = f"{PRODUCT} {many} {softmax} {PRODUCT} {softmax} {back}"
    assert codes(findings(loop(step, 20))) == []


def attention(product):
    """Its quickest pass over the scores takes 2 ms, and the cast is one of the values."""
    scale = "kernel:elementwise_kernel_Mul:0.002:400"
    passes = f"{scale} kernel:softmax_warp_forward:0.003:400 {pointwise('copy_kernel_cuda')}"
    return loop(f"kernel:{product} {passes} kernel:{product} kernel:k:0.001:400", 300)


@pytest.mark.parametrize(("product_seconds", "spared"), [(0.004, 0.001), (0.0005, 0.0005)])
def test_attentions_products_are_spared_half_a_pass_each(findings, product_seconds, spared):
    [found] = findings(attention(f"nvjet_tst_192x64:{product_seconds}:400"))
    assert found["code"] == "unfused_attention" and found["count"] == 300 * 5
    assert found["seconds"] == pytest.approx(300 * (0.006 + 2 * spared), rel=0.01)
    assert 0.95 * found["joules"] < found["saving_joules"] <= found["joules"]


def test_attentions_products_keep_what_they_draw_beyond_a_pass(findings):
    product = "kernel:nvjet_tst_192x64:1:500"
    step = f"{product} kernel:softmax_warp_forward:1:200 {product} kernel:k:0.5:100"
    [found] = findings(loop(step, 10))
    pass_watts = (found["joules"] - 10 * 300) / 20
    assert found["saving_joules"] == pytest.approx(20 * pass_watts, rel=0.05)


def test_what_attention_spares_a_product_is_not_promised_again(findings):
    seconds = {each["code"]: each["seconds"] for each in findings(attention("sgemm:0.004:400"))}
    expected = {"unfused_attention": 300 * 0.008, "no_tensor_cores": 300 * 0.006}
    assert seconds == pytest.approx(expected, rel=0.01)


def test_xlas_kernels_are_a_softmax_only_in_a_program_with_its_attention(findings):
    def step(einsum):
        product = "kernel:gemm_fusion_dot_1:0.004:400"
        named = f"push:Thunk:#name=jit(f)/vmap({einsum})/dot_general,hlo_op=dot.1# {product} pop"
        softmax = "kernel:fusion_2:0.002:400 kernel:fusion_3:0.003:400"
        other = "kernel:loop_add_fusion_4:0.002:400"
        return loop(
            f"{named} {other} {product} {softmax} {product} {other} kernel:fusion_5:0.002:400"
        )

    [found] = findings(step("BNTS,BSNH->BTNH"))
    assert found["code"] == "unfused_attention" and "cudnn" in found["change"]
    assert found["seconds"] == pytest.approx(100 * 0.007, rel=0.01)
    assert codes(findings(step("BTD,DF->BTF"))) == []


def test_the_passes_of_a_cross_entropy_are_found(findings):
    forward, backward = (
        f"kernel:cunn_SoftMax{way}_LogSoftMax:0.002:400" for way in ("Forward", "Backward")
    )
    loss = f"{pointwise('copy_kernel_cuda')} {forward} kernel:nll_loss_forward:0.00002:400"
    [found] = findings(loop(f"{PRODUCT} {loss} {pointwise('FillFunctor')} {backward}", 300))
    assert found["code"] == "unfused_elementwise" and "Wrap the loss" in found["change"]
    assert found["seconds"] == pytest.approx(300 * 0.00602, rel=0.01)


def test_a_normalisation_is_found_next_to_a_chain_and_to_a_far_shorter_pass(findings):
    norm = "kernel:batch_norm_backward_kernel:0.015:400"
    step = f"{PRODUCT} {pointwise('relu')} {norm} {PRODUCT} {pointwise('a', 'b', 'c')} {norm}"
    [norms] = [each for each in findings(loop(step)) if "normalisations" in each["message"]]
    assert norms["seconds"] == pytest.approx(100 * 0.031, rel=0.01)


def test_what_a_compiler_tries_out_is_start_up(cupti, findings):
    """It takes longer than the steps, and is neither unaligned work nor waits between steps."""
    tried = f"repeat:30 {UNALIGNED.format(1)} end sync sleep:2"
    step = f"{PRODUCT} kernel:k:0.001:400"
    found = findings(f"{tried} {UNALIGNED.format(2)} sync sleep:1 {loop(step, 20)}")
    assert [each["code"] for each in found] == ["startup"]
    assert cupti.json("report", "a.db")["steady_step"]["repeats"] == 20


def test_a_long_phase_before_the_steps_is_judged(findings):
    phase = loop(UNALIGNED.format(1).replace("0.004", "0.04"), 300)
    step = "kernel:a:0.04:400 kernel:b:0.04:400"
    assert codes(findings(f"{phase} {loop(step, 200)}")) == ["unaligned_matmul"]


def test_without_a_step_loading_and_compiling_are_start_up(findings):
    loading = "repeat:100 upload:1024 sync sleep:0.005 end"
    work = f"{loop(PRODUCT)} sleep:1 {loop('kernel:compiled:0.004:400')}"
    assert codes(findings(f"{loading} {work}")) == []


def test_only_training_is_told_of_trainers_and_only_inference_of_generate(findings):
    step = f"upload:1024 {PAIRS['launch_bound'][0]} {pointwise('add')} sync sleep:0.002"
    for backward, is_training in (("", False), ("kernel:tanh_backward:0.0002:50", True)):
        found = {each["code"]: each["change"] for each in findings(loop(f"{backward} {step}"))}
        assert ("Trainer" in found["idle_gaps"]) == is_training
        assert ("generate(" in found["launch_bound"]) != is_training


@pytest.mark.parametrize("upload", ["", "upload:1024"])
def test_only_a_step_that_uploads_is_told_of_a_loader(findings, upload):
    step = f"{upload} {PRODUCT} {pointwise('tanh_backward')} sync sleep:0.01"
    [found] = findings(f"upload:1024 {PRODUCT} sync {loop(step)}")
    assert found["code"] == "idle_gaps" and found["seconds"] == pytest.approx(1, rel=0.05)
    assert ("DataLoader" in found["change"]) == bool(upload)


@pytest.mark.parametrize("tried_out", ["", "repeat:40 kernel:tried:0.05:400 end sync sleep:40"])
def test_a_program_that_has_a_graph_is_not_told_to_make_one(cupti, findings, tried_out):
    step = f"{PAIRS['launch_bound'][0]} {PRODUCT}"
    findings(f"{tried_out} {loop(step, 300)}")
    long = "end_seconds - start_seconds BETWEEN 0.001 AND 0.01"
    edit(cupti.folder / "a.db", f"UPDATE launches SET in_graph = 1 WHERE {long}")
    found = cupti.json("advise", "a.db")["findings"][-1]
    assert found["code"] == "launch_bound" and "the rest of the step" in found["change"]


def name_all(recording, module, operator):
    edit(
        recording,
        f"INSERT INTO labels VALUES (900, 'site', '{module}'), (901, 'site', '{operator}')",
    )
    edit(recording, "REPLACE INTO sites VALUES (1, 0, 900, 901, 0, 0)")
    edit(recording, "UPDATE launches SET site = 1")


def test_names_tell_a_slow_host_from_a_loader(cupti, findings):
    assert codes(findings(loop(f"{PRODUCT} sync sleep:0.003"))) == ["idle_gaps"]
    name_all(cupti.folder / "a.db", "Net\nlayers\n*3\nmlp", "aten::mm")
    assert codes(cupti.json("advise", "a.db")["findings"]) == ["launch_bound"]


@pytest.mark.parametrize(
    ("operator", "expected"),
    [
        ("aten::baddbmm", ["unfused_attention"]),
        ("aten::addmm", []),
        ("aten::cudnn_convolution", []),
    ],
)
def test_a_softmax_between_layers_with_weights_is_no_attention(cupti, findings, operator, expected):
    """As at the end of a classifier, whose next call follows."""
    findings(loop(f"{PRODUCT} {PRODUCT} kernel:cunn_SoftMaxForward:0.002:400"))
    name_all(cupti.folder / "a.db", "Net", operator)
    assert codes(cupti.json("advise", "a.db")["findings"]) == expected


def test_an_unaligned_convolution_needs_another_layout(cupti, findings):
    findings(loop(UNALIGNED.format(1), 300))
    name_all(cupti.folder / "a.db", "Net", "aten::convolution_backward")
    [found] = cupti.json("advise", "a.db")["findings"]
    assert found["code"] == "unaligned_matmul" and "NHWC" in found["change"]


def test_a_saving_is_also_a_part_of_the_work(cupti, findings):
    start_up, work = findings(f"upload:1024 sync sleep:9 {loop(UNALIGNED.format(1))}")
    assert start_up["work_saving_share"] is None and work["saving_share"] < 0.2
    assert work["work_saving_share"] == pytest.approx(0.6, rel=0.05)
    assert "% without its start-up)" in cupti("advise", "a.db").stdout


def test_chains_of_cupy_are_found(findings):
    names = ("multiply", "add", "tanh")
    chain = " ".join(f"kernel:cupy_{name}__float32_float32:0.001:400" for name in names)
    assert codes(findings(loop(f"{PRODUCT} {chain}"))) == ["unfused_elementwise"]


def test_saving_the_weights_at_the_end_is_no_wait_between_steps(findings):
    saving = "repeat:100 upload:1024 sync sleep:0.005 end"
    assert codes(findings(f"{loop(f'{PRODUCT} kernel:k:0.004:400')} {saving}")) == []


def test_a_transfer_counts_only_while_no_kernel_runs(cupti, findings):
    findings(loop(f"upload:1024 sync sleep:0.003 {PRODUCT} {PRODUCT} sync"))
    lengthen = "UPDATE launches SET end_seconds = start_seconds + {} WHERE bytes > 0"
    for seconds in (0.003, 0.009):
        edit(cupti.folder / "a.db", lengthen.format(seconds))
        [found] = cupti.json("advise", "a.db")["findings"]
        assert found["code"] == "slow_copies" and found["seconds"] == pytest.approx(0.3, rel=0.1)
    edit(
        cupti.folder / "a.db",
        "UPDATE launches SET start_seconds = start_seconds + 0.0035 WHERE bytes > 0",
    )
    assert codes(cupti.json("advise", "a.db")["findings"]) == ["idle_gaps"]


# A fake kernel spends all its power on tensor cores or arithmetic if it is named so, else on DRAM.
@pytest.mark.parametrize(
    ("names", "by_name", "counted"),
    [
        (["sgemm_arithmetic"], 0.75, 0.75),
        (["sgemm_skinny"], 0.75, 0),
        (["sgemm_tensor"], 0.75, 0),
        (["my_matmul_arithmetic"], 0, 0.75),
        (["my_dgemm_arithmetic"], 0, 0),
        (["tensorop_s1688gemm_align1"], 0.6, 1 - 400 / 82e-9 / 4 / 1.98e9 / 0.8),
        ([f"vectorized_elementwise_kernel_{n}" for n in ("a", "b", "arithmetic")], 2 / 3, 4 / 9),
    ],
)
def test_counters_overrule_names(cupti, findings, names, by_name, counted):
    cupti.use_fakes("nvml", "cuda", "cupti", gpus="name=NVIDIA H100 80GB HBM3,counters")
    step = " ".join(f"kernel:{name}:0.004:400" for name in names)
    found = findings(loop(f"{step} {PRODUCT} sync", 200), "--counters", "auto")
    text = cupti("advise", "a.db").stdout
    edit(cupti.folder / "a.db", "DELETE FROM counts")
    plain = cupti.json("advise", "a.db")["findings"]
    for listed, share in ((found, counted), (plain, by_name)):
        saving = sum(each["saving_joules"] for each in listed if each["code"] != "startup")
        assert saving / (200 * len(names) * 0.004 * 520) == pytest.approx(share, abs=0.04)
    assert ("Counted:" in text) == (counted > 0)
    assert all(each["tensor_use"] is None for each in plain)


def test_a_replay_is_no_wait(findings):
    assert codes(findings(loop(f"{PRODUCT} {PRODUCT} sync", 600), "--replay")) == []


def test_gaps_within_a_graph_are_no_finding(cupti, findings):
    assert codes(findings(loop(PAIRS["launch_bound"][0], 300))) == ["launch_bound"]
    with sqlite3.connect(cupti.folder / "a.db") as database:
        database.execute("UPDATE launches SET in_graph = 1")
    database.close()
    assert cupti.json("advise", "a.db")["findings"] == []


def test_lost_launches_are_no_waits(cupti, findings):
    assert codes(findings(loop(PAIRS["idle_gaps"][0]))) == ["idle_gaps"]
    with sqlite3.connect(cupti.folder / "a.db") as database:
        database.execute("REPLACE INTO metadata VALUES ('dropped_launches', 9)")
    database.close()
    assert cupti.json("advise", "a.db")["findings"] == []


def test_no_joule_is_promised_twice_and_every_view_agrees(cupti, findings):
    step = " ".join(f"push:{code} {PAIRS[code][0]} pop" for code in PAIRS)
    found = findings(loop(step, 30))
    result = cupti.json("report", "a.db")
    assert len(found) > 3 and result["findings"] == found
    assert cupti.json("report", "--by", "launch", "a.db")["findings"] == found
    assert sum(each["joules"] for each in found) <= result["joules"]
    savings = [each["saving_joules"] for each in found]
    assert savings == sorted(savings, reverse=True)
    for each in found:
        assert each["min_saving_joules"] < each["saving_joules"] < each["max_saving_joules"]
        assert each["saving_joules"] <= each["joules"]
    [plain] = [each for each in found if each["code"] == "no_tensor_cores"]
    assert plain["range"] == "no_tensor_cores" and plain["changes_results"]
    assert "set_float32_matmul_precision" in plain["change"]
    rows = csv.DictReader(cupti("advise", "--format", "csv", "a.db").stdout.splitlines())
    assert [row["code"] for row in rows] == [each["code"] for each in found]
    assert cupti("advise", "a.db").stdout.count("saves about") == len(found)
    assert cupti("report", "a.db").stdout.count("saves about") == 3


def test_the_evidence_shows_the_error_that_widens_its_range(gpuerg):
    startup, *found = gpuerg.json("advise", EXAMPLE)["findings"]
    assert startup["joules_error"] is None and "±" not in startup["message"]
    assert any(each["max_saving_joules"] > each["joules"] for each in found)
    for each in found:
        assert each["max_saving_joules"] <= each["joules"] + each["joules_error"]
        assert each["message"].endswith(f" J ± {each['joules_error']:#.4g} J")


def test_a_tuned_program_is_told_so(cupti, findings):
    assert findings(loop(PRODUCT, 1000)) == []
    assert "No findings" in cupti("advise", "a.db").stdout


def test_what_has_no_kernels_is_refused(cupti, program):
    cupti("run", "--record", "a.db", "-o", "a.json", *program(PRODUCT))
    assert "has no kernels" in cupti("advise", "a.db", status=1).stderr
    assert "is a saved result" in cupti("advise", "a.json", status=1).stderr


@pytest.mark.skipif(not TRAINER.exists(), reason="the trace is absent")
def test_a_real_training_run(gpuerg):
    (gpuerg.folder / "a.db").write_bytes(lzma.decompress(TRAINER.read_bytes()))
    findings = gpuerg.json("advise", "a.db")["findings"]
    places = {each["code"]: each["range"] for each in reversed(findings)}
    assert places["unaligned_matmul"].endswith("lm_head") and "mlp" in places["unfused_elementwise"]
    # Mending them by hand saved 4.7 J and 2.1 J for each 4,096 tokens. The run has 300 times that.
    savings = {each["code"]: each["saving_joules"] / 300 for each in reversed(findings)}
    assert savings["unfused_elementwise"] == pytest.approx(4.7, rel=0.3)
    assert savings["unaligned_matmul"] == pytest.approx(2.1, rel=0.3)
    found = codes(findings)
    assert set(found[:2]) == {"unfused_elementwise", "unaligned_matmul"}
    assert not {"no_tensor_cores", "unfused_attention", "unfused_optimizer"} & set(found)


def test_a_real_first_step_is_start_up(gpuerg):
    """Its later steps leave the GPU no time to wait."""
    findings = gpuerg.json("advise", EXAMPLE)["findings"]
    found = codes(findings)
    assert found[0] == "unaligned_matmul" and not {"idle_gaps", "launch_bound"} & set(found)
    assert "50257" in findings[1]["signature"]


def test_a_real_decoder_in_a_graph_wastes_nothing(gpuerg):
    text = gpuerg("advise", EXAMPLE.with_name("h100-decoder.db")).stdout
    assert "No findings in the work itself" in text and text.count("saves about") == 1
