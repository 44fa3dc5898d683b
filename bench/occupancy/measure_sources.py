"""Runs `gpuerg occupancy` on collections of unedited CUDA files, and compares it with nvcc.

It takes the .cu files with a kernel that no other file includes, evenly spaced by their paths.
"""

import argparse
import json
import re
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

TARGET_FILES, TARGET_SHARE = 30, 0.9
SOURCE_SUFFIXES = {".cu", ".cuh", ".h", ".c", ".cpp"}
# gpuerg takes these in host code, and nvcc has to be told.
DROPPED_IN_CUDA_13 = [
    "-DcudaThreadSynchronize=cudaDeviceSynchronize",
    "-DcudaThreadExit=cudaDeviceReset",
    "-DclockRate=pciBusID",
    "-DmemoryClockRate=pciDeviceID",
    "-DdeviceOverlap=pciDomainID",
    "-DcomputeMode=multiGpuBoardGroupID",
]

# Registers and shared memory of each kernel. Symbols in an anonymous namespace differ between runs.
Resources = list[tuple[int, int]]


def sample(folder: Path, count: int) -> list[Path]:
    paths = sorted(path for path in folder.rglob("*") if path.suffix in SOURCE_SUFFIXES)
    texts = {path: path.read_text(errors="replace") for path in paths}
    included = {
        (path.parent / name).resolve()
        for path, text in texts.items()
        for name in re.findall(r'^\s*#\s*include\s*["<](.+\.cu)[">]', text, re.MULTILINE)
    }
    files = [
        path
        for path in paths
        if path.suffix == ".cu" and "__global__" in texts[path] and path.resolve() not in included
    ]
    count = min(count, len(files))
    return [files[i * len(files) // count] for i in range(count)]


def options_for(path: Path, options: list[str]) -> list[str]:
    """Without the macros that the file does not name, which are other files' parameters."""
    text = path.read_text(errors="replace")
    return [o for o in options if not o.startswith("-D") or o[2:].partition("=")[0] in text]


def from_nvcc(path: Path, architecture: str, options: list[str]) -> Resources:
    command = ["nvcc", f"-arch={architecture}", "-cubin", "-Xptxas", "-v", "-o", "/dev/null"]
    # Parameters follow the runtime's header, in the forms that Kernel Tuner gives them.
    with tempfile.NamedTemporaryFile("w", suffix=".h") as macros:
        for option in DROPPED_IN_CUDA_13 + options:
            if option.startswith("-D"):
                name, _, value = option[2:].partition("=")
                line = "constexpr int {} = {};" if "loop_unroll_factor" in name else "#define {} {}"
                print(line.format(name, value or 1), file=macros, flush=True)
            else:
                command.append(option)
        command += ["-include", macros.name, str(path)]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
    if "requires separate compilation" in done.stderr:
        return from_nvcc(path, architecture, [*options, "-rdc=true"])
    lines = re.findall(r"Used (\d+) registers(?:.* (\d+) bytes smem)?", done.stderr)
    return [] if done.returncode else sorted((int(r), int(shared or 0)) for r, shared in lines)


def compare(gpuerg: Path, path: Path, architecture: str, options: list[str]) -> tuple[str, str]:
    command = [str(gpuerg), "occupancy", str(path), "--arch", architecture, "--format", "json"]
    command += [f"--compiler-option={option}" for option in options]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    expected = from_nvcc(path, architecture, options)
    if done.returncode:
        lines = done.stderr.splitlines()
        cause = next((line for line in lines if "error" in line), lines[0])
        return "refused" if expected else "no kernel from nvcc either", cause
    kernels = json.loads(done.stdout)["kernels"]
    found = sorted((kernel["registers"], kernel["shared_bytes"]) for kernel in kernels)
    if found == expected:
        return "equal", f"{len(found)} kernels"
    if not expected:
        return "only from gpuerg", f"{len(found)} kernels"
    return "different", f"{found}, and from nvcc {expected}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="gpuerg's build folder")
    parser.add_argument(
        "--collection",
        nargs=2,
        action="append",
        required=True,
        metavar=("FOLDER", "OPTIONS"),
        help="a folder, and the -D and -I that its own build passes, as one string",
    )
    parser.add_argument("--files", type=int, default=12, help="from each collection")
    parser.add_argument("--arch", default="sm_90")
    arguments = parser.parse_args()
    outcomes: Counter[str] = Counter()
    for folder, options in arguments.collection:
        for path in sample(Path(folder), arguments.files):
            own = options_for(path, shlex.split(options))
            outcome, detail = compare(arguments.build / "bin" / "gpuerg", path, arguments.arch, own)
            outcomes[outcome] += 1
            print(f"{path}: {outcome}: {detail}", flush=True)
    tried = sum(outcomes.values())
    share = outcomes["equal"] / max(tried, 1)
    print(f"{dict(outcomes)}: {share:.0%} of {tried} equal", end=" ")
    print(f"(target: {TARGET_SHARE:.0%} of at least {TARGET_FILES})")
    return 1 if outcomes["different"] or outcomes["refused"] else 0


if __name__ == "__main__":
    sys.exit(main())
