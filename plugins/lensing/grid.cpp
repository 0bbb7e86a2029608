#include "plugins/lensing/grid.h"

#include <Eigen/Dense>
#include <format>

#include "framework/data/sky.h"
#include "plugins/lensing/sky.h"

namespace voxloom::lensing {
namespace {

Lattice latticeOf(const Geometry& geometry) {
  Lattice lattice{};
  for (int axis = 0; axis < 2; ++axis) {
    lattice.factors.at(axis) = {geometry.origin.at(axis), geometry.direction.at(axis)[0] * geometry.spacing[0],
                                geometry.direction.at(axis)[1] * geometry.spacing[1]};
  }
  return lattice;
}

/// Through the sky, as Lenstool's catalogues go.
Lattice fittedLattice(const ImageInfo& image, SkyPoint reference, std::string_view port) {
  constexpr int side = 7;
  const Eigen::Array2d extent(static_cast<double>(image.start[0] + image.size[0]),
                              static_cast<double>(image.start[1] + image.size[1]));
  const auto powersOf = [](const Eigen::Array2d& at) {
    return Eigen::RowVector<double, 6>(1, at.x(), at.y(), at.x() * at.x(), at.x() * at.y(), at.y() * at.y());
  };
  const Lattice own = latticeOf(image.geometry);
  Eigen::Matrix<double, side * side, 6> powers;
  Eigen::Matrix<double, side * side, 2> places;
  for (int sample = 0; sample < side * side; ++sample) {
    const Eigen::Array2d share = Eigen::Array2i(sample % side, sample / side).cast<double>() / (side - 1);
    const auto [x, y] = own.at(share.x() * extent.x(), share.y() * extent.y());
    const Place place = placeOf(image.chart->toSky({x, y, 0}), reference);
    powers.row(sample) = powersOf(share);
    places.row(sample) << place[0], place[1];
  }
  const Eigen::Matrix<double, 6, 2> factors = (powers.transpose() * powers).ldlt().solve(powers.transpose() * places);
  constexpr double farthestField = 7200;
  if (!(places.rowwise().norm().minCoeff() < farthestField)) {
    throw Error(std::format("'{}' lies at {}, degrees away from the model at {}", port,
                            skyText(image.chart->toSky(image.geometry.worldOf(image.start))), skyText(reference)));
  }
  if (const double error = (powers * factors - places).cwiseAbs().maxCoeff() / image.geometry.spacing[0];
      !(error < 0.25)) {
    throw Error(std::format(
        "'{}' is too wide or too distorted to serve as a grid: nodes would be {:.2g} pixels off. Crop it, or use a "
        "drizzled image",
        port, error));
  }
  Lattice lattice{};
  for (int axis = 0; axis < 2; ++axis) {
    Eigen::RowVector<double, 6>::Map(lattice.factors.at(axis).data()) =
        factors.col(axis).transpose().cwiseQuotient(powersOf(extent));
  }
  return lattice;
}

/// The header of one of ours or Lenstool's says TAN, though its pixels are linear in the model's coordinates.
bool isLensMap(const ImageInfo& image) {
  return image.chart->cards.find(linearSystemName) != std::string::npos ||
         cardOf(image, "ORIGIN").find("JPK-SOFT") != std::string::npos;
}

Grid gridOfField(const Model& model, const GridParams& params) {
  const Box field = boxOf(params.field ? std::span<const double>(*params.field) : model.field);
  const Place extent{field.high[0] - field.low[0], field.high[1] - field.low[1]};
  const Geometry geometry{.origin = {field.low[0], field.low[1], 0}, .unit = "arcsec", .located = true};
  ImageInfo info{.geometry = geometry, .chart = chartOf(model)};
  for (int axis = 0; axis < 2; ++axis) {
    const double steps = extent.at(axis) / params.step.value_or(std::ranges::max(extent) / 999);
    double nodes = (params.step ? std::floor(steps + 1e-6) : std::round(steps)) + 1;
    if (params.size) {
      nodes = axis == 0 ? params.size->front() : params.size->back();
    }
    info.size.at(axis) = static_cast<Index>(nodes);
    info.geometry.spacing.at(axis) = params.step.value_or(extent.at(axis) / std::max(nodes - 1, 1.0));
  }
  return {info, latticeOf(info.geometry)};
}

}  // namespace

double Grid::pixelArea() const {
  const auto at = [&](double i, double j) {
    return lattice.at(static_cast<double>(offset[0]) + i, static_cast<double>(offset[1]) + j);
  };
  const auto width = static_cast<double>(info.size[0]);
  const auto height = static_cast<double>(info.size[1]);
  const auto along = [&](int axis) {
    return Place{at(width, height / 2).at(axis) - at(0, height / 2).at(axis),
                 at(width / 2, height).at(axis) - at(width / 2, 0).at(axis)};
  };
  return std::abs(along(0)[0] * along(1)[1] - along(0)[1] * along(1)[0]) / (width * height);
}

bool isInModelsFrame(const ImageInfo& image) {
  const Geometry& geometry = image.geometry;
  return geometry.located && (geometry.unit.empty() || geometry.unit == "arcsec") &&
         (geometry.spacing != Geometry().spacing || geometry.origin != Geometry().origin) &&
         (image.chart == nullptr || !image.chart->describe);
}

Grid gridOf(const Model& model, const ImageInfo& image, std::string_view port) {
  if (const std::optional<std::string> mismatch = frameMismatch(image, {.chart = chartOf(model)})) {
    throw Error(std::format("'{}' cannot be laid over the model: {}", port, *mismatch));
  }
  if (!isOnSky(image) && !isInModelsFrame(image)) {
    throw Error(std::format("'{}' has no place on the sky; give a FITS image with a WCS in RA and Dec", port));
  }
  const std::shared_ptr<const Chart> chart = isOnSky(image) ? image.chart : chartOf(model);
  const bool isMap = !isOnSky(image) || (isLensMap(image) && shareWorld(*chart, *chartOf(model)));
  // Apart, since GCC 15 destroys a member in bare braces twice if a later one's initialiser throws.
  const Lattice lattice =
      isMap ? latticeOf(image.geometry) : fittedLattice(image, referenceFor(model, std::format("'{}'", port)), port);
  Grid grid{.info = {.size = {image.size[0], image.size[1], 1, 1}, .geometry = image.geometry, .chart = chart},
            .lattice = lattice,
            .offset = {image.start[0], image.start[1]}};
  grid.info.geometry.origin = image.geometry.worldOf(image.start);
  return grid;
}

Grid gridOf(const Ports& inputs, const GridParams& params) {
  if (inputs.contains("grid") && (params.field || params.size || params.step)) {
    throw UsageError(
        "'grid' takes the place of 'field', 'size' and 'step'; leave those unset, or use 'box' for a part");
  }
  Grid grid = inputs.contains("grid") ? gridOf(modelIn(inputs), inputs.info("grid"), "grid")
                                      : gridOfField(modelIn(inputs), params);
  if (params.box) {
    const Region part = params.box->within(grid.info.region());
    if (std::ranges::min(part.size) == 0) {
      throw UsageError(std::format("'box' lies outside the grid, whose size is {}", grid.info.sizeText()));
    }
    grid.info.geometry.origin = grid.info.geometry.worldOf(part.start);
    grid.info.size = {part.size[0], part.size[1], 1, 1};
    grid.offset = {grid.offset[0] + part.start[0], grid.offset[1] + part.start[1]};
  }
  if (static_cast<double>(grid.info.size[0]) * static_cast<double>(grid.info.size[1]) > 0x1p30) {
    throw UsageError(std::format("a grid of {} has more than the limit of 2^30 nodes; make it in parts with 'box'",
                                 grid.info.sizeText()));
  }
  return grid;
}

ImageInfo described(ImageInfo info, const Model& model, const RayParams& params, const std::string& moreCards) {
  const std::set<double> redshifts = model.redshifts();
  const double source = params.sourceRedshift.value_or(NAN);
  std::string cards = moreCards + (std::isnan(source) ? card("ZSOURCE", "'normalised'", "Dls/Ds = 1")
                                                      : card("ZSOURCE", source, "redshift of the source"));
  if (redshifts.size() == 1) {
    cards += card("ZLENS", *redshifts.begin(), "redshift of the lens");
  } else {
    cards += card("NPLANES", std::to_string(redshifts.size()), "redshifts at which halos lie") +
             card("PLANES", params.planes == Planes::Traced ? "'traced  '" : "'summed  '");
  }
  info.metadata[std::string(fitsCardsKey)] = cards;
  return info;
}

double costOfNode(const Model& model, const GridParams& params) {
  const auto halos = static_cast<double>(model.halos.size());
  if (params.planes == Planes::Traced && model.redshifts().size() > 1) {
    return 3e-9 * (halos + 2);
  }
  return 1.2e-9 * (2 + (params.tolerance > 0 ? halos / 20 : halos));
}

}  // namespace voxloom::lensing
