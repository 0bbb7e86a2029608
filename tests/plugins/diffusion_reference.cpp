#include "tests/plugins/diffusion_reference.h"

#include <cmath>
#include <numbers>
#include <random>

#include "plugins/diffusion/gradients.h"

namespace voxloom::test {

Direction directionOf(double theta, double phi) {
  return {std::sin(theta) * std::cos(phi), std::sin(theta) * std::sin(phi), std::cos(theta)};
}

double angleBetween(const Direction& a, const Direction& b) {
  const Direction normal = cross(a, b);
  return dot(a, a) * dot(b, b) > 0
             ? std::atan2(std::sqrt(dot(normal, normal)), std::abs(dot(a, b))) * 180 / std::numbers::pi
             : 90;
}

Tissue Tissue::fromParameters(const std::vector<double>& parameters, bool hasSpread) {
  Tissue tissue{.s0 = parameters[0], .diffusivity = parameters[1], .spread = hasSpread ? parameters[2] : 0};
  std::size_t next = hasSpread ? 3 : 2;
  for (; next + 3 <= parameters.size(); next += 3) {
    tissue.fibres.push_back(
        {.fraction = parameters[next], .direction = directionOf(parameters[next + 1], parameters[next + 2])});
  }
  tissue.f0 = next < parameters.size() ? parameters[next] : 0;
  return tissue;
}

Scheme::Scheme(const Ports& inputs)
    : b(inputs.get<diffusion::BValues>("bvals").values), g(inputs.get<diffusion::BVectors>("bvecs").vectors) {
  for (Direction& vector : g) {
    if (const double length = std::sqrt(dot(vector, vector)); length > 0) {
      vector = {vector[0] / length, vector[1] / length, vector[2] / length};
    }
  }
}

std::vector<double> Scheme::signalOf(const Tissue& tissue) const {
  const double d = tissue.diffusivity;
  const double variance = tissue.spread * tissue.spread;
  const auto decay = [&](double x) {
    return variance > 0 ? std::exp(-d * d / variance * std::log1p(x * variance / d)) : std::exp(-x * d);
  };
  std::vector<double> signal;
  for (std::size_t i = 0; i < b.size(); ++i) {
    double sum = tissue.f0;
    double rest = 1 - tissue.f0;
    Direction h = multiply(tissue.deviation, g[i]);
    std::ranges::transform(h, g[i], h.begin(), std::plus());
    const double square = dot(h, h) > 0 ? dot(h, h) : 1;
    const double weighting = b[i] * square;
    for (const Fibre& fibre : tissue.fibres) {
      const double c = std::pow(dot(h, fibre.direction), 2) / square;
      const double r = tissue.radialRatio;
      sum += fibre.fraction *
             (r > 0 ? std::exp(-weighting * 3 * d / (2 * r + 1) * ((1 - r) * c + r)) : decay(weighting * c));
      rest -= fibre.fraction;
    }
    signal.push_back(tissue.s0 * (sum + rest * decay(weighting)));
  }
  return signal;
}

double Scheme::rss(const Tissue& tissue, const std::vector<double>& measured) const {
  const std::vector<double> predicted = signalOf(tissue);
  double sum = 0;
  for (std::size_t i = 0; i < predicted.size(); ++i) {
    sum += std::pow(measured.at(i) - predicted[i], 2);
  }
  return sum;
}

Ports simulate(const std::vector<Tissue>& tissues, double noise, int directions, bool rician) {
  std::mt19937 random(11);
  std::normal_distribution<double> normal;
  diffusion::BValues values({0, 0, 0});
  diffusion::BVectors vectors(std::vector<Direction>(3));
  for (int i = 0; i < 3 * directions; ++i) {
    values.values.push_back(1000 * (1 + i % 3));
    vectors.vectors.push_back(directionOf(std::acos((i + 0.5) / (3 * directions)), 2.4 * i));
  }
  Ports inputs{{"bvals", share(values)}, {"bvecs", share(vectors)}};
  const Scheme scheme(inputs);
  std::vector<double> pixels(tissues.size() * scheme.b.size());
  for (std::size_t voxel = 0; voxel < tissues.size(); ++voxel) {
    const std::vector<double> signal = scheme.signalOf(tissues[voxel]);
    for (std::size_t i = 0; i < signal.size(); ++i) {
      const double real = signal[i] + noise * normal(random);
      pixels[i * tissues.size() + voxel] = rician ? std::hypot(real, noise * normal(random)) : real;
    }
  }
  inputs["dwi"] = share(imageOf(
      {.type = PixelType::Float64, .axes = 4, .size = {std::ssize(tissues), 1, 1, std::ssize(scheme.b)}}, pixels));
  return inputs;
}

Image deviationsOf(const std::vector<Tissue>& tissues) {
  std::vector<double> values;
  for (int volume = 0; volume < 9; ++volume) {
    for (const Tissue& tissue : tissues) {
      values.push_back(tissue.deviation.at(volume % 3).at(volume / 3));
    }
  }
  return imageOf({.axes = 4, .size = {std::ssize(tissues), 1, 1, 9}}, values);
}

fs::path scanFolder(std::string_view scan) { return dataFolder() / "diffusion" / scan; }

Ports loadScan(std::string_view scan, const fs::path& mask) {
  const fs::path folder = scanFolder(scan);
  Ports inputs{
      {"dwi", load(folder / "data.nii.gz")}, {"bvals", load(folder / "bvals")}, {"bvecs", load(folder / "bvecs")}};
  if (!mask.empty()) {
    inputs["mask"] = load(folder / mask);
  }
  return inputs;
}

Voxels voxelsOf(const Image& image, const Image* mask) {
  const std::vector<double> values = valuesOf(image);
  const Index count = image.info().voxels();
  const std::vector<double> inside = mask == nullptr ? std::vector<double>(count, 1) : valuesOf(*mask);
  Voxels voxels;
  for (Index voxel = 0; voxel < count; ++voxel) {
    if (inside.at(voxel) > 0) {
      std::vector<double>& volumes = voxels.emplace_back();
      for (Index volume = 0; volume < image.info().volumes(); ++volume) {
        volumes.push_back(values[volume * count + voxel]);
      }
    }
  }
  return voxels;
}

std::vector<double> column(const Voxels& voxels, std::size_t volume) {
  std::vector<double> values(voxels.size());
  std::ranges::transform(voxels, values.begin(), [&](const std::vector<double>& voxel) { return voxel.at(volume); });
  return values;
}

Direction directionIn(const std::vector<double>& voxel, std::size_t fibre) {
  return {voxel.at(3 * fibre), voxel.at(3 * fibre + 1), voxel.at(3 * fibre + 2)};
}

void expectFibresOfMulti102(const Image& whiteMatter, const Image& meanFractions, const Image& dyads) {
  const fs::path reference = scanFolder("multi102") / "ref_bedpostx_gpu/model2";
  const Voxels ours = voxelsOf(dyads, &whiteMatter);
  const Voxels theirs = voxelsOf(loadImage(reference / "dyads1.nii.gz"), &whiteMatter);
  const std::vector<double> f1 = column(voxelsOf(loadImage(reference / "mean_f1samples.nii.gz"), &whiteMatter), 0);
  std::vector<double> angles;
  for (std::size_t voxel = 0; voxel < f1.size(); ++voxel) {
    if (f1[voxel] > 0.2) {
      angles.push_back(angleBetween(directionIn(ours[voxel]), directionIn(theirs[voxel])));
    }
  }
  ASSERT_GT(angles.size(), 100);
  EXPECT_LT(median(angles), 1.3);
  EXPECT_NEAR(mean(column(voxelsOf(meanFractions, &whiteMatter), 0)), mean(f1), 0.006);
  EXPECT_EQ(gridMismatch(dyads.info(), loadImage(reference / "dyads1.nii.gz").info()), std::nullopt);
}

}  // namespace voxloom::test
