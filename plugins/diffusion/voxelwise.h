#pragma once

// What the three fitting filters share: their inputs, and the walk through the mask in batches.

#include "kernels/diffusion/sticks.h"
#include "plugins/diffusion/filters.h"
#include "plugins/diffusion/gradients.h"

namespace voxloom::diffusion {

Example smallPhantom(const Vector3<Index>& size);

template <class Params>
Filter<Params> voxelwiseFilter(std::string id, std::string title) {
  Filter<Params> filter(std::move(id), std::move(title));
  filter
      .input({.name = "dwi", .help = "The diffusion-weighted image, with one volume or component for each measurement"})
      .input(
          {.name = "bvals", .help = "The b-values, in s/mm²", .type = std::string(BValues::typeName), .beside = "dwi"})
      .input({.name = "bvecs",
              .help = "The gradient directions, in FSL's frame",
              .type = std::string(BVectors::typeName),
              .beside = "dwi"})
      .input(
          {.name = "mask", .help = "The voxels to fit; all outputs are 0 elsewhere", .optional = true, .isMask = true})
      .pointwise()
      .example(smallPhantom);
  return filter;
}

/// The shape of a float map on the grid of dwi.
ImageInfo mapOfDwi(const Ports& inputs, Index volumes = 1, Display display = Display::Intensity,
                   std::optional<std::array<double, 2>> range = {});

Index measurementCount(const Ports& inputs);
double voxelsInMask(const Ports& inputs);

/// Seconds that one core spends on one voxel, roughly.
double tensorSeconds(Index measurements);
double sticksSeconds(Index measurements, int fibres);

class Voxelwise {
 public:
  explicit Voxelwise(Call& call, std::optional<double> largestB = {});

  [[nodiscard]] const Protocol* protocol() const { return &protocol_; }

  /// An output filled with zeros, or an empty map if it is not wanted.
  template <class T>
  Map<T> map(std::string_view port) {
    if (!call_.wants(port)) {
      return {};
    }
    Image image = call_.allocate(port);
    T* data = image.write<T>(call_.executor());
    call_.executor().zeroBytes(data, image.info().bytes());
    return {.data = data, .volumeStride = image.info().voxels()};
  }

  /// Batches are sized to take a few tenths of a second, so that progress moves and a cancel is heard.
  template <class T>
  void forEachBatch(double secondsPerVoxel, Index extraBytesPerVoxel,
                    const std::function<void(const VoxelBatch<T>&)>& work);

  template <class T>
  [[nodiscard]] Buffer<TensorFit> fitTensors(const VoxelBatch<T>& batch, bool weighted,
                                             bool withEigensystem = true) const {
    const Buffer<TensorFit> fits = call_.executor().allocate<TensorFit>(batch.count);
    call_.executor().run(FitTensors<T>{.protocol = &protocol_,
                                       .batch = batch,
                                       .weighted = weighted,
                                       .withEigensystem = withEigensystem,
                                       .fits = fits.data()});
    return fits;
  }

  struct SticksRecipe {
    /// Single or Constrained.
    SticksModel first;
    bool thenMulti;
    int fibres;
    bool withF0 = false;
    bool dropImplausibleF0 = false;
  };

  template <class T>
  [[nodiscard]] Buffer<SticksFit<T>> fitSticks(const VoxelBatch<T>& batch, const SticksRecipe& recipe) const;

 private:
  Call& call_;
  Protocol protocol_;
};

}  // namespace voxloom::diffusion
