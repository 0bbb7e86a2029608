#include "tests/support/support.h"

#include <sys/wait.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <format>
#include <fstream>
#include <numeric>
#include <sstream>

#include "framework/data/image_ops.h"
#include "framework/data/text.h"
#include "framework/filter/device_choice.h"
#include "framework/filter/execute.h"
#include "framework/host.h"
#include "framework/io/files.h"
#include "framework/plugin/loader.h"

// NOLINTBEGIN(concurrency-mt-unsafe): tests use the environment from one thread
namespace voxloom::test {

fs::path dataFolder() {
  const char* given = std::getenv("VOXLOOM_TEST_DATA");
  return given == nullptr ? VOXLOOM_TEST_DATA : given;
}

bool inContinuousIntegration() { return std::getenv("CI") != nullptr; }

Executor& executorOf(std::string_view device) {
  static CpuExecutor cpu;
  return device == "cuda" ? Executor::cuda() : cpu;
}

void DeviceTest::SetUp() {
  if (GetParam() == "cuda") {
    REQUIRE_GPU();
  }
}

Ports DeviceTest::run(std::string_view filter, const Ports& inputs, const Parameters& parameters,
                      const PortNames& wanted, std::uint64_t seed) {
  return execute(defaultRegistry().filter(filter), inputs, parameters, wanted,
                 {.executor = executor(), .observer = recorder, .seed = seed});
}

TemporaryFolder::TemporaryFolder() {
  std::string pattern = (fs::temp_directory_path() / "voxloom test XXXXXX").string();  // spaces must work everywhere
  if (mkdtemp(pattern.data()) == nullptr) {
    throw Error("no temporary folder");
  }
  path_ = pattern;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

fs::path TemporaryFolder::write(const fs::path& name, std::string_view text) const {
  fs::create_directories((path_ / name).parent_path());
  writeTextFile(path_ / name, text);
  return path_ / name;
}

std::vector<std::string> TemporaryFolder::names() const {
  std::vector<std::string> names;
  for (const fs::directory_entry& entry : fs::directory_iterator(path_)) {
    names.push_back(entry.path().filename());
  }
  std::ranges::sort(names);
  return names;
}

std::string contentsOf(const fs::path& file) {
  return (std::ostringstream() << std::ifstream(file, std::ios::binary).rdbuf()).str();
}

DataPtr load(const fs::path& file) {
  return readData(defaultRegistry(), file, anyType, [](const std::string&) {});
}

Image loadImage(const fs::path& file) { return Ports{{"file", load(file)}}.image("file"); }

std::string save(const Data& data, const fs::path& file) {
  std::string warnings;
  writeData(defaultRegistry(), data, file, true, [&](const std::string& warning) { warnings += warning; });
  return warnings;
}

std::vector<double> valuesOf(const Image& image) {
  return image.readOnHost().visit(
      [&](const auto* values) { return std::vector<double>(values, values + image.info().values()); });
}

Image imageOf(const ImageInfo& info, const std::vector<double>& values) {
  EXPECT_EQ(info.values(), std::ssize(values));
  Image image(info);
  withPixelType(info.type, [&]<class T>(T) {
    std::ranges::transform(values, image.writeOnHost<T>().begin(), [](double value) { return static_cast<T>(value); });
  });
  return image;
}

Image noise(const ImageInfo& info, std::uint64_t seed) {
  Executor& cpu = executorOf("cpu");
  Image values = noiseImage(cpu, info, seed);
  if (info.type != PixelType::Float32 && info.type != PixelType::Float64) {
    std::ranges::for_each(values.writeOnHost<float>(), [](float& value) { value = std::floor(value * 127); });
  }
  return converted(cpu, values, info.type).describedAs(info);
}

bool sameBytes(const Image& a, const Image& b) {
  return a.info().size == b.info().size && a.info().type == b.info().type &&
         a.info().components == b.info().components &&
         std::memcmp(a.readOnHost().data, b.readOnHost().data, a.info().bytes()) == 0;
}

double largestDifference(const std::vector<double>& a, const std::vector<double>& b) {
  double largest = a.size() == b.size() && !a.empty() ? 0 : infinity;
  for (std::size_t i = 0; i < std::min(a.size(), b.size()); ++i) {
    if (a[i] != b[i] && !(std::isnan(a[i]) && std::isnan(b[i]))) {
      largest = std::isnan(a[i] - b[i]) ? infinity : std::max(largest, std::abs(a[i] - b[i]));
    }
  }
  return largest;
}

double mean(const std::vector<double>& values) {
  return std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values.at((values.size() - 1) / 2) + values.at(values.size() / 2)) / 2;
}

double correlation(const std::vector<double>& a, const std::vector<double>& b) {
  const auto covariance = [](const std::vector<double>& x, const std::vector<double>& y) {
    return std::inner_product(x.begin(), x.end(), y.begin(), 0.0) / static_cast<double>(x.size()) - mean(x) * mean(y);
  };
  return covariance(a, b) / std::sqrt(covariance(a, a) * covariance(b, b));
}

Finished shell(const fs::path& folder, const std::string& line) {
  const TemporaryFolder logs;
  const std::string command =
      std::format("cd '{}' && export PATH='{}':\"$PATH\" && {{ {}\n}} >'{}' 2>'{}'", folder.string(),
                  (installFolder() / "bin").string(), line, (logs / "out").string(), (logs / "error").string());
  const int status = std::system(command.c_str());  // NOLINT(bugprone-command-processor): a shell is what users have
  return {.status = WIFEXITED(status) ? WEXITSTATUS(status) : -1,
          .out = contentsOf(logs / "out"),
          .error = contentsOf(logs / "error")};
}

std::string withMemoryCap([[maybe_unused]] int mebibytes) {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  return "";
#else
  return std::format("ulimit -d {}; ", mebibytes << 10);
#endif
}

}  // namespace voxloom::test
// NOLINTEND(concurrency-mt-unsafe)
