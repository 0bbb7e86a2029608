// Times every filter of the registry on its own example, so that none can be forgotten.
//
//   voxloom_survey sizes|types|parameters|routes|costs cpu|cuda [REGEX]

#include <chrono>
#include <format>
#include <iostream>
#include <ranges>
#include <regex>
#include <set>

#include "framework/data/image_ops.h"
#include "framework/data/text.h"
#include "framework/filter/device_choice.h"
#include "tests/contract/variants.h"

namespace voxloom::test {
namespace {

using Size = Vector3<Index>;

/// A case that would take longer is made smaller, or left out.
constexpr double mostSeconds = 0.5;
constexpr double mostBytes = 1e9;

double secondsOf(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// Of up to five runs.
double bestSeconds(const std::function<void()>& work) {
  double best = secondsOf(work);
  for (int run = 1; run < 5 && best * run < mostSeconds / 2; ++run) {
    best = std::min(best, secondsOf(work));
  }
  return best;
}

double bytesOf(const Ports& ports) {
  double bytes = 0;
  for (const auto& [port, data] : ports) {
    const auto* image = dataAs<Image>(data);
    bytes += image == nullptr ? 0 : static_cast<double>(image->info().bytes());
  }
  return bytes;
}

double voxelsOf(const Size& size) { return static_cast<double>(size[0] * size[1] * size[2]); }

class Survey {
 public:
  explicit Survey(Executor& executor) : executor_(executor), scale_(executor.device().isCuda() ? 2 : 1) {
    const Image image = noiseImage(executor, {.size = {4096 * scale_, 2048 * scale_, 1, 1}}, 1);
    bandwidth_ = 2 * static_cast<double>(image.info().bytes()) / bestSeconds([&] {
                   copied(executor, image);
                   executor.synchronize();
                 });
    std::cout << std::format("A copy moves {:.0f} GB/s. Cells have ms, and times the floor that this gives.\n",
                             bandwidth_ / 1e9);
  }

  void bySize(const FilterSpec& filter) const {
    for (const std::vector<Size>& sizes : {planes(), volumes()}) {
      for (const Size& size : affordable(filter, sizes)) {
        show(join(size, "x", [](Index side) { return std::to_string(side); }), *caseOf(filter, size));
      }
    }
  }

  void byType(const FilterSpec& filter) const {
    const Size size = affordable(filter, planes()).back();
    const std::unique_ptr<Case> subject = caseOf(filter, size);
    const Ports floats = subject->inputs;
    const auto* first = filter.inputs.empty() ? nullptr : dataAs<Image>(subject->inputs[filter.inputs.front().name]);
    if (first == nullptr) {
      return;
    }
    using enum PixelType;
    const ImageInfo model = first->info();
    for (const auto& [type, components] : {std::pair{UInt8, 1}, {UInt16, 1}, {Int32, 1}, {Float64, 1}, {UInt8, 3}}) {
      for (const auto& [port, data] : floats) {
        if (const auto* image = dataAs<Image>(data); image != nullptr && image->info().size == model.size) {
          ImageInfo info = image->info().withType(type);
          info.components = filter.input(port).isMask ? 1 : std::max(info.components, components);
          subject->inputs[port] = share(noise(info, port.size()));
        }
      }
      show(std::format("{}{}", components > 1 ? "RGB " : "", nameOf(type)), *subject);
    }
  }

  /// Each choice and flag, and each number at ten times its default.
  void byParameter(const FilterSpec& filter) const {
    for (const std::vector<Size>& sizes : {planes(), volumes()}) {
      const Size size = affordable(filter, {sizes.begin(), sizes.end() - 1}).back();
      const std::unique_ptr<Case> subject = caseOf(filter, size);
      const Parameters usual = subject->parameters;
      show(std::format("{}x{}x{}", size[0], size[1], size[2]), *subject);
      for (const ParameterSpec& parameter : filter.parameters) {
        for (const Value& value : unusualValues(parameter)) {
          subject->parameters = usual;
          subject->parameters[parameter.name] = value;
          show(std::format("{}={}", parameter.name, toText(value)), *subject);
        }
      }
    }
  }

  /// From the host's memory and back, or for the shell from file to file.
  void byRoute(const FilterSpec& filter) const {
    const std::vector<Size> sizes = affordable(filter, planes());
    for (const Size& size : std::set{sizes.front(), sizes.back()}) {
      const std::unique_ptr<Case> subject = caseOf(filter, size);
      std::cout << std::format("  {}x{}:", size[0], size[1]);
      Ports given = subject->inputs;
      for (auto& [port, data] : given) {
        if (const auto* image = dataAs<Image>(data)) {
          data = share(converted(executorOf("cpu"), *image, PixelType::Float32));  // as the ITK route needs
        }
      }
      const auto time = [&](std::string_view route, const std::function<Ports()>& run) {
        std::cout << std::format(" {} {:.3g}", route, 1e3 * bestSeconds([&] {
                                                        subject->inputs = given.onHostOnly();
                                                        std::ignore = run().onHostOnly();
                                                      }));
      };
      time("graph", [&] {
        Engine engine(defaultRegistry());
        RunObserver observer;
        return subject->throughGraph(engine, executor_.device(), observer);
      });
      time("ITK", [&] { return subject->throughItk<float>(executor_.device()); });
      timeFromFiles(*subject);
    }
  }

  /// One core's time beside the declared cost, from which `auto` picks the device.
  void byCost(const FilterSpec& filter) const {
    CpuExecutor oneCore(1);
    for (const std::vector<Size>& sizes : {planes(), volumes()}) {
      const Size size = affordable(filter, sizes).back();
      const std::unique_ptr<Case> subject = caseOf(filter, size);
      const double seconds = bestSeconds([&] { std::ignore = subject->direct(oneCore); });
      std::cout << std::format("  {}x{}x{}: {:.3g}, declared {:.3g}", size[0], size[1], size[2], 1e3 * seconds,
                               1e3 * expectedSeconds(filter, subject->inputs, subject->parameters));
    }
  }

 private:
  [[nodiscard]] std::vector<Size> planes() const {
    return {{256, 256, 1}, {601, 457, 1}, {1237 * scale_ + 1, 911 * scale_ + 1, 1}, {4096 * scale_, 2048 * scale_, 1}};
  }

  [[nodiscard]] std::vector<Size> volumes() const {
    return {{24, 24, 24}, {61, 53, 47}, {151 * scale_ + 1, 137 * scale_ + 1, 93}, {256 * scale_, 256 * scale_, 128}};
  }

  static std::unique_ptr<Case> caseOf(const FilterSpec& filter, const Size& size) {
    auto subject = std::make_unique<Case>(filter, size);
    subject->wanted = filter.outputs.empty() ? PortNames{} : PortNames{filter.outputs.front().name};
    return subject;
  }

  /// The first sizes, up to one that would be too large, or take too long to make or to run, or that the example
  /// ignores.
  [[nodiscard]] std::vector<Size> affordable(const FilterSpec& filter, const std::vector<Size>& sizes) const {
    std::vector<Size> chosen{sizes.front()};
    for (const Size& next : sizes | std::views::drop(1)) {
      std::unique_ptr<Case> subject;
      const double making = secondsOf([&] { subject = caseOf(filter, chosen.back()); });
      const double growth = voxelsOf(next) / voxelsOf(chosen.back());
      const double bytes = bytesOf(subject->inputs);
      if (bytes < voxelsOf(chosen.back()) || bytes * growth > mostBytes || making * growth > 4 * mostSeconds ||
          timed(*subject).first * growth > mostSeconds) {
        break;
      }
      chosen.push_back(next);
    }
    return chosen;
  }

  static std::vector<Value> unusualValues(const ParameterSpec& parameter) {
    std::vector<Value> values = choicesOf(parameter);
    const auto tenfold = [&](double usual) {
      return std::min(10 * usual, parameter.limits.maximum.value_or(infinity));
    };
    if (const auto* whole = std::get_if<std::int64_t>(&parameter.defaultValue)) {
      values.emplace_back(static_cast<std::int64_t>(tenfold(static_cast<double>(*whole))));
    } else if (const auto* real = std::get_if<double>(&parameter.defaultValue)) {
      values.emplace_back(tenfold(*real));
    } else if (const auto* list = std::get_if<std::vector<double>>(&parameter.defaultValue);
               list != nullptr && list->size() == 1) {
      values.emplace_back(std::vector{tenfold(list->front()) / 2});
    }
    std::erase(values, parameter.defaultValue);
    return values;
  }

  /// Seconds and their floor, or zeros if the filter refuses the case.
  [[nodiscard]] std::pair<double, double> timed(const Case& subject) const {
    try {
      const double bytes = bytesOf(subject.inputs) + bytesOf(subject.direct(executor_));
      return {bestSeconds([&] { std::ignore = subject.direct(executor_); }), bytes / bandwidth_};
    } catch (const Error&) {
      return {};
    }
  }

  void show(const std::string& label, const Case& subject) const {
    if (const auto [seconds, floor] = timed(subject); seconds > 0) {
      std::cout << std::format("  {}: {:.3g}", label, 1e3 * seconds)
                << (floor > 2e-6 ? std::format(" ({:.1f}x)", seconds / floor) : "") << std::flush;
    }
  }

  /// The shell has the device on auto, as its users do.
  void timeFromFiles(const Case& subject) const {
    const TemporaryFolder folder;
    const auto endingFor = [](const DataPtr& data) {
      const auto format = std::ranges::find_if(defaultRegistry().formats(), [&](const FileFormat& each) {
        return each.type == data->type() && each.write && (each.type != Image::typeName || each.name == "NRRD");
      });
      if (format == defaultRegistry().formats().end()) {
        throw Error(std::format("no format writes a {}", data->type()));
      }
      return format->endings.front();
    };
    std::string line = subject.filter().id;
    for (const auto& [port, data] : subject.inputs) {
      save(*data, folder / (port + endingFor(data)));
      line += std::format(" --{0}={0}{1}", port, endingFor(data));
    }
    for (const auto& [name, value] : subject.parameters) {
      line += std::format(" '--{}={}'", name, toText(value));
    }
    const auto succeeded = [&](const std::string& command) {
      const Finished finished = shell(folder.path(), command);
      return finished.status == 0 ? finished.out : throw Error(finished.error);
    };
    const fs::path script = fs::path(VOXLOOM_BENCHMARKS) / "python_route.py";
    std::cout << " Python "
              << succeeded(std::format("python '{}' {} {}", script.string(), executor_.device().name(), line));
    const Ports outputs = subject.direct(executor_);
    for (const std::string& port : subject.wanted) {
      line += std::format(" --{0}=out{1}", port, endingFor(outputs.at(port)));
    }
    std::cout << std::format(" shell {:.3g}", 1e3 * bestSeconds([&] { succeeded("voxloom " + line + " --force"); }));
  }

  Executor& executor_;
  /// Of the sides of large images.
  Index scale_;
  double bandwidth_ = 0;
};

void survey(const std::vector<std::string>& arguments) {
  const std::map<std::string, void (Survey::*)(const FilterSpec&) const> kinds{{"sizes", &Survey::bySize},
                                                                               {"types", &Survey::byType},
                                                                               {"parameters", &Survey::byParameter},
                                                                               {"routes", &Survey::byRoute},
                                                                               {"costs", &Survey::byCost}};
  if (arguments.size() < 2 || !kinds.contains(arguments[0])) {
    throw UsageError("usage: voxloom_survey sizes|types|parameters|routes|costs cpu|cuda [REGEX]");
  }
  const Survey survey(executorOf(arguments[1]));
  const std::regex pattern(arguments.size() > 2 ? arguments[2] : "");
  for (const auto& [id, filter] : defaultRegistry().filters()) {
    if (std::regex_search(id, pattern)) {
      std::cout << id;
      try {
        (survey.*kinds.at(arguments[0]))(filter);
      } catch (const std::exception& error) {
        std::cout << "  failed: " << error.what();
      }
      std::cout << '\n' << std::flush;
    }
  }
}

}  // namespace
}  // namespace voxloom::test

int main(int count, char** arguments) {
  try {
    voxloom::test::survey({arguments + 1, arguments + count});
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
