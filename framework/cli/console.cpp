#include "framework/cli/console.h"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <ctime>
#include <format>
#include <indicators/progress_bar.hpp>
#include <iostream>

namespace voxloom::cli {
namespace {

using namespace std::chrono_literals;

/// In seconds of the calendar; 0 until then.
std::atomic<std::time_t>& interruptedAt() {
  static constinit std::atomic<std::time_t> time = 0;
  return time;
}

/// `timeout` and job schedulers send one signal twice, to the process and to its group, so a quick repeat is no second.
void onSignal(int number) {
  std::time_t first = 0;
  if (const std::time_t now = std::time(nullptr);
      !interruptedAt().compare_exchange_strong(first, now) && now > first + 1) {
    std::ignore = std::signal(number, SIG_DFL);
    std::ignore = std::raise(number);
  }
}

std::string labelOf(const Step& step) {
  for (const ParameterSpec& parameter : step.filter->parameters) {
    if (parameter.isPath()) {
      return std::format("{} {}", parameter.kind == ParameterSpec::Kind::InputPath ? "read" : "wrote",
                         toText(step.parameters.at(parameter.name)));
    }
  }
  return step.node->name == step.filter->id ? step.filter->id
                                            : std::format("{} ({})", step.node->name, step.filter->id);
}

}  // namespace

void cancelOnSignals() {
  struct sigaction action{};
  action.sa_handler = onSignal;
  action.sa_flags = SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
}

void printWarning(const std::string& message) { std::cerr << "voxloom: warning: " << message << '\n'; }

Console::Console(bool quiet) : quiet_(quiet) {}

Console::~Console() { removeBar(); }

void Console::start(std::string label, std::string device) {
  label_ = std::move(label);
  device_ = std::move(device);
  started_ = lastShown_ = std::chrono::steady_clock::now();
}

void Console::finish() {
  removeBar();
  if (!quiet_) {
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - started_;
    std::cerr << std::format("{:8.3f} s  {}{}\n", taken.count(), label_, device_);
  }
}

void Console::note(const std::string& message) {
  removeBar();
  if (!quiet_) {
    std::cerr << std::format("{:12}{}\n", "", message);
  }
}

void Console::onFileFound(const std::filesystem::path& path) { note("found " + path.string()); }

void Console::onNodeStart(const Step& step, const DeviceChoice& choice) {
  start(labelOf(step), step.filter->hostOnly ? "" : " on " + choice.text());
}

void Console::onNodeDone(const Step& /*step*/, double /*seconds*/) { finish(); }

void Console::onNodeDeferred(const Step& /*step*/, Index items) {
  if (!quiet_) {
    std::cerr << std::format("{:8} x  {}{}\n", items, label_, device_);
  }
}

void Console::onProgress(double fraction) {
  const auto now = std::chrono::steady_clock::now();
  const bool terminal = isatty(STDERR_FILENO) != 0;
  if (quiet_ || fraction >= 1 || now - lastShown_ < (terminal ? 200ms : 30s)) {
    return;
  }
  lastShown_ = now;
  if (!terminal) {
    std::cerr << std::format("{:8.0f} %  {}{}\n", 100 * fraction, label_, device_);
    return;
  }
  namespace option = indicators::option;
  if (!bar_) {
    bar_ = std::make_unique<indicators::ProgressBar>(
        option::BarWidth{20}, option::PrefixText{label_.substr(0, 30) + " "}, option::ShowPercentage{true},
        option::ShowElapsedTime{true}, option::ShowRemainingTime{true}, option::Stream{std::cerr});
  }
  bar_->set_progress(static_cast<std::size_t>(100 * fraction));
}

void Console::onWarning(const std::string& message) {
  removeBar();
  printWarning(message);
}

bool Console::wantsCancel() const { return interruptedAt() != 0; }

void Console::removeBar() {
  if (bar_) {
    bar_.reset();
    std::cerr << "\r\033[K";
  }
}

}  // namespace voxloom::cli
