#pragma once

#include <variant>

#include "framework/filter/call.h"

namespace voxloom::stock {

struct DiffusionParams {
  int iterations = 10;
  double conductance = 1;
};

struct BilateralParams {
  std::optional<double> sigma;
  std::optional<double> rangeSigma;
};

struct MatchingParams {
  int points = 15;
  bool foreground = false;
};

struct BiasParams {
  int levels = 3;
  int iterations = 50;
  std::optional<int> shrink;
};

struct CannyParams {
  std::optional<double> sigma;
  std::optional<double> upper;
  std::optional<double> lower;
};

struct VesselParams {
  std::optional<std::vector<double>> sigmas;
  std::optional<double> contrast;
  bool dark = false;
};

struct FillParams {};

struct WatershedParams {
  std::optional<double> depth;
  bool lines = false;
};

struct GrowParams {
  std::optional<double> lower;
  std::optional<double> upper;
  double deviations = 2.5;
};

struct LevelSetParams {
  std::optional<double> sigma;
  double edge = 0.1;
  double pressure = 1;
  double smoothness = 1;
  int iterations = 1000;
};

enum class Freedom : std::uint8_t { Rigid, Affine };

enum class Start : std::uint8_t { Centres, Headers };

struct RegistrationParams {
  Freedom transform = Freedom::Rigid;
  Start start = Start::Centres;
  int iterations = 200;
};

using AnyParams = std::variant<DiffusionParams, BilateralParams, MatchingParams, BiasParams, CannyParams, VesselParams,
                               FillParams, WatershedParams, GrowParams, LevelSetParams, RegistrationParams>;

/// The entry of the part that holds ITK's filters, which would cost every start 5 ms to load.
extern "C" [[gnu::visibility("default")]] void voxloomRunStock(Call& call, const AnyParams& params);

}  // namespace voxloom::stock
