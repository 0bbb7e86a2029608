#pragma once

#include "framework/batch/batch.h"
#include "framework/batch/ledger.h"
#include "framework/graph/engine.h"

namespace voxloom::batch {

/// The planned work of one item, which must outlive it.
class Job {
 public:
  Job(const Registry& registry, const Item& item, const Ledger& ledger, std::uint64_t seed);
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  ~Job() = default;

  [[nodiscard]] bool isCurrent() const;
  [[nodiscard]] std::optional<std::string> failure() const { return ledger_.failureOf(outputs_.front().path); }
  [[nodiscard]] std::uintmax_t inputBytes() const;

  /// What a worker has seen of its engine, which may keep results from one item to the next.
  struct Seen {
    std::map<std::string, std::string> deviceByNode;
    /// Beside this item's inputs.
    std::set<std::filesystem::path> found;
  };

  /// Makes the outputs that are not current; all of them appear, or none. `observer` fills in `seen`. Returns why it
  /// failed, which is recorded too, and throws only Cancelled.
  [[nodiscard]] std::optional<std::string> run(const RunSettings& settings, Engine& engine, RunObserver& observer,
                                               const Seen& seen, bool force) const;

 private:
  void make(const RunSettings& settings, Engine& engine, RunObserver& observer, const Seen& seen, bool force) const;

  const Registry& registry_;
  const Item& item_;
  const Ledger& ledger_;
  std::vector<Step> steps_;
  std::vector<StepFile> outputs_;
  /// For each output, a digest of all that decides it.
  std::vector<std::string> causes_;
};

}  // namespace voxloom::batch
