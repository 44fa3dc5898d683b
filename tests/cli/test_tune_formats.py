"""T1 problems in, and T4 results out."""

import copy
import importlib.util
import json
import struct
from pathlib import Path

import pytest
from cli.test_tune import EXAMPLES

SOURCE = """
kernel void shift(global float *out, global const float *in, float2 by, local float *spare) {
    if (get_global_size(0) != 256 / ITEMS || get_local_size(0) != BLOCK || in[3] != 3)
        return;
    for (int k = 0; k < ITEMS; k++) {
        int i = get_global_id(0) * ITEMS + k;
        out[i] = (REAL)(in[i] + by.y);
    }
}
"""
PROBLEM = {
    "ConfigurationSpace": {
        "TuningParameters": [
            {"Name": "BLOCK", "Type": "int", "Values": "[2**i for i in range(5, 7)]"},
            {"Name": "ITEMS", "Type": "uint", "Values": "list(range(1, 3))"},
            {"Name": "REAL", "Type": "string", "Values": "['float', 'int', 'nonsense']"},
        ],
        "Conditions": [
            {"Parameters": ["BLOCK", "ITEMS"], "Expression": "ITEMS / BLOCK == 1 / 32"},
            {"Parameters": ["REAL", "ITEMS"], "Expression": "REAL == 'float' or ITEMS == 1"},
        ],
    },
    "KernelSpecification": {
        "Language": "OpenCL",
        "KernelName": "shift",
        "KernelFile": "shift.opencl",
        "GlobalSizeType": "OpenCL",
        "GlobalSize": {"X": "256 // ITEMS"},
        "LocalSize": {"X": "BLOCK"},
        "Arguments": [
            {"Type": "float", "MemoryType": "Vector", "AccessType": "WriteOnly", "Size": 256},
            {
                "Type": "float",
                "MemoryType": "Vector",
                "Size": "4 * max(BLOCK)",
                "FillType": "BinaryRaw",
                "DataSource": "ramp.bin",
            },
            {"Type": "float2", "MemoryType": "Scalar", "FillValue": 0.5},
            {"Type": "float", "MemoryType": "Local", "Size": "BLOCK"},
        ],
    },
}
SEARCH = ["tune", "problem/p.json", "--finalists", 1, "--precision", "99%"]


@pytest.fixture
def write(gpuerg):
    folder = gpuerg.folder / "problem"
    folder.mkdir()
    (folder / "shift.opencl").write_text(SOURCE)
    (folder / "ramp.bin").write_bytes(struct.pack("256f", *range(256)))

    def write(kernel=None, encoding="utf-8", **more):
        problem = copy.deepcopy(PROBLEM) | more
        problem["KernelSpecification"] |= kernel or {}
        (folder / "p.json").write_text(json.dumps(problem), encoding)

    return write


def validate(value, schema):
    jsonschema = pytest.importorskip("jsonschema")
    package = importlib.util.find_spec("kernel_tuner") or pytest.skip("it needs kernel_tuner")
    path = Path(package.origin).parent / "schema" / schema
    jsonschema.validate(value, json.loads(path.read_text()))


def test_these_problems_are_t1():
    for problem in (PROBLEM, json.loads((EXAMPLES / "tensor.t1.json").read_text())):
        validate(problem, "T1/1.0.0/input-schema.json")


def test_a_problem_is_tuned_into_t4(gpuerg, write):
    write(encoding="utf-8-sig")
    t4 = json.loads(gpuerg.use_opencl()(*SEARCH, "--format", "t4").stdout)
    assert [
        (*result["configuration"].values(), result["invalidity"], result["correctness"])
        for result in t4["results"]
    ] == [
        (32, 1, "float", "correct", 1),
        (32, 1, "int", "correctness", 0),
        (32, 1, "nonsense", "compile", 0),
        (64, 2, "float", "correct", 1),
    ]
    time, energy = t4["results"][0]["measurements"]
    assert (time["name"], time["unit"], energy["name"], energy["unit"]) == (
        "time",
        "ms",
        "energy",
        "J",
    )
    assert energy["value"] > 0
    assert energy["method"] == "modelled"
    validate(t4, "T4/1.0.0/results-schema.json")


@pytest.mark.parametrize(
    "sizes",
    [
        {"GlobalSizeType": "CUDA", "GlobalSize": {"X": "256 / (BLOCK * ITEMS)"}},
        {"GlobalSize": {"X": "1"}, "ProblemSize": [256], "GridDivX": ["BLOCK", "ITEMS"]},
        {"GlobalSize": {"X": "ProblemSize[1] // ITEMS"}, "ProblemSize": [1, 256]},
    ],
)
def test_each_way_of_giving_the_size_gives_the_same_grid(gpuerg, write, sizes):
    write(sizes)
    result = gpuerg.use_opencl().json(*SEARCH, "-c", "ITEMS == 2")
    assert (result["winner"]["grid"], result["winner"]["block"]) == ([2, 1, 1], [64, 1, 1])


def test_a_budget_limits_the_search_and_a_saved_one_becomes_t4(gpuerg, write):
    write(Budget=[{"Type": "ConfigurationFraction", "BudgetValue": 0.5}])
    result = gpuerg.use_opencl().json(*SEARCH)
    assert (len(result["configurations"]), result["untried_count"]) == (2, 2)
    (gpuerg.folder / "saved.json").write_text(json.dumps(result))
    assert len(json.loads(gpuerg("report", "saved.json", "--format", "t4").stdout)["results"]) == 2


def with_values(values, kind="int"):
    parameters = [{"Name": "BLOCK", "Type": kind, "Values": values}]
    return {"ConfigurationSpace": {"TuningParameters": parameters}}


def with_argument(**keys):
    return {"kernel": {"Arguments": [{"Type": "float", "MemoryType": "Vector", "Size": 1} | keys]}}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"kernel": {"Language": "Vulkan"}}, "Language 'Vulkan'"),
        ({"kernel": {"KernelFile": None}}, "KernelFile is missing"),
        ({"kernel": {"LocalSize": "64"}}, "LocalSize must be an object"),
        ({"kernel": {"ReferenceArguments": [{}]}}, "ReferenceArguments"),
        ({"General": {"OutputFormat": "XML"}}, "'XML'"),
        (with_argument(FillType="Script"), "FillType 'Script'"),
        (with_argument(Type="custom", TypeSize=12), "Type 'custom'"),
        (with_argument(Size="BLOCK"), "max(NAME)"),
        (with_values("[1.5]"), "not of its Type"),
        (with_values("[__import__('os').system('touch ran')]"), "__import__"),
        (with_values("list(range(10**12))"), "over 4096"),
    ],
)
def test_what_is_not_supported_is_refused_by_name(gpuerg, write, change, cause):
    write(**change)
    assert cause in gpuerg(*SEARCH, status=1).stderr
    assert not (gpuerg.folder / "ran").exists()
