#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <limits>
#include <string>
#include <vector>

#include "framework/filter/call.h"
#include "kernels/core/cpu_executor.h"

namespace voxloom::test {

namespace fs = std::filesystem;

inline constexpr double infinity = std::numeric_limits<double>::infinity();

/// The folder of real data: VOXLOOM_TEST_DATA, or the one that the build was told of.
fs::path dataFolder();
bool inContinuousIntegration();

// Macros, since skipping and failing return from the test.
#define REQUIRE_DATA()                                                                       \
  if (!::std::filesystem::exists(::voxloom::test::dataFolder())) {                           \
    ASSERT_FALSE(::voxloom::test::inContinuousIntegration()) << "the test data are missing"; \
    GTEST_SKIP() << "no test data at " << ::voxloom::test::dataFolder();                     \
  }

#define REQUIRE_GPU()                                              \
  if (::voxloom::surveyGpus().gpus.empty()) {                      \
    GTEST_SKIP() << "no GPU: " << ::voxloom::surveyGpus().whyNone; \
  }

#define EXPECT_ERROR(statement, text) \
  EXPECT_THAT([&] { statement; }, ::testing::ThrowsMessage<::std::exception>(::testing::HasSubstr(text)))

#define ON_EACH_DEVICE(suite) \
  INSTANTIATE_TEST_SUITE_P(, suite, ::testing::Values("cpu", "cuda"), [](const auto& each) { return each.param; })

class Recorder : public Observer {
 public:
  void onWarning(const std::string& message) override { warnings += message + "\n"; }

  std::string warnings;
};

Executor& executorOf(std::string_view device);

/// A fixture for ON_EACH_DEVICE.
class DeviceTest : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override;
  static Executor& executor() { return executorOf(GetParam()); }
  Ports run(std::string_view filter, const Ports& inputs, const Parameters& parameters, const PortNames& wanted,
            std::uint64_t seed = defaultSeed);

  Recorder recorder;
};

class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  [[nodiscard]] const fs::path& path() const { return path_; }
  fs::path operator/(const fs::path& name) const { return path_ / name; }
  fs::path write(const fs::path& name, std::string_view text) const;  // NOLINT(modernize-use-nodiscard)
  [[nodiscard]] std::vector<std::string> names() const;

 private:
  fs::path path_;
};

std::string contentsOf(const fs::path& file);
DataPtr load(const fs::path& file);
Image loadImage(const fs::path& file);
/// Returns the warnings.
std::string save(const Data& data, const fs::path& file);

std::vector<double> valuesOf(const Image& image);
Image imageOf(const ImageInfo& info, const std::vector<double>& values);
Image noise(const ImageInfo& info, std::uint64_t seed = 1);
bool sameBytes(const Image& a, const Image& b);
/// NaN counts as equal to NaN, and as infinitely far from anything else.
double largestDifference(const std::vector<double>& a, const std::vector<double>& b);

double mean(const std::vector<double>& values);
double median(std::vector<double> values);
double correlation(const std::vector<double>& a, const std::vector<double>& b);

struct Finished {
  int status;
  std::string out;
  std::string error;
};

/// Runs a line of shell in a folder, with the built `voxloom` first on the PATH.
Finished shell(const fs::path& folder, const std::string& line);

/// Put before a line of shell, it caps the memory of its programs. A sanitizer reserves terabytes, and gets no cap.
std::string withMemoryCap(int mebibytes);

}  // namespace voxloom::test
