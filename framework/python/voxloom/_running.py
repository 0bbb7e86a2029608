"""From what users give to what the engine takes, and back."""

import os
import sys
import tempfile
from collections.abc import Mapping, Sequence
from functools import cache
from numbers import Real
from typing import Any, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike

from voxloom import _core
from voxloom._data import Data, Image, Path, Value, hold_array, hold_table, unwrap, warn_of


class Options(TypedDict, total=False):
    """As on the command line."""

    device: str
    memory: str | int | None
    threads: int | None
    seed: int | None
    force: bool


def run(
    pipeline: _core.Pipeline,
    values: Mapping[str, Value],
    given: Mapping[str, _core.Held],
    outputs: Sequence[str],
    *,
    device: str = "auto",
    memory: str | int | None = None,
    threads: int | None = None,
    seed: int | None = None,
    force: bool = False,
) -> list[_core.Held]:
    if not (0 <= (threads or 0) <= 4096 and 0 <= (seed or 0) < 2**64):
        raise _core.UsageError("'threads' must be from 1 to 4096, and 'seed' from 0 to 2**64 - 1")
    budget = None if memory is None else str(memory)
    results, messages = _core.run(
        pipeline, values, given, outputs, str(device), budget, threads or 0, seed, bool(force)
    )
    warn_of(messages)
    return results


def value_of(name: str, value: Any) -> Value:
    if value is None or type(value) in (bool, float, str):
        return value  # type: ignore[no-any-return]
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, Real | str):
        return str(value) if isinstance(value, str) else float(value)
    numbers = np.asarray(value)
    if numbers.dtype.kind not in "biuf" or numbers.ndim > 1:
        raise _core.UsageError(f"'{name}' is {value!r}, but must be a number, a list of numbers or text")
    return list(map(float, numbers.ravel()))


def read_held(path: Path, **options: Any) -> _core.Held:
    values = {f"io.read.{name}": value_of(name, value) for name, value in {"path": path, **options}.items()}
    return run(_core.Pipeline("io.read"), values, {}, ["io.read.output"])[0]


def hold(value: Any, data_type: str) -> _core.Held:
    """What a user gave for a port of that type."""
    if isinstance(value, Data):
        return value._settled()
    if isinstance(value, str | os.PathLike):
        return read_held(value, type=data_type)
    if data_type == "table" or (data_type == "any" and hasattr(value, "items")):
        if not hasattr(value, "items"):
            raise _core.UsageError("a table is given as columns by name, such as {'x': [1, 2], 'y': [3, 4]}")
        return hold_table(value)
    if data_type in ("image", "any"):
        return hold_array(value)
    # The type's own reader knows what the numbers mean, and checks them.
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "array.txt")
        np.savetxt(path, np.atleast_2d(value), fmt="%.17g")
        return read_held(path, type=data_type)


def is_array(value: Any) -> bool:
    return not isinstance(value, Data | str | os.PathLike)


def as_kind_of(model: Any, result: Any) -> Any:
    """An image becomes an array of the model's library, on its device."""
    if not isinstance(result, Image):
        return result
    if not isinstance(model, np.ndarray):
        libraries = {base.__module__.partition(".")[0] for base in type(model).__mro__}
        if "torch" in libraries:
            return sys.modules["torch"].from_dlpack(result).to(model.device)
        if "cupy" in libraries:
            cupy = sys.modules["cupy"]
            with model.device:
                return cupy.asarray(result.array) if result.device == "cpu" else cupy.from_dlpack(result)
        if result.device != "cpu" and hasattr(model, "__dlpack_device__"):
            return result
    return result.array


def read(
    path: Path,
    *,
    type: str = "any",
    channel: int | None = None,
    spacing: ArrayLike | None = None,
    nodata: float | None = None,
) -> Any:
    """Gives an Image, a Table or other Data, and for a folder or a video Items. The options are those of io.read."""
    return unwrap(read_held(path, type=type, channel=channel, spacing=spacing, nodata=nodata))


def write(data: Any, path: Path, *, force: bool = False) -> None:
    """Saves in the format that the name's ending gives. Only with `force` is an existing file replaced."""
    values = {"io.write.path": value_of("path", path)}
    run(_core.Pipeline("io.write"), values, {"io.write.input": hold(data, "any")}, [], force=force)


@cache
def parameters_of(filter_id: str) -> dict[str, str]:
    return {parameter.name: parameter.kind for parameter in _core.filter(filter_id).parameters}


class Pipeline:
    """A pipeline file, as the desktop application saves it."""

    def __init__(self, path: Path) -> None:
        self._pipeline = _core.Pipeline.load(os.path.abspath(path))

    @property
    def nodes(self) -> dict[str, str]:
        """Each node's filter."""
        return {node: self._pipeline.filter_of(node) for node in self._pipeline.nodes()}

    def run(
        self,
        changes: Mapping[str, Any] | None = None,
        *,
        outputs: str | Sequence[str] = (),
        **options: Unpack[Options],
    ) -> Any:
        """Writes the pipeline's files or, if `outputs` names any as "node.port", gives those and writes nothing.

        `changes` gives a "node.parameter" a value, or a "node.port" data. Paths are relative to the working folder.
        """
        values, given = {}, {}
        for address, value in (changes or {}).items():
            node, _, name = address.rpartition(".")
            spec = _core.filter(self._pipeline.filter_of(node))
            types = {port.name: port.type for port in spec.inputs} | {port.name: port.type for port in spec.outputs}
            if name in types:
                given[address] = hold(value, types[name])
            else:
                is_path = parameters_of(spec.id).get(name) == "path"
                values[address] = value_of(name, os.path.abspath(value) if is_path else value)
        names = [outputs] if isinstance(outputs, str) else outputs
        results = tuple(map(unwrap, run(self._pipeline, values, given, names, **options)))
        return results[0] if isinstance(outputs, str) else results or None
