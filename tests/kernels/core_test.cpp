#include <unistd.h>

#include <Eigen/Eigenvalues>
#include <Eigen/QR>
#include <numeric>
#include <random>

#include "framework/data/image_ops.h"
#include "kernels/core/pixel_kernels.h"
#include "tests/kernels/probes.h"
#include "tests/support/support.h"

namespace voxloom::test {
namespace {

class Core : public DeviceTest {
 protected:
  static std::vector<float> evaluate(ProbeFunction::Which which, const std::vector<float>& arguments) {
    const Buffer<float> values = executor().upload(arguments);
    executor().run(ProbeFunction{.which = which, .values = values.data(), .count = std::ssize(arguments)});
    return executor().download(values);
  }

  static std::vector<double> fit(bool linear, const std::vector<double>& y, const std::vector<double>& start) {
    const Buffer<double> values = executor().upload(y);
    const Buffer<double> x = executor().upload(start);
    executor().run(ProbeFit{.linear = linear, .count = std::ssize(y) / probeRows, .y = values.data(), .x = x.data()});
    return executor().download(x);
  }

  double uniform(double lowest, double highest) { return std::uniform_real_distribution(lowest, highest)(random_); }

 private:
  std::mt19937 random_{5};
};
ON_EACH_DEVICE(Core);

TEST_P(Core, TransfersOfEverySizeComeBackWhole) {
  for (const std::size_t count : {0, 1, 1000, (2 << 20) / 4, (8 << 20) / 4 + 1, 9'000'001}) {
    std::vector<int> values(count);
    std::iota(values.begin(), values.end(), 3);
    EXPECT_TRUE(executor().download(executor().upload(values)) == values) << count;
  }
}

TEST_P(Core, SmallWholeNumbersPassBetweenAnyTwoTypes) {
  const std::vector<double> values{0, 1, 127, 0, 64};
  const ImageInfo row{.size = {5, 1, 1, 1}};
  for (std::size_t from = 0; from < pixelTypeNames.size(); ++from) {
    const Image input = imageOf(row.withType(static_cast<PixelType>(from)), values);
    for (std::size_t to = 0; to < pixelTypeNames.size(); ++to) {
      Image output(row.withType(static_cast<PixelType>(to)));
      executor().run(ConvertPixels{input.read(executor()), output.write(executor()), output.info().type, 5});
      EXPECT_EQ(valuesOf(output), values) << pixelTypeNames.at(from) << " to " << pixelTypeNames.at(to);
    }
    const Buffer<std::uint8_t> marks = executor().allocate<std::uint8_t>(5);
    executor().run(MarkPositive{input.read(executor()), marks.data(), 5});
    EXPECT_THAT(executor().download(marks), testing::ElementsAre(0, 255, 255, 0, 255)) << pixelTypeNames.at(from);
  }
}

TEST_P(Core, ASeedGivesTheSameUniformNoiseOnEachDevice) {
  const ImageInfo info{.size = {1001, 7, 1, 1}};
  const Image made = noiseImage(executor(), info, 3);
  EXPECT_NEAR(mean(valuesOf(made)), 0.5, 0.01);
  EXPECT_TRUE(sameBytes(made, noiseImage(executorOf("cpu"), info, 3)));
  EXPECT_FALSE(sameBytes(made, noiseImage(executor(), info, 4)));
}

TEST(HostMemory, IsNotPromisedBeyondWhatThereIs) {
  const auto quarter = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / 4);
  std::vector<std::shared_ptr<void>> untouched(100);
  EXPECT_ERROR(std::ranges::generate(untouched, [&] { return allocateHost(quarter); }), "the host is out of memory");
  untouched.clear();
  EXPECT_NE(allocateHost(16 << 20), nullptr);
}

TEST_P(Core, RunningOutOfMemoryIsAnErrorAndWorkGoesOn) {
  EXPECT_ERROR(executor().allocateBytes(std::size_t{1} << 48), "out of memory");
  EXPECT_EQ(evaluate(ProbeFunction::Which::Exp2, {3}).front(), 8);
}

TEST(Cuda, FreedMemoryIsUsedAgain) {
  REQUIRE_GPU();
  const void* first = Executor::cuda().allocateBytes(64 << 20).get();
  EXPECT_EQ(Executor::cuda().allocateBytes(64 << 20).get(), first);
}

TEST(Cuda, AGpuThatIsNotThereIsAnError) { EXPECT_ERROR(Executor::cuda(99), "there is no"); }

// The known answers published with the Random123 library.
TEST_P(Core, PhiloxGivesItsKnownAnswers) {
  using Bits = std::array<std::uint32_t, 4>;
  const auto encrypt = [](Bits counter, std::uint64_t key) {
    const Buffer<Bits> result = executor().allocate<Bits>(1);
    executor().run(ProbePhilox{.counter = counter, .key = key, .result = result.data()});
    return executor().download(result).front();
  };
  EXPECT_EQ(encrypt({}, 0), (Bits{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}));
  EXPECT_EQ(encrypt({0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}, 0x299f31d0a4093822),
            (Bits{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}));
}

TEST_P(Core, NormalDrawsFollowTheNormalDistribution) {
  std::vector<float> draws = evaluate(ProbeFunction::Which::Normal, std::vector<float>(200'003));
  std::ranges::sort(draws);
  const auto count = static_cast<double>(draws.size());
  double kolmogorov = 0;
  for (std::size_t i = 0; i < draws.size(); ++i) {
    kolmogorov =
        std::max(kolmogorov, std::abs(std::erfc(-draws[i] / std::numbers::sqrt2) / 2 - static_cast<double>(i) / count));
  }
  EXPECT_LT(kolmogorov * std::sqrt(count), 1.63);  // the 1% point
}

TEST_P(Core, FastPowersAndLogarithmsAreAsAccurateAsStated) {
  std::vector<float> exponents(100'001);
  std::ranges::generate(exponents, [&] { return static_cast<float>(uniform(-40, 40)); });
  const std::vector<float> powers = evaluate(ProbeFunction::Which::Exp2, exponents);
  const std::vector<float> logarithms = evaluate(ProbeFunction::Which::Log2, powers);
  for (std::size_t i = 0; i < powers.size(); ++i) {
    ASSERT_NEAR(powers[i] / std::exp2(double{exponents[i]}), 1, 3e-7) << exponents[i];
    ASSERT_NEAR(logarithms[i], std::log2(double{powers[i]}), 4e-7 * std::max(1.F, std::abs(exponents[i]))) << powers[i];
  }
  EXPECT_THAT(evaluate(ProbeFunction::Which::Exp2, {0, -200, -std::numeric_limits<float>::infinity(), 200, NAN}),
              testing::ElementsAre(1, 0, 0, infinity, testing::IsNan()));
}

TEST_P(Core, ScansAndReductionsMatchTheStandardLibrary) {
  for (const Index count : {1, 32768, 32769, 1'000'003}) {
    std::vector<int> values(count);
    std::ranges::generate(values, [&] { return static_cast<int>(uniform(-1e6, 2e9)); });
    std::vector<Index> expected(count);
    std::exclusive_scan(values.begin(), values.end(), expected.begin(), Index{0});
    const Buffer<int> onDevice = executor().upload(values);
    const Buffer<Index> sums = executor().allocate<Index>(count);
    EXPECT_EQ(executor().run(ProbeSums{.values = onDevice.data(), .count = count, .prefixSums = sums.data()}),
              expected.back() + values.back());
    EXPECT_TRUE(executor().download(sums) == expected) << count;
  }
}

TEST_P(Core, LinearLeastSquaresMatchesEigensQr) {
  constexpr Index count = 37;
  Eigen::MatrixXd design(probeRows, 3);
  const Eigen::VectorXd t = Eigen::VectorXd::LinSpaced(probeRows, 0, probeRows - 1) / probeRows;
  design << Eigen::VectorXd::Ones(probeRows), t, t.cwiseAbs2();
  std::vector<double> y(count * probeRows);
  std::ranges::generate(y, [&] { return uniform(-1, 1); });
  const Eigen::MatrixXd expected =
      design.householderQr().solve(Eigen::Map<Eigen::MatrixXd>(y.data(), probeRows, count));
  EXPECT_LT(largestDifference(fit(true, y, std::vector<double>(3 * count)),
                              {expected.data(), expected.data() + expected.size()}),
            1e-11);
}

TEST_P(Core, LevenbergFindsEachMinimumAndLeavesSkippedItems) {
  constexpr int count = 20'001;  // more than a GPU has teams, so that they go back to the queue
  std::vector<double> y;
  std::vector<double> start;
  std::vector<double> expected;
  for (int item = 0; item < count; ++item) {
    const std::array truth{uniform(20, 100), uniform(2, 8), uniform(-5, 5)};
    for (int i = 0; i < probeRows; ++i) {
      y.push_back(truth[0] * std::exp(-truth[1] * i / probeRows) + truth[2]);
    }
    const std::array guess{50.0, 3.0, 0.0};
    start.insert(start.end(), guess.begin(), guess.end());
    std::ranges::copy(item % 10 == 9 ? guess : truth, std::back_inserter(expected));
  }
  EXPECT_LT(largestDifference(fit(false, y, start), expected), 1e-8);
}

TEST_P(Core, EigensystemsMatchEigensEvenWhenValuesCoincide) {
  std::vector<Matrix3<double>> matrices{
      {}, {{{2, 0, 0}, {0, 2, 0}, {0, 0, 2}}}, {{{1, 1e-9, 0}, {1e-9, 1, 0}, {0, 0, -3}}}};
  while (matrices.size() < 500) {
    const double xy = uniform(-1, 1);
    const double xz = uniform(-1, 1);
    const double yz = uniform(-1, 1);
    matrices.push_back({{{uniform(-1, 1), xy, xz}, {xy, uniform(-1, 1), yz}, {xz, yz, uniform(-1, 1)}}});
  }
  const auto onDevice = executor().upload(matrices);
  const auto valuesOnDevice = executor().allocate<Vector3<double>>(std::ssize(matrices));
  executor().run(
      ProbeEigen{.count = std::ssize(matrices), .matrices = onDevice.data(), .values = valuesOnDevice.data()});
  const auto vectors = executor().download(onDevice);
  const auto values = executor().download(valuesOnDevice);
  for (std::size_t item = 0; item < matrices.size(); ++item) {
    const auto matrix = std::bit_cast<std::array<double, 9>>(matrices[item]);
    const Eigen::Matrix3d original(matrix.data());
    const Eigen::Vector3d expected = Eigen::SelfAdjointEigenSolver<Eigen::Matrix3d>(original).eigenvalues().reverse();
    for (int i = 0; i < 3; ++i) {
      const Eigen::Vector3d vector(vectors[item][i].data());
      ASSERT_NEAR(values[item][i], expected[i], 1e-14);
      ASSERT_NEAR(vector.norm(), 1, 1e-14);
      ASSERT_LT((original * vector - expected[i] * vector).norm(), 1e-13);
    }
  }
}

}  // namespace
}  // namespace voxloom::test
