#pragma once

// When an image is read only for a filter that is pointwise within a mask, the engine reads that mask first and keeps
// just its voxels. The filter's results stay packed as far as a writer.

#include "framework/data/packed.h"
#include "framework/graph/plan.h"

namespace voxloom {

/// The step that can take this reader's image packed, if there is one. The image must have no other use.
const Step* packingConsumerOf(const Registry& registry, const Step& reader, const std::vector<Step>& steps);

/// From the filter's inputs but the first, whose header is `grid`. Null if anything is amiss with them, which is left
/// for the filter to tell.
PackingPtr packingFor(const FilterSpec& filter, const Ports& others, const ImageInfo& grid);

/// If the first input is packed, so are the other images then, and the mask is gone.
Ports packedAlike(const FilterSpec& filter, Ports inputs);

DataPtr unpacked(const DataPtr& data);

}  // namespace voxloom
