#pragma once

#include "framework/batch/items.h"

namespace voxloom::batch {

/// Items that have been checked against each other.
struct Batch {
  std::vector<Item> items;
  /// By node, the one file that all items' tables go into. In the items that node writes a part, into `state`.
  std::map<std::string, std::filesystem::path> gathered;
  /// The batch's own folder: what it has written, what has failed, and its report.
  std::filesystem::path state;

  [[nodiscard]] std::filesystem::path report() const { return state / "report.csv"; }
};

/// Throws if an item cannot be planned, if two outputs share a path, or if an output is an input.
Batch batchOf(const Registry& registry, Items items, const std::filesystem::path& state);

/// For other processes, which must see the same items whatever has become of the user's files.
std::string formatBatch(const Batch& batch);
Batch loadBatch(const std::filesystem::path& path);

/// A file that a step reads or writes.
struct StepFile {
  const Step* step;
  std::string parameter;
  std::filesystem::path path;
};

std::vector<StepFile> filesOf(const std::vector<Step>& steps, ParameterSpec::Kind kind);

/// Beside each output, how it was made.
std::filesystem::path provenancePathOf(const std::filesystem::path& output);

/// A name for a file in the state folder.
std::string digestOf(std::string_view text);

}  // namespace voxloom::batch
