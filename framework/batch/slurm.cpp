#include "framework/batch/slurm.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <format>

#include "framework/data/text.h"

namespace voxloom::batch {
namespace {

namespace fs = std::filesystem;

/// Users' text is in the work's file and in the arguments, and never in the script.
constexpr std::string_view script = R"(#!/bin/sh
program=$1 work=$2 task=${SLURM_ARRAY_TASK_ID:+$SLURM_ARRAY_TASK_ID/}$3
shift 3
# Without control groups, a job that was granted no GPU would see them all.
[ -n "$SLURM_JOB_GPUS" ] || export CUDA_VISIBLE_DEVICES=
exec "$program" batch "$work" --task "$task" --threads "${SLURM_CPUS_ON_NODE:-1}" "$@"
)";

/// Without a shell between. Returns the job's number; sbatch's complaints go to the user as they are.
std::string sbatch(std::vector<std::string> words, const fs::path& folder) {
  words.insert(words.begin(), {"sbatch", "--parsable", "--job-name=voxloom", "--chdir=" + folder.string()});
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
  const fs::path answer = folder / "job";
  posix_spawn_file_actions_t actions{};
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, answer.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0666);
  pid_t child = 0;
  const int problem = posix_spawnp(&child, "sbatch", &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (problem != 0) {
    throw Error(std::format("cannot run Slurm's sbatch: {}", std::generic_category().message(problem)));
  }
  waitpid(child, nullptr, 0);
  // With --wait its status is the job's, so only the number tells that it was taken.
  const std::string text = readTextFile(answer, 1 << 20);
  fs::remove(answer);
  const std::vector<std::string_view> lines = split(text, "\n");
  const std::string job(lines.empty() ? "" : lines.back().substr(0, lines.back().find(';')));
  if (!parseNumber(job)) {
    throw Error("sbatch did not take the job");
  }
  return job;
}

}  // namespace

Submitted submit(const Batch& batch, const std::vector<std::size_t>& pending, const BatchSettings& settings,
                 const SlurmSettings& slurm) {
  Submitted submitted{.tasks = std::min(pending.size(), slurm.mostTasks)};
  fs::create_directories(batch.state / "slurm");
  for (int number = 1; submitted.logs.empty() || !fs::create_directory(submitted.logs); ++number) {
    submitted.logs = batch.state / "slurm" / std::to_string(number);
  }
  Batch work{.state = batch.state};
  std::ranges::transform(pending, std::back_inserter(work.items),
                         [&](std::size_t index) { return batch.items[index]; });
  writeTextFile(submitted.logs / "pending.json", formatBatch(work));
  writeTextFile(submitted.logs / "all.json", formatBatch(batch));
  writeTextFile(submitted.logs / "job.sh", script);

  const auto job = [&](std::vector<std::string> words, const char* file, const std::string& task) {
    words.insert(words.end(),
                 {(submitted.logs / "job.sh").string(), fs::read_symlink("/proc/self/exe").string(), file, task,
                  std::format("--seed={}", settings.run.seed), std::format("--jobs={}", std::max(settings.jobs, 1)),
                  "--device=" + (settings.run.device ? settings.run.device->name() : "auto") +
                      join(settings.run.resources.partners, "", [](Device partner) { return "," + partner.name(); })});
    if (settings.run.resources.memory > 0) {
      words.push_back(std::format("--memory={}", settings.run.resources.memory));
    }
    if (settings.force) {
      words.emplace_back("--force");
    }
    return sbatch(words, submitted.logs);
  };
  std::vector<std::string> words{"--output=%a.log", std::format("--array=0-{}", submitted.tasks - 1)};
  words.insert(words.end(), slurm.options.begin(), slurm.options.end());
  submitted.array = job(words, "pending.json", std::to_string(submitted.tasks));

  // It needs no GPU, but a site may refuse a job without its account or partition.
  words = {"--output=gather.log", "--dependency=afterany:" + submitted.array};
  bool isKept = false;
  for (const std::string& word : slurm.options) {
    // A word without a dash is the value of the option before it.
    if (word.starts_with('-')) {
      isKept = std::ranges::any_of(std::array{"--account", "--partition", "--qos", "--time", "--cluster",
                                              "--reservation", "-A", "-p", "-q", "-t", "-M"},
                                   [&](const char* kept) { return word.starts_with(kept); });
    }
    if (isKept) {
      words.push_back(word);
    }
  }
  if (slurm.waits) {
    words.emplace_back("--wait");
  }
  submitted.gatherer = job(words, "all.json", "gather");
  return submitted;
}

}  // namespace voxloom::batch
