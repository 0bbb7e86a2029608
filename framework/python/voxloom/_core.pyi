import os
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from voxloom._data import Value

type Columns = Sequence[tuple[str, Sequence[float] | Sequence[str]]]

version: str

class Error(RuntimeError): ...
class UsageError(Error, ValueError): ...

class Input:
    name: str
    type: str
    required: bool
    description: str

class Output:
    name: str
    type: str
    help: str

class Parameter:
    name: str
    kind: Literal["flag", "integer", "real", "list", "choice", "text", "path"]
    default: Value
    choices: list[str]
    optional: bool
    word: str
    description: str

class Filter:
    id: str
    title: str
    help: str
    citations: list[str]
    inputs: list[Input]
    outputs: list[Output]
    parameters: list[Parameter]

class Held:
    type: str
    summary: list[tuple[str, str]]

class Geometry:
    spacing: list[float]
    origin: list[float]
    direction: list[list[float]]
    unit: str
    located: bool

class Pipeline:
    def __init__(self, filter: str) -> None: ...
    @staticmethod
    def load(path: str | os.PathLike[str]) -> Pipeline: ...
    def filter_of(self, node: str) -> str: ...
    def nodes(self) -> list[str]: ...

def filter(id: str) -> Filter: ...
def filter_ids() -> list[str]: ...
def problem_of(plugin: str) -> str: ...
def from_array(array: object, axes: str) -> Held: ...
def to_array(image: Held) -> Any: ...
def on_grid_of(image: Held, model: Held) -> Held | None: ...
def on_host(image: Held) -> Held: ...
def settle(image: Held) -> None: ...
def has_chart(image: Held) -> bool: ...
def axes(image: Held) -> str: ...
def layout(image: Held) -> tuple[list[int], str]: ...
def gpu(image: Held) -> int | None: ...
def stream(gpu: int) -> int: ...
def order_after(gpu: int, stream: int) -> None: ...
def geometry(image: Held) -> Geometry: ...
def with_geometry(image: Held, geometry: Geometry) -> Held: ...
def from_columns(columns: Columns, shape: str, frame: str) -> Held: ...
def to_columns(table: Held) -> tuple[Columns, str, str]: ...
def items(sequence: Held) -> tuple[int, list[str], float]: ...
def item(sequence: Held, index: int) -> tuple[Held, list[str]]: ...
def run(
    pipeline: Pipeline,
    values: Mapping[str, Value],
    given: Mapping[str, Held],
    outputs: Sequence[str],
    device: str,
    memory: str | None,
    threads: int,
    seed: int | None,
    force: bool,
) -> tuple[list[Held], list[str]]: ...
