"""`python -m voxloom.stubs` writes type stubs for every plugin that loads, into the package's own folder."""

import argparse
import textwrap
from collections.abc import Iterator
from pathlib import Path

from voxloom import _core
from voxloom._filters import Text, docstring_of, plugin_modules, signature_of

HEAD = """\
# mypy: disable-error-code="overload-overlap"
from collections.abc import Mapping, Sequence
from typing import Any, Literal, Unpack, overload

from numpy.typing import ArrayLike, NDArray

from voxloom._data import Data, Image, Items, Path, Pixels, Table
from voxloom._running import Options
"""


def overloads_of(spec: _core.Filter) -> Iterator[str]:
    """The result's type is known where it follows from the first input's."""
    general = signature_of(spec)
    first = next(iter(general.parameters))
    result = {"image": "Image", "table": "Table"}.get(spec.outputs[0].type) if spec.outputs else None
    if result and spec.inputs and spec.inputs[0].type == "image" and spec.inputs[0].required:
        for given, returned in (("Image", result), ("NDArray[Any]", result.replace("Image", "NDArray[Any]"))):
            narrowed = {first: Text(given), "outputs": Text("None")}
            parameters = [p.replace(annotation=narrowed.get(p.name, p.annotation)) for p in general.parameters.values()]
            yield str(general.replace(parameters=parameters, return_annotation=Text(returned)))
    yield str(general.replace(return_annotation=Text("Any")))


def stub_of(name: str, spec: _core.Filter) -> str:
    signatures = list(overloads_of(spec))
    docstring = textwrap.indent(docstring_of(spec).replace("\\", "\\\\").replace('"', '\\"'), "    ").strip()
    decorator = "@overload\n" if len(signatures) > 1 else ""
    return "".join(f'\n{decorator}def {name}{signature}:\n    """{docstring}\n    """\n' for signature in signatures)


def main() -> None:
    argparse.ArgumentParser("python -m voxloom.stubs", description=__doc__).parse_args()
    folder = Path(__file__).parent
    modules = plugin_modules()
    for plugin, module in modules.items():
        stubs = [stub_of(name, _core.filter(filter_id)) for name, filter_id in module._ids.items()]
        (folder / f"{plugin}.pyi").write_text(HEAD + "".join(stubs), encoding="utf-8")
    imports = [f"from voxloom import {plugin} as {plugin}\n" for plugin in modules]
    (folder / "_plugins.pyi").write_text("".join(imports), encoding="utf-8")


if __name__ == "__main__":
    main()
