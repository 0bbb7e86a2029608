#include "framework/cli/console.h"

#include <semaphore.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <format>
#include <indicators/progress_bar.hpp>
#include <iostream>
#include <thread>

#include "framework/io/staging.h"

namespace voxloom::cli {
namespace {

using namespace std::chrono_literals;

std::atomic<bool>& isInterrupted() {
  static constinit std::atomic<bool> interrupted = false;
  return interrupted;
}

/// A signal handler may post one, and do little else.
sem_t& interruption() {
  static constinit sem_t semaphore{};
  return semaphore;
}

void onSignal(int /*number*/) {
  isInterrupted() = true;
  sem_post(&interruption());
}

/// A library that reads or writes a large file hears no cancel.
void endSoonAfterSignal() {
  while (sem_wait(&interruption()) != 0) {
  }
  std::this_thread::sleep_for(600ms);
  Staging::abandonAll();
  std::cerr << "voxloom: " << Cancelled().what() << '\n';
  std::_Exit(1);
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
  sem_init(&interruption(), 0, 0);
  std::thread(endSoonAfterSignal).detach();
  std::ignore = std::atexit(Staging::abandonAll);  // some libraries exit on an error
  // A write past the limit on file sizes then fails like one on a full disk.
  std::ignore = std::signal(SIGXFSZ, SIG_IGN);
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

bool Console::wantsCancel() const { return isInterrupted(); }

void Console::removeBar() {
  if (bar_) {
    bar_.reset();
    std::cerr << "\r\033[K";
  }
}

}  // namespace voxloom::cli
