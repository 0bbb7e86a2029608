#include <random>

#include "tests/benchmarks/compare.h"

namespace voxloom {
namespace {

void compareAll() {
  const auto input = Volume::New();
  input->SetRegions(Volume::SizeType{211, 193, 157});
  input->Allocate();
  std::mt19937 random;
  std::generate_n(input->GetBufferPointer(), input->GetPixelContainer()->Size(),
                  [&] { return std::uniform_real_distribution<float>()(random); });

  compareOverhead();
  compareFiles();
  compareToolbox(input);
  compareVolumeFilters(input);
}

}  // namespace
}  // namespace voxloom

int main() {
  try {
    voxloom::compareAll();
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
