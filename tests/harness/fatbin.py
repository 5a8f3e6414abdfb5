"""Writes fat binaries that have headers and no code.

    fatbin.py CONTAINER...        to stdout; a container is its entries, with commas
    fatbin.py --relabel FILE SM MINOR    gives that target's uncompressed PTX another minor version

An entry is sm_90a, compute_80@8.5 or lto_90; empty_90 is a cubin without kernels, and blank_90 is
such PTX. After it, ~12.4 is the toolkit that built a cubin, +5000 puts so many bytes of data before
the names or the kernel, and :zstd or :lz4 compresses it with that program.
"""
import re
import struct
import subprocess
import sys

MAGIC: bytes = struct.pack("<IHH", 0xBA55ED50, 1, 16)


def cubin(section: bytes, data: bytes, toolkit: str, sm: int) -> bytes:
    abi, version = b"", 1
    if toolkit and sm < 100 and float(toolkit) < 13:
        abi, version = b"\x33\7", int(toolkit.replace(".", ""))
    elif toolkit:
        abi, data = b"\x41\x08", data + f"Cuda compilation tools, release {toolkit}, V".encode()
    names = (b"\0" + section).ljust(16, b"\0")
    start = 64 + len(data)
    header = (b"\x7fELF\2\1\1" + abi).ljust(16, b"\0") + struct.pack(
        "<HHIQQQIHHHHHH", 2, 190, version, 0, 0, start + 16, 0, 64, 0, 0, 64, 3, 1)
    rows = [(0, 0, 0, 0), (0, 3, start, 16), (1, 1, 0, 0)]
    return header + data + names + b"".join(struct.pack("<IIQQQQ24x", name, kind, 0, 0, at, size) for name, kind, at, size in rows)


def compress(payload: bytes, program: str) -> bytes:
    if program == "zstd":
        return subprocess.check_output(["zstd", "-9"], input=payload)
    # The legacy format has one block, after a magic number and a size.
    return subprocess.check_output(["lz4", "-l"], input=payload)[8:] if program else payload


def entry(text: str) -> bytes:
    match = re.fullmatch(r"([a-z]+)_(\d+)([af]?)(?:@(\d+)\.(\d+))?~?([\d.]*)\+?(\d*):?(zstd|lz4|)", text)
    assert match, text
    kind, sm, suffix, major, minor, toolkit, size, program = match.groups()
    data = " ".join(map(str, range(int(size or 0) // 3))).encode()[:int(size or 0)]
    plain = f".version 7.0\n.target sm_{sm}\n.address_size 64\n".encode() + data + (b"" if kind == "blank" else b".entry k() {}")
    if kind in ("sm", "empty"):
        plain = cubin(b".text.k" if kind == "sm" else b".nv.info", data, toolkit, int(sm))
    if toolkit:
        major, minor = "1", str(plain[8])
    packed = compress(plain, program)
    payload = packed + bytes(-len(packed) % 8)
    flags = {"": 0, "a": 0x100000, "f": 0x200000}[suffix] | {"": 0, "lz4": 0x2000, "zstd": 0x8000}[program]
    number = {"compute": 1, "blank": 1, "lto": 8}.get(kind, 2)
    return struct.pack("<HHIQQHHIQQ8xQ", number, 0, 64, len(payload), len(packed) if program else 0, int(minor or 0),
                       int(major or 7), int(sm), 0, flags, len(plain) if program else 0) + payload


def container(text: str) -> bytes:
    entries = b"".join(entry(part) for part in text.split(",") if part)
    return MAGIC + struct.pack("<Q", len(entries)) + entries


def relabel(path: str, sm: int, minor: int) -> None:
    with open(path, "rb") as file:
        data = bytearray(file.read())
    for start in [found.start() for found in re.finditer(re.escape(MAGIC), data)]:
        at = start + 16
        end = at + struct.unpack_from("<Q", data, start + 8)[0]
        while at < end <= len(data):
            kind, size, payload, target = struct.unpack_from("<H2xIQ12xI", data, at)
            if (kind, target) == (1, sm):
                struct.pack_into("<H", data, at + 24, minor)
                data[data.index(b".version ", at) + 11] = ord(str(minor))
            at += size + payload
    with open(path, "wb") as file:
        file.write(data)


if sys.argv[1:2] == ["--relabel"]:
    relabel(sys.argv[2], int(sys.argv[3]), int(sys.argv[4]))
else:
    sys.stdout.buffer.write(b"".join(map(container, sys.argv[1:])))
