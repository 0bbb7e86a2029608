#pragma once

// What the fitting filters share: their inputs, and the walk through the mask in batches.

#include "kernels/diffusion/sticks.h"
#include "plugins/diffusion/filters.h"
#include "plugins/diffusion/gradients.h"

namespace voxloom::diffusion {

/// With a mask and with gradient deviations.
Example smallPhantom(const Vector3<Index>& size);

template <class Params>
Filter<Params> scanFilter(std::string id, std::string title) {
  Filter<Params> filter(std::move(id), std::move(title));
  filter
      .input({.name = "dwi", .help = "The diffusion-weighted image, with one volume or component for each measurement"})
      .input({.name = "bvals",
              .help = "The b-values, in s/mm²: FSL's file, an MRtrix table or a NRRD scan",
              .type = std::string(BValues::typeName),
              .beside = "dwi"})
      .input({.name = "bvecs",
              .help = "The gradient directions, likewise",
              .type = std::string(BVectors::typeName),
              .beside = "dwi"});
  return filter;
}

template <class Params>
Filter<Params> maskedScanFilter(std::string id, std::string title) {
  Filter<Params> filter = scanFilter<Params>(std::move(id), std::move(title));
  filter
      .input({.name = "mask", .help = "The voxels to fit; all maps are 0 elsewhere", .optional = true, .isMask = true})
      .input({.name = "grad-dev",
              .help = "The gradients' non-linearity: nine volumes, as in FSL's grad_dev",
              .optional = true,
              .pixelType = PixelType::Float32})
      .example(smallPhantom);
  return filter;
}

template <class Params>
Filter<Params> voxelwiseFilter(std::string id, std::string title) {
  return maskedScanFilter<Params>(std::move(id), std::move(title)).pointwiseWithin("mask");
}

/// Throws unless it is the grad-dev of that scan. It reads no pixels.
void checkDeviations(const ImageInfo& deviations, const ImageInfo& dwi);

/// The shape of a float map on the grid of dwi.
ImageInfo mapOfDwi(const Ports& inputs, Index volumes = 1, Display display = Display::Intensity,
                   std::optional<std::array<double, 2>> range = {});

Index measurementCount(const Ports& inputs);
double voxelsAboveZero(const Image& mask);
double voxelsInMask(const Ports& inputs);

/// Seconds that one core spends on one voxel, roughly.
double tensorSeconds(Index measurements);
double sticksSeconds(Index measurements, int fibres);

class Voxelwise {
 public:
  explicit Voxelwise(Call& call, std::optional<double> largestB = {});

  /// That of the present batch.
  [[nodiscard]] const Protocol* protocol() const { return &protocol_; }

  /// With gradient non-linearity, a protocol for each voxel of the batch; else the same.
  [[nodiscard]] Protocol bent(const Protocol& nominal, Index count, const Index* voxels) const;

  [[nodiscard]] const SignalImage& image() const { return image_; }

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

  /// `job` has the options, and gets the rest.
  template <class T>
  [[nodiscard]] Buffer<TensorFit> fitTensors(const VoxelBatch<T>& batch, FitTensors<T> job) const {
    const Buffer<TensorFit> fits = call_.executor().allocate<TensorFit>(batch.count);
    job.protocol = &protocol_;
    job.batch = batch;
    job.fits = fits.data();
    call_.executor().run(job);
    return fits;
  }

  struct SticksRecipe {
    /// Single or Constrained.
    SticksModel first;
    bool thenMulti;
    int fibres;
    bool withF0 = false;
    bool dropImplausibleF0 = false;
    double radialRatio = 0;
  };

  template <class T>
  [[nodiscard]] Buffer<SticksFit<T>> fitSticks(const VoxelBatch<T>& batch, const SticksRecipe& recipe) const;

 private:
  Call& call_;
  Protocol nominal_;
  Protocol protocol_;
  SignalImage image_;
  std::optional<Image> deviationImage_;
  Deviations deviations_;
};

}  // namespace voxloom::diffusion
