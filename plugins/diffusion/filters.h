#pragma once

#include "framework/plugin/plugin.h"

namespace voxloom::diffusion {

FilterSpec declareTensor();
FilterSpec declareSticks();
FilterSpec declareSample();
FilterSpec declarePhantom();
FilterSpec declareConvert();
FilterSpec declareCheck();
FilterSpec declareTrack();
FilterSpec declareProbtrack();

Command declareBedpostx();
Command declareDtifit();

/// The phantom's dwi, bvals and bvecs, with the mask too if asked, ready for the other filters.
Ports phantomInputs(Executor& executor, const Parameters& parameters, bool withMask);

/// The phantom's true fibres and seeds in all of them, as that tracking filter takes them.
Ports phantomFibresFor(Executor& executor, std::string_view filter, const Vector3<Index>& size);

/// A grad-dev for that scan, of a few percent.
Image randomDeviations(const ImageInfo& dwi);

std::vector<FileFormat> gradientFormats();
std::vector<FileFormat> nrrdFormats();
std::vector<FileFormat> lineFormats();
FileFormat bedpostxFormat();
std::vector<Benchmark> benchmarks();

}  // namespace voxloom::diffusion
