#pragma once

// The grid of a map, from a filter's parameters or from an image.

#include "kernels/lensing/maps.h"
#include "plugins/lensing/filters.h"

namespace voxloom::lensing {

struct GridParams : RayParams {
  std::optional<std::vector<double>> size;
  std::optional<double> step;
  std::optional<Region> box;
  double tolerance = 1e-4;
};

template <class Params>
Filter<Params>& addGridParameters(Filter<Params>& filter) {
  return filter
      .parameter(inherited<Params>(&GridParams::field), "field",
                 "xmin,xmax,ymin,ymax, west and north of the reference; if not set, the model's own", fieldLimits())
      .parameter(inherited<Params>(&GridParams::size), "size",
                 "Nodes, with both ends of the field among them, as N or NX,NY; if not set, 1000 along the longer side",
                 {.minimum = 1, .maximum = 1 << 20, .most = 2, .wholeNumbers = true})
      .parameter(inherited<Params>(&GridParams::step), "step",
                 "The distance between nodes, which then start at xmin and ymin",
                 {.minimum = 1e-6, .maximum = 1e4, .unit = "arcsec", .usual = {{0.02, 1}}})
      .parameter(inherited<Params>(&GridParams::tolerance), "tolerance",
                 "The most error in the deflection from interpolating distant halos; 0 for the direct sum",
                 {.minimum = 0, .maximum = 1, .unit = "arcsec", .usual = {{0, 1e-3}}});
}

/// Also with the input 'grid' and the parameter 'box'.
template <class Params>
Filter<Params> gridFilter(std::string id, std::string title) {
  Filter<Params> filter = rayFilter<Params>(std::move(id), std::move(title), neededRedshift);
  filter.input({.name = "grid", .help = "A FITS image whose pixels to use, in place of a field", .optional = true});
  addGridParameters(filter)
      .box(inherited<Params>(&GridParams::box), "box", "Only these nodes of the grid, with the same values")
      .makesParts();
  return filter;
}

struct Grid {
  /// Of one float32 map.
  ImageInfo info;
  Lattice lattice;
  /// The node of the map's first pixel.
  std::array<Index, 2> offset{};

  /// For the map, or a part of it.
  [[nodiscard]] Window windowOf(const ImageInfo& part) const {
    return {{offset[0] + part.start[0], offset[1] + part.start[1]}, {part.size[0], part.size[1]}};
  }
  /// In square arcseconds.
  [[nodiscard]] double pixelArea() const;
};

/// Whether it has no WCS, but a spacing or an origin that may be the model's arcseconds, as in ITK.
bool isInModelsFrame(const ImageInfo& image);

/// That of an image on the sky, or in the model's frame. `port` is for errors.
Grid gridOf(const Model& model, const ImageInfo& image, std::string_view port);
Grid gridOf(const Ports& inputs, const GridParams& params);

/// With the lens's redshifts in its FITS header.
ImageInfo described(ImageInfo info, const Model& model, const RayParams& params, const std::string& moreCards);

/// Seconds on one core for a node's deflection in float.
double costOfNode(const Model& model, const GridParams& params);

/// Runs the job in bands of rows, between which it reports a progress from `from` to `to`.
template <class T>
void computeInBands(const Call& call, ComputeMaps<T> job, double secondsPerNode, double from, double to) {
  const Window whole = job.window;
  const double nodes = std::min(0.25 * call.executor().coreEquivalents() / secondsPerNode, 4e7);
  const auto rows = roundUp<Index>(static_cast<Index>(nodes) / whole.size[0] + 1, tileSide);
  for (Index done = 0; done < whole.size[1]; done += job.window.size[1]) {
    job.window.first[1] = whole.first[1] + done;
    job.window.size[1] = std::min(rows - (job.window.first[1] & (tileSide - 1)), whole.size[1] - done);
    call.executor().run(job);
    for (T*& map : job.maps) {
      map += map == nullptr ? 0 : job.window.nodes();
    }
    call.progress(
        std::lerp(from, to, static_cast<double>(done + job.window.size[1]) / static_cast<double>(whole.size[1])));
  }
}

}  // namespace voxloom::lensing
