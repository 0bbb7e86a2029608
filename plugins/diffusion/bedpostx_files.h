#pragma once

// The images of a DIR.bedpostX folder, to and from the outputs of diffusion.sample.

#include "framework/filter/call.h"

namespace voxloom::diffusion {

/// The outputs of diffusion.sample that the folder needs, with these parameters.
PortNames portsToSave(const Parameters& parameters);

/// By their names, without endings.
std::map<std::string, Image> bedpostxImages(const Ports& maps);

/// Whether bedpostx, FSL's or ours, writes a file or folder of this name, relative to its output folder.
/// Users make nodif_brain themselves too, so it is left out.
bool isOfBedpostx(const std::filesystem::path& name);

/// A finished folder, whose images are read when they are asked for, and only within its mask.
struct Bedpostx : DataOf<Bedpostx> {
  static constexpr std::string_view typeName = "bedpostx";

  explicit Bedpostx(std::filesystem::path path, const Warn& warn);

  [[nodiscard]] Summary summary() const override;
  /// "dyads", "mean-fractions", "theta", "phi" and "fractions", as diffusion.sample would give them, packed.
  [[nodiscard]] Ports read(const PortNames& ports) const;

  std::filesystem::path folder;
  Image mask;
  int fibres = 0;
};

}  // namespace voxloom::diffusion
