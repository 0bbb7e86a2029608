#include "framework/batch/job.h"

#include <algorithm>
#include <format>

#include "framework/batch/provenance.h"
#include "framework/data/text.h"
#include "framework/io/files.h"
#include "framework/plugin/sdk_version.h"

namespace voxloom::batch {
namespace {

namespace fs = std::filesystem;
using Kind = ParameterSpec::Kind;

/// By node. Names of nodes do not enter, so renaming one redoes nothing.
std::map<std::string, std::string> causesOf(const std::vector<Step>& steps, std::uint64_t seed) {
  std::map<std::string, std::string> causes;
  for (const Step& step : steps) {
    std::string text = std::format("{} {} {} {}\n", sdkVersion, sdkDigest, seed, step.filter->id);
    for (const auto& [name, value] : step.parameters) {
      const bool isInput = step.filter->parameter(name).kind == Kind::InputPath;
      text += std::format("{}={} {}\n", name, toText(value), isInput ? stampOf(toText(value)) : "");
    }
    for (const auto& [port, source] : step.inputs) {
      text += std::format("{}<{}.{}\n", port, causes.at(source.node), source.name);
    }
    causes[step.node->name] = digestOf(text);
  }
  return causes;
}

}  // namespace

Job::Job(const Registry& registry, const Item& item, const Ledger& ledger, std::uint64_t seed)
    : registry_(registry),
      item_(item),
      ledger_(ledger),
      steps_(plan(registry, item.pipeline, {.overwrite = true})),
      outputs_(filesOf(steps_, Kind::OutputPath)) {
  const std::map<std::string, std::string> causes = causesOf(steps_, seed);
  for (const StepFile& output : outputs_) {
    causes_.push_back(causes.at(output.step->node->name));
  }
}

bool Job::isCurrent() const {
  return std::ranges::equal(outputs_, causes_, [&](const StepFile& output, const std::string& cause) {
    return ledger_.isCurrent(output.path, cause);
  });
}

std::uintmax_t Job::inputBytes() const {
  std::uintmax_t bytes = 0;
  for (const StepFile& input : filesOf(steps_, Kind::InputPath)) {
    std::error_code notFile;
    const std::uintmax_t size = fs::file_size(splitPart(input.path).first, notFile);
    bytes += notFile ? 0 : size;
  }
  return bytes;
}

void Job::make(const RunSettings& settings, Engine& engine, RunObserver& observer, const Seen& seen, bool force) const {
  Pipeline pipeline = item_.pipeline;
  std::map<std::size_t, Staging> stagings;
  for (std::size_t i = 0; i < outputs_.size(); ++i) {
    const auto& [step, parameter, path] = outputs_[i];
    if (ledger_.isCurrent(path, causes_[i]) && step->filter->outputs.empty()) {
      pipeline.node(step->node->name).bypassed = true;
      continue;
    }
    const std::vector files{path, provenancePathOf(path)};
    if (!force) {
      std::ranges::for_each(files, [&](const fs::path& file) { ledger_.requireOwn(outputs_[i].path, file); });
    }
    const Staging& staging = stagings.try_emplace(i, files, true).first->second;
    pipeline.node(step->node->name).parameters[parameter] = (staging.folder() / path.filename()).string();
  }
  engine.run(pipeline, {}, settings, observer);

  for (const auto& [i, staging] : stagings) {
    const fs::path& path = outputs_[i].path;
    writeTextFile(staging.folder() / provenancePathOf(path).filename(),
                  provenanceOf(registry_, steps_, *outputs_[i].step, settings.seed, seen.deviceByNode));
    for (const fs::directory_entry& entry : fs::directory_iterator(staging.folder())) {
      if (!force) {
        ledger_.requireOwn(path, path.parent_path() / entry.path().filename());
      }
    }
  }
  for (const auto& [i, staging] : stagings) {
    ledger_.record(outputs_[i].path, staging, causes_[i], seen.found);
    staging.moveIntoPlace();
  }
}

std::optional<std::string> Job::run(const RunSettings& settings, Engine& engine, RunObserver& observer,
                                    const Seen& seen, bool force) const {
  std::optional<std::string> message;
  try {
    make(settings, engine, observer, seen, force);
  } catch (const Cancelled&) {
    throw;
  } catch (const std::exception& error) {
    message = withoutStaging(error.what());
  }
  ledger_.setFailure(outputs_.front().path, message);
  return message;
}

}  // namespace voxloom::batch
