#include <cmath>
#include <format>

#include "framework/data/image_ops.h"
#include "kernels/core/cpu_executor.h"
#include "kernels/saliency/frames.h"
#include "kernels/saliency/scores.h"
#include "plugins/saliency/filters.h"
#include "plugins/saliency/pictures.h"

namespace voxloom::saliency {
namespace {

struct Params {
  double pixelsPerDegree = 35;
};

struct Size {
  int width;
  int height;
};

Size sizeOf(const Ports& inputs, const std::string& port) {
  const ImageInfo info = mapOf(inputs.info(port));
  if (info.values() != info.size[0] * info.size[1] || std::max(info.size[0], info.size[1]) > longestSide) {
    throw Error(std::format("'{}' is {}, but must be one picture of at most {} pixels a side", port, info.sizeText(),
                            longestSide));
  }
  return {.width = static_cast<int>(info.size[0]), .height = static_cast<int>(info.size[1])};
}

/// Those that lie in the picture. With `rescaled`, each row is first moved from a picture of its own width and height.
std::vector<Fixation> fixationsIn(Call& call, const std::string& port, Size size, bool rescaled) {
  const auto& table = call.inputs().get<Table>(port);
  if (rescaled && table.rows() > 0 && (table.find("width") == nullptr || table.find("height") == nullptr)) {
    throw Error(std::format(
        "'{}' needs the columns width and height, of each row's own picture. The output 'counted' has them", port));
  }
  const auto pixelsOf = [&](const char* column, const char* side, int length) {
    Table::Numbers pixels = table.numbers(column);
    const Table::Numbers* ownLengths = rescaled && !pixels.empty() ? &table.numbers(side) : nullptr;
    for (std::size_t row = 0; row < pixels.size(); ++row) {
      const double centre = pixels[row] + 0.5;
      pixels[row] = std::floor(ownLengths == nullptr ? centre : centre * length / (*ownLengths)[row]);
    }
    return pixels;
  };
  const Table::Numbers x = pixelsOf("x", "width", size.width);
  const Table::Numbers y = pixelsOf("y", "height", size.height);
  std::vector<Fixation> fixations;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    if (x[row] >= 0 && x[row] < size.width && y[row] >= 0 && y[row] < size.height) {
      fixations.push_back({.x = static_cast<int>(x[row]), .y = static_cast<int>(y[row])});
    }
  }
  if (fixations.size() < table.rows()) {
    call.warn(std::format("{} of the {} rows of '{}' are empty or outside the {} x {} picture, and are left out",
                          table.rows() - fixations.size(), table.rows(), port, size.width, size.height));
  } else if (fixations.empty()) {
    call.warn(std::format("'{}' has no rows", port));
  }
  return fixations;
}

Buffer<float> densityOf(Executor& executor, const std::vector<Fixation>& fixations, Size size, const Params& params) {
  Buffer<float> density = executor.allocate<float>(Index{size.width} * size.height);
  if (fixations.empty()) {
    executor.zeroBytes(density.data(), density.size() * sizeof(float));
  } else {
    executor.run(SpreadFixations{.fixations = &fixations,
                                 .sigma = params.pixelsPerDegree,
                                 .output = density.data(),
                                 .width = size.width,
                                 .height = size.height});
  }
  return density;
}

void requireOnePicture(const Table& fixations) {
  for (const char* key : {"name", "frame", "image", "picture", "stimulus", "file", "filename"}) {
    const Table::Column* column = fixations.find(key);
    for (std::size_t row = 1; column != nullptr && row < fixations.rows(); ++row) {
      if (column->text(row) != column->text(0)) {
        throw Error(std::format(
            "by its column '{}', 'fixations' is for several pictures, such as '{}' and '{}'. Give a folder of maps and "
            "call the column 'name', or a video and call it 'frame'. If it means something else, rename it",
            column->name, column->text(0), column->text(row)));
      }
    }
  }
}

Table tableOf(const std::vector<Fixation>& fixations, Size size) {
  Table::Numbers x(fixations.size());
  Table::Numbers y(fixations.size());
  std::ranges::transform(fixations, x.begin(), &Fixation::x);
  std::ranges::transform(fixations, y.begin(), &Fixation::y);
  return Table({{"x", x},
                {"y", y},
                {"width", Table::Numbers(x.size(), size.width)},
                {"height", Table::Numbers(x.size(), size.height)}},
               Table::Shape::Points);
}

void score(Call& call, const Params& params) {
  Executor& executor = call.executor();
  const Image map = greyMap(call);
  requireOnePicture(call.inputs().get<Table>("fixations"));
  const Size mapSize = sizeOf(call.inputs(), "map");
  if (map.info().values() != map.info().voxels()) {
    throw Error("'map' is in colour, but must have one value in each pixel");
  }
  const Size size = call.inputs().contains("image") ? sizeOf(call.inputs(), "image") : mapSize;
  const std::vector<Fixation> fixations = fixationsIn(call, "fixations", size, false);
  const std::vector<Fixation> others =
      call.inputs().contains("others") ? fixationsIn(call, "others", size, true) : std::vector<Fixation>();
  call.setOutput("counted", share(tableOf(fixations, size)));
  const double none = std::nan("");
  Scores scores{none, none, none, none, none, none};
  if (!fixations.empty()) {
    const Buffer<float> density = densityOf(executor, fixations, size, params);
    scores = executor.run(ScoreMap{map.read<float>(executor), mapSize.width, mapSize.height, density.data(), size.width,
                                   size.height, &fixations, &others});
    if (!std::isfinite(scores.nss)) {
      throw Error("'map' holds NaN or infinity, so it cannot be scored");
    }
  }
  const auto cell = [](const char* name, auto value) {
    return Table::Column{.name = name, .cells = Table::Numbers{static_cast<double>(value)}};
  };
  // To the digits that every device agrees on.
  const auto figure = [&](const char* name, double value) { return cell(name, std::round(value * 1e7) / 1e7); };
  call.setOutput(
      "scores",
      share(Table({figure("auc", scores.auc), figure("shuffled_auc", scores.shuffledAuc), figure("nss", scores.nss),
                   figure("correlation", scores.correlation), figure("similarity", scores.similarity),
                   figure("kl_divergence", scores.divergence), cell("fixations", fixations.size()),
                   cell("dropped", call.inputs().get<Table>("fixations").rows() - fixations.size())})));
}

Filter<Params> fixationFilter(const std::string& id, const std::string& title, InputPort first) {
  Filter<Params> filter(id, title);
  filter.input(std::move(first))
      .input({.name = "fixations",
              .help = "Where people looked: columns x and y, in pixels from 0",
              .type = std::string(Table::typeName),
              .shape = Table::Shape::Points})
      .parameter(&Params::pixelsPerDegree, "pixels-per-degree",
                 "Of visual angle; each fixation is spread by a Gaussian of this sigma",
                 {.minimum = 0.1, .maximum = 1e5, .usual = {{5, 100}}});
  return filter;
}

Example fewFixations(const Vector3<Index>& size, const char* port) {
  CpuExecutor cpu;
  const DataPtr table = share(Table({{"x", Table::Numbers{0, 4, 4, 20}}, {"y", Table::Numbers{0, 2, 2, 11}}}));
  return {.inputs = {{port, share(noiseImage(cpu, {.size = {size[0], size[1], 1, 1}}, 1))}, {"fixations", table}},
          .parameters = {{"pixels-per-degree", 3.0}}};
}

}  // namespace

FilterSpec declareScore() {
  return fixationFilter("saliency.score", "Score against fixations",
                        {.name = "map", .help = "A saliency map", .pixelType = PixelType::Float32})
      .help(
          "Measures how well a map predicts recorded fixations: AUC against all pixels, shuffled AUC, normalised "
          "scanpath saliency, and the correlation, similarity and KL divergence against their density. Without any "
          "fixation the scores are NaN.")
      .input(
          {.name = "image", .help = "The picture that was looked at, if the map is of another size", .optional = true})
      .input({.name = "others",
              .help = "For shuffled AUC, the fixations on other pictures: columns x, y, and each one's picture's width "
                      "and height",
              .type = std::string(Table::typeName),
              .optional = true,
              .ofOtherItems = true})
      .output({.name = "scores", .help = "One row", .type = std::string(Table::typeName)})
      .output(
          {.name = "counted",
           .help =
               "The fixations inside the picture, with its width and height. Saved for a folder, it serves as 'others'",
           .type = std::string(Table::typeName)})
      .cost([](const Ports& inputs, const Params&) { return 1e-8 * static_cast<double>(inputs.info("map").values()); })
      .example([](const Vector3<Index>& size) {
        Example example = fewFixations(size, "map");
        example.inputs["image"] = example.inputs["map"];
        return example;
      })
      .run(score);
}

FilterSpec declareDensity() {
  return fixationFilter("saliency.density", "Fixation density",
                        {.name = "image", .help = "The picture that was looked at"})
      .help("Turns recorded fixations into a heat map.")
      .output({.name = "map", .help = "The density, from 0 to 1"},
              [](const Ports& inputs, const Params&) { return mapOf(inputs.info("image")); })
      .example([](const Vector3<Index>& size) { return fewFixations(size, "image"); })
      .run([](Call& call, const Params& params) {
        const Size size = sizeOf(call.inputs(), "image");
        const Buffer<float> density =
            densityOf(call.executor(), fixationsIn(call, "fixations", size, false), size, params);
        call.executor().run(
            FinishMaps{density.data(), size.width, size.height, 1, call.write<float>("map"), size.width, size.height});
      });
}

}  // namespace voxloom::saliency
