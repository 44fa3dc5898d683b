"""The command under each fault: a right result, a warning or an error, and an unharmed child."""

import json
import re
import subprocess
import time
import urllib.request
from http.client import HTTPException

import pytest
from support.clock import SIMULATE
from sweep import BUILD, FAULTY, SYMBOLS, TIMEOUT_SECONDS, Subject

COMMAND = FAULTY / "bin" / "gpuerg"
PROGRAMS = BUILD / "tests" / "bin"
FAKES = ("nvml", "cuda", "cupti", "nvrtc", "opencl", "level_zero_stub")
WATTS = 120
GPU = f"idle={WATTS},counter_cost=0,samples_cost=0,kernel_watts=0,kernel_seconds=0.01,sms=2"
REGIONS = f"{PROGRAMS / 'region_sender'} burst step 0.2 0"
KERNELS = f"{PROGRAMS / 'traced_program'} repeat:30 push:step kernel:work:0.01:0 upload:64 pop end"
PHASE_DEPTH = 6

pytestmark = pytest.mark.skipif(not COMMAND.exists(), reason="the command is not built")


class Command(Subject):
    """Its output has to be the same as without the fault, unless it warns."""

    def __init__(self, folder, *arguments, **options):
        super().__init__(
            folder,
            [COMMAND, *arguments],
            FAKES,
            focus="(common|store|analysis|render|cli)/",
            FAKE_GPUS=GPU,
            **options,
        )

    def site(self, stack):
        """Its own allocations share a few lines, so they are told apart by what it was doing."""
        ours = [frame for frame in stack if frame[0] == str(COMMAND)]
        if ours[:1] == list(stack[:1]):
            return stack, (ours[0], *ours[-PHASE_DEPTH:])
        return (stack[: stack.index(ours[0]) + 1], ours[0]) if ours else (stack, None)

    def select(self, faults):
        """Those allocations all end the command in the same way, so an even sample will do."""
        own = [fault for fault in faults if "common/text.c" in SYMBOLS.of(fault.frames[:1])[0]]
        return [fault for fault in faults if fault not in own] + own[:: len(own) // 20 + 1]

    def complaints(self, run, clean):
        if run.status == 0:
            return self.wrong_results(run, clean)
        has_cause = re.search(r"^gpuerg: \S.{8,}", run.stderr, re.MULTILINE)
        if run.fault and (has_cause or "recording_failed" in run.stdout):
            return []
        return [f"exit status {run.status}: {run.stderr}"]

    def wrong_results(self, run, clean):
        def warnings(result):
            return len(re.findall(r'Warning:|"code"|^gpuerg: ', result.stdout + result.stderr))

        if run.stdout and (run.stdout == clean.stdout or warnings(run) > warnings(clean)):
            return []
        lines = set(run.stdout.splitlines()) ^ set(clean.stdout.splitlines())
        return ["the output has changed without a warning", *sorted(lines)[:6]]


class Measuring(Command):
    def wrong_results(self, run, clean):
        result = json.loads(run.stdout)
        codes = {warning["code"] for warning in result["warnings"]}
        known = json.loads(clean.stdout)
        if run.fault and codes - {warning["code"] for warning in known["warnings"]}:
            return []
        if result["mean_watts"] != pytest.approx(WATTS, rel=0.03):
            return [f"{result['mean_watts']} W"]
        for key, count in (("regions", "count"), ("kernels", "calls")):
            counts = [[row[count] for row in r.get(key, [])] for r in (result, known)]
            if counts[0] != counts[1]:
                return [f"{key} are counted as {counts[0]}, not {counts[1]}"]
        return []


class Wrapping(Measuring):
    def __init__(self, folder, *arguments, program):
        self.has_budget = "--budget" in arguments
        script = f": >started; {program} && : >finished"
        super().__init__(folder, *arguments, "--json", "-o", "-", "--", "sh", "-c", script)

    def complaints(self, run, clean):
        has_started, has_finished = ((run.folder / n).exists() for n in ("started", "finished"))
        # Without memory a budget cannot be kept, so its program may not go on.
        may_be_ended = self.has_budget and run.status == 125 and "out of memory" in run.stderr
        if (has_started != has_finished and not may_be_ended) or (
            run.status == 0 and not has_finished
        ):
            return [f"the program did not finish: {run.stderr}"]
        if run.status not in (0, 125):
            return [f"exit status {run.status}: {run.stderr}"]
        return super().complaints(run, clean)


class Serving(Command):
    is_simulated = False  # the client is outside the clock

    def accompany(self, run, process):
        run.page = ""
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while process.poll() is None and time.monotonic() < deadline:
            if address := re.search(r"http://127\.0\.0\.1:\d+/metrics", run.read("stderr")):
                direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
                try:
                    with direct.open(address[0], timeout=TIMEOUT_SECONDS) as response:
                        run.page = response.read().decode()
                except (OSError, HTTPException):
                    pass
                process.terminate()
                return
            time.sleep(0.05)

    def wrong_results(self, run, clean):
        watts = re.findall(r"^hw_power_watts{.*} (\S+)", run.page, re.MULTILINE)
        is_right = all(float(value) == pytest.approx(WATTS, rel=0.03) for value in watts)
        return [] if is_right and (watts or run.fault) else [f"it served {run.page}"]


@pytest.fixture(scope="module")
def recordings(tmp_path_factory):
    """A profile, and two ranks of a job."""
    folder = tmp_path_factory.mktemp("recordings")
    env = Command(folder).env | {"XDG_CACHE_HOME": str(folder)}

    def record(command, name, program, **settings):
        line = [BUILD / "bin" / "gpuerg", command, "--record", name, "--", *program.split()]
        subprocess.run(
            [SIMULATE, *line], cwd=folder, env=env | settings, check=True, capture_output=True
        )

    record("profile", "profile.db", KERNELS)
    for rank in "01":
        record("run", f"{rank}.db", REGIONS, TORCHELASTIC_RUN_ID="job", RANK=rank, WORLD_SIZE="2")
    return {path.name: path for path in folder.glob("*.db")}


def test_run(sweeper, tmp_path):
    sweeper.sweep(Wrapping(tmp_path, "run", "--record", "a.db", "--budget", "1MJ", program=REGIONS))


def test_profile(sweeper, tmp_path):
    sweeper.sweep(Wrapping(tmp_path, "profile", program=KERNELS))


@pytest.mark.parametrize(
    "line",
    [
        *(f"report profile.db --format {form}" for form in ("text", "json", "csv", "html")),
        *(f"report profile.db --format {form}" for form in ("folded", "trace", "pprof")),
        "report 0.db 1.db",
        "compare 0.db 1.db",
        "occupancy --arch sm_90 --regs 64",
    ],
)
def test_offline(sweeper, tmp_path, recordings, line):
    sweeper.sweep(Command(tmp_path, *line.split(), files=recordings))


def test_bench(sweeper, tmp_path):
    sweeper.sweep(Measuring(tmp_path, "bench", "--builtin", "fma", "--json"))


def test_serve(sweeper, tmp_path):
    sweeper.sweep(Serving(tmp_path, "serve", "--listen", "127.0.0.1:0"))
