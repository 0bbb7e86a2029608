"""A function for each filter, made from its declaration."""

import difflib
import inspect
import keyword
import sys
import textwrap
from collections.abc import Callable
from types import ModuleType
from typing import Any

from voxloom import _core
from voxloom._data import unwrap
from voxloom._running import Options, as_kind_of, hold, is_array, run, value_of


def python_name(name: str) -> str:
    return name.replace("-", "_") + ("_" if keyword.iskeyword(name) else "")


def annotation_of(parameter: _core.Parameter) -> str:
    words = ", ".join(map(repr, parameter.choices or [parameter.word]))
    numbers = "".join(f", {choice}" for choice in parameter.choices if choice.isdigit())
    kinds = {"flag": "bool", "integer": "int", "real": "float", "list": "ArrayLike", "text": "str", "path": "Path"}
    accepted = [kinds[parameter.kind]] if parameter.kind in kinds else []
    accepted += [f"Literal[{words}{numbers}]"] if parameter.choices or parameter.word else []
    return " | ".join(accepted + (["None"] if parameter.optional else []))


class Text(str):
    """An annotation that a signature shows without quotes."""

    def __repr__(self) -> str:
        return str(self)


def signature_of(spec: _core.Filter) -> inspect.Signature:
    """Inputs may go by position, up to the first required one after one that is not."""
    taken = {"image": "Pixels | Image | Items | Path", "table": "Mapping[str, ArrayLike] | Items | Path", "any": "Any"}
    empty, by_name = inspect.Parameter.empty, inspect.Parameter.KEYWORD_ONLY
    kind: Any = inspect.Parameter.POSITIONAL_OR_KEYWORD
    parameters: list[inspect.Parameter] = []
    for port in spec.inputs:
        kind = by_name if port.required and any(each.default is None for each in parameters) else kind
        annotation = Text(taken.get(port.type, "Data | ArrayLike | Path") + ("" if port.required else " | None"))
        default: Any = empty if port.required else None
        parameters.append(inspect.Parameter(python_name(port.name), kind, default=default, annotation=annotation))
    for each in spec.parameters:
        default = empty if each.default is None and not each.optional else each.default
        annotation = Text(annotation_of(each))
        parameters.append(inspect.Parameter(python_name(each.name), by_name, default=default, annotation=annotation))
    names = Text("str | Sequence[str] | None")
    parameters.append(inspect.Parameter("outputs", by_name, default=None, annotation=names))
    parameters.append(inspect.Parameter("options", inspect.Parameter.VAR_KEYWORD, annotation=Text("Unpack[Options]")))
    return inspect.Signature(parameters)


def docstring_of(spec: _core.Filter) -> str:
    def section(heading: str, entries: list[tuple[str, str]]) -> str:
        lines = [f"{python_name(name)}\n{textwrap.indent(textwrap.fill(text, 96), '    ')}" for name, text in entries]
        return "\n".join([heading, "-" * len(heading), *lines]) if entries else ""

    taken = [(part.name, part.description) for part in spec.inputs]
    taken += [(part.name, part.description) for part in spec.parameters]
    taken += [("outputs", "The output to give, or a list of them for a tuple; by default the first.")]
    taken += [("**options", "device, memory, threads, seed and force, as on the command line.")]
    parts = [
        f"{spec.title}.",
        textwrap.fill(spec.help, 100),
        section("Parameters", taken),
        section("Returns", [(port.name, f"{port.help}.") for port in spec.outputs]),
        "\n".join(["References", "----------", *spec.citations]) if spec.citations else "",
    ]
    return "\n\n".join(filter(None, parts))


def function_of(spec: _core.Filter) -> Callable[..., Any]:
    pipeline = _core.Pipeline(spec.id)
    inputs = {python_name(port.name): (f"{spec.id}.{port.name}", port.type) for port in spec.inputs}
    parameters = {python_name(each.name): f"{spec.id}.{each.name}" for each in spec.parameters}
    results = {python_name(port.name): f"{spec.id}.{port.name}" for port in spec.outputs}
    signature = signature_of(spec)
    positional = [name for name, each in signature.parameters.items() if each.kind == each.POSITIONAL_OR_KEYWORD]
    known = {*inputs, *parameters, *Options.__annotations__}

    def call(*arguments: Any, outputs: Any = None, **named: Any) -> Any:
        placed = dict(zip(positional, arguments, strict=False))
        if len(placed) < len(arguments) or not placed.keys().isdisjoint(named):
            signature.bind(*arguments, **named)  # raises Python's usual TypeError
        for name in named.keys() - known:
            hint = "".join(f" Did you mean '{near}'?" for near in difflib.get_close_matches(name, known, n=1))
            raise TypeError(f"{spec.id} has no argument '{name}'.{hint}")
        named |= placed
        values = {parameters[name]: value_of(name, named.pop(name)) for name in named.keys() & parameters.keys()}
        given: dict[str, _core.Held] = {}
        first, model = None, None
        for name, (address, data_type) in inputs.items():
            if (value := named.pop(name, None)) is not None:
                held = hold(value, data_type)
                if held.type == "image" and first is None:
                    first, model = held, value if is_array(value) else None
                elif held.type == "image" and first is not None and is_array(value):
                    held = _core.on_grid_of(held, first) or held
                given[address] = held
        is_one = outputs is None or isinstance(outputs, str)
        names = list(results)[:1] if outputs is None else [outputs] if is_one else outputs
        wanted = [results.get(name) or f"{spec.id}.{name}" for name in names]
        made = [unwrap(held) for held in run(pipeline, values, given, wanted, **named)]
        made = made if model is None else [as_kind_of(model, result) for result in made]
        return next(iter(made), None) if is_one else tuple(made)

    plugin, _, name = spec.id.partition(".")
    call.__module__ = f"voxloom.{python_name(plugin)}"
    call.__name__ = call.__qualname__ = python_name(name)
    call.__doc__ = docstring_of(spec)
    call.__signature__ = signature  # type: ignore[attr-defined]
    return call


class Plugin(ModuleType):
    """It makes each function when that is first used."""

    def __init__(self, name: str) -> None:
        super().__init__(f"voxloom.{name}", f"The filters of the {name} plugin.")
        self._ids: dict[str, str] = {}
        self.__all__: list[str] = []

    def __dir__(self) -> list[str]:
        return self.__all__

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name not in self._ids:
            raise AttributeError(f"{self.__name__} has no '{name}'; it has {', '.join(self._ids)}", name=name, obj=self)
        return vars(self).setdefault(name, function_of(_core.filter(self._ids[name])))  # type: ignore[no-any-return]


def plugin_modules() -> dict[str, Plugin]:
    modules: dict[str, Plugin] = {}
    for filter_id in _core.filter_ids():
        plugin, name = map(python_name, filter_id.split("."))
        module = modules.setdefault(plugin, Plugin(plugin))
        module._ids[name] = filter_id
        module.__all__.append(name)
        sys.modules.setdefault(module.__name__, module)
    return modules
