import copy
import inspect
import os
import pickle
import signal
import subprocess
import sys
import threading

import numpy as np
import pytest
import voxloom.image
from voxloom.saliency import itti

import voxloom

rng = np.random.default_rng(1)


def median_3x3(array):
    padded = np.pad(array, 1, mode="edge")
    return np.median(np.lib.stride_tricks.sliding_window_view(padded, (3, 3)), axis=(2, 3))


@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8", ">f4", ">i2", "?"])
def test_numpy_goes_in_and_out_in_any_type(dtype):
    array = rng.integers(0, 2 if dtype == "?" else 100, (9, 14)).astype(dtype)
    result = voxloom.image.median(array, radius=1)
    assert type(result) is np.ndarray
    np.testing.assert_array_equal(result, median_3x3(array.astype(float)))


def test_any_layout_gives_the_same():
    array = rng.random((12, 20), np.float32)
    frozen = array.copy()
    frozen.flags.writeable = False
    unaligned = np.frombuffer(b"x" + array.tobytes(), np.float32, offset=1).reshape(array.shape)
    for view in (array.T, array[::-1, ::2], np.broadcast_to(array[0], (5, 20)), frozen, unaligned, array.tolist()):
        np.testing.assert_allclose(voxloom.image.median(view, radius=1), median_3x3(np.array(view)))


def test_axes_are_those_of_a_npy_file(tmp_path):
    for shape in [(7, 9), (7, 9, 3), (5, 7, 9), (5, 7, 9, 6)]:
        array = rng.random(shape, np.float32)
        np.save(tmp_path / "a.npy", array)
        assert voxloom.Image(array).axes == voxloom.read(tmp_path / "a.npy").axes
        np.testing.assert_array_equal(voxloom.image.gaussian(array), voxloom.image.gaussian(tmp_path / "a.npy"))


def test_nothing_is_copied_and_nothing_is_shared_by_accident():
    array = np.asfortranarray(rng.random((6, 7, 8, 9), np.float32))
    image = voxloom.Image(array, axes="xyzt")
    assert np.shares_memory(image.array, array)
    np.testing.assert_array_equal(image.array, array.transpose(2, 1, 0, 3))
    assert not np.shares_memory(voxloom.image.cast(image, type="float32").array, array)
    array[...] = 5
    assert np.all(voxloom.image.median(image).array == 5)


def test_geometry_is_used_and_kept(tmp_path):
    array = np.zeros((9, 21, 21), np.float32)
    array[4, 10, 10] = 1
    turn = [[0, -1, 0], [1, 0, 0], [0, 0, 1]]
    image = voxloom.Image(array, spacing=(0.5, 1, 4), origin=(1, 2, 3), direction=turn, unit="mm")
    blurred = voxloom.image.gaussian(image, sigma=1)
    assert blurred.array[4, 10, 12] == pytest.approx(blurred.array[4, 11, 10], rel=0.2)
    voxloom.write(blurred.like(blurred.array * 2), tmp_path / "b.nii.gz")
    back = voxloom.read(tmp_path / "b.nii.gz")
    assert (back.spacing, back.origin, back.unit) == ((0.5, 1, 4), (1, 2, 3), "mm")
    np.testing.assert_allclose(back.direction, turn, atol=1e-6)
    np.testing.assert_array_equal(back, blurred.array * 2)
    assert voxloom.image.mask(back, array > 0).array.sum() == back.array[4, 10, 10], "a bare array takes the grid"
    with pytest.raises(voxloom.Error, match="exists already"):
        voxloom.write(back, tmp_path / "b.nii.gz")
    with pytest.raises(ValueError, match="positive"):
        voxloom.Image(array, spacing=0)


def test_tensors_from_arrays_equal_a_plain_least_squares_fit():
    bvecs = rng.normal(size=(30, 3))
    bvecs /= np.linalg.norm(bvecs, axis=1, keepdims=True)
    bvals = np.r_[0, 0, np.full(28, 1000.0)]
    diffusivities = np.array([1.7e-3, 0.4e-3, 0.3e-3])
    dwi = np.tile(100 * np.exp(-bvals * (bvecs**2 @ diffusivities)), (2, 3, 4, 1))
    md, v1 = voxloom.diffusion.tensor(dwi, bvals, bvecs, outputs=["md", "v1"])
    np.testing.assert_allclose(md, np.full((2, 3, 4), diffusivities.mean()), rtol=1e-4)
    np.testing.assert_allclose(np.abs(v1), np.tile([1, 0, 0], (2, 3, 4, 1)), atol=1e-3)


def test_files_beside_an_image_are_found(tmp_path):
    parts = voxloom.diffusion.phantom(size=(6, 5, 2), outputs=("dwi", "bvals", "bvecs"))
    for part, name in zip(parts, ["dwi.nii", "dwi.bval", "dwi.bvec"], strict=True):
        voxloom.write(part, tmp_path / name)
    np.testing.assert_array_equal(voxloom.diffusion.tensor(tmp_path / "dwi.nii"), voxloom.diffusion.tensor(*parts))


def test_tables_are_columns_by_name():
    picture = np.full((256, 320, 3), 60, np.uint8)
    picture[100:120, 200:220] = (255, 0, 0)
    saliency = itti(picture)
    y, x = np.unravel_index(saliency.argmax(), saliency.shape)
    assert abs(x - 210) < 16
    assert abs(y - 110) < 16
    assert voxloom.saliency.score(saliency, {"x": [x], "y": [y]})["auc"][0] > 0.99


def test_a_folder_gives_items(tmp_path):
    arrays = {name: rng.random((6, 7), np.float32) for name in "ab"}
    for name, array in arrays.items():
        np.save(tmp_path / f"{name}.npy", array)
    items = voxloom.image.median(tmp_path, radius=1)
    assert items.names == ["a", "b"]
    for item, array in zip(items, arrays.values(), strict=True):
        np.testing.assert_array_equal(item, median_3x3(array))


def test_mistakes_are_named():
    array = np.ones((5, 6))
    for error, text, call in [
        (TypeError, "Did you mean 'sigma'", lambda: voxloom.image.gaussian(array, sigam=1)),
        (TypeError, "too many positional", lambda: voxloom.image.gaussian(array, 1)),
        (ValueError, "'sigma' is '-1'", lambda: voxloom.image.gaussian(array, sigma=-1)),
        (ValueError, "'input' is missing", voxloom.image.gaussian),
        (ValueError, "no output 'fa'", lambda: voxloom.image.gaussian(array, outputs="fa")),
        (ValueError, "real numbers", lambda: voxloom.image.gaussian(array * 1j)),
        (ValueError, "empty", lambda: voxloom.image.gaussian(array[:0])),
        (voxloom.Error, "absent.png", lambda: voxloom.image.gaussian("absent.png")),
        (AttributeError, "it has .*gaussian", lambda: voxloom.image.gausian),
    ]:
        with pytest.raises(error, match=text):
            call()


def test_warnings_point_at_the_caller(tmp_path):
    with pytest.warns(UserWarning, match="spacing") as caught:
        voxloom.write(voxloom.Image(np.ones((3, 5)), spacing=2), tmp_path / "a.npy")
    assert caught[0].filename == __file__


def test_help_comes_from_the_declaration():
    assert "Itti" in inspect.getdoc(itti)
    assert inspect.signature(itti).parameters["normalisation"].default == "maxnorm"


def test_other_threads_run_meanwhile_and_ctrl_c_stops_it():
    threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        voxloom.probe.wait(seconds=1e6)


def test_a_pipeline_runs_from_files_or_arrays(tmp_path, monkeypatch):
    (tmp_path / "work").mkdir()
    (tmp_path / "work/p.json").write_text("""{"format": 1, "nodes": {
      "in": {"filter": "io.read", "parameters": {"path": "in.npy"}},
      "median": {"filter": "image.median", "parameters": {"radius": 2}, "inputs": {"input": "in.output"}},
      "out": {"filter": "io.write", "parameters": {"path": "out.npy"}, "inputs": {"input": "median.output"}}
    }}""")
    monkeypatch.chdir(tmp_path)
    array = rng.random((8, 9), np.float32)
    pipeline = voxloom.Pipeline("work/p.json")
    monkeypatch.chdir(tmp_path / "work")
    for port in ("in.output", "median.input"):
        result = pipeline.run({port: array, "median.radius": 1}, outputs="median.output")
        np.testing.assert_array_equal(result, median_3x3(array))
    assert os.listdir() == ["p.json"]

    monkeypatch.chdir(tmp_path)
    np.save("mine.npy", array)
    pipeline.run({"in.path": "mine.npy", "median.radius": 1})
    np.testing.assert_array_equal(np.load("work/out.npy"), median_3x3(array))
    with pytest.raises(ValueError, match="no parameter 'radios'"):
        pipeline.run({"median.radios": 1}, force=True)


def test_items_keep_the_arrays_that_they_were_made_with(tmp_path):
    np.save(tmp_path / "a.npy", np.full((5, 6), 3.0))
    mask = np.ones((5, 6), np.uint8)
    items = voxloom.image.mask(tmp_path, mask)
    mask[...] = 0
    assert np.all(items[:1][0].array == 3)


def test_read_only_memory_stays_so(tmp_path):
    np.save(tmp_path / "a.npy", np.ones((5, 6)))
    image = voxloom.Image(np.load(tmp_path / "a.npy", mmap_mode="r"))
    for view in (image.array, np.from_dlpack(image), voxloom.Image(image).array):
        assert not view.flags.writeable


def test_copies_of_an_image_keep_its_volumes_and_geometry():
    array = rng.random((4, 5, 6, 7))
    image = voxloom.Image(array, axes="zyxt", spacing=(1, 2, 3), origin=(4, 5, 6), unit="mm")
    for other in (
        voxloom.Image(image),
        copy.deepcopy(image),
        pickle.loads(pickle.dumps(image)),
        image.like(array[..., :2]),
    ):
        assert (other.axes, other.spacing, other.origin, other.unit) == ("zyxt", (1, 2, 3), (4, 5, 6), "mm")
        np.testing.assert_array_equal(other.array[..., :2], array[..., :2])
    assert voxloom.Image(image, spacing=2).origin == (4, 5, 6)


def test_missing_cells_are_empty(tmp_path):
    columns = {"x": np.ma.array([3, -999], mask=[0, 1]), "y": [None, 2], "name": np.array(["a", None])}
    voxloom.write(columns, tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_text() == "x,y,name\n3,nan,a\nnan,2,\n"


def test_python_may_exit_while_a_daemon_thread_runs_filters():
    script = """
import threading, time, voxloom
def work():
    while True:
        voxloom.probe.wait()
threading.Thread(target=work, daemon=True).start()
time.sleep(0.2)
"""
    subprocess.run([sys.executable, "-B", "-c", script], check=True)
