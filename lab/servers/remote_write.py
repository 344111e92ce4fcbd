"""Prometheus's remote-write protobuf, built with NumPy: millions of samples a second."""

from collections.abc import Iterable, Mapping, Sequence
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


@dataclass(frozen=True, slots=True)
class Samples:
    """Series that share their times: `values` has a row for each set of labels."""

    labels: Sequence[Mapping[str, str]]
    # Seconds since the epoch, rising.
    times: ArrayLike
    values: ArrayLike


def encode(blocks: Iterable[Samples]) -> bytes:
    parts = []
    for block in blocks:
        for labels, row in zip(block.labels, _sample_rows(block), strict=True):
            parts.append(_field(0x0A, _labels(labels) + row.tobytes()))
    return bytes(cramjam.snappy.compress_raw(b"".join(parts)))


def _sample_rows(block: Samples) -> np.ndarray:
    milliseconds = np.rint(np.asarray(block.times) * 1000).astype(np.int64)
    rows = np.empty((len(block.labels), len(milliseconds)), _SAMPLE)
    rows["head"] = _SAMPLE_HEAD
    rows["value"] = block.values
    rows["tag"] = 0x10
    rows["time"] = (milliseconds[:, None] >> _VARINT_SHIFTS) & 0x7F | _VARINT_MORE
    return rows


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
