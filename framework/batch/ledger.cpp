#include "framework/batch/ledger.h"

#include <algorithm>
#include <format>
#include <fstream>
#include <nlohmann/json.hpp>

#include "framework/batch/batch.h"
#include "framework/data/text.h"
#include "framework/io/files.h"

namespace voxloom::batch {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

/// Files' stamps by their paths.
using Stamps = std::map<std::string, std::string>;

struct Record {
  std::string cause;
  Stamps written;
  Stamps replaced;
  Stamps found;
};

/// Empty if there is none or it is damaged. CBOR takes names that are not UTF-8.
Record recordIn(const fs::path& file) {
  try {
    std::ifstream stream(file, std::ios::binary);
    const Json json = stream ? Json::from_cbor(stream) : Json();
    return json.is_null() ? Record() : Record{json.at(0), json.at(1), json.at(2), json.at(3)};
  } catch (const Json::exception&) {
    return {};
  }
}

void replaceText(const fs::path& file, std::string_view text) {
  writeWhole(file, true, [&](const fs::path& staged) { writeTextFile(staged, text); });
}

}  // namespace

fs::path Ledger::fileFor(const fs::path& output, const char* kind) const {
  return state_ / kind / digestOf(fs::weakly_canonical(output).string());
}

bool Ledger::isCurrent(const fs::path& output, const std::string& cause) const {
  const Record record = recordIn(fileFor(output, "records"));
  const fs::path folder = output.parent_path();
  const auto isUnchanged = [&](const auto& file) { return stampOfOne(folder / file.first) == file.second; };
  return record.cause == cause && std::ranges::all_of(record.written, isUnchanged) &&
         std::ranges::all_of(record.found, isUnchanged);
}

void Ledger::requireOwn(const fs::path& output, const fs::path& file) const {
  if (!fs::exists(fs::symlink_status(file))) {
    return;
  }
  Record record = recordIn(fileFor(output, "records"));
  const std::string name = file.filename().string();
  const bool isKnown = record.written.contains(name);
  if (const std::string stamp = stampOfOne(file); record.written[name] != stamp && record.replaced[name] != stamp) {
    throw Error(
        std::format("{} {}; --force replaces it", file.string(),
                    isKnown ? "has changed since the batch wrote it" : "exists, and this batch did not write it"));
  }
}

void Ledger::record(const fs::path& output, const Staging& staged, const std::string& cause,
                    const std::set<fs::path>& found) const {
  Record record{.cause = cause};
  for (const fs::directory_entry& entry : fs::directory_iterator(staged.folder())) {
    const std::string name = entry.path().filename().string();
    record.written[name] = stampOfOne(entry.path());
    record.replaced[name] = stampOfOne(output.parent_path() / name);
  }
  for (const fs::path& file : found) {
    record.found[fs::absolute(file).string()] = stampOfOne(file);
  }
  std::string bytes;
  Json::to_cbor(Json::array({record.cause, record.written, record.replaced, record.found}), bytes);
  replaceText(fileFor(output, "records"), bytes);
}

void Ledger::setFailure(const fs::path& output, const std::optional<std::string>& message) const {
  if (message) {
    replaceText(fileFor(output, "failures"), *message);
  } else {
    fs::remove(fileFor(output, "failures"));
  }
}

std::optional<std::string> Ledger::failureOf(const fs::path& output) const {
  const fs::path file = fileFor(output, "failures");
  return fs::exists(file) ? std::optional(readTextFile(file, 1 << 20)) : std::nullopt;
}

}  // namespace voxloom::batch
