#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <string>
#include <thread>

namespace voxloom::gui {

/// One thread that runs jobs in order. A job replaces a waiting one of the same key, so the newest request wins.
class Worker {
 public:
  Worker();
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  /// Runs the jobs that are left.
  ~Worker();

  /// The job must not throw.
  void post(const std::string& key, std::function<void()> job);

 private:
  void work();

  std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<std::pair<std::string, std::function<void()>>> jobs_;
  bool closing_ = false;
  std::thread thread_;
};

}  // namespace voxloom::gui
