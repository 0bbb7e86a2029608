#pragma once

// What the two commands share: a scan read within its mask, and a device to fit it on.

#include <future>

#include "framework/data/packed.h"
#include "framework/plugin/registry.h"
#include "kernels/core/cpu_executor.h"

namespace voxloom::diffusion {

struct SubjectFiles {
  std::filesystem::path dwi;
  std::filesystem::path mask;
  std::filesystem::path bvals;
  std::filesystem::path bvecs;
  /// These two may be empty.
  std::filesystem::path deviations;
  std::filesystem::path confounds;
};

class Subject {
 public:
  /// All that the headers can show to be wrong is refused before the scan is read. Meanwhile a GPU is started, if one
  /// was asked for or `isLong`.
  Subject(const CommandCall& call, const SubjectFiles& files, bool isLong);

  /// For the fitting filters, packed.
  [[nodiscard]] const Ports& inputs() const { return inputs_; }
  [[nodiscard]] Image mask() const { return onGrid(mask_, "mask"); }
  /// Another image of the scan's voxels, packed like the inputs.
  [[nodiscard]] Image read(const std::filesystem::path& path) const;

  /// Chooses the device for that filter, and runs `work` on it as a stage.
  Ports compute(const FilterSpec& filter, const Parameters& parameters,
                const std::function<Ports(const Context&)>& work);

 private:
  [[nodiscard]] Warn warnings() const;
  [[nodiscard]] Image onGrid(const DataPtr& data, const std::string& name) const;
  [[nodiscard]] PackingPtr packingFor(const ImageInfo& dwi) const;

  const CommandCall& call_;
  std::future<void> cudaStart_;
  DataPtr mask_;
  Ports inputs_;
};

}  // namespace voxloom::diffusion
