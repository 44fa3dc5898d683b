"""Runs a program once to learn its call sites, and then once more for each fault at each of them.

A run must not crash, hang, or leak memory, descriptors, threads or a driver's objects. Each figure
has to be right, flagged or unknown, and each failure has to have a message. A driver's object may
stay only if the device is lost, or the fault is in a destructor. Where many callers share a line,
only a few are tried. Allocations inside SQLite, libmicrohttpd and Python are not failed.

switch/switch.h describes the faults. To repeat one, put the FAULTS_AT of its report in the
environment of pytest, with -k and the test's name. A sanitizer's stacks then have names.
"""

import contextlib
import functools
import math
import os
import re
import shutil
import signal
import subprocess
import tempfile
import threading
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from subprocess import PIPE

from support.clock import SIMULATE

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("GPUERG_BUILD_DIR", ROOT / "build" / "dev")).resolve()
FAULTY = BUILD / "tests" / "faults"
FAKES = BUILD / "tests" / "fakes"
FOREIGN = ("GPUERG_", "FAKE_", "FAULTS_", "CUDA_", "ZE", "OCL_", "VIRTUAL_ENV", "CONDA_")
TIMEOUT_SECONDS = 90
RUNS_AT_ONCE = 2 * os.cpu_count()
# Frames that tell sites apart: a helper such as ergi_array_reserve(), its caller, and that one's.
DEPTH = 3
MOST_CALLERS = 3  # of one line that calls a driver, in one subject
MOST_NAMES = 3  # that fail at one site
AROUND_EVERY_CALL = ("cuCtxGetCurrent", "cuCtxPush", "cuCtxPop", "cuThreadExchange")
# The switch counts the drivers' objects, and knows when one may be kept.
DRIVERS_LEAKS = "leak:libcuda.so\nleak:libze_\n"
# Naming the frames of a leak, even of one that is allowed, takes several times as long as a run.
LEAK_OPTIONS = f"print_suppressions=0:exitcode=0:symbolize={'FAULTS_AT' in os.environ:d}"


def found_in(folder, files, pattern):
    texts = (path.read_text() for path in (ROOT / folder).rglob(files))
    return {match for text in texts for match in re.findall(pattern, text)}


def vendor_symbols():
    return found_in("src/vendor", "*.h", r"X\((?:REQUIRED|OPTIONAL),[^,]+,[\s\\]*(\w+)")


def injectors_symbols():
    return vendor_symbols() & found_in("trace", "*.c", r"(?:\.|CALL\()(\w+)")


def is_vendors(name):
    return re.match(r"(cu|cl|ze[sl]?|cupti|nvml|nvrtc)[A-Z]", name) is not None


def frames_of(words):
    return tuple((path, int(offset, 16)) for path, _, offset in (w.rpartition("+") for w in words))


class Symbols:
    """Keeps an addr2line running for each module, since it is slow to start."""

    def __init__(self):
        self.lock = threading.Lock()
        self.readers = {}
        self.at = functools.cache(self.ask)

    def ask(self, path, offset):
        with self.lock:
            if path not in self.readers:
                self.readers[path] = subprocess.Popen(
                    ["addr2line", "-fip", "-e", path], stdin=PIPE, stdout=PIPE, text=True
                )
            reader = self.readers[path]
            # The answer for address 0 marks the end of the inlined calls.
            print(hex(offset - 1), 0, sep="\n", file=reader.stdin, flush=True)
            lines = [reader.stdout.readline()]
            while not lines[-1].startswith("??") or len(lines) == 1:
                lines.append(reader.stdout.readline() or "??")
        return [line.removeprefix(" (inlined by) ").strip() for line in lines[:-1]]

    def of(self, frames):
        """Innermost first, as "function at file:line"."""
        ours = [frame for frame in frames if frame[0].startswith(str(FAULTY))]
        return [line for frame in ours for line in self.at(*frame)]


SYMBOLS = Symbols()


@dataclass(frozen=True)
class Fault:
    name: str
    hit: int
    lasts: bool
    frames: tuple

    def __str__(self):
        stack = " ".join(f"{offset & 0xFFF:x}" for _, offset in self.frames)
        return f"{self.name} {self.hit} {self.lasts:d} {stack}"


class Run:
    """One process tree in a folder of its own, with a machine of fakes."""

    def __init__(self, subject, fault):
        self.fault = fault
        self.folder = Path(tempfile.mkdtemp(dir=subject.folder))
        for name in ("load", "log"):
            (self.folder / name).touch()
        for name, target in subject.files.items():
            (self.folder / name).symlink_to(target)
        env = subject.env | {
            "FAKE_GPU_LOAD": str(self.folder / "load"),
            "FAULTS_LOG": str(self.folder / "log"),
            "XDG_CACHE_HOME": str(self.folder / "cache"),
            "TMPDIR": str(self.folder),
        }
        self.has_hung = self.has_left_processes = False
        self.start(subject, env | ({"FAULTS_AT": str(fault)} if fault else {}))
        self.stdout, self.stderr = (self.read(name) for name in ("stdout", "stderr"))
        self.log = [line.split() for line in self.read("log").splitlines()]
        self.failed = [(w[1], frames_of(w[3:])) for w in self.log if w[0] == "failed"]
        self.kept = {words[3]: int(words[1]) for words in self.log if words[0] == "kept"}

    def read(self, name):
        return (self.folder / name).read_text(errors="replace")

    def start(self, subject, env):
        with (
            (self.folder / "stdout").open("w") as stdout,
            (self.folder / "stderr").open("w") as stderr,
            subject.surroundings(self) as settings,
        ):
            process = subprocess.Popen(
                [SIMULATE, *subject.command] if subject.is_simulated else subject.command,
                cwd=self.folder,
                env=env | settings,
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            )
            try:
                subject.accompany(self, process)
                process.wait(TIMEOUT_SECONDS)
            except subprocess.TimeoutExpired:
                self.has_hung = True
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
                self.has_left_processes = not self.has_hung
            self.status = process.wait()

    def may_keep_objects(self):
        """A lost device, or one that fails a destructor's own calls, cannot take objects back."""
        if not self.fault or not self.failed:
            return False
        if self.fault.lasts and is_vendors(self.fault.name):
            return True
        stacks = (SYMBOLS.of(frames) for _, frames in self.failed)
        return any(re.match(r"\w+_(destroy|free) ", line) for stack in stacks for line in stack)

    def crashes(self, clean):
        if self.has_hung:
            return ["it hangs"]
        # The command ends at once when its own memory runs out, and the system then frees all.
        has_given_up = "gpuerg: out of memory" in self.stderr
        faults = r"ERROR: (?!Leak)\w+Sanitizer" if has_given_up else "Sanitizer"
        if self.status < 0 or re.search(f"{faults}|runtime error", self.stderr):
            return [f"exit status {self.status}: {self.stderr[-3000:]}"]
        if self.has_left_processes:
            return ["it leaves a process behind"]
        if has_given_up:
            return []
        kept = {
            kind: count
            for kind, count in self.kept.items()
            if not 0 <= count <= (clean.kept.get(kind, 0) if self.fault else count)
        }
        return [f"it keeps {kept}"] if kept and not self.may_keep_objects() else []


class Subject:
    """A command line to sweep. A subclass says what a run of it has to show.

    `focus` is a pattern of source files that stand on code which has been swept. Each of their
    calls is then one site, however many lie below it.
    """

    is_simulated = True

    def __init__(self, folder, command, fakes, files=None, focus=None, **settings):
        self.focus = focus
        self.has_plain_sites = not focus
        self.folder = folder
        self.command = [str(word) for word in command]
        self.files = files or {}
        (folder / "nothing").mkdir(exist_ok=True)
        (folder / "leaks").write_text(DRIVERS_LEAKS)
        self.env = {k: v for k, v in os.environ.items() if not k.startswith(FOREIGN)} | {
            "LD_LIBRARY_PATH": os.pathsep.join(str(FAKES / fake) for fake in fakes),
            "GPUERG_SYSFS_ROOT": str(folder / "nothing"),
            "OCL_ICD_VENDORS": str(folder / "nothing"),
            "CUDACXX": str(Path(__file__).resolve().parents[1] / "fakes" / "nvrtc" / "nvcc"),
            # Reports are judged here, and so stay out of the build's folder for them.
            "ASAN_OPTIONS": "log_path=stderr",
            "UBSAN_OPTIONS": "log_path=stderr",
            "LSAN_OPTIONS": f"suppressions={folder / 'leaks'}:{LEAK_OPTIONS}",
            **{key: str(value) for key, value in settings.items()},
        }

    def surroundings(self, run):
        """Lasts as long as the process, and gives it further settings."""
        return contextlib.nullcontext({})

    def accompany(self, run, process):
        """Does what the process needs in order to end."""

    def site(self, stack):
        """The frames to aim at, and the site that they belong to; None for one to leave out."""
        if self.has_plain_sites:
            return stack[:DEPTH], stack[:DEPTH]
        inside = [i for i, frame in enumerate(stack) if self.is_in_focus(frame)]
        return (stack[: inside[0] + 1], stack[inside[0]]) if inside else (stack, None)

    def is_in_focus(self, frame):
        return any(re.search(self.focus, line) for line in SYMBOLS.of([frame]))

    def select(self, faults):
        return faults

    def complaints(self, run, clean):
        raise NotImplementedError

    def judge(self, run, clean):
        return run.crashes(clean) or self.complaints(run, clean)


class Sweeper:
    """Fails a site in the first subject that reaches it, and not again in later ones."""

    def __init__(self):
        self.swept = set()
        self.failed_names = set()

    def sites_of(self, subject, clean):
        """For each site, how often each call was made there."""
        calls = (words for words in clean.log if words[0] == "call")
        hits = {(words[1], frames_of(words[3:])): int(words[2]) for words in calls}
        sites = defaultdict(Counter)
        for (name, stack), count in hits.items():
            frames, site = subject.site(stack)
            if site and (subject.has_plain_sites or not name.startswith(AROUND_EVERY_CALL)):
                sites[site][name, frames] += count
        return sites

    def plan(self, subject, clean, again):
        faults, callers = [], Counter()
        for site, calls in self.sites_of(subject, clean).items():
            # The first call of each name, and of many names an even selection.
            firsts = list({name: (name, frames) for name, frames in reversed(calls)}.values())
            for name, frames in firsts[:: 1 if again else math.ceil(len(firsts) / MOST_NAMES)]:
                line = name, frames[0]
                if (name, site) in self.swept and not again:
                    continue
                callers[line] += 1
                if name.startswith(AROUND_EVERY_CALL) and line in self.swept:
                    continue
                if is_vendors(name) and subject.has_plain_sites and callers[line] > MOST_CALLERS:
                    continue
                faults.append(Fault(name, 1, False, frames))
                # In a loop, a later turn has more to undo.
                if calls[name, frames] > 1 and (subject.has_plain_sites or again):
                    faults.append(Fault(name, calls[name, frames] // 2 + 1, False, frames))
                if line not in self.swept:
                    faults.append(Fault(name, 1, True, frames))
                self.swept |= {line, (name, site)}
        faults = subject.select(faults)
        chosen = os.environ.get("FAULTS_AT")
        return [fault for fault in faults if chosen in (None, str(fault))]

    def attempt(self, subject, fault, clean):
        """The run, and its report if it went wrong."""
        run = Run(subject, fault)
        complaints = subject.judge(run, clean or run)
        self.failed_names |= {name for name, _ in run.failed}
        if fault and not complaints:
            shutil.rmtree(run.folder)
        if not complaints:
            return run, None
        stack = SYMBOLS.of(run.failed[0][1])[:8] if run.failed else []
        return run, "\n    ".join([f"FAULTS_AT='{fault}' in {run.folder}", *complaints, *stack])

    def sweep(self, subject, again=False):
        """With `again`, also the sites that earlier subjects had, since here they matter anew."""
        clean, report = self.attempt(subject, None, None)
        assert not report, report
        faults = self.plan(subject, clean, again)
        with ThreadPoolExecutor(RUNS_AT_ONCE) as pool:
            results = list(pool.map(lambda fault: self.attempt(subject, fault, clean), faults))
        struck = sum(bool(run.failed) for run, _ in results)
        print(f"{struck} of {len(faults)} faults struck")
        reports = [report for _, report in results if report]
        assert not reports, f"{len(reports)} of {len(faults)} faults:\n" + "\n".join(reports)
        # Which thread gets to a call first can vary.
        assert struck >= len(faults) // 2
