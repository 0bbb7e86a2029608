#pragma once

#include <chrono>
#include <memory>

#include "framework/graph/engine.h"

namespace indicators {
class ProgressBar;
}

namespace voxloom::cli {

/// From here on SIGINT and SIGTERM cancel the run, and end the process within a second if it does not stop.
void cancelOnSignals();

void printWarning(const std::string& message);

/// Reports a run on stderr: a line for each node, and on a terminal a bar for each that takes a while.
class Console : public RunObserver {
 public:
  /// Quiet, it still shows warnings.
  explicit Console(bool quiet);
  ~Console() override;

  void onFileFound(const std::filesystem::path& path) override;
  void onNodeStart(const Step& step, const DeviceChoice& choice) override;
  void onNodeDone(const Step& step, double seconds) override;
  void onNodeDeferred(const Step& step, Index items) override;
  void onProgress(double fraction) override;
  void onWarning(const std::string& message) override;
  [[nodiscard]] bool wantsCancel() const override;

  /// For work that is no node.
  void start(std::string label, std::string device = "");
  void finish();
  void note(const std::string& message);

 private:
  void removeBar();

  bool quiet_;
  std::string label_;
  std::string device_;
  std::chrono::steady_clock::time_point started_;
  std::chrono::steady_clock::time_point lastShown_;
  std::unique_ptr<indicators::ProgressBar> bar_;
};

}  // namespace voxloom::cli
