#pragma once

#include "framework/plugin/plugin.h"

namespace voxloom::diffusion {

FilterSpec declareTensor();
FilterSpec declareSticks();
FilterSpec declareSample();
FilterSpec declarePhantom();

/// The phantom's dwi, bvals and bvecs, with the mask too if asked, ready for the other filters.
Ports phantomInputs(Executor& executor, const Parameters& parameters, bool withMask);

std::vector<FileFormat> gradientFormats();
std::vector<Benchmark> benchmarks();

}  // namespace voxloom::diffusion
