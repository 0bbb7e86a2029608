#include "framework/graph/packed_reading.h"

#include <algorithm>

#include "framework/data/image_ops.h"
#include "framework/io/format_choice.h"
#include "framework/io/reading.h"
#include "kernels/core/cpu_executor.h"

namespace voxloom {

const Step* packingConsumerOf(const Registry& registry, const Step& reader, const std::vector<Step>& steps) {
  const auto isSet = [&](const char* option) { return reader.parameters.at(option) != Value(); };
  if (reader.filter->id != readFilter || std::ranges::any_of(readOptionNames, isSet)) {
    return nullptr;
  }
  const std::filesystem::path path = toText(reader.parameters.at("path"));
  const FileFormat* format = findFormat(registry, path, toText(reader.parameters.at("type")), false).format;
  const auto consumer = std::ranges::find_if(steps, [&](const Step& step) {
    const auto first = step.inputs.contains(step.filter->packsBy) ? step.inputs.find(step.filter->inputs.front().name)
                                                                  : step.inputs.end();
    return first != step.inputs.end() && first->second.node == reader.node->name;
  });
  const bool canPack = format != nullptr && format->readPacked && std::filesystem::is_regular_file(path);
  return canPack && consumer != steps.end() ? &*consumer : nullptr;
}

PackingPtr packingFor(const FilterSpec& filter, const Ports& others, const ImageInfo& grid) {
  const auto* given = dataAs<Image>(others.at(filter.packsBy));
  if (given == nullptr || given->info().values() != grid.voxels()) {
    return nullptr;
  }
  CpuExecutor cpu;
  const Image mask = reorderedLike(cpu, *given, grid);
  for (const auto& [port, data] : others) {
    const Image* image = port == filter.packsBy ? &mask : dataAs<Image>(data);
    if (dataAs<Sequence>(data) != nullptr || (image != nullptr && gridMismatch(image->info(), grid))) {
      return nullptr;
    }
  }
  const PackingPtr packing = std::make_shared<Packing>(mask, grid);
  return packing->voxels().empty() ? nullptr : packing;
}

Ports packedAlike(const FilterSpec& filter, Ports inputs) {
  const PackingPtr packing = packingOf(inputs.info(filter.inputs.front().name));
  if (packing == nullptr) {
    return inputs;
  }
  inputs.erase(filter.packsBy);
  for (auto& [port, data] : inputs) {
    if (const auto* image = dataAs<Image>(data); image != nullptr && port != filter.inputs.front().name) {
      data = share(packed(*image, packing));
    }
  }
  return inputs;
}

DataPtr unpacked(const DataPtr& data) {
  const auto* image = dataAs<Image>(data);
  return image == nullptr || packingOf(image->info()) == nullptr ? data : share(unpacked(*image));
}

}  // namespace voxloom
