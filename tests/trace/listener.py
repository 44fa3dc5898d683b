"""Runs a program under the injector, and reads the channel without the gpuerg command."""

import contextlib
import mmap
import os
import secrets
import socket
import struct
import subprocess
import time
from collections import defaultdict, namedtuple
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("GPUERG_BUILD_DIR", ROOT / "build" / "dev")).resolve()
INJECTOR = BUILD / "lib" / "gpuerg" / "libgpuerg-inject.so"
DATA_OFFSET = 1 << 16
NAME = 2
WORK = "start end device stream range in_graph"
NAMED = ("device", "range", "name", "path")


def layout(name, types, fields):
    return name, struct.Struct("=8x" + types), namedtuple(name, fields + " text")


LAYOUTS = {
    3: layout("kernels", "dd4I11I4x", WORK + " name key x y z bx by bz registers static dynamic"),
    4: layout("transfers", "dd4IQI4x", WORK + " bytes direction"),
    5: layout("ranges", "ddII", "start end path thread"),
    6: layout("losses", "QQ", "skipped dropped"),
    7: layout("notices", "", ""),
    12: layout("remembered", "ddI4x", "dynamic_watts looped key"),
    9: layout("counts", "ddI60x", "start end device"),
    10: layout("holds", "ddI4x", "start end device"),
    8: layout(
        "replays",
        "6dQ3I4x",
        "start end steady_start steady_end looped original launches device name key",
    ),
}


def parse(data, records):
    names, offset = {0: None}, 0
    while offset < len(data):
        size, kind = struct.unpack_from("=II", data, offset)
        record = data[offset : offset + size]
        offset += size
        if kind == NAME:
            names[struct.unpack_from("=I", record, 8)[0]] = record[12:-1].decode()
            continue
        name, fixed, result = LAYOUTS[kind]
        fields = zip(result._fields, fixed.unpack_from(record), strict=False)
        values = [names[value] if field in NAMED else value for field, value in fields]
        records[name].append(result(*values, record[fixed.size : -1].decode().split("\0")))


def read_rings(listener):
    """Reads only after the program has ended, which a ring's 64 MiB allow."""
    records = defaultdict(list)
    listener.setblocking(False)
    with contextlib.suppress(BlockingIOError):
        while True:
            with listener.accept()[0] as connection:
                [file] = socket.recv_fds(connection, 1, 1)[1]
            with mmap.mmap(file, 0) as ring:
                _, written, lost = struct.unpack_from("=3Q", ring)
                assert lost == 0
                parse(ring[DATA_OFFSET : DATA_OFFSET + written], records)
            os.close(file)
    return records


class Trace:
    """Has each kind of record of LAYOUTS as a list."""

    def __init__(self, command, env, timeout=120):
        name = "gpuerg-test-" + secrets.token_hex(8)
        injection = {f"{tool}_INJECTION64_PATH": str(INJECTOR) for tool in ("CUDA", "NVTX")}
        env = env | injection | {"GPUERG_CHANNEL": name}
        with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as listener:
            listener.bind("\0" + name)
            listener.listen(128)
            self.start = time.monotonic()
            self.process = subprocess.run(
                command, env=env, capture_output=True, text=True, timeout=timeout, check=False
            )
            self.end = time.monotonic()
            records = read_rings(listener)
        for kind, _, _ in LAYOUTS.values():
            setattr(self, kind, records[kind])
        self.warnings = dict(notice.text for notice in self.notices)
