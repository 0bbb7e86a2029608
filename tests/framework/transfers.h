#pragma once

#include "framework/plugin/loader.h"
#include "tests/support/support.h"

namespace voxloom::test {

/// On a GPU or, in ctest's StandInCuda, on the stand-in for one.
class TransferTest : public testing::Test {
 protected:
  void SetUp() override { REQUIRE_GPU(); }

  static const Registry& probes() {
    static const Registry* const registry = [] {
      auto* filled = new Registry;
      loadPlugins(*filled, {installFolder() / "lib/test-probes"});
      return filled;
    }();
    return *registry;
  }

  /// Since the last call.
  Transfers transfers() {
    const Transfers before = std::exchange(counted_, transfersSoFar());
    return {.uploads = counted_.uploads - before.uploads, .downloads = counted_.downloads - before.downloads};
  }

 private:
  Transfers counted_ = transfersSoFar();
};

}  // namespace voxloom::test
