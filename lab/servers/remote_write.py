"""Prometheus's remote-write protobuf, built with NumPy: millions of samples a second."""

import struct
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

import cramjam
import numpy as np
from numpy.typing import ArrayLike

# The NaN by which Prometheus knows that a series has ended.
STALE = float(np.array(0x7FF0000000000002, dtype=np.uint64).view(np.float64))

# Milliseconds from 1971 to 2109 take six bytes as a varint, so every sample has one layout.
_SAMPLE = np.dtype([("head", "u1", 3), ("value", "<f8"), ("tag", "u1"), ("time", "u1", 6)])
_SAMPLE_HEAD = (0x12, _SAMPLE.itemsize - 2, 0x09)
_VARINT_SHIFTS = np.arange(0, 42, 7)
_VARINT_MORE = np.array([0x80] * 5 + [0])

# Native histograms have two buckets to each doubling, here from a millisecond to 16 seconds.
_SCHEMA = 1
_FIRST_BUCKET = -20
NATIVE_BOUNDS = tuple(2 ** (index / 2**_SCHEMA) for index in range(_FIRST_BUCKET, 9))


@dataclass(frozen=True, slots=True)
class Samples:
    """Series that share their times: `values` has a row for each set of labels.

    A native histogram has several rows in place of one: its sum, the count in each bucket of
    `NATIVE_BOUNDS`, and the count above them.
    """

    labels: Sequence[Mapping[str, str]]
    # Seconds since the epoch, rising.
    times: ArrayLike
    values: ArrayLike

    @property
    def native(self) -> bool:
        return np.ndim(self.values) == 3


def encode(blocks: Iterable[Samples]) -> bytes:
    parts = []
    for block in blocks:
        rows = _histogram_rows(block) if block.native else _sample_rows(block)
        for labels, row in zip(block.labels, rows, strict=True):
            parts.append(_field(0x0A, _labels(labels) + row))
    return bytes(cramjam.snappy.compress_raw(b"".join(parts)))


def _sample_rows(block: Samples) -> Iterator[bytes]:
    times = _times(block)
    rows = np.empty((len(block.labels), len(times)), _SAMPLE)
    rows["head"] = _SAMPLE_HEAD
    rows["value"] = block.values
    rows["tag"] = 0x10
    rows["time"] = times
    return (row.tobytes() for row in rows)


def _histogram_rows(block: Samples) -> Iterator[bytes]:
    times = _times(block)
    for rows in np.asarray(block.values, "<f8"):
        yield b"".join(map(_histogram, rows.T, times))


def _histogram(column: np.ndarray, time: np.ndarray) -> bytes:
    # The sum alone carries the stale marker.
    total, counts = column[:1], np.nan_to_num(column[1:])
    # The schema and the span's offset are zigzag-encoded.
    span = bytes([0x08, -2 * _FIRST_BUCKET - 1, 0x10, len(counts)])
    fields = (
        b"\x11" + struct.pack("<d", counts.sum()),
        b"\x19" + total.tobytes(),
        bytes([0x20, 2 * _SCHEMA]),
        _field(0x5A, span),
        _field(0x6A, counts.tobytes()),
        b"\x78" + time.tobytes(),
    )
    return _field(0x22, b"".join(fields))


def _times(block: Samples) -> np.ndarray:
    milliseconds = np.rint(np.asarray(block.times) * 1000).astype(np.int64)
    return np.asarray((milliseconds[:, None] >> _VARINT_SHIFTS) & 0x7F | _VARINT_MORE, np.uint8)


def _labels(labels: Mapping[str, str]) -> bytes:
    return b"".join(map(_label, sorted(labels.items())))


@lru_cache(maxsize=65536)
def _label(pair: tuple[str, str]) -> bytes:
    name, value = pair
    return _field(0x0A, _field(0x0A, name.encode()) + _field(0x12, value.encode()))


def _field(tag: int, body: bytes) -> bytes:
    head, length = [tag], len(body)
    while length > 0x7F:
        head.append(length & 0x7F | 0x80)
        length >>= 7
    return bytes([*head, length]) + body
