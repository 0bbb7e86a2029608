#pragma once

// Text that is made from the filters' declarations.

#include "framework/plugin/registry.h"

namespace voxloom {

/// Such as "ImageGradientMagnitudeFilter".
std::string itkClassOf(const FilterSpec& filter);

/// A C++ header with a typed ITK class for each filter.
std::string itkHeader(const Registry& registry);

/// The manual's page of all filters, as Markdown.
std::string referencePage(const Registry& registry);

}  // namespace voxloom
