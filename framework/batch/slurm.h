#pragma once

#include "framework/batch/runner.h"

namespace voxloom::batch {

struct SlurmSettings {
  /// Words for sbatch, such as --gres=gpu:1.
  std::vector<std::string> options;
  std::size_t mostTasks = 1000;
  /// Whether to return only when the last job has ended.
  bool waits = false;
};

struct Submitted {
  std::string array;
  std::size_t tasks = 0;
  /// The job that follows the array, to write the report and gather the tables.
  std::string gatherer;
  std::filesystem::path logs;
};

/// The jobs call `voxloom batch WORK --task I/N` on the pending items, and then `--task gather`.
Submitted submit(const Batch& batch, const std::vector<std::size_t>& pending, const BatchSettings& settings,
                 const SlurmSettings& slurm);

}  // namespace voxloom::batch
