"""The data that filters take and give."""

import os
import sys
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from numbers import Real
from typing import Any, Protocol, Self, cast

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from voxloom import _core

_CPU, _CUDA, _CUDA_HOST, _CUDA_MANAGED = 1, 2, 3, 13  # DLPack's numbers


class DLPackArray(Protocol):
    """Such as an array of CuPy or a tensor of PyTorch."""

    def __dlpack_device__(self) -> tuple[int, int]: ...


type Path = str | os.PathLike[str]
type Value = bool | int | float | str | Sequence[float] | None
type Pixels = ArrayLike | DLPackArray


def warn_of(messages: Iterable[str]) -> None:
    for message in messages:
        warnings.warn(message, skip_file_prefixes=(os.path.dirname(__file__),))


def hold_array(array: Any, axes: str = "") -> _core.Held:
    if not isinstance(array, np.ndarray) and hasattr(array, "__dlpack_device__"):
        kind, index = array.__dlpack_device__()
        array = array.detach() if getattr(array, "requires_grad", False) else array
        if kind == _CUDA and type(array).__module__ == "torch":
            # PyTorch takes longer to order two streams than most filters to run.
            _core.order_after(index, sys.modules["torch"].cuda.current_stream(index).cuda_stream)
            return _core.from_array(array.__dlpack__(stream=-1), axes)
        if kind in (_CUDA, _CUDA_MANAGED):
            # Its library then has our stream wait for the work that makes the values.
            return _core.from_array(array.__dlpack__(stream=_core.stream(index)), axes)
        if kind not in (_CPU, _CUDA_HOST):
            raise _core.UsageError("the array is neither on the host nor on an NVIDIA GPU")
        array = np.from_dlpack(array)
    if isinstance(array, np.ma.MaskedArray) and np.ma.is_masked(array):
        array = np.ma.filled(array.astype(np.result_type(array, np.float32)), np.nan)
    values = np.asarray(array)
    if values.dtype.kind not in "biuf" or values.dtype.itemsize > 8 or values.ndim == 0:
        raise _core.UsageError(f"an image is an array of real numbers, not {type(array).__name__} of {values.dtype}")
    if values.dtype == np.float16 or not (values.dtype.isnative and values.flags.aligned):
        values = values.astype(np.float32 if values.dtype.str[1:] == "f2" else values.dtype.newbyteorder("="))
    return _core.from_array(values, axes)


class Data:
    """Data of a plugin's own type, such as b-values or a lens model. Pass it to other filters, or write it."""

    def __init__(self, held: _core.Held) -> None:
        self._held = held

    def _settled(self) -> _core.Held:
        return self._held

    @property
    def type(self) -> str:
        return self._held.type

    def __repr__(self) -> str:
        return f"<voxloom {self.type}: {'; '.join(f'{name} {value}' for name, value in self._held.summary)}>"


class Image(Data):
    """Pixels with their geometry. NumPy, CuPy and PyTorch take it as an array, without a copy.

    `axes` names the array's axes with x, y, z, t (volumes) and c (channels); by default they are [z,] y, x [, c].
    Spacing and origin have x first, as in ITK, and the columns of `direction` are the axes in the LPS frame.
    """

    _is_read_only = False
    _is_shared = False  # with another library, whose streams may still be writing

    def __init__(
        self,
        array: Pixels,
        *,
        axes: str = "",
        spacing: ArrayLike | None = None,
        origin: ArrayLike | None = None,
        direction: ArrayLike | None = None,
        unit: str | None = None,
    ) -> None:
        if isinstance(array, Image) and axes not in ("", array.axes):
            raise _core.UsageError("an Image has its axes already; give its array instead")
        super().__init__(array._settled() if isinstance(array, Image) else hold_array(array, axes))
        self._borrow_from(array)
        geometry, count = _core.geometry(self._held), len(self.spacing)
        steps, corner, turn = np.array(geometry.spacing), np.array(geometry.origin), np.array(geometry.direction)
        steps[:count] = self.spacing if spacing is None else spacing
        corner[:count] = self.origin if origin is None else origin
        turn[:count, :count] = self.direction if direction is None else direction
        if not (np.isfinite([*steps, *corner]).all() and steps.min() > 0):
            raise _core.UsageError("the spacing must be positive, and the origin finite")
        if not (np.allclose(np.linalg.norm(turn, axis=0), 1, atol=1e-4) and abs(np.linalg.det(turn)) > 1e-3):
            raise _core.UsageError("the columns of the direction must have length 1, and span the space")
        geometry.spacing, geometry.origin, geometry.direction = steps.tolist(), corner.tolist(), turn.tolist()
        geometry.unit = geometry.unit if unit is None else unit
        geometry.located |= origin is not None or direction is not None
        self._held = _core.with_geometry(self._held, geometry)

    def _borrow_from(self, array: object) -> None:
        self._is_shared = True
        if isinstance(array, Image):
            self._is_read_only, array._is_shared = array._is_read_only, True
        elif isinstance(array, np.ndarray):
            self._is_read_only = not array.flags.writeable

    def _settled(self) -> _core.Held:
        if self._is_shared:
            _core.settle(self._held)
        return self._held

    @classmethod
    def _of(cls, held: _core.Held) -> Self:
        image = cls.__new__(cls)
        image._held = held
        return image

    def like(self, array: Pixels, *, axes: str = "") -> "Image":
        """Other values on this image's grid, with its geometry and sky or map coordinates."""
        if not axes:
            spatial = self.axes.rstrip("tc")
            last = "t" if "t" in self.axes and "c" not in self.axes else "c"
            endings = {0: "", 1: last, 2: "tc"}
            axes = spatial + endings.get(len(np.shape(cast("ArrayLike", array))) - len(spatial), "")
        held = _core.on_grid_of(hold_array(array, axes), self._held)
        if held is None:
            raise _core.UsageError(f"the array does not have the size of this image, {self.shape}")
        image = Image._of(held)
        image._borrow_from(array)
        return image

    @property
    def array(self) -> NDArray[Any]:
        """The pixels themselves. If they were on a GPU, the image moves to the host."""
        self._held = _core.on_host(self._settled())
        array = np.from_dlpack(_core.to_array(self._held))
        if self._is_read_only:
            array.flags.writeable = False
        return array

    @property
    def axes(self) -> str:
        """Those of `array`: [z,] y, x [, t] [, c]."""
        return _core.axes(self._held)

    @property
    def shape(self) -> tuple[int, ...]:
        sizes = dict(zip("cxyzt", _core.layout(self._held)[0], strict=True))
        return tuple(sizes[axis] for axis in self.axes)

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(_core.layout(self._held)[1])

    @property
    def device(self) -> str:
        index = _core.gpu(self._held)
        return "cpu" if index is None else f"cuda:{index}"

    @property
    def spacing(self) -> tuple[float, ...]:
        return tuple(_core.geometry(self._held).spacing[: 3 if "z" in self.axes else 2])

    @property
    def origin(self) -> tuple[float, ...]:
        return tuple(_core.geometry(self._held).origin[: len(self.spacing)])

    @property
    def direction(self) -> NDArray[np.float64]:
        return np.array(_core.geometry(self._held).direction)[: len(self.spacing), : len(self.spacing)]

    @property
    def unit(self) -> str:
        return _core.geometry(self._held).unit

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.array, dtype=dtype, copy=copy)

    def __dlpack__(self, **options: Any) -> Any:
        if options.get("dl_device") == (_CPU, 0) or _core.gpu(self._held) is None:
            return self.array.__dlpack__(**options)
        held, self._is_shared = self._settled(), True
        return _core.to_array(held).__dlpack__(**{**options, "stream": None})  # its values are complete

    def __deepcopy__(self, memo: object) -> "Image":
        return self.like(self.array.copy(order="K"))

    def __reduce__(self) -> tuple[Any, ...]:
        if _core.has_chart(self._held):
            raise TypeError(
                "an Image with sky or map coordinates cannot be pickled; write it to a file, or pass its array"
            )
        make = partial(Image, axes=self.axes, spacing=self.spacing, unit=self.unit)
        if _core.geometry(self._held).located:
            make = partial(make, origin=self.origin, direction=self.direction)
        return make, (self.array,)

    def __dlpack_device__(self) -> tuple[int, int]:
        index = _core.gpu(self._held)
        return (_CPU, 0) if index is None else (_CUDA, index)


def column_of(cells: Any) -> NDArray[Any]:
    """Masked cells and None are empty: NaN among numbers, and "" among texts."""
    column = np.asarray(cells.tolist() if np.ma.is_masked(cells) else cells)
    if column.dtype != object:
        return column
    missing = ("None", "nan", "<NA>")  # the last is pandas'
    values = [None if not isinstance(cell, str) and str(cell) in missing else cell for cell in column.ravel()]
    if all(cell is None or isinstance(cell, Real) for cell in values):
        return np.array(values, float)
    return np.array(["" if cell is None else str(cell) for cell in values])


class Table(dict[str, NDArray[Any]]):
    """Columns by name, as `pandas.DataFrame` takes them. `shape` says if the rows are points, lines or polygons."""

    def __init__(self, columns: Mapping[str, ArrayLike], shape: str = "none", frame: str = "") -> None:
        super().__init__((str(name), column_of(cells)) for name, cells in columns.items())
        self.shape = shape
        self.frame = frame


def hold_table(columns: Mapping[str, ArrayLike]) -> _core.Held:
    table = columns if isinstance(columns, Table) else Table(columns)
    lists = []
    for name, column in table.items():
        cells = np.atleast_1d(column_of(column))
        if cells.ndim != 1:
            raise _core.UsageError(f"the column '{name}' has more than one axis")
        lists.append((name, cells.astype(float if cells.dtype.kind in "biuf" else str).tolist()))
    return _core.from_columns(lists, table.shape, table.frame)


class Items(Data):
    """A folder's files, a video's frames, or what a filter makes of those. Each is computed when it is asked for."""

    def __init__(self, held: _core.Held) -> None:
        super().__init__(held)
        self._count, self.names, self.frames_per_second = _core.items(held)

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            return [self[each] for each in range(self._count)[index]]
        held, messages = _core.item(self._held, range(self._count)[index])
        warn_of(messages)
        return unwrap(held)

    def __iter__(self) -> Iterator[Any]:
        return (self[index] for index in range(self._count))


def unwrap(held: _core.Held) -> Data | Table:
    match held.type:
        case "image":
            return Image._of(held)
        case "table":
            columns, shape, frame = _core.to_columns(held)
            return Table(dict(columns), shape, frame)
        case "sequence":
            return Items(held)
        case _:
            return Data(held)
