#include "tests/gui/stranger.h"

#include <cmath>
#include <thread>

#include "framework/filter/declare.h"
#include "framework/io/formats.h"
#include "framework/plugin/loader.h"

namespace voxloom::test {
namespace {

struct GrowParams {
  int radius = 5;
  bool slow = false;
};

DataPtr squaresAround(const Table::Numbers& x, const Table::Numbers& y, double reach) {
  std::array<Table::Numbers, 3> cells;
  for (std::size_t seed = 0; seed < x.size(); ++seed) {
    for (const auto& [across, down] : {std::pair{-1, -1}, {1, -1}, {1, 1}, {-1, 1}}) {
      cells[0].push_back(static_cast<double>(seed));
      cells[1].push_back(x[seed] + 0.5 + across * reach);
      cells[2].push_back(y[seed] + 0.5 + down * reach);
    }
  }
  return share(Table({{"object", cells[0]}, {"x", cells[1]}, {"y", cells[2]}}, Table::Shape::Polygons));
}

void grow(Call& call, const GrowParams& params) {
  const bool seeded = call.inputs().contains("seeds");
  const Table::Numbers x = seeded ? call.inputs().get<Table>("seeds").numbers("x") : Table::Numbers{20};
  const Table::Numbers y = seeded ? call.inputs().get<Table>("seeds").numbers("y") : Table::Numbers{20};
  while (strangerHolds()) {
    call.preview("rings", squaresAround(x, y, 2));
    call.progress(0.5);
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  Image labels = call.allocate("labels");
  auto label = labels.writeOnHost<std::uint8_t>().begin();
  for (int row = 0; row < labels.info().size[1] * labels.info().size[2]; ++row) {
    for (int column = 0; column < labels.info().size[0]; ++column, ++label) {
      *label = 0;
      for (std::size_t seed = 0; seed < x.size(); ++seed) {
        *label = std::hypot(column - x[seed], row - y[seed]) <= params.radius ? seed + 1 : *label;
      }
    }
  }
  call.setOutput("rings", squaresAround(x, y, params.radius + 3));
}

FilterSpec declareGrow() {
  const std::string table(Table::typeName);
  return Filter<GrowParams>("stranger.grow", "Grow discs")
      .input({.name = "image"})
      .input({.name = "seeds", .type = table, .optional = true, .shape = Table::Shape::Points})
      .input({.name = "outline", .type = table, .optional = true, .shape = Table::Shape::Polygons})
      .output({.name = "labels"},
              [](const Ports& inputs, const GrowParams&) {
                return inputs.info("image").map(PixelType::UInt8).shownAs(Display::Labels);
              })
      .output({.name = "rings", .type = table})
      .parameter(&GrowParams::radius, "radius", "How far <b>each</b> grows",
                 {.minimum = 1, .maximum = 11, .unit = "px"})
      .parameter(&GrowParams::slow, "slow", "Claim to take an hour")
      .cost([](const Ports&, const GrowParams& params) { return params.slow ? 3600.0 : 0.0; })
      .hostOnly()
      .run(grow);
}

FilterSpec declareFlow() {
  struct Params {};
  return Filter<Params>("stranger.flow", "Flow")
      .input({.name = "image"})
      .output({.name = "field"},
              [](const Ports& inputs, const Params&) {
                return inputs.info("image").map(PixelType::Float32, 2).shownAs(Display::Vectors);
              })
      .hostOnly()
      .run([](Call& call, const Params&) {
        const std::span<float> values = call.allocate("field").writeOnHost<float>();
        std::ranges::fill(values, 0);
        std::ranges::fill(values.first(values.size() / 2), 1);
      });
}

}  // namespace

const Registry& registryWithStranger() {
  static const Registry* const registry = [] {
    auto* filled = new Registry;
    filled->add("io", ioPlugin(*filled));
    loadPlugins(*filled, pluginFolders());
    filled->add("stranger", {.filters = {declareGrow(), declareFlow()}});
    filled->reject({.id = "stale", .file = "stale.so", .problem = "it was built for another Voxloom"});
    return filled;
  }();
  return *registry;
}

std::atomic<bool>& strangerHolds() {
  static std::atomic<bool> holds = false;
  return holds;
}

}  // namespace voxloom::test
