import configparser
import json
import re
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[2]


def test_the_tree_runs_the_demo_and_names_no_checkout(outside):
    outside.run("voxloom demo")
    assert len(list(outside.folder.glob("voxloom-demo/*/previews/*.png"))) > 5
    assert str(ROOT) not in outside.run(
        f"voxloom list; ldd '{outside.sdk}/bin/voxloom'; cat '{outside.sdk}'/lib/cmake/*/*"
    )
    assert not re.search(
        "Qt|vtk", outside.run(f"ldd '{outside.sdk}/bin/voxloom' '{outside.sdk}'/lib/voxloom/plugins/*.so | cut -d= -f1")
    )
    if (outside.sdk / "lib/libvoxloom_gui.so").exists():
        entry = configparser.ConfigParser(interpolation=None)
        entry.read(outside.sdk / "share/applications/voxloom.desktop")
        assert entry["Desktop Entry"]["Exec"] == "voxloom gui %F"
        assert list(outside.sdk.glob(f"share/icons/hicolor/*/apps/{entry['Desktop Entry']['Icon']}.svg"))


def test_the_itk_examples_equal_the_command_line(outside):
    outside.build("program", "-DCMAKE_DISABLE_FIND_PACKAGE_Qt6=ON -DCMAKE_DISABLE_FIND_PACKAGE_VTK=ON")
    assert "CUDA_COMPILER" not in (outside.folder / "build/CMakeCache.txt").read_text()

    def pixels(file):
        outside.run(f"voxloom convert {file} pixels.npy --force")
        return np.load(outside.folder / "pixels.npy")

    outside.run("""set -e
        voxloom diffusion.phantom --size 12,12,6 --dwi dwi.nii --bvals dwi.bval --bvecs dwi.bvec
        voxloom diffusion.tensor --dwi dwi.nii --method wls --fa fa.nii --v1 v1.nii
        build/diffusion dwi.nii itk-fa.nii itk-v1.nii
        voxloom image.median --input fa.nii --radius 1 --output median.nii
        voxloom image.gaussian --input median.nii --sigma 2 --output blur.nii
        build/image fa.nii itk-blur.nii
        voxloom itk.anisotropic-diffusion --input fa.nii --iterations 5 --output smooth.nii
        voxloom itk.canny --input smooth.nii --output edges.nii
        build/stock fa.nii itk-edges.nii
        printf 'x,y,v_disp,z_lens,core_radius,cut_radius\\n1,2,900,0.3,5,200\\n' > halos.csv
        voxloom lensing.model --halos halos.csv --reference 150,2 --output best.par
        voxloom lensing.maps --model best.par --z-source 2 --field -40,40,-40,40 --size 512 --convergence kappa.nii
        build/lensing best.par itk-kappa.nii""")
    for name in ("fa", "v1", "blur", "edges", "kappa"):
        assert pixels(f"{name}.nii").any()
        np.testing.assert_array_equal(pixels(f"itk-{name}.nii"), pixels(f"{name}.nii"))

    picture = np.random.default_rng(1).integers(0, 60, (200, 240), np.uint8)
    picture[60:120, 80:150] += 150
    np.save(outside.folder / "picture.npy", picture)
    outside.run("""set -e
        voxloom convert picture.npy picture.png
        voxloom contours.snake --image picture.png --polygons outline.csv
        printf 'x,y\\n110,90\\n20,30\\n' > looks.csv
        voxloom saliency.gaze --image picture.png --map map.npy
        voxloom saliency.score --map map.npy --fixations looks.csv --scores scores.csv""")
    nodes = len((outside.folder / "outline.csv").read_text().splitlines()) - 1
    assert outside.run("build/contours picture.png") == f"The outline has {nodes} nodes\n"
    auc = np.genfromtxt(outside.folder / "scores.csv", delimiter=",", names=True)["auc"]
    assert float(outside.run("build/saliency picture.png looks.csv").split()[1]) == pytest.approx(auc, 1e-5)


def test_a_thrust_program_builds(outside):
    devices = outside.run("voxloom devices")
    if "no CUDA support" in devices:
        pytest.skip("this build has no CUDA")
    outside.build("cuda")
    if "cuda:0" in devices:
        assert float(outside.run("build/blur").split()[-1]) == pytest.approx(1000 / (2 * np.pi * 4), 0.05)


def test_a_new_plugin_reaches_every_interface(outside):
    outside.run("voxloom new-plugin my-test")
    assert len((outside.folder / "my-test/plugin.cpp").read_text().splitlines()) < 40
    assert "exists already" in outside.run("! voxloom new-plugin my-test")
    assert "is taken" in outside.run("! voxloom new-plugin image")
    for _ in ("before it is installed", "and after"):
        outside.run("cd my-test && cmake --workflow --preset default")
    assert "OK ] Contract.TiledEqualsWhole/my_test_scale_cpu" in outside.run("ctest --test-dir my-test/build -V")

    np.save(outside.folder / "a.npy", np.array([[1, 2, 100]], np.uint8))
    outside.run("voxloom my-test.scale --input a.npy --factor 3 --output b.npy")
    assert np.load(outside.folder / "b.npy").tolist() == [[3, 6, 300]]
    if (outside.sdk / "lib/libvoxloom_gui.so").exists():
        nodes = {
            "a": {"filter": "io.read", "parameters": {"path": "a.npy"}},
            "b": {"filter": "my-test.scale", "inputs": {"input": "a.output"}},
        }
        (outside.folder / "p.json").write_text(json.dumps({"format": 1, "nodes": nodes}))
        outside.run("voxloom render p.json figure.png")
    if list(outside.sdk.glob("lib/python*")):
        assert outside.python("import voxloom; print(voxloom.my_test.scale([[1, 2]], factor=3))") == "[[3. 6.]]\n"


def test_the_tutorial_keeps_the_contract_and_is_right(outside):
    outside.build("plugin")
    assert "OK ] Contract.TiledEqualsWhole/tutorial_look_up_cpu" in outside.run("ctest --test-dir build -V")
    assert "class TutorialLookUpFilter" in (outside.folder / "build/include/voxloom/tutorial.h").read_text()

    image = np.random.default_rng(1).integers(0, 5, (7, 9, 3)).astype(np.float32)
    np.save(outside.folder / "a.npy", image)
    (outside.folder / "a.tones").write_text("10 20\n30.5\n")

    def result(line):
        outside.run(f"VOXLOOM_PLUGIN_PATH=$PWD/build voxloom tutorial.{line} --input a.npy --output b.npy --force")
        return np.load(outside.folder / "b.npy")

    padded = np.pad(image, ((1, 1), (1, 1), (0, 0)), mode="edge")
    windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), axis=(0, 1))
    np.testing.assert_array_equal(result("range"), np.ptp(windows, axis=(3, 4)))
    heat = image
    for _ in range(4):
        padded = np.pad(heat, ((0, 0), (1, 1), (0, 0)), mode="edge")
        heat = (padded[:, :-2] + 2 * heat + padded[:, 2:]) / 4
    np.testing.assert_array_equal(result("heat --steps 4"), heat)
    np.testing.assert_array_equal(
        result("look-up --tones a.tones"), np.array([10, 20, 30.5, 30.5, 30.5])[image.astype(int)]
    )


def test_the_python_manual_runs_and_the_stubs_catch_mistakes(outside):
    if not list(outside.sdk.glob("lib/python*")):
        pytest.skip("this build has no Python package")
    outside.run("voxloom demo")
    outside.python("\n".join(re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.S)))
    outside.run("mypy --strict script.py")
    (outside.folder / "wrong.py").write_text("""import voxloom
blurred: int = voxloom.image.gaussian(voxloom.Image([[1.0]]), sigma=2)
voxloom.saliency.itti("a.png", normalisation="plain")
""")
    assert re.findall(r"wrong.py:(\d): error", outside.run("! mypy wrong.py")) == ["2", "3"]
