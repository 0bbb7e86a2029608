"""What a call from Python adds to the engine's run of the same filter on the same pixels."""

import statistics
import time

import numpy as np

import voxloom
from voxloom import _core

for side in (8, 40, 100, 256):
    array = np.random.default_rng(1).random((side, side, side), np.float32)
    pipeline, given = _core.Pipeline("image.gaussian"), {"image.gaussian.input": _core.from_array(array, "")}
    engine, python = [], []
    for _ in range(50 if side > 100 else 2000):
        start = time.perf_counter()
        _core.run(pipeline, {}, given, ["image.gaussian.output"], "cpu", None, 0, None, False)
        middle = time.perf_counter()
        voxloom.image.gaussian(array, device="cpu")
        python.append(time.perf_counter() - middle)
        engine.append(middle - start)
    graph, call = (statistics.median(times) * 1e6 for times in (engine, python))
    print(f"Gaussian of {side}³: graph {graph:.0f} µs, Python {call:.0f} µs")
