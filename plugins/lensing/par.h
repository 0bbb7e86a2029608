#pragma once

// Lenstool's parameter files.

#include "plugins/lensing/lines.h"

namespace voxloom::lensing {

/// One that has not been made sense of yet.
struct ParFile : DataOf<ParFile> {
  static constexpr std::string_view typeName = "par-file";

  ParFile(std::vector<Line> itsLines, std::filesystem::path itsPath)
      : lines(std::move(itsLines)), path(std::move(itsPath)) {}

  [[nodiscard]] Summary summary() const override { return {{"lines", std::to_string(lines.size())}}; }

  std::vector<Line> lines;
  std::filesystem::path path;
};

/// How to take what would otherwise be an error.
struct ParOptions {
  enum class Dialect : std::uint8_t { Lenstool, Hpc };
  enum class Missing : std::uint8_t { Refuse, Concordance, Lenstool };
  enum class Surplus : std::uint8_t { Refuse, Keep, Drop };

  Dialect dialect = Dialect::Lenstool;
  bool ignoreUnknownKeys = false;
  Missing cosmology = Missing::Refuse;
  Surplus nlens = Surplus::Refuse;
};

/// Errors start with the line's number.
Model modelOf(const ParFile& file, const ParOptions& options, const Warn& warn);

std::string formatPar(const Model& model);

/// For a model, and for a ParFile.
std::vector<FileFormat> parFormats();

}  // namespace voxloom::lensing
