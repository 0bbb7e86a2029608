// What every filter promises. It runs on all that the program would load, so VOXLOOM_PLUGIN_PATH adds a plugin.

#include <malloc.h>

#include <cmath>

#include "framework/data/image_ops.h"
#include "framework/filter/execute.h"
#include "framework/io/files.h"
#include "tests/contract/variants.h"

namespace voxloom::test {
namespace {

constexpr Vector3<Index> usualSize{27, 19, 5};

/// Data that is not an image is compared by the file that it makes.
std::string asFile(const Data& data) {
  const TemporaryFolder folder;
  for (const FileFormat& format : defaultRegistry().formats()) {
    if (format.type == data.type() && format.write) {
      writeData(defaultRegistry(), data, folder / ("data" + format.endings.front()), false, [](const std::string&) {});
      return contentsOf(folder / ("data" + format.endings.front()));
    }
  }
  return testing::PrintToString(data.summary());
}

void expectSame(const std::string& port, const DataPtr& actual, const DataPtr& expected) {
  const auto* image = dataAs<Image>(actual);
  if (image == nullptr) {
    EXPECT_EQ(asFile(*actual), asFile(*expected)) << port;
    return;
  }
  const Image& reference = *dataAs<Image>(expected);
  EXPECT_EQ(image->info().size, reference.info().size) << port;
  EXPECT_EQ(gridMismatch(image->info(), reference.info()), std::nullopt) << port;
  EXPECT_EQ(largestDifference(valuesOf(*image), valuesOf(reference)), 0) << port;
}

void expectSame(const Ports& actual, const Ports& expected) {
  ASSERT_FALSE(expected.empty());
  for (const auto& [port, data] : expected) {
    expectSame(port, actual.at(port), data);
  }
}

/// A table's columns of numbers become volumes, with 0 for empty cells.
Image asImage(const DataPtr& data) {
  const auto* table = dataAs<Table>(data);
  if (table == nullptr) {
    return *dataAs<Image>(data);
  }
  ImageInfo info{.type = PixelType::Float64, .axes = 4, .size = {static_cast<Index>(table->rows()), 1, 1, 0}};
  std::vector<double> values;
  for (const Table::Column& column : table->columns()) {
    if (const auto* numbers = std::get_if<Table::Numbers>(&column.cells)) {
      std::ranges::replace_copy_if(*numbers, std::back_inserter(values), [](double x) { return std::isnan(x); }, 0);
      ++info.size[3];
    }
  }
  return imageOf(info, values);
}

void expectAgreement(const OutputPort& port, const Image& actual, const Image& expected) {
  const Index length = expected.info().voxels() * expected.info().components;
  const std::vector<double> all = valuesOf(actual);
  const std::vector<double> reference = valuesOf(expected);
  const auto rootMeanSquare = [](std::vector<double> values) {
    std::ranges::for_each(values, [](double& value) { value *= value; });
    return std::sqrt(mean(values));
  };
  ASSERT_EQ(all.size(), reference.size());
  for (Index first = 0; first < std::ssize(all); first += length) {
    SCOPED_TRACE(testing::Message() << port.name << ", volume " << first / length);
    const std::vector<double> a(all.begin() + first, all.begin() + first + length);
    const std::vector<double> b(reference.begin() + first, reference.begin() + first + length);
    if (port.agreement.kind == Agreement::Kind::Within) {
      EXPECT_LE(largestDifference(a, b), port.agreement.tolerance * largestDifference(b, std::vector<double>(length)));
    } else {
      EXPECT_NEAR(rootMeanSquare(a), rootMeanSquare(b), port.agreement.tolerance * rootMeanSquare(b));
    }
  }
}

class Contract : public testing::TestWithParam<std::tuple<std::string, std::string>> {
 protected:
  void SetUp() override {
    if (std::get<1>(GetParam()) == "cuda") {
      REQUIRE_GPU();
    }
  }

  static const FilterSpec& filter() { return defaultRegistry().filter(std::get<0>(GetParam())); }
  static Executor& executor() { return executorOf(std::get<1>(GetParam())); }

  static void expectAsDeclared(const Ports& onGpu, const Ports& onCpu) {
    for (const auto& [port, expected] : onCpu) {
      const auto declared = std::ranges::find(filter().outputs, port, &OutputPort::name);
      if (declared == filter().outputs.end() || declared->agreement.kind == Agreement::Kind::Exact) {
        expectSame(port, onGpu.at(port), expected);
      } else {
        expectAgreement(*declared, asImage(onGpu.at(port)), asImage(expected));
      }
    }
  }

  /// A result of the declared shape, or an error written for users.
  static void expectResultOrClearError(const Case& subject, bool finite) {
    try {
      for (const auto& [port, data] : subject.direct(executor())) {
        const auto* image = dataAs<Image>(data);
        const auto declared = std::ranges::find(filter().outputs, port, &OutputPort::name);
        if (image != nullptr && declared != filter().outputs.end() && declared->shape) {
          EXPECT_EQ(image->info().size, declared->shape(subject.inputs, filter().resolve(subject.parameters)).size)
              << port;
          EXPECT_TRUE(!finite || std::ranges::all_of(valuesOf(*image), [](double value) {
            return std::isfinite(value);
          })) << port;
        }
      }
    } catch (const Error& error) {
      EXPECT_THAT(error.what(),
                  testing::AllOf(testing::HasSubstr(" "), testing::Not(testing::HasSubstr("CUDA failed"))));
    }
  }

  /// Replaces every `step`th value of each image that is not a mask.
  static void overwrite(Case& subject, double value, std::size_t step) {
    for (auto& [port, data] : subject.inputs) {
      if (const auto* image = dataAs<Image>(data); image != nullptr && !filter().input(port).isMask) {
        std::vector<double> values = valuesOf(*image);
        for (std::size_t i = 0; i < values.size(); i += step) {
          values[i] = value;
        }
        data = share(imageOf(image->info().withType(PixelType::Float32), values));
      }
    }
  }
};

std::vector<std::string> everyFilter() {
  std::vector<std::string> ids;
  for (const auto& [id, filter] : defaultRegistry().filters()) {
    ids.push_back(id);
  }
  return ids;
}

std::string nameOfCase(const testing::TestParamInfo<Contract::ParamType>& each) {
  std::string name = std::get<0>(each.param) + "_" + std::get<1>(each.param);
  std::ranges::replace_if(name, [](char letter) { return letter == '.' || letter == '-'; }, '_');
  return name;
}

INSTANTIATE_TEST_SUITE_P(, Contract, testing::Combine(testing::ValuesIn(everyFilter()), testing::Values("cpu", "cuda")),
                         nameOfCase);

using GpuContract = Contract;
INSTANTIATE_TEST_SUITE_P(, GpuContract, testing::Combine(testing::ValuesIn(everyFilter()), testing::Values("cuda")),
                         nameOfCase);

TEST(Plugins, AllLoad) {
  EXPECT_THAT(everyFilter(), testing::IsSupersetOf({"image.gaussian", "diffusion.sample"}));
  EXPECT_THAT(defaultRegistry().plugins(), testing::Each(testing::Field(&PluginStatus::problem, "")));
}

TEST_P(GpuContract, AgreesWithTheCpuAsDeclared) {
  const Case subject(filter(), usualSize);
  expectAsDeclared(subject.direct(executor()), subject.direct(executorOf("cpu")));
}

TEST_P(GpuContract, AgreesInEveryTypeAndChoice) {
  forEachVariant(filter(), [](const Case& subject) {
    Ports onCpu;
    try {
      onCpu = subject.direct(executorOf("cpu"));
    } catch (const Error& refusal) {
      EXPECT_ERROR(std::ignore = subject.direct(executor()), refusal.what());
      return;
    }
    // These have too few voxels for statistics.
    for (const OutputPort& port : filter().outputs) {
      if (port.agreement.kind == Agreement::Kind::Statistical) {
        onCpu.erase(port.name);
      }
    }
    expectAsDeclared(subject.direct(executor()), onCpu);
  });
}

TEST_P(Contract, EveryTypeAndChoiceGivesAResultOrAClearError) {
  forEachVariant(filter(), [](const Case& subject) { expectResultOrClearError(subject, false); });
}

TEST_P(Contract, ResultsRepeatWhateverTheThreadsAndTheMemorysOldContents) {
  const Case subject(filter(), usualSize);
  CpuExecutor oneThread(1);
  // NOLINTBEGIN(concurrency-mt-unsafe)
  mallopt(M_PERTURB, 0x41);
  const Ports first = subject.direct(executor());
  mallopt(M_PERTURB, 0x7b);
  expectSame(subject.direct(executor().device().isCuda() ? executor() : oneThread), first);
  mallopt(M_PERTURB, 0);
  // NOLINTEND(concurrency-mt-unsafe)
}

TEST_P(Contract, TiledEqualsWhole) {
  if (!filter().runsOnTiles()) {
    GTEST_SKIP() << "it declares that it needs whole images";
  }
  const Case subject(filter(), usualSize);
  const Ports whole = subject.direct(executor());
  const Region all = filter().makesParts ? whole.info(filter().outputs.front().name).region()
                                         : subject.inputs.info(filter().inputs.front().name).region();
  constexpr Vector3<Index> tileSize{11, 7, 2};
  for (Index tile = 0; tile < 27; ++tile) {
    const Region region =
        Region{.start = {tile % 3 * tileSize[0], tile / 3 % 3 * tileSize[1], tile / 9 * tileSize[2]}, .size = tileSize}
            .within(all);
    if (std::ranges::min(region.size) > 0) {
      for (const auto& [port, part] : subject.inRegion(executor(), region)) {
        expectSame(port, part, share(cropped(executor(), whole.image(port), region)));
      }
    }
  }
  expectSame(subject.within(executor(), {.partners = {executor().device(), executor().device()}}), whole);
}

TEST_P(Contract, ThePartThatItUsesIsEnough) {
  if (!filter().partUsed) {
    GTEST_SKIP() << "it declares no such part";
  }
  Case subject(filter(), usualSize);
  const Ports whole = subject.direct(executor());
  const std::string& port = filter().inputs.front().name;
  const Region part = filter().partUsed(subject.inputs, filter().resolve(subject.parameters));
  subject.inputs[port] = share(cropped(executor(), subject.inputs.image(port), part));
  expectSame(subject.direct(executor()), whole);
}

TEST_P(Contract, TheItkRouteEqualsTheGraphRoute) {
  Case subject(filter(), usualSize);
  for (auto& [port, data] : subject.inputs) {
    if (const auto* image = dataAs<Image>(data)) {
      data = share(converted(executor(), *image, PixelType::Float32));
    }
  }
  Engine engine(defaultRegistry());
  RunObserver observer;
  expectSame(subject.throughItk(executor().device()), subject.throughGraph(engine, executor().device(), observer));
}

TEST_P(Contract, CancelStopsItAndLeavesNothingCurrent) {
  class Canceller : public RunObserver {
   public:
    explicit Canceller(double at) : at_(at) {}
    void onNodeStart(const Step& step, const DeviceChoice& /*choice*/) override {
      running = step.node->name == "subject";
    }
    void onProgress(double fraction) override {
      if (running) {
        EXPECT_THAT(fraction, testing::AllOf(testing::Ge(reached_), testing::Le(1)));
        reached_ = fraction;
      }
    }
    [[nodiscard]] bool wantsCancel() const override { return reached_ >= at_; }

    bool running = false;

   private:
    double at_;
    double reached_ = -1;
  };
  const Case subject(filter(), usualSize);
  Engine engine(defaultRegistry());
  for (const double at : {0.0, 1e-9, 1.0}) {
    Canceller canceller(at);
    EXPECT_THROW(std::ignore = subject.throughGraph(engine, executor().device(), canceller), Cancelled) << at;
  }
  Canceller never(2);
  expectSame(subject.throughGraph(engine, executor().device(), never), subject.direct(executor()));
  EXPECT_TRUE(never.running);
}

TEST_P(Contract, EmptyInputIsAClearError) {
  Case subject(filter(), usualSize);
  const auto first =
      std::ranges::find_if(subject.inputs, [](const auto& input) { return dataAs<Image>(input.second) != nullptr; });
  if (first == subject.inputs.end()) {
    GTEST_SKIP() << "it takes no image";
  }
  first->second = share(Image(subject.inputs.info(first->first).withRegion({})));
  EXPECT_ERROR(std::ignore = subject.direct(executor()), "is empty");
}

TEST_P(Contract, OnePixelAndOddSizesGiveAResultOrAClearError) {
  for (const Vector3<Index>& size : {Vector3<Index>{1, 1, 1}, {33, 1, 1}, {1, 9, 2}, {7, 3, 1}, {3, 5, 7}}) {
    SCOPED_TRACE(testing::PrintToString(size));
    expectResultOrClearError(Case(filter(), size), true);
  }
}

TEST_P(Contract, ConstantAndNanInputGiveAResultOrAClearError) {
  for (const auto& [value, step] : {std::pair{0.0, 1}, {7.0, 1}, {-7.0, 1}, {NAN, 1}, {NAN, 101}, {infinity, 101}}) {
    SCOPED_TRACE(testing::Message() << value << " at every " << step);
    Case subject(filter(), {9, 7, 3});
    overwrite(subject, value, step);
    expectResultOrClearError(subject, std::isfinite(value));
  }
}

}  // namespace
}  // namespace voxloom::test
