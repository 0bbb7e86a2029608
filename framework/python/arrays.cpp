// Images to and from anything that speaks DLPack.

#include <nanobind/ndarray.h>

#include <bit>
#include <format>
#include <set>

#include "framework/data/image_ops.h"
#include "framework/io/npy_axes.h"
#include "framework/python/bindings.h"
#include "kernels/core/cpu_executor.h"
#include "kernels/core/error.h"
#include "kernels/core/foreign.h"

namespace voxloom::python {
namespace {

using AnyArray = nb::ndarray<nb::ro>;

/// In the order of CopyBlock's axes, which is that of an image's memory.
constexpr std::string_view axisLetters = "cxyzt";

const Image& imageIn(const Held& held) {
  const auto* image = dataAs<Image>(held.data);
  if (image == nullptr) {
    throw UsageError(std::format("it is a {}, not an image", held.data->type()));
  }
  return *image;
}

Image withOneCopy(const Image& image) {
  return image.gpu() == nullptr ? image.onHostOnly() : image.onlyOn(*image.gpu());
}

nb::dlpack::dtype dtypeOf(PixelType type) {
  return withPixelType(type, []<class T>(T) { return nb::dtype<T>(); });
}

PixelType typeOf(const AnyArray& array) {
  for (std::size_t type = 0; type < pixelTypeNames.size(); ++type) {
    if (dtypeOf(static_cast<PixelType>(type)) == array.dtype()) {
      return static_cast<PixelType>(type);
    }
  }
  if (array.dtype() != nb::dtype<bool>()) {
    throw UsageError("the array's type must be bool, an integer, float32 or float64");
  }
  return PixelType::UInt8;
}

CopyBlock::Axes sizesOf(const ImageInfo& info) {
  return {info.components, info.size[0], info.size[1], info.size[2], info.size[3]};
}

/// [z,] y, x [, t] [, c].
std::string axesOf(const ImageInfo& info) {
  return std::format("{}yx{}{}", info.axes > 2 ? "z" : "", info.volumes() > 1 ? "t" : "",
                     info.components > 1 ? "c" : "");
}

/// It uses the array's memory if that is laid out as an image's is.
Held fromArray(const AnyArray& array, std::string axes) {
  if (axes.empty()) {
    axes = axesOfArray(std::vector<Index>(array.shape_ptr(), array.shape_ptr() + array.ndim()));
  }
  if (axes.size() != array.ndim() || axes.find_first_not_of(axisLetters) != std::string::npos ||
      std::set(axes.begin(), axes.end()).size() != axes.size()) {
    throw UsageError(std::format("the axes are '{}', but must be {} of x, y, z, t and c", axes, array.ndim()));
  }
  CopyBlock block{.input = array.data(), .size = {1, 1, 1, 1, 1}, .type = typeOf(array)};
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    block.size.at(axisLetters.find(axes[axis])) = static_cast<Index>(array.shape(axis));
    block.inputStrides.at(axisLetters.find(axes[axis])) = array.stride(axis);
  }
  block.outputStrides = CopyBlock::denseStrides(block.size);
  const auto& [channels, x, y, z, volumes] = block.size;
  if (array.size() == 0 || channels > mostArrayChannels) {
    throw UsageError("the array is empty, or has over a million channels");
  }
  const int spatialAxes = axes.find('z') == std::string::npos ? 2 : 3;
  const ImageInfo info{.type = block.type,
                       .components = static_cast<int>(channels),
                       .axes = volumes > 1 ? 4 : spatialAxes,
                       .size = {x, y, z, volumes},
                       .display = array.dtype() == nb::dtype<bool>() ? Display::Mask : displayOfArray(channels)};
  CpuExecutor cpu;
  const bool isOnHost = array.device_type() == nb::device::cpu::value;
  const auto keeper = isOnHost ? nullptr : std::make_unique<CurrentGpuKeeper>();
  Executor& executor = isOnHost ? cpu : gpuHolding(array.data());
  bool isDense = !executor.device().isCuda() || isAlignedForGpu(array.data());
  for (std::size_t axis = 0; axis < block.size.size(); ++axis) {
    isDense = isDense && (block.size[axis] == 1 || block.inputStrides[axis] == block.outputStrides[axis]);
  }
  if (isDense) {
    // No filter writes to an input.
    return {share(Image(info, {std::make_shared<AnyArray>(array), const_cast<void*>(array.data())}, executor))};
  }
  const WithoutGil released;
  Image copy(info);
  block.output = copy.write(executor);
  executor.run(block);
  executor.synchronize();
  return {share(copy)};
}

nb::ndarray<nb::array_api> toArray(const Held& held) {
  const auto image = std::make_shared<Image>(imageIn(held));
  Executor* const gpu = image->gpu();
  auto pixels =
      std::make_unique<std::shared_ptr<void>>(image, gpu == nullptr ? image->writeOnHost() : image->write(*gpu));
  if (gpu != nullptr) {
    *pixels = lentOut(*gpu, *pixels);
  }
  std::vector<std::size_t> shape;
  std::vector<std::int64_t> strides;
  for (const char letter : axesOf(image->info())) {
    shape.push_back(sizesOf(image->info()).at(axisLetters.find(letter)));
    strides.push_back(CopyBlock::denseStrides(sizesOf(image->info())).at(axisLetters.find(letter)));
  }
  void* const first = pixels->get();
  const nb::capsule owner(pixels.release(),
                          [](void* kept) noexcept { delete static_cast<std::shared_ptr<void>*>(kept); });
  return {first,
          shape.size(),
          shape.data(),
          owner,
          strides.data(),
          dtypeOf(image->info().type),
          gpu == nullptr ? nb::device::cpu::value : nb::device::cuda::value,
          gpu == nullptr ? 0 : gpu->device().index};
}

/// Null unless the two have as many voxels along each axis.
std::optional<Held> onGridOf(const Held& held, const Held& model) {
  const ImageInfo& own = imageIn(held).info();
  ImageInfo info = imageIn(model).info().withType(own.type).shownAs(own.display);
  if (own.region().size != info.region().size) {
    return std::nullopt;
  }
  if (own.components * own.volumes() != info.components * info.volumes()) {
    info.source.clear();
  }
  info.components = own.components;
  info.size[3] = own.volumes();
  info.axes = own.volumes() > 1 ? 4 : std::min(info.axes, 3);
  return Held{share(imageIn(held).describedAs(info))};
}

}  // namespace

Held hold(const DataPtr& data) { return {lend({data})}; }

DataPtr lend(const Held& held) {
  const auto* image = dataAs<Image>(held.data);
  return image == nullptr ? held.data : share(withOneCopy(*image));
}

void bindImages(nb::module_& module) {
  nb::class_<Geometry>(module, "Geometry")
      .def_rw("spacing", &Geometry::spacing)
      .def_rw("origin", &Geometry::origin)
      .def_rw("direction", &Geometry::direction)
      .def_rw("unit", &Geometry::unit)
      .def_rw("located", &Geometry::located);
  module.def("from_array", fromArray);
  module.def("to_array", toArray);
  module.def("on_grid_of", onGridOf);
  module.def("axes", [](const Held& held) { return axesOf(imageIn(held).info()); });
  module.def("layout", [](const Held& held) {
    return std::pair(sizesOf(imageIn(held).info()), nameOf(imageIn(held).info().type));
  });
  module.def("gpu", [](const Held& held) {
    const Executor* gpu = imageIn(held).gpu();
    return gpu == nullptr ? std::nullopt : std::optional(gpu->device().index);
  });
  module.def("stream", [](int gpu) {
    const CurrentGpuKeeper keeper;
    return reinterpret_cast<std::uintptr_t>(streamOf(Executor::cuda(gpu)));
  });
  module.def("order_after", [](int gpu, std::uintptr_t stream) {
    const CurrentGpuKeeper keeper;
    orderAfter(Executor::cuda(gpu), std::bit_cast<CUstream_st*>(stream));
  });
  module.def("settle", [](const Held& held) {
    if (Executor* gpu = imageIn(held).gpu()) {
      const WithoutGil released;
      waitForAllStreams(*gpu);
    }
  });
  module.def("on_host", [](const Held& held) {
    if (imageIn(held).gpu() == nullptr) {
      return held;
    }
    const WithoutGil released;
    const CurrentGpuKeeper keeper;
    return Held{share(withOneCopy(imageIn(held)).onHostOnly())};
  });
  module.def("has_chart", [](const Held& held) { return imageIn(held).info().chart != nullptr; });
  module.def("geometry", [](const Held& held) {
    const ImageInfo& info = imageIn(held).info();
    Geometry geometry = info.geometry;
    geometry.origin = geometry.worldOf(info.start);
    return geometry;
  });
  module.def("with_geometry", [](const Held& held, const Geometry& geometry) {
    ImageInfo info = imageIn(held).info();
    info.geometry = geometry;
    return Held{share(imageIn(held).describedAs(info))};
  });
}

}  // namespace voxloom::python
