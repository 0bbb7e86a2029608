#include "framework/graph/part_reading.h"

#include <algorithm>

#include "framework/data/image_ops.h"
#include "framework/filter/tiles.h"
#include "framework/io/in_parts.h"
#include "framework/io/raw_parts.h"
#include "framework/io/reading.h"
#include "kernels/core/cpu_executor.h"

namespace voxloom {
namespace {

/// An image that would take less as floats is read whole.
constexpr std::size_t fewestBytes = 256 << 20;
constexpr Index valuesOfBand = 8 << 20;

}  // namespace

LargeFile openLarge(const Registry& registry, const Step& reader, const RunSettings& settings) {
  std::vector<std::string> warnings;
  const PartReader file =
      openParts(registry, toText(reader.parameters.at("path")), toText(reader.parameters.at("type")),
                [&](const std::string& text) { warnings.push_back(text); });
  const std::size_t memory = settings.resources.memory;
  const std::size_t fewest = (memory == 0 ? fewestBytes : std::min(fewestBytes, memory / 4)) / sizeof(float);
  if (!file.read || std::cmp_less(file.whole.voxels() * file.valuesPerVoxel, fewest)) {
    return {};
  }
  const auto applyOptions = [options = readOptionsIn(reader.parameters)](const Image& part) {
    return *dataAs<Image>(withOptions(share(part), options));
  };
  return {.parts = changing(file, applyOptions), .warnings = std::move(warnings)};
}

Image headerOf(const PartReader& file) {
  return Image(file.read({.size = {file.whole.size[0], 1, 1}}).info().withRegion(file.whole));
}

const Step* partUserOf(const Step& reader, const std::vector<Step>& steps) {
  const auto user = std::ranges::find_if(steps, [&](const Step& step) {
    return step.filter->partUsed && step.inputs.size() == 1 && step.inputs.begin()->second.node == reader.node->name;
  });
  return reader.filter->id == readFilter && user != steps.end() ? &*user : nullptr;
}

Image readPart(const PartReader& file, const ImageInfo& info, Observer& observer) {
  const Region region = info.region();
  Region rows = region;
  rows.start[0] = file.whole.start[0];
  rows.size[0] = file.whole.size[0];
  const std::vector<Region> bands =
      Cutting{.image = file.whole.size, .firstAxis = 1}.tilesOf(rows, valuesOfBand / file.valuesPerVoxel);
  Image part(info);
  CpuExecutor cpu;
  for (std::size_t number = 0; number < bands.size(); ++number) {
    place(cpu, cropped(cpu, file.read(bands[number]), bands[number].within(region)), part);
    observer.onProgress(static_cast<double>(number + 1) / static_cast<double>(bands.size()));
    if (observer.wantsCancel()) {
      throw Cancelled();
    }
  }
  return part;
}

}  // namespace voxloom
