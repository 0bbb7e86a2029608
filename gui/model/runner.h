#pragma once

#include <QObject>
#include <QTimer>
#include <atomic>
#include <chrono>

#include "framework/graph/engine.h"
#include "gui/model/report.h"
#include "gui/model/worker.h"

namespace voxloom::gui {

/// Keeps a pipeline's results current on a thread of its own, and tells the GUI thread how each node stands. Quick
/// nodes run by themselves. Slow ones, and those that write files, wait to be applied.
class Runner : public QObject {
  Q_OBJECT

 public:
  struct Preview {
    std::string node;
    Region region;

    bool operator==(const Preview&) const = default;
  };

  explicit Runner(const Registry& registry);
  ~Runner() override;

  /// The newest request wins. Work that it still needs goes on.
  void request(Pipeline pipeline, std::vector<Address> shown, const RunSettings& settings, Index item);
  /// Lets these nodes, and those that feed them, run once as they are now set. Some may replace files.
  void apply(const std::vector<std::string>& nodes, const std::set<std::string>& replacing = {});
  void cancel();

  /// While this node waits, a region of its outputs is kept current and stands in for the whole.
  void setPreview(const std::optional<Preview>& preview);
  /// Computes a region of one output on the side. `done` gets null if that fails.
  void probe(const Address& output, const Region& region, std::function<void(const DataPtr&)> done);
  /// Writes an output as it is now set, computing it if need be. It ends with `saved`.
  void save(const Address& output, const std::filesystem::path& file);

  [[nodiscard]] Report report(const std::string& node) const;
  /// Null if there is none. It may be out of date.
  [[nodiscard]] DataPtr result(const Address& output) const;
  /// The same, but the sequence rather than the item that is shown.
  [[nodiscard]] DataPtr whole(const Address& output) const;
  [[nodiscard]] bool isBusy() const { return tickets_.use_count() > 1; }

  /// Whether something that the user asked for, an Apply or a save, is still to finish.
  [[nodiscard]] bool owesWork() const;

 signals:
  void reported(const QString& node);
  void saved(const QString& message, bool failed);
  void busyChanged();

 private:
  class Watch;
  class Pass;

  struct Request {
    Pipeline pipeline;
    std::vector<Address> shown;
    RunSettings settings;
    Index item = 0;
    std::map<std::string, Recipe> recipes;
    std::optional<Preview> preview;

    [[nodiscard]] bool needs(Recipe recipe) const;
    /// What a node of an earlier request is called in this one, if it is still there.
    [[nodiscard]] std::optional<std::string> nameOf(const std::string& node, Recipe recipe) const;
  };
  using RequestPtr = std::shared_ptr<const Request>;

  /// What the worker remembers of a result, since the engine says nothing of those that it kept.
  struct Record {
    double seconds = 0;
    std::string device;
    std::vector<std::string> warnings;
    /// What the thumbnail is of; for a node that writes, what it wrote.
    std::weak_ptr<const Data> subject;
    /// When the pipeline stopped needing it.
    std::optional<std::chrono::steady_clock::time_point> droppedAt;
    QImage thumbnail;
  };

  /// A node expected to take longer waits for Apply.
  static constexpr double slowSeconds = 1;

  void post(const std::string& key, std::function<void(const RequestPtr&)> job);
  void startPass();
  /// From the worker: changes a node's report on the GUI thread.
  void publish(const std::string& node, Recipe recipe, std::function<void(Report&)> change);
  [[nodiscard]] RequestPtr newest() const;

  const Registry& registry_;

  // The GUI thread's.
  std::map<std::string, Report> reports_;
  std::set<std::filesystem::path> saving_;
  /// Runs from the start of a job. Once it is over, results that wait their turn are marked as outdated.
  QTimer patience_;
  /// Each job that has not been heard back from holds a copy.
  std::shared_ptr<int> tickets_ = std::make_shared<int>();

  // Shared.
  mutable std::mutex mutex_;
  RequestPtr newest_;
  /// What may run, and whether it may replace files.
  std::map<Recipe, bool> applied_;
  std::set<Recipe> cancelled_;
  std::atomic<int> cancels_ = 0;

  // The worker's.
  Engine engine_;
  std::map<Recipe, Record> records_;
  std::map<Recipe, std::string> failures_;
  std::optional<Preview> previewed_;
  std::vector<DataPtr> previewInputs_;
  Report previewReport_;
  Worker worker_;
};

}  // namespace voxloom::gui
