#include <format>

#include "framework/data/image_ops.h"
#include "framework/data/text.h"
#include "kernels/core/cpu_executor.h"
#include "plugins/diffusion/bedpostx_files.h"
#include "plugins/diffusion/tracking.h"
#include "plugins/diffusion/voxelwise.h"

namespace voxloom::diffusion {
namespace {

template <bool Sampled>
struct Params {
  int linesPerSeed = Sampled ? 5000 : 1;
  std::optional<double> step;
  double angle = Sampled ? 78.5 : 45;
  double threshold = Sampled ? 0.01 : 0.05;
  int mostSteps = 1000;
  double shortest = 0;
  int mostLines = 100000;
};

PortNames fibrePorts(bool sampled) {
  return sampled ? PortNames{"theta", "phi", "fractions", "mean-fractions"} : PortNames{"dyads", "mean-fractions"};
}

ImageInfo gridOf(const Ports& inputs, bool sampled) {
  const PortNames ports = fibrePorts(sampled);
  const auto given = std::ranges::count_if(ports, [&](const std::string& port) { return inputs.contains(port); });
  if (given != (inputs.contains("bedpostx") ? 0 : std::ssize(ports))) {
    throw UsageError(std::format("give either 'bedpostx' or all of '{}'", join(ports, "', '")));
  }
  return given == 0 ? inputs.get<Bedpostx>("bedpostx").mask.info() : inputs.info("mean-fractions");
}

/// With their values in volumes, checked against each other.
Ports fibreImagesOf(const Call& call, bool sampled) {
  const bool isFolder = call.inputs().contains("bedpostx");
  const Ports given = isFolder ? call.inputs().get<Bedpostx>("bedpostx").read(fibrePorts(sampled)) : call.inputs();
  const ImageInfo& means = given.info("mean-fractions");
  const Index fibres = means.volumes() * means.components;
  Ports images;
  for (const std::string& port : fibrePorts(sampled)) {
    const ImageInfo& info = given.info(port);
    given.requireSameGrid(port, "mean-fractions");
    const Index volumes = info.volumes() * info.components;
    const bool fits =
        sampled ? volumes % fibres == 0 && info.values() == given.info("fractions").values() : volumes == 3 * fibres;
    if (port != "mean-fractions" && !fits) {
      throw Error(std::format("'{}' has {} volume(s), but needs {} for each of the {} fibre(s) of 'mean-fractions'",
                              port, volumes, sampled ? "the same samples as the others" : "three", fibres));
    }
    images[port] = share(componentsAsVolumes(call.executor(), given.image(port)));
  }
  return images;
}

FibreField fieldOf(const Call& call, bool sampled) {
  const Ports images = fibreImagesOf(call, sampled);
  const auto image = [&](const char* port) { return images.contains(port) ? &images.image(port) : nullptr; };
  return {call.executor(),
          {.dyads = image("dyads"),
           .theta = image("theta"),
           .phi = image("phi"),
           .fractions = image(sampled ? "fractions" : "mean-fractions"),
           .fibres = images.info("mean-fractions").volumes()}};
}

template <bool Sampled>
void run(Call& call, const Params<Sampled>& params) {
  const ImageInfo grid = gridOf(call.inputs(), Sampled);
  const double step = params.step.value_or(finestSpacing(grid) / (Sampled ? 4 : 2));
  if (step > finestSpacing(grid)) {
    throw UsageError(std::format("'step' is {}, which could jump a voxel of {:g}", step, finestSpacing(grid)));
  }
  requireSameVoxels(call.inputs().info("seeds"), "seeds", grid, "the fibres");
  FibreField field = fieldOf(call, Sampled);
  trackThrough(field, call,
               {.step = step,
                .degrees = params.angle,
                .leastFraction = params.threshold,
                .mostSteps = params.mostSteps,
                .linesPerSeed = params.linesPerSeed,
                .shortest = params.shortest},
               params.mostLines);
}

Example example(const Vector3<Index>& size, std::string_view filter, Executor& executor) {
  Ports inputs = phantomFibresFor(executor, filter, size);
  const ImageInfo grid = inputs.info("seeds");
  const auto every = [&](int period, int values) {
    Image image(grid.map(PixelType::UInt8));
    for (int voxel = 0; std::uint8_t& value : image.writeOnHost<std::uint8_t>()) {
      value = ++voxel % period == 0 ? 1 + voxel % values : 0;
    }
    return share(image);
  };
  inputs.insert({{"mask", every(1, 1)},
                 {"waypoints", every(3, 1)},
                 {"exclude", every(211, 1)},
                 {"stop", every(97, 1)},
                 {"labels", every(7, 3)}});
  return {.inputs = inputs, .parameters = {{"lines-per-seed", 3}}};
}

template <bool Sampled>
FilterSpec finished(Filter<Params<Sampled>> filter, const std::string& id, const std::vector<InputPort>& fibres) {
  using P = Params<Sampled>;
  const std::string table(Table::typeName);
  filter.input({.name = "seeds", .help = "The voxels that lines start in"})
      .input({.name = "bedpostx",
              .help = "The folder that bedpostx wrote",
              .type = std::string(Bedpostx::typeName),
              .optional = true});
  for (InputPort port : fibres) {
    port.optional = true;
    port.pixelType = PixelType::Float32;
    filter.input(port);
  }
  return filter.input({.name = "mask", .help = "Lines end at its edge", .optional = true})
      .input({.name = "waypoints",
              .help = "Lines are kept only if they pass through the mask in each of its volumes",
              .optional = true})
      .input({.name = "exclude", .help = "Lines that touch it are dropped", .optional = true})
      .input({.name = "stop", .help = "Lines end on entering it", .optional = true})
      .input({.name = "labels", .help = "The regions between which connections are counted", .optional = true})
      .output({.name = "visits", .help = "How many lines pass through each voxel"},
              [](const Ports& inputs, const P&) {
                return gridOf(inputs, Sampled).map(PixelType::UInt32).shownAs(Display::Heat);
              })
      .output({.name = "lines", .help = "The lines, in the world, for .tck, .vtp or .csv", .type = table})
      .output({.name = "connections",
               .help = "A symmetric matrix of lines, by the last label met at either end",
               .type = table})
      .output({.name = "summary", .help = "How many lines were started and kept, and their mean length", .type = table})
      .parameter(&P::linesPerSeed, "lines-per-seed",
                 "The first starts at the voxel's centre, and the others anywhere in it",
                 {.minimum = 1, .maximum = 1e7})
      .parameter(&P::step, "step",
                 std::format("In the image's units; unset, {} of the finest spacing", Sampled ? "a quarter" : "half"),
                 {.minimum = 1e-6, .usual = {{0.1, 2}}})
      .parameter(&P::angle, "angle", "The largest turn in one step", {.minimum = 0.1, .maximum = 90, .unit = "degrees"})
      .parameter(
          &P::threshold, "threshold",
          Sampled ? "The fraction that any fibre but the first must exceed" : "The fraction that a fibre must exceed",
          {.minimum = 0, .maximum = 1})
      .parameter(&P::mostSteps, "most-steps", "Steps each way from the seed", {.minimum = 1, .maximum = 65535})
      .parameter(&P::shortest, "shortest", "Shorter lines are dropped; in the image's units",
                 {.minimum = 0, .usual = {{0, 100}}})
      .parameter(&P::mostLines, "most-lines", "The most that the output lines holds; a point takes 32 bytes",
                 {.minimum = 1})
      .cost([](const Ports& inputs, const P& params) {
        return 2e-5 * params.linesPerSeed * voxelsAboveZero(inputs.image("seeds"));
      })
      .example([id](const Vector3<Index>& size) {
        CpuExecutor cpu;
        return example(size, id, cpu);
      })
      .run(run<Sampled>);
}

}  // namespace

FilterSpec declareTrack() {
  const std::string id = "diffusion.track";
  return finished(
      Filter<Params<false>>(id, "Deterministic tracking")
          .help(
              "Follows each voxel's mean fibre directions, both ways from the seeds. At each step it takes the fibre "
              "nearest to its heading in the eight voxels around, and interpolates them. A line ends where no fibre is "
              "strong and straight enough, or where it would close a loop.")
          .cite("Basser et al. 2000, Magn Reson Med 44"),
      id,
      {{.name = "dyads",
        .help = "Or else three volumes for each fibre, in the frame of the bvecs, such as a tensor's v1"},
       {.name = "mean-fractions", .help = "With them, a volume for each fibre, such as a tensor's FA"}});
}

FilterSpec declareProbtrack() {
  const std::string id = "diffusion.probtrack";
  return finished(
      Filter<Params<true>>(id, "Probabilistic tracking")
          .help("Follows the samples of the fibre directions, both ways from the seeds. At each step it draws a voxel "
                "nearby and one of its samples, and takes the fibre nearest to its heading. A line ends where the turn "
                "is "
                "too sharp, or where it would close a loop.")
          .cite("Behrens et al. 2007, NeuroImage 34"),
      id,
      {{.name = "theta", .help = "Or else this and the next three, as diffusion.sample gives them"},
       {.name = "phi", .help = "Samples of the azimuth"},
       {.name = "fractions", .help = "Samples of the fraction"},
       {.name = "mean-fractions", .help = "Each fibre's mean fraction"}});
}

}  // namespace voxloom::diffusion
