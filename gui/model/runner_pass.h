#pragma once

// The worker thread's half of the runner.

#include <chrono>

#include "gui/model/items.h"
#include "gui/model/runner.h"

namespace voxloom::gui {

/// Watches one call of the engine: it holds slow nodes back, and reports on those that run.
class Runner::Watch : public RunObserver {
 public:
  using Clock = std::chrono::steady_clock;

  enum class Manner : std::uint8_t {
    Routine,
    /// It also stops when the preview moves.
    Preview,
    /// Slow nodes run too.
    Insistent,
    /// Nothing is reported.
    Quiet,
  };

  Watch(Runner& runner, RequestPtr request, Manner manner, Clock::time_point start = Clock::now())
      : runner_(runner), request_(std::move(request)), manner_(manner), start_(start), cancels_(runner.cancels_) {}

  /// What follows is this node's work, though the engine does not say so: its sequence is being read.
  void follow(const std::string& node, bool showsProgress);

  void onNodeDue(const Step& step, double seconds) override;
  void onNodeStart(const Step& step, const DeviceChoice& choice) override;
  void onNodeDone(const Step& step, double seconds) override;
  void onProgress(double fraction) override;
  void onWarning(const std::string& message) override { record_.warnings.push_back(message); }
  void onPreview(const std::string& port, const DataPtr& data) override;
  [[nodiscard]] bool wantsCancel() const override;

  [[nodiscard]] const Record& record() const { return record_; }
  /// How long the node that it held back would take.
  [[nodiscard]] std::optional<double> heldBack() const { return heldBack_; }

 private:
  void tell(std::function<void(Report&)> change);

  Runner& runner_;
  RequestPtr request_;
  Manner manner_;
  Clock::time_point start_;
  int cancels_;
  std::string node_;
  Recipe recipe_ = 0;
  Record record_;
  bool expectsLong_ = false;
  std::optional<double> heldBack_;
  Clock::time_point lastProgress_;
  std::map<std::string, Clock::time_point> lastPreviews_;
};

/// Brings the nodes up to date one at a time, so that each error has one owner and other branches go on.
class Runner::Pass {
 public:
  Pass(Runner& runner, RequestPtr request) : runner_(runner), request_(std::move(request)) {}

  void run();

 private:
  void visitLineage(const std::string& last, Watch::Clock::duration patience);
  void visit(const Node& node);
  void update(const Node& node, Report& report);
  void compute(const Node& node, Report& report, Watch& watch);
  void preview(const Node& node, const Region& region, Report& report);
  void write(const Node& node, Report& report, Watch& watch);
  void finish(Report& report);
  void pickItems(const Node& node, Report& report);
  void forget();

  /// Its first output, and those that are shown or linked.
  [[nodiscard]] Goal goalOf(const Node& node) const;
  std::vector<DataPtr> inputsOf(const Node& node);
  Ports outputsOf(const Goal& goal, Watch& watch);
  [[nodiscard]] bool wasCancelled(Recipe recipe) const;

  Runner& runner_;
  RequestPtr request_;
  Watch::Clock::time_point start_ = Watch::Clock::now();
  std::map<std::string, Report::State> states_;
  std::map<std::string, Ports> results_;
  ItemPicker picker_{request_->item};
};

}  // namespace voxloom::gui
