#pragma once

#include <string>

#include "framework/data/data.h"

namespace voxloom {

/// Hears from a running filter, on the thread that runs it, and can stop it.
class Observer {
 public:
  Observer() = default;
  Observer(const Observer&) = delete;
  Observer& operator=(const Observer&) = delete;
  virtual ~Observer() = default;

  virtual void onProgress(double /*fraction*/) {}
  virtual void onWarning(const std::string& /*message*/) {}
  /// A warning that the input gave no work. Of an image in tiles it is told only if that holds of all.
  virtual void onIdle(const std::string& why) { onWarning(why); }
  /// An unfinished version of an output.
  virtual void onPreview(const std::string& /*port*/, const DataPtr& /*data*/) {}
  [[nodiscard]] virtual bool wantsCancel() const { return false; }
};

}  // namespace voxloom
