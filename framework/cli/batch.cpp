#include "framework/cli/batch.h"

#include <format>

#include "framework/batch/report.h"
#include "framework/cli/console.h"
#include "framework/data/text.h"
#include "framework/graph/pipeline_file.h"
#include "framework/io/files.h"

namespace voxloom::cli {
namespace {

using namespace batch;

std::size_t runPending(const Registry& registry, const Batch& batch, const std::vector<std::size_t>& pending,
                       const BatchSettings& settings, Console& console) {
  console.start(std::format("{} item(s)", pending.size()));
  const std::size_t failed = runItems(registry, batch, pending, settings, console);
  console.finish();
  return failed;
}

void report(const Registry& registry, const Batch& batch, const BatchSettings& settings, Console& console) {
  const Outcome outcome = conclude(registry, batch, settings);
  if (outcome.done < batch.items.size()) {
    throw Error(std::format("{} of {} item(s) failed{}{}. {} lists them, and the same command tries them again",
                            outcome.failed, batch.items.size(),
                            outcome.notRun > 0 ? std::format(" and {} did not run", outcome.notRun) : "",
                            batch.gathered.empty() ? "" : ", which the tables lack", outcome.report.string()));
  }
  console.note(std::format("all {} item(s) are done", outcome.done));
}

void runTask(const Registry& registry, const BatchRequest& request, const BatchSettings& settings, Console& console) {
  const Batch batch = loadBatch(request.pipeline);
  if (request.task == "gather") {
    report(registry, batch, settings, console);
    return;
  }
  const ParameterSpec form{.name = "--task",
                           .kind = ParameterSpec::Kind::List,
                           .limits = {.minimum = 0, .maximum = 1e9, .fewest = 2, .most = 2, .wholeNumbers = true}};
  const auto share = std::get<std::vector<double>>(form.checked(join(split(request.task, "/"), ",")));
  const std::vector<std::size_t> pending =
      pendingItems(registry, batch, settings.run.seed, static_cast<std::size_t>(share[0]),
                   static_cast<std::size_t>(std::max(share[1], 1.0)));
  if (const std::size_t failed = runPending(registry, batch, pending, settings, console); failed > 0) {
    throw Error(std::format("{} item(s) failed", failed));
  }
}

}  // namespace

void runBatch(const Registry& registry, const BatchRequest& request, const Options& options) {
  Console console(options.quiet);
  const BatchSettings settings{.run = options.settings, .force = options.force, .jobs = request.jobs};
  if (!request.task.empty()) {
    runTask(registry, request, settings, console);
    return;
  }
  const std::filesystem::path state =
      request.state.empty() ? std::filesystem::path(request.pipeline).replace_extension(".batch") : request.state;
  Items items = itemsOf(registry, loadPipeline(request.pipeline), request.sources);
  items.files.push_back(request.pipeline);
  const Batch batch = batchOf(registry, std::move(items), state);
  checkWritable(registry, batch.report(), Table::typeName, true);
  requireGatherable(batch, options.force);
  const std::vector<std::size_t> pending = pendingItems(registry, batch, settings.run.seed);
  if (pending.size() < batch.items.size()) {
    console.note(
        std::format("{} of {} item(s) are up to date", batch.items.size() - pending.size(), batch.items.size()));
  }
  if (request.slurm && !pending.empty()) {
    const Submitted submitted = submit(batch, pending, settings, *request.slurm);
    console.note(std::format("job {} has {} task(s), and job {} gathers; their logs are in {}", submitted.array,
                             submitted.tasks, submitted.gatherer, submitted.logs.string()));
    if (!request.slurm->waits) {
      return;
    }
  } else if (!pending.empty()) {
    runPending(registry, batch, pending, settings, console);
  }
  report(registry, batch, settings, console);
}

}  // namespace voxloom::cli
