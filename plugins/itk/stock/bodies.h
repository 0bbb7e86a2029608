#pragma once

#include "plugins/itk/parameters.h"

namespace voxloom::stock {

void run(Call& call, const DiffusionParams& params);
void run(Call& call, const BilateralParams& params);
void run(Call& call, const MatchingParams& params);
void run(Call& call, const BiasParams& params);
void run(Call& call, const CannyParams& params);
void run(Call& call, const VesselParams& params);
void run(Call& call, const FillParams& params);
void run(Call& call, const WatershedParams& params);
void run(Call& call, const GrowParams& params);
void run(Call& call, const LevelSetParams& params);
void run(Call& call, const RegistrationParams& params);

}  // namespace voxloom::stock
