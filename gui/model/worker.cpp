#include "gui/model/worker.h"

#include <unistd.h>

#include <algorithm>
#include <tuple>

namespace voxloom::gui {

Worker::Worker() : thread_([this] { work(); }) {}

Worker::~Worker() {
  {
    const std::scoped_lock lock(mutex_);
    closing_ = true;
  }
  wake_.notify_one();
  thread_.join();
}

void Worker::post(const std::string& key, std::function<void()> job) {
  const std::scoped_lock lock(mutex_);
  const auto waiting = std::ranges::find(jobs_, key, [](const auto& each) { return each.first; });
  if (waiting == jobs_.end()) {
    jobs_.emplace_back(key, std::move(job));
  } else {
    waiting->second = std::move(job);
  }
  wake_.notify_one();
}

void Worker::work() {
  constexpr int behindTheWindow = 8;
  std::ignore = nice(behindTheWindow);  // on Linux, of this thread and those that it starts
  for (;;) {
    std::unique_lock lock(mutex_);
    wake_.wait(lock, [this] { return closing_ || !jobs_.empty(); });
    if (jobs_.empty()) {
      return;
    }
    const std::function<void()> job = std::move(jobs_.front().second);
    jobs_.pop_front();
    lock.unlock();
    job();
  }
}

}  // namespace voxloom::gui
