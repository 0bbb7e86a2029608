#include "framework/batch/batch.h"

#include <format>
#include <nlohmann/json.hpp>

#include "framework/data/text.h"
#include "framework/graph/pipeline_file.h"
#include "framework/io/files.h"
#include "framework/io/gzip.h"
#include "framework/io/two_files.h"

namespace voxloom::batch {
namespace {

namespace fs = std::filesystem;
using Kind = ParameterSpec::Kind;

std::vector<Step> stepsOf(const Registry& registry, const Item& item) {
  try {
    return plan(registry, item.pipeline, {.overwrite = true});
  } catch (const Error& error) {
    throw UsageError(std::format("item {}: {}", item.name, error.what()));
  }
}

bool writesTableAsText(const Registry& registry, const Pipeline& pipeline, const StepFile& file) {
  const std::string ending = lowerCase(file.path.extension().string());
  if (file.step->filter->id != writeFilter || (ending != ".csv" && ending != ".tsv")) {
    return false;
  }
  const Address& source = file.step->inputs.at("input");
  const std::string& type = registry.filter(pipeline.node(source.node).filter).output(source.name).type;
  return type == Table::typeName || type == anyType;
}

/// Who writes each file, and who reads it.
class Claims {
 public:
  void write(const fs::path& output, const std::string& item) {
    for (const fs::path& file : {output, provenancePathOf(output)}) {
      if (const auto [earlier, isNew] = writers_.emplace(fs::weakly_canonical(file), item); !isNew) {
        throw UsageError(std::format(
            "items {} and {} would both write {}. Put {{}} in its path for the item's name, or give it a column",
            earlier->second, item, file.string()));
      }
    }
  }

  void read(const fs::path& input, const std::string& reader) {
    const fs::path place = fs::weakly_canonical(splitPart(input).first);
    readers_.emplace(place.has_filename() ? place : place.parent_path(), reader);
    if (const std::optional<fs::path> other = otherFileOf(input)) {
      readers_.emplace(fs::weakly_canonical(*other), reader);
    }
  }

  void requireApart() const {
    for (const auto& [output, writer] : writers_) {
      for (const fs::path& place : {output, output.parent_path()}) {
        if (const auto reader = readers_.find(place); reader != readers_.end()) {
          throw UsageError(std::format("item {} would write {}, but {} reads {}", writer, output.string(),
                                       reader->second, place == output ? "it" : "its folder"));
        }
      }
    }
  }

  void requireFree(const fs::path& report) const {
    if (const auto writer = writers_.find(fs::weakly_canonical(report)); writer != writers_.end()) {
      throw UsageError(
          std::format("item {} would write {}, which is the batch's report", writer->second, report.string()));
    }
  }

 private:
  std::map<fs::path, std::string> writers_;
  std::map<fs::path, std::string> readers_;
};

}  // namespace

std::string digestOf(std::string_view text) {
  return std::format("{:016x}", checksumOf(std::as_bytes(std::span(text))));
}

fs::path provenancePathOf(const fs::path& output) { return output.string() + ".json"; }

std::vector<StepFile> filesOf(const std::vector<Step>& steps, Kind kind) {
  std::vector<StepFile> files;
  for (const Step& step : steps) {
    for (const ParameterSpec& parameter : step.filter->parameters) {
      if (parameter.kind == kind) {
        files.push_back(
            {.step = &step, .parameter = parameter.name, .path = toText(step.parameters.at(parameter.name))});
      }
    }
  }
  return files;
}

Batch batchOf(const Registry& registry, Items items, const fs::path& state) {
  Batch batch{.items = std::move(items.all), .state = fs::absolute(state)};
  Claims claims;
  for (const fs::path& file : items.files) {
    claims.read(file, "the batch");
  }
  for (Item& item : batch.items) {
    const std::vector<Step> steps = stepsOf(registry, item);
    if (steps.empty()) {
      throw UsageError("the pipeline saves nothing; add a node with the filter io.write");
    }
    for (const StepFile& file : filesOf(steps, Kind::InputPath)) {
      claims.read(file.path, "item " + item.name);
    }
    for (StepFile file : filesOf(steps, Kind::OutputPath)) {
      const std::string& node = file.step->node->name;
      if (!items.varying.contains(node) && writesTableAsText(registry, item.pipeline, file)) {
        if (batch.gathered.emplace(node, file.path).second) {
          claims.write(file.path, item.name);
        }
        const std::string labels =
            nlohmann::json(item.labels).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
        file.path = batch.state / "tables" /
                    (digestOf(std::format("{}\n{}\n{}", file.path.string(), item.name, labels)) + ".csv");
        item.pipeline.node(node).parameters[file.parameter] = file.path.string();
      }
      claims.write(file.path, item.name);
    }
  }
  claims.requireApart();
  claims.requireFree(batch.report());
  return batch;
}

std::string formatBatch(const Batch& batch) {
  nlohmann::json items;
  for (const Item& item : batch.items) {
    items.push_back({{"name", item.name}, {"labels", item.labels}, {"pipeline", formatPipeline(item.pipeline)}});
  }
  return nlohmann::json{{"items", items}, {"gathered", batch.gathered}, {"state", batch.state}}.dump();
}

Batch loadBatch(const fs::path& path) {
  try {
    const nlohmann::json json = nlohmann::json::parse(readTextFile(path, std::size_t{4} << 30));
    Batch batch{.gathered = json.at("gathered"), .state = json.at("state")};
    for (const nlohmann::json& item : json.at("items")) {
      batch.items.push_back({.name = item.at("name"),
                             .labels = item.at("labels"),
                             .pipeline = parsePipeline(item.at("pipeline").get<std::string>())});
    }
    return batch;
  } catch (const std::exception& error) {
    throw Error(std::format("cannot read {} as the work of a Slurm job: {}", path.string(), error.what()));
  }
}

}  // namespace voxloom::batch
