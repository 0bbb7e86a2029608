// libFuzzer's entry point. VOXLOOM_FUZZ names the parser, and the working folder is scratch.

#include <cstdlib>

#include "framework/io/csv.h"
#include "plugins/diffusion/filters.h"
#include "plugins/lensing/catalogue.h"
#include "plugins/lensing/par.h"
#include "tests/fuzz/properties.h"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
  using namespace voxloom;
  // Not the plugins' own, which have no instruments.
  static const std::vector<FileFormat> formats = [] {
    std::vector all{lensing::catalogueFormat()};
    for (const std::vector<FileFormat>& some : {lensing::parFormats(), diffusion::gradientFormats(), csvFormats()}) {
      all.insert(all.end(), some.begin(), some.end());
    }
    return all;
  }();
  const char* parser = std::getenv("VOXLOOM_FUZZ");  // NOLINT(concurrency-mt-unsafe)
  test::checkParser(parser == nullptr ? "tables" : parser, {bytes, size}, formats, ".");
  return 0;
}
