#pragma once

#include "framework/data/observer.h"

namespace voxloom::diffusion {

/// For a filter that runs within other work: it passes on warnings and a cancel, but not progress.
class InnerObserver : public Observer {
 public:
  explicit InnerObserver(Observer& outer) : outer_(outer) {}

  void onWarning(const std::string& message) override {
    outer_.onWarning(message);
    warnings_.push_back(message);
  }
  [[nodiscard]] bool wantsCancel() const override { return outer_.wantsCancel(); }
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  Observer& outer_;
  std::vector<std::string> warnings_;
};

}  // namespace voxloom::diffusion
