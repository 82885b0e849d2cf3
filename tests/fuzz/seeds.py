"""Writes a fuzz target's first inputs: seeds.py TARGET FOLDER."""

import json
import re
import struct
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
from tables import ROOT, TABLES, model  # noqa: E402

TABLE_ORDER = re.findall(r"extern const GpuTable (\w+)_table;",
                         (ROOT / "_build-fuzz/gpudev/gpu-tables-private.h").read_text())


def counted(data):
    return struct.pack("I", len(data)) + data


def frame(kind, payload):
    return struct.pack("IHH", len(payload), kind, 0) + payload


def record(name, text=b"x", number=1, without=()):
    payload = struct.pack("I", TABLE_ORDER.index(model.snake(name)))
    for row in TABLES[name].rows:
        value = {"STRING": counted(text), "STRV": struct.pack("I", 1) + counted(b"a"),
                 "VARIANT": counted(b""), "OBJECT": None}.get(row.kind, struct.pack("Q", number))
        missing = value is None or row.unit in without
        payload += bytes(8) if missing else struct.pack("Ii", 1, 0) + value
    return payload


def reading(time):
    counters = b"".join(struct.pack("QQQIIIHH", time * 100, time * 1000, 1, kind, 1, 7, kind, 0)
                        for kind in range(4))
    return frame(4, counters) + frame(9, b"".join([
        struct.pack("qq", time, time), record("GpuMonitor", without=("%", "W")),
        struct.pack("I", 1), record("GpuProblem"), struct.pack("I", 1), record("GpuCard"),
        struct.pack("=IQ", 1, 7), record("GpuProcess", without=("%",)),
        struct.pack("=Iq", 1, time), record("GpuEvent")]))


def answers():
    rows = [row for row in TABLES["GpuClDevice"].rows if row.number]
    for row in rows:
        needs = row.needs.encode()
        for size in {"name-versions": [68], "queue-families": [88]}.get(row.answer, [4, 8, 16, 24]):
            yield (struct.pack(">HB", row.number, size) + bytes([1] + [0] * (size - 1))
                   + struct.pack(">HB", 0x1030, len(needs)) + needs + b"\x10\x2f\x0aOpenCL 3.0")


def snapshots():
    snapshot = json.loads((ROOT / "tests/data/format-1.json").read_text())
    for device in snapshot["devices"]:
        for key, value in device.items():
            devices = [{"api": device["api"], key: value}]
            yield json.dumps({**snapshot, "devices": devices}).encode()
    yield (ROOT / "tests/data/format-1-cards.json").read_bytes()


SEEDS = {
    "records": lambda: [frame(3, record(*values)) for values in (
        ("GpuProblem",), ("GpuCudaDevice", b"cuda:"), ("GpuClPlatform", b"cl-platform:"),
        ("GpuClDevice", b"cl:", 2))],
    "readings": lambda: [frame(7, record("GpuTarget")), frame(10, record("GpuProblem")),
                         frame(8, struct.pack("qqqqII", 1, 1000, -1, -1, 0x3FF, 0)) + reading(1),
                         reading(1) + reading(2)],
    "snapshots": snapshots,
    "answers": answers,
    "versions": lambda: [b"12.10 CUDA", b"00000000:AB:00.0"],
    "selectors": lambda: [b"cuda:2", b"cl:GPU-ab-cd", b"0:1:0.0", b"CU_DEVICE_ATTRIBUTE_WARP_SIZE"],
    "sysfs": lambda: [b"PCI_CLASS=30000\nPCI_ID=10DE:2330", b"\n10de  N\n\t2330  H\n",
                      b"1 (a) " + b"1 " * 24, b"1|edge|2|3|4|5|6|0x7|D3hot"],
    "metrics": lambda: [struct.pack("<HBBiQHQQ", 160, kind, revision, 2, 2 << 20 | 1, 44,
                                    6 << 20 | 7 << 10 | 1, 5).ljust(160, b"\1")
                        for kind in (1, 2) for revision in range(10)],
    "fdinfo": lambda: [b"drm-client-id:\t1\ndrm-engine-gfx: 2 ns\ndrm-engine-capacity-gfx: 2\n"
                       b"drm-cycles-a: 1\ndrm-total-cycles-a: 2\ndrm-memory-vram: 1 KiB\n"
                       b"drm-resident-local0: 3 MiB\ndrm-curfreq-a: 4 Hz\ndrm-maxfreq-a: 5 MHz\n"],
}

for index, seed in enumerate(SEEDS[sys.argv[1]]()):
    Path(sys.argv[2], f"seed-{index}").write_bytes(seed)
