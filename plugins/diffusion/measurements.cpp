#include "plugins/diffusion/measurements.h"

#include <Eigen/Cholesky>
#include <cmath>

#include "plugins/diffusion/gradients.h"

namespace voxloom::diffusion {
namespace {

/// Scanners store an unweighted volume's b as anything up to this. It serves the checks; fits use b as given.
constexpr double unweighted = 50;
constexpr double largestPlausibleB = 1e6;
/// Real shells scatter by about a percent around their nominal b.
constexpr double shellTolerance = 1.02;

double lengthOf(const Vector3<double>& vector) { return std::sqrt(dot(vector, vector)); }

bool hasDirection(const Measurement& measurement) { return measurement.direction != Vector3<double>{}; }

void requireSixDirections(const std::vector<Measurement>& measurements) {
  Eigen::Matrix<double, 6, 6> products = Eigen::Matrix<double, 6, 6>::Zero();
  for (const auto& [volume, b, g] : measurements) {
    if (b > unweighted) {
      const Eigen::Vector<double, 6> row{g[0] * g[0], g[1] * g[1], g[2] * g[2], g[0] * g[1], g[0] * g[2], g[1] * g[2]};
      products += row * row.transpose();
    }
  }
  const Eigen::Vector<double, 6> pivots = products.ldlt().vectorD();
  if (!(pivots.minCoeff() > 1e-5 * pivots.maxCoeff())) {
    throw Error(
        "'bvecs' has fewer than six independent directions among the weighted volumes, so no tensor can be fitted");
  }
}

void requireSolvable(const std::vector<Measurement>& measurements) {
  double lowest = largestPlausibleB;
  double highest = 0;
  for (const Measurement& measurement : measurements) {
    lowest = std::min(lowest, hasDirection(measurement) ? measurement.b : 0);
    highest = std::max(highest, measurement.b);
  }
  if (highest <= unweighted) {
    throw Error(std::format("no volume in use has a b-value above {}: there are only b0s, or 'bvals' is not in s/mm²",
                            unweighted));
  }
  requireSixDirections(measurements);
  if (lowest > 0.9 * highest) {
    throw Error(
        "'bvals' has one shell and no b0, so S0 cannot be told from diffusivity; add a b0 volume or a second shell");
  }
}

}  // namespace

std::vector<Measurement> allMeasurements(const Ports& inputs) {
  const ImageInfo& dwi = inputs.info("dwi");
  const std::vector<double>& values = inputs.get<BValues>("bvals").values;
  const std::vector<Vector3<double>>& vectors = inputs.get<BVectors>("bvecs").vectors;
  if (dwi.components > 1 && dwi.volumes() > 1) {
    throw Error("'dwi' has both volumes and components; its measurements must lie along one of them");
  }
  const Index volumes = dwi.volumes() * dwi.components;
  if (std::ssize(values) != volumes || std::ssize(vectors) != volumes) {
    throw Error(
        std::format("'dwi' has {} volume(s), 'bvals' {} values and 'bvecs' {} vectors; they must all be of one scan",
                    volumes, values.size(), vectors.size()));
  }

  std::vector<Measurement> measurements;
  for (int volume = 0; volume < volumes; ++volume) {
    const double b = values[volume];
    if (!(b >= 0 && b <= largestPlausibleB)) {
      throw Error(std::format("'bvals' has {} for volume {}, but b must be from 0 to {:.0f} s/mm²", b, volume,
                              largestPlausibleB));
    }
    const Vector3<double>& vector = vectors[volume];
    const double length = lengthOf(vector);
    if (b > unweighted && !std::isfinite(length)) {
      throw Error(std::format("'bvecs' has no finite vector for volume {}, whose b is {}", volume, b));
    }
    Measurement& measurement = measurements.emplace_back(Measurement{.volume = volume, .b = b});
    if (std::isnormal(length)) {
      measurement.direction = {vector[0] / length, vector[1] / length, vector[2] / length};
    }
  }
  return measurements;
}

std::vector<Measurement> measurementsOf(const Call& call, std::optional<double> largestB) {
  std::vector<Measurement> measurements = allMeasurements(call.inputs());
  std::erase_if(measurements, [&](const Measurement& each) { return largestB && each.b > *largestB * shellTolerance; });
  const std::vector<Vector3<double>>& vectors = call.inputs().get<BVectors>("bvecs").vectors;
  const auto withoutDirection = std::ranges::count_if(
      measurements, [](const Measurement& each) { return each.b > unweighted && !hasDirection(each); });
  const auto notOfUnitLength = std::ranges::count_if(measurements, [&](const Measurement& each) {
    return each.b > unweighted && hasDirection(each) && std::abs(lengthOf(vectors[each.volume]) - 1) > 0.02;
  });
  requireSolvable(measurements);
  if (withoutDirection > 0) {
    call.warn(
        std::format("{} weighted volume(s) have a zero vector. If they are the scanner's trace images, remove them: "
                    "they bias the fit",
                    withoutDirection));
  }
  if (notOfUnitLength > 0) {
    call.warn(
        std::format("{} vector(s) are not of length 1, and are scaled to it. If their length stands for a lower b, put "
                    "that in 'bvals'",
                    notOfUnitLength));
  }
  return measurements;
}

}  // namespace voxloom::diffusion
