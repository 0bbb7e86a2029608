#include "plugins/diffusion/measurements.h"

#include <Eigen/Cholesky>
#include <Eigen/LU>
#include <cmath>

#include "plugins/diffusion/gradients.h"

namespace voxloom::diffusion {
namespace {

constexpr double largestPlausibleB = 1e6;
/// Real shells scatter by about a percent around their nominal b.
constexpr double shellTolerance = 1.02;

double lengthOf(const Vector3<double>& vector) { return std::sqrt(dot(vector, vector)); }

bool hasDirection(const Measurement& measurement) { return measurement.direction != Vector3<double>{}; }

void requireSixDirections(const std::vector<Measurement>& measurements) {
  Eigen::Matrix<double, 6, 6> products = Eigen::Matrix<double, 6, 6>::Zero();
  for (const auto& [volume, b, g, confounds] : measurements) {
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

Vector3<double> inFslFrame(const Vector3<double>& world, const ImageInfo& dwi) {
  if (!dwi.geometry.located) {
    throw Error("the gradients are in the world's frame, but 'dwi' has no orientation in it. Use FSL's bvecs");
  }
  Eigen::Matrix3d toWorld;
  for (int i = 0; i < 9; ++i) {
    toWorld(i / 3, i % 3) = dwi.geometry.fibresToWorld()[i / 3][i % 3];
  }
  const Eigen::Vector3d vector = toWorld.inverse() * Eigen::Vector3d(world.data());
  return normalised({vector.x(), vector.y(), vector.z()});
}

void addConfounds(const Confounds& confounds, std::vector<Measurement>& measurements) {
  if (confounds.rows.size() != measurements.size()) {
    throw Error(std::format("'confounds' has {} lines, but needs one for each of the {} volumes", confounds.rows.size(),
                            measurements.size()));
  }
  for (Measurement& measurement : measurements) {
    measurement.confounds = confounds.rows[measurement.volume];
  }
}

}  // namespace

Vector3<double> normalised(const Vector3<double>& vector) {
  const double length = lengthOf(vector);
  return std::isnormal(length) ? Vector3<double>{vector[0] / length, vector[1] / length, vector[2] / length}
                               : Vector3<double>{};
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
    if (b > unweighted && !std::isfinite(lengthOf(vector))) {
      throw Error(std::format("'bvecs' has no finite vector for volume {}, whose b is {}", volume, b));
    }
    const bool isInWorld = inputs.get<BVectors>("bvecs").frame == BVectors::Frame::World;
    measurements.push_back(
        {.volume = volume, .b = b, .direction = isInWorld ? inFslFrame(vector, dwi) : normalised(vector)});
  }
  if (inputs.contains("confounds")) {
    addConfounds(inputs.get<Confounds>("confounds"), measurements);
  }
  return measurements;
}

std::vector<Measurement> measurementsUpTo(const Ports& inputs, std::optional<double> largestB) {
  std::vector<Measurement> measurements = allMeasurements(inputs);
  std::erase_if(measurements, [&](const Measurement& each) { return largestB && each.b > *largestB * shellTolerance; });
  return measurements;
}

std::vector<Measurement> measurementsOf(const Call& call, std::optional<double> largestB) {
  std::vector<Measurement> measurements = measurementsUpTo(call.inputs(), largestB);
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
