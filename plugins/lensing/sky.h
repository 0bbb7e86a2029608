#pragma once

// Lenstool's coordinates are linear in RA and Dec, and no projection.

#include "framework/data/table.h"
#include "kernels/lensing/lens.h"
#include "plugins/lensing/model.h"

namespace voxloom::lensing {

Place placeOf(SkyPoint point, SkyPoint reference);
SkyPoint skyPointOf(Place place, SkyPoint reference);

/// Throws, saying what needs it, if the model has none.
SkyPoint referenceFor(const Model& model, std::string_view what);

/// Its world is the model's. Without a reference that starts at RA 0 and Dec 0, as in Lenstool.
std::shared_ptr<const Chart> chartOf(const Model& model);

/// From the columns x and y or, without those, from ra and dec.
std::vector<Place> placesIn(const Table& table, const Model& model);

/// Adds the columns ra and dec for those named x and y.
Table onSky(std::vector<Table::Column> columns, const Model& model, Table::Shape shape);

/// A line of a FITS header. The value is already in FITS's form.
std::string card(std::string_view key, std::string_view value, std::string_view comment = {});
std::string card(std::string_view key, double value, std::string_view comment = {});

/// That of an image's FITS keywords, or nothing.
std::string cardOf(const ImageInfo& image, std::string_view key);

/// The WCSNAME of maps whose pixels are linear in a model's coordinates.
inline constexpr std::string_view linearSystemName = "'Lenstool linear'";

}  // namespace voxloom::lensing
