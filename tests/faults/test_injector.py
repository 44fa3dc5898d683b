"""The injector under each fault: its host runs as before, and the trace is right or flagged."""

import contextlib
import secrets
import socket
import struct
import sys

import pytest
from sweep import BUILD, FAULTY, ROOT, Subject, injectors_symbols

sys.path.insert(0, str(ROOT / "tests" / "trace"))
from listener import read_rings

INJECTOR = FAULTY / "lib" / "gpuerg" / "libgpuerg-inject.so"
PROGRAM = BUILD / "tests" / "bin" / "traced_program"
SECONDS = 0.004
STEPS = 150
EM_CUDA = 190
# A replay is safe only if these answer.
GUARDS = ("cuModuleGetGlobal_v2", "cuPointerGetAttribute", "cuptiEnableCallback")

pytestmark = pytest.mark.skipif(not INJECTOR.exists(), reason="the command is not built")


def cubin_with_a_variable(kernel):
    names = f"\0.nv.global\0.nv.info.{kernel}\0total\0".encode()
    symbol = struct.pack("<IBBHQQ", names.index(b"total"), 0, 0, 3, 0, 4)
    start = 64 + 5 * 64
    sections = [  # name, type, offset, size, link
        (0, 0, 0, 0, 0),
        (0, 3, start + len(symbol), len(names), 0),
        (0, 2, start, len(symbol), 1),
        (names.index(b".nv.global"), 8, 0, 4, 0),
        (names.index(b".nv.info."), 1, 0, 0, 0),
    ]
    header = struct.pack("<5s13xH20xQ12xHH", b"\x7fELF\x02", EM_CUDA, 64, len(sections), 1)
    return header + b"".join(struct.pack("<II16xQQI20x", *s) for s in sections) + symbol + names


REPLAYING = {"GPUERG_REPLAY_MILLISECONDS": 18000}


class Traced(Subject):
    def __init__(self, folder, step, **settings):
        steps = f"repeat:{STEPS} {step} sync end print".split()
        injection = {f"{tool}_INJECTION64_PATH": INJECTOR for tool in ("CUDA", "NVTX")}
        super().__init__(folder, [PROGRAM, *steps], ("cuda", "cupti"), **injection, **settings)
        # The drivers call the injector, so its own leaks have them on their stacks.
        (folder / "leaks").write_text("")
        self.replays = "GPUERG_REPLAY_MILLISECONDS" in settings

    @contextlib.contextmanager
    def surroundings(self, run):
        name = "gpuerg-test-" + secrets.token_hex(8)
        with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as listener:
            listener.bind("\0" + name)
            listener.listen(8)
            yield {"GPUERG_CHANNEL": name}
            run.records = read_rings(listener)

    def wrong_records(self, run, clean):
        names = {kernel.name for kernel in clean.records["kernels"]} | {None}
        times = [float(t) for line in run.read("load").splitlines() for t in line.split()[1:3]]
        first, last = min(times) - 1e-3, max(times) + 1e-3
        for kernel in run.records["kernels"]:
            is_placed = first <= kernel.start <= kernel.end <= last
            if not is_placed or kernel.name not in names:
                yield f"{kernel} did not happen"
        for replay in run.records["replays"]:
            if replay.text == [""] and replay.looped != pytest.approx(SECONDS, rel=0.25):
                yield f"{replay} is not of that kernel"

    def complaints(self, run, clean):
        records = run.records
        notices = dict(notice.text for notice in records["notices"])
        if (run.status, run.stderr) != (0, ""):
            return [f"exit status {run.status}: {run.stderr}"]
        if run.stdout != clean.stdout and "replay_damage" not in notices:
            return [f"the program printed {run.stdout!r}, not {clean.stdout!r}"]
        # The command says so itself when no record at all arrives.
        owns_up = notices.keys() - {"replay_stopped"} or records["losses"] or not records
        counts = [(len(r["kernels"]), len(r["transfers"])) for r in (records, clean.records)]
        if counts[0] != counts[1] and not (owns_up or not any(counts[0])):
            return [f"{counts[0]} kernels and transfers, not {counts[1]}"]
        has_replayed = any(replay.text == [""] for replay in records["replays"])
        if not run.fault and (notices or counts[0][0] < STEPS or has_replayed != self.replays):
            return [f"{counts[0]} kernels and transfers, {notices} and {records['replays']}"]
        if run.fault and run.fault.name in GUARDS and run.failed and not run.fault.lasts:
            refusals = [replay for replay in records["replays"] if replay.text != [""]]
            if has_replayed and not (refusals or notices):
                return ["it replayed without knowing what to restore"]
        return list(self.wrong_records(run, clean))[:1]


class Untraced(Traced):
    def complaints(self, run, clean):
        if (run.status, run.stderr, run.stdout) != (0, "", clean.stdout):
            return [f"exit status {run.status}: {run.stdout} {run.stderr}"]
        is_flagged = run.records["notices"] or not run.records["kernels"]
        return [] if is_flagged else ["it traced outside its schedule"]


def test_tracing(sweeper, tmp_path):
    step = "push:step upload:64 add:sum:1e-5:1 graph:pair:1e-5:1 pop"
    sweeper.sweep(Traced(tmp_path, step, FAULTS_WITHOUT="cuDeviceGetUuid_v2", GPUERG_SITES=1))


@pytest.mark.parametrize(
    "step",
    [
        f"add:sum:{SECONDS}:100",
        f"clear claim:work:{SECONDS}:1",
        f"memset:4 zero:init_device_workspace_kernel:2e-6:1 sort:work:{SECONDS}:1",
        f"words:1 cooperate:work:{SECONDS}:1",
        f"record:child use:second upload:4 memset:4 use:device add:sum:{SECONDS}:1 end",
    ],
    ids=["plain", "counter", "prelude", "cooperative", "graph"],
)
def test_replay(sweeper, tmp_path, step):
    module = tmp_path / "module.cubin"
    module.write_bytes(cubin_with_a_variable("sum"))
    settings = {**REPLAYING, "FAKE_CUPTI_MODULE": module}
    sweeper.sweep(Traced(tmp_path, step, **settings))


def test_replay_on_a_full_gpu(sweeper, tmp_path):
    settings = {**REPLAYING, "FAKE_GPUS": "memory=1500000"}
    sweeper.sweep(Traced(tmp_path, f"add:sum:{SECONDS}:100", **settings))


def test_counters(sweeper, tmp_path):
    settings = {"GPUERG_COUNTERS": "auto", "FAKE_GPUS": "counters,counters_buffer=3"}
    sweeper.sweep(Traced(tmp_path, f"kernel:sum:{SECONDS}:100 sync", **settings))


def test_a_schedule(sweeper, tmp_path):
    """It has ended before the program starts."""
    sweeper.sweep(Untraced(tmp_path, "add:sum:1e-5:1", GPUERG_SCHEDULE="1 2 0 0"))


def test_every_vendor_call_has_failed(sweeper):
    """Holds only after all the tests above."""
    used = injectors_symbols()
    assert len(used) > 30
    assert not used - sweeper.failed_names, used - sweeper.failed_names
