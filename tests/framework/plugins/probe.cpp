// Filters without kernels, which therefore also run on the stand-in for CUDA.

#include <thread>

#include "framework/plugin/plugin.h"

namespace {

using namespace voxloom;

struct Params {
  double seconds = 0;
};

/// The output is the first image without its first value, and then the first value of the second.
void splice(Call& call, std::string_view first, std::string_view second) {
  const auto kept = static_cast<std::size_t>(call.inputs().info(first).values() - 1);
  auto* output = call.write<float>("output");
  call.executor().copyBytes(output, call.read<float>(first) + 1, kept * sizeof(float));
  call.executor().copyBytes(output + kept, call.read<float>(second), sizeof(float));
}

}  // namespace

VOXLOOM_PLUGIN("probe", plugin) {
  plugin.add(Filter<Params>("probe.rotate", "Rotate the values by one")
                 .input({.name = "input"})
                 .output({.name = "output"}, like("input"))
                 .run([](Call& call, const Params&) { splice(call, "input", "input"); }));
  plugin.add(Filter<Params>("probe.splice", "Splice two images")
                 .input({.name = "input"})
                 .input({.name = "other"})
                 .output({.name = "output"}, like("input"))
                 .run([](Call& call, const Params&) { splice(call, "input", "other"); }));
  plugin.add(Filter<Params>("probe.wait", "Wait, and count the transfers so far")
                 .output({.name = "transfers", .type = std::string(Table::typeName)})
                 .parameter(&Params::seconds, "seconds", "How long")
                 .hostOnly()
                 .run([](Call& call, const Params& params) {
                   for (int step = 0; step < params.seconds * 100; ++step) {
                     std::this_thread::sleep_for(std::chrono::milliseconds(10));
                     call.progress(step / (params.seconds * 100));
                   }
                   const auto column = [](Index count) { return Table::Numbers{static_cast<double>(count)}; };
                   call.setOutput("transfers", share(Table({{"uploads", column(transfersSoFar().uploads)},
                                                            {"downloads", column(transfersSoFar().downloads)}})));
                 }));
}
