#include <itkBinaryThresholdImageFilter.h>

#include "tests/benchmarks/compare.h"

namespace voxloom {

void compareToolbox(const Volume* input) {
  const auto threshold = itk::BinaryThresholdImageFilter<Volume, Mask>::New();
  threshold->SetLowerThreshold(0.5);
  compare("Threshold", *threshold, "image.threshold", {{"lower", 0.5}}, input);
}

}  // namespace voxloom
