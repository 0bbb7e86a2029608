#pragma once

// What the contour filters share.

#include "framework/filter/declare.h"
#include "framework/plugin/registry.h"
#include "plugins/contours/scene.h"

namespace voxloom::contours {

FilterSpec declareSnake();
FilterSpec declarePropagate();
FilterSpec declareObjects();
FilterSpec declarePartition();
FilterSpec declareSurface();
FilterSpec declareScore();
FilterSpec declarePhantom();
FileFormat geoJsonFormat();
std::vector<Benchmark> benchmarks();

/// A phantom of high contrast at the port `image`, and its truth at another, if that has a name.
Example exampleOf(const Vector3<Index>& size, Law law, const std::string& truthPort = "", int pitch = 0);

inline constexpr const char* noTarget = "no target: one region describes the image as well as two do";

inline const std::vector<std::string>& lawNames() {
  static const std::vector<std::string> names{"gaussian", "variance", "gamma", "poisson", "bernoulli"};
  return names;
}

template <class Params>
Filter<Params>& addNoise(Filter<Params>& filter) {
  const auto own = []<class Member>(Member NoiseParams::* member) -> Member Params::* { return member; };
  return filter
      .choice(own(&NoiseParams::law), "noise",
              "Gaussian with one variance or one for each region, speckle, photon counts, or two values", lawNames())
      .choice(own(&NoiseParams::radar), "radar", "What the values are; the last two are turned into intensities",
              {"intensity", "amplitude", "decibels"})
      .parameter(own(&NoiseParams::noData), "no-data", "Pixels of this value are left out, as NaN is",
                 {.valueOf = "image"})
      .parameter(own(&NoiseParams::smoothness), "smoothness", "Above 1 gives rounder outlines, and below 1 more detail",
                 {.minimum = 0, .maximum = 100, .usual = {{0, 4}}});
}

inline OutputPort tableOutput(std::string name, std::string help) {
  return {.name = std::move(name), .help = std::move(help), .type = std::string(Table::typeName)};
}

inline InputPort drawnInput(std::string name, std::string help, Table::Shape shape) {
  return {.name = std::move(name),
          .help = std::move(help),
          .type = std::string(Table::typeName),
          .optional = true,
          .shape = shape};
}

inline constexpr auto maskShape = [](const Ports& inputs, const auto& /*params*/) {
  return inputs.info("image").map(PixelType::UInt8).shownAs(Display::Mask, {{0, 255}});
};

inline constexpr auto labelsShape = [](const Ports& inputs, const auto& /*params*/) {
  return inputs.info("image").map(PixelType::UInt32).shownAs(Display::Labels);
};

inline auto costOfEachVoxel(double seconds) {
  return [seconds](const Ports& inputs, const auto& /*params*/) {
    return seconds * static_cast<double>(inputs.info("image").values());
  };
}

/// The voxels nearest to a table's points, counted from the image's first. Throws if one lies outside.
std::vector<Vector3<Index>> seedsIn(const Table& table, const ImageInfo& image);

/// A row for each label, with the intensities of `image` and of the optional input `intensity`.
Table measurementsOf(const Call& call, const NoiseParams& params, const Image& labels, Index count);

}  // namespace voxloom::contours
