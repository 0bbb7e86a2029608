#pragma once

#include "framework/batch/slurm.h"
#include "framework/cli/options.h"

namespace voxloom::cli {

struct BatchRequest {
  std::filesystem::path pipeline;
  batch::ItemSources sources;
  /// Empty for the pipeline's name with .batch.
  std::filesystem::path state;
  int jobs = 0;
  std::optional<batch::SlurmSettings> slurm;
  /// In a Slurm job: "I/N" or "gather". `pipeline` is then the file of its work.
  std::string task;
};

void runBatch(const Registry& registry, const BatchRequest& request, const Options& options);

}  // namespace voxloom::cli
