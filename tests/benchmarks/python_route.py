"""For voxloom_survey: given DEVICE FILTER --name=value..., prints the milliseconds of a call on host arrays."""

import sys
import timeit
import warnings

import voxloom
from voxloom import _core
from voxloom._filters import python_name

device, filter_id, *options = sys.argv[1:]
types = {port.name: port.type for port in _core.filter(filter_id).inputs}
given = {}
for name, _, text in (option.removeprefix("--").partition("=") for option in options):
    value = voxloom.read(text, type=types[name]) if name in types else text
    given[python_name(name)] = value

plugin, name = map(python_name, filter_id.split("."))
function = getattr(getattr(voxloom, plugin), name)


def call():
    result = function(**given, device=device, force=True)
    return result.array if isinstance(result, voxloom.Image) else result


warnings.simplefilter("ignore")
print(f"{1e3 * min(timeit.repeat(call, number=1, repeat=4)):.3g}", end="")
