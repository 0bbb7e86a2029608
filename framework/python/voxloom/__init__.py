"""Image and volume processing on the CPU and on NVIDIA GPUs.

Each plugin is a module, and each of its filters a function::

    smooth = voxloom.image.gaussian(array, sigma=2)
    fa, v1 = voxloom.diffusion.tensor("dwi.nii.gz", outputs=["fa", "v1"])
"""

from types import ModuleType
from typing import TYPE_CHECKING

from voxloom import _core
from voxloom._core import Error, UsageError
from voxloom._data import Data, Image, Items, Table
from voxloom._filters import plugin_modules
from voxloom._running import Pipeline, read, write

__all__ = ["Data", "Error", "Image", "Items", "Pipeline", "Table", "UsageError", "read", "write"]
__version__: str = _core.version

if TYPE_CHECKING:
    from voxloom._plugins import *  # noqa: F403
else:
    globals().update({name: module for name, module in plugin_modules().items() if name not in __all__})

    def __getattr__(name: str) -> ModuleType:
        """Says why a plugin is not there, if it failed to load."""
        problem = _core.problem_of(name.replace("_", "-"))
        raise AttributeError(f"voxloom has no '{name}'" + (f": its plugin did not load: {problem}" if problem else ""))
