#!/usr/bin/env python3
"""Writes well-formed inputs for the fuzzers to start from, into a folder for each."""

import gzip
import io
import struct
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io
import scipy.sparse as sp
from google.protobuf import message_factory

sys.path.insert(0, str(Path(__file__).parents[2] / "client/python"))
from sktune._arrays import Matrix
from sktune.v1 import sktune_pb2 as v1

DENSE = np.array([[4.0, -1, 0], [-1, 4, -1], [0, -1, 4]])
METHODS = v1.DESCRIPTOR.services_by_name["Sktune"].methods


def written(write: Callable[..., None], *arguments: Any, **options: Any) -> bytes:
    file = io.BytesIO()
    write(file, *arguments, **options)
    return file.getvalue()


def files() -> Iterator[bytes]:
    for matrix in (DENSE, sp.coo_matrix(DENSE)):
        for options in ({"symmetry": "general"}, {"symmetry": "symmetric"}, {"field": "integer"}):
            yield (text := written(scipy.io.mmwrite, matrix, **options))
    yield gzip.compress(text)
    for layout in (sp.csr_matrix, sp.csc_matrix, sp.coo_matrix):
        yield written(sp.save_npz, layout(DENSE), compressed=False)
    for vectors in (DENSE, DENSE.T.astype(">f4"), np.arange(3)):
        yield written(np.save, vectors)
        yield written(np.savetxt, vectors, delimiter=",")


def call(name: str, **fields: Any) -> bytes:
    [method] = [method for method in METHODS if method.name == name]
    message = message_factory.GetMessageClass(method.input_type)(**fields).SerializeToString()
    return struct.pack("<BBH", method.index, 1, len(message)) + message


def requests() -> Iterator[bytes]:
    own = {"handle": "h" * 32}
    solve = own | {"b": {"type": v1.ELEMENT_TYPE_F64, "length": 3}, "data": DENSE[0].tobytes()}
    operations: dict[str, Any] = {
        "triangular": {"triangle": v1.TRIANGLE_LOWER, "take_triangle": True},
        "general": {},
        "preconditioner": {"kind": v1.PRECONDITIONER_KIND_ILU0},
        "lu": {"row_order": [2, 1, 0], "column_order": [2, 1, 0]},
    }
    for layout in (sp.csr_array, sp.csc_array, sp.coo_array):
        matrix = Matrix.of(layout(DENSE))
        sent = {
            "matrix": matrix.describe(),
            "data": b"".join(map(np.ndarray.tobytes, matrix.arrays)),
        }
        for operation, options in operations.items():
            upload = call("Upload", **sent, **{operation: options})
            yield upload + call("Solve", **solve, verify=True) + call("Solve", **solve)
            yield upload + call("UpdateValues", **own, **sent) + call("GetPlan", **own)
            yield upload + call("Solve", **solve, task={"iteration": {"method": 2, "restart": 2}})
            yield upload + call("GetFactors", **own) + call("ShareMemory", **own)
    key = {"fingerprint": "a" * 64, "operation": "lu", "machine": {"threads": 1}}
    record = {"key": key, "levels": {"count": 1}, "payload": b"levels 0..1 cpu.reference"}
    yield (
        call("ImportPlans", **record, race=[{"seconds": 1}], profile=[{"cpu_seconds": 1}])
        + call("ListPlans", with_profiles=True)
        + call("ForgetPlans", fingerprint_prefix="aa")
    )


if __name__ == "__main__":
    # The fuzzer of plans tunes its own.
    for name, seeds in {"files": files(), "requests": requests(), "plans": ()}.items():
        (folder := Path(sys.argv[1], name)).mkdir(parents=True, exist_ok=True)
        for number, seed in enumerate(seeds):
            (folder / str(number)).write_bytes(seed)
