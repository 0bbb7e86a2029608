#include <algorithm>

#include "framework/data/image_ops.h"
#include "framework/graph/engine.h"
#include "framework/itk/stock.h"
#include "kernels/core/cpu_executor.h"
#include "tests/benchmarks/compare.h"

namespace voxloom {

void compareOverhead() {
  CpuExecutor cpu;
  for (const Index side : {8, 40, 100, 256}) {
    const Image input = noiseImage(cpu, {.axes = 3, .size = {side, side, side, 1}}, 1);
    const Pipeline pipeline{.nodes = {{.name = "blur", .filter = "image.gaussian"}}};
    const Goal goal{.outputs = {{"blur", "output"}}, .given = {{{"blur", "input"}, share(input)}}};
    Engine engine(defaultRegistry());
    RunObserver observer;
    const auto filter = ItkFilter<Volume>::New("image.gaussian");
    filter->SetInput(toItk<Volume>(input));
    filter->SetDevice("cpu");
    const std::array<std::function<void()>, 2> routes{
        [&] { engine.run(pipeline, goal, {.device = Device::cpu(), .memoise = false}, observer); },
        [&] {
          filter->Modified();
          filter->Update();
        }};
    // In turn, so that both meet the same disturbances.
    std::array<std::vector<double>, 2> times;
    for (int round = 0; round < (side > 100 ? 100 : 4000); ++round) {
      const auto start = std::chrono::steady_clock::now();
      routes.at(round % 2)();
      times.at(round % 2).push_back(
          std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count());
    }
    std::ranges::for_each(times, std::ranges::sort);
    std::cout << std::format("Gaussian of {}³: graph {:.0f} µs, ITK {:.0f} µs\n", side, times[0][times[0].size() / 2],
                             times[1][times[1].size() / 2])
              << std::flush;
  }
}

}  // namespace voxloom
