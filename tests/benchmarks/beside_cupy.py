"""Each image filter that CuPy can match, called from Python on the same arrays on the GPU."""

import re
import sys
import timeit

import cupy as cp
import cupyx.scipy.ndimage as nd

from voxloom import image


def ball(radius, axes):
    return sum(axis**2 for axis in cp.ogrid[(slice(-radius, radius + 1),) * axes]) <= radius**2


def lee(a):
    mean = nd.uniform_filter(a, 5)
    variance = nd.uniform_filter(a * a, 5) - mean * mean
    return mean + cp.maximum(1 - mean * mean / variance, 0) * (a - mean)


def cases(shape, dtype):
    """A name, our call and CuPy's."""
    a, b = ((100 * cp.random.rand(*shape, dtype="f4")).astype(dtype) for _ in range(2))
    blobs = nd.gaussian_filter(a, 2, output="f4") > 50
    mask, f4 = blobs.view("u1"), {"output": "f4"}
    kernel = cp.random.rand(*(5,) * a.ndim, dtype="f4")
    larger = [side * 5 // 4 for side in shape]
    yield "arithmetic", lambda: image.arithmetic(a, b), lambda: cp.add(a, b, dtype="f4")
    yield "clamp", lambda: image.clamp(a, lower=20, upper=80), lambda: cp.clip(a, 20, 80)
    yield "threshold", lambda: image.threshold(a, lower=20, upper=80), lambda: (a >= 20) & (a <= 80)
    yield "mask", lambda: image.mask(a, mask), lambda: cp.where(blobs, a, 0)
    yield "normalise", lambda: image.normalise(a), lambda: (a - a.min()) / cp.ptp(a).astype("f4")
    yield "statistics", lambda: image.statistics(a), lambda: (a.min(), a.max(), a.mean(), a.std())
    yield "otsu", lambda: image.otsu(a), lambda: (cp.histogram(a, 256), a > 50)
    yield "project", lambda: image.project(a, axis="y"), lambda: a.max(-2)
    yield "rescale", lambda: image.rescale(a, size=larger[::-1]), lambda: nd.zoom(a, 1.25, order=1, **f4)
    yield "shift", lambda: image.shift(a, by=[1.5] * a.ndim), lambda: nd.shift(a, 1.5, order=1, **f4)
    yield "convolve 5", lambda: image.convolve(a, kernel), lambda: nd.convolve(a, kernel, **f4)
    yield "gradient", lambda: image.gradient_magnitude(a), lambda: nd.gaussian_gradient_magnitude(a, 1, **f4)
    yield "lee", lambda: image.lee(a), lambda: lee(a.astype("f4", copy=False))
    yield "components", lambda: image.components(mask), lambda: nd.label(blobs)
    yield "distance", lambda: image.distance(mask), lambda: nd.distance_transform_edt(blobs, float64_distances=False)
    for sigma in (2, 20):
        yield (
            f"gaussian {sigma}",
            lambda s=sigma: image.gaussian(a, sigma=s),
            lambda s=sigma: nd.gaussian_filter(a, s, **f4),
        )
    for radius in (1, 2, 3, 7) if a.ndim == 2 else (1, 2):
        yield (
            f"median {radius}",
            lambda r=radius: image.median(a, radius=r),
            lambda r=radius: nd.median_filter(a, 2 * r + 1),
        )
    for radius in (1, 4):
        round_ = ball(radius, a.ndim)
        yield (
            f"ball {radius}",
            lambda r=radius: image.morphology(a, radius=r),
            lambda f=round_: nd.maximum_filter(a, footprint=f),
        )
    yield "box 10", lambda: image.morphology(a, radius=10, shape="box"), lambda: nd.maximum_filter(a, 21)


def milliseconds(work):
    return 1e3 * min(timeit.repeat(lambda: (work(), cp.cuda.Device().synchronize()), number=1, repeat=4))


for shape, dtype in [((512, 512), "f4"), ((4099, 8191), "f4"), ((4099, 8191), "u2"), ((277, 301, 403), "f4")]:
    print(f"{' x '.join(map(str, shape[::-1]))} of {cp.dtype(dtype)}: our ms, CuPy's, and their ratio")
    for name, *calls in cases(shape, dtype):
        if re.search(sys.argv[1] if sys.argv[1:] else "", name):
            ours, theirs = map(milliseconds, calls)
            print(f"  {name:14}{ours:8.3f}{theirs:9.3f}{theirs / ours:7.1f}x")
