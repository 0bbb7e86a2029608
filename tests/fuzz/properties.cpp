#include "tests/fuzz/properties.h"

#include <format>

#include "framework/data/text.h"
#include "framework/graph/pipeline_file.h"
#include "framework/graph/plan.h"
#include "framework/host.h"
#include "framework/io/csv.h"

namespace voxloom::test {
namespace {

namespace fs = std::filesystem;

/// Returns whether it ran without an Error. Any other exception passes.
bool accepts(const std::function<void()>& action) {
  try {
    action();
    return true;
  } catch (const Error& error) {
    if (std::string_view(error.what()).find(' ') == std::string_view::npos) {
      throw std::logic_error(std::format("the message '{}' explains nothing", error.what()));
    }
    return false;
  }
}

/// `again` reads saved text and saves it.
void requireStable(const std::string& saved, const std::function<std::string(const std::string&)>& again) {
  std::string second;
  try {
    second = again(saved);
  } catch (const Error& error) {
    second = error.what();
  }
  if (second != saved) {
    throw std::logic_error(std::format("what was saved as\n{}\ncomes back as\n{}", saved, second));
  }
}

bool checkFormat(const FileFormat& format, std::string_view bytes, const fs::path& scratch) {
  const fs::path file = scratch / "input";
  const Warn ignore = [](const std::string&) {};
  const auto savedAgain = [&](std::string_view text) {
    writeTextFile(file, text);
    const DataPtr data = format.read(file, ignore);
    std::ignore = data->summary();
    if (format.write) {
      format.write(*data, file, ignore);
    }
    return readTextFile(file, 1 << 30);
  };
  std::string saved;
  if (!accepts([&] { saved = savedAgain(bytes); })) {
    return false;
  }
  if (format.write) {
    requireStable(saved, savedAgain);
  }
  return true;
}

bool checkPipeline(std::string_view bytes) {
  Pipeline pipeline;
  if (!accepts([&] { pipeline = parsePipeline(bytes); })) {
    return false;
  }
  requireStable(formatPipeline(pipeline), [](const std::string& text) { return formatPipeline(parsePipeline(text)); });
  accepts([&] { plan(defaultRegistry(), pipeline, {}); });
  return true;
}

}  // namespace

bool checkParser(std::string_view parser, std::string_view bytes, const std::vector<FileFormat>& formats,
                 const fs::path& scratch) {
  if (parser == "pipelines") {
    return checkPipeline(bytes);
  }
  if (parser == "tables") {
    const auto settingOf = [](const std::string& name) { return name == "x" ? Setting::Real : Setting::Unknown; };
    accepts([&] { parseSettings(bytes, settingOf); });
  }
  static const std::map<std::string_view, std::set<std::string>> formatNames{
      {"par", {"Lenstool model", "Lenstool catalogue"}},
      {"gradients", {"FSL bvals", "FSL bvecs", "Confounds"}},
      {"tables", {"CSV", "TSV"}}};
  bool isAccepted = false;
  for (const FileFormat& format : formats) {
    if (formatNames.at(parser).contains(format.name)) {
      // Nearly any text is a catalogue.
      isAccepted = (checkFormat(format, bytes, scratch) && format.write) || isAccepted;
    }
  }
  return isAccepted;
}

}  // namespace voxloom::test
