"""ctest also runs those that need no kernels on the stand-in for CUDA."""

import gc

import numpy as np
import pytest

import voxloom

values = np.arange(12, dtype=np.float32).reshape(3, 4)


def rotated(steps):
    return np.roll(values, -steps)


def transfers():
    counts = voxloom.probe.wait()
    return np.array([counts["uploads"][0], counts["downloads"][0]])


@pytest.fixture
def on_gpu():
    try:
        return voxloom.probe.rotate(voxloom.Image(values), device="cuda")
    except voxloom.Error as error:
        if "there is no GPU" not in str(error):
            raise
        pytest.skip(str(error))


class Foreign:
    """An array of a library that Voxloom does not know."""

    def __init__(self, image):
        self.image = image
        self.streams = []

    def __dlpack_device__(self):
        return self.image.__dlpack_device__()

    def __dlpack__(self, stream=None):
        self.streams.append(stream)
        return self.image.__dlpack__()


def test_transfers_an_image_stays_on_the_gpu_until_it_is_looked_at(on_gpu):
    before = transfers()
    result = voxloom.probe.rotate(voxloom.probe.rotate(on_gpu))
    assert result.device == "cuda:0"
    assert list(transfers() - before) == [0, 0]
    np.testing.assert_array_equal(result, rotated(3))
    assert list(transfers() - before) == [0, 1]


def test_transfers_a_write_on_the_host_reaches_the_next_run(on_gpu):
    voxloom.probe.rotate(on_gpu)
    pixels = on_gpu.array
    for value in (7, 8):
        pixels[...] = value
        assert np.all(voxloom.probe.rotate(on_gpu, device="cuda").array == value)


def test_transfers_dlpack_passes_gpu_memory_with_our_stream(on_gpu):
    foreign = Foreign(voxloom.probe.rotate(on_gpu))
    before = transfers()
    view = voxloom.Image(foreign)
    assert foreign.streams[0] > 2, "0 to 2 are DLPack's default streams"
    result = voxloom.probe.rotate(foreign)
    del foreign
    gc.collect()
    assert (result.device, list(transfers() - before)) == ("cuda:0", [0, 0])
    np.testing.assert_array_equal(result, rotated(3))
    np.testing.assert_array_equal(view, rotated(2))


def test_cupy_goes_in_and_out_without_a_transfer(on_gpu):
    cupy = pytest.importorskip("cupy")
    before = transfers()
    with cupy.cuda.Stream(non_blocking=True):
        array = cupy.asarray(values)
        assert cupy.from_dlpack(voxloom.Image(array)).data.ptr == array.data.ptr
        for view in (array, array.T, array.ravel()[1:].reshape(1, 11)):
            result = voxloom.probe.rotate(view)
            assert isinstance(result, cupy.ndarray)
            np.testing.assert_array_equal(result.get(), np.roll(view.get(), -1))
    assert list(transfers() - before) == [0, 0]


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_torch_goes_in_and_out_without_a_transfer(device):
    torch = pytest.importorskip("torch")
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("PyTorch has no GPU")
    tensor = torch.tensor(values, device=device, requires_grad=True)
    before = transfers()
    assert torch.from_dlpack(voxloom.Image(tensor)).data_ptr() == tensor.data_ptr()
    for view in (tensor, tensor.T):
        result = voxloom.probe.rotate(view)
        assert result.device == tensor.device
        assert torch.equal(result, torch.roll(view, -1))
    assert list(transfers() - before) == [0, 0]


def test_a_tensor_is_read_only_when_torchs_stream_has_made_it(on_gpu):
    torch = pytest.importorskip("torch")
    for stream in (torch.cuda.default_stream(), torch.cuda.Stream()):
        with torch.cuda.stream(stream):
            tensor = torch.zeros(3, 4, device="cuda")
            voxloom.probe.rotate(tensor + 1)  # the first use of a kernel waits for the GPU
            tensor += 1
            torch.cuda._sleep(200_000_000)
            tensor += 1
            assert voxloom.probe.rotate(tensor).min().item() == 2
