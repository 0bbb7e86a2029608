#include "gui/model/runner_pass.h"

#include <algorithm>
#include <format>

#include "gui/model/edits.h"
#include "gui/model/layout.h"
#include "gui/render/figure.h"

namespace voxloom::gui {
namespace {

using namespace std::chrono_literals;

/// Outdated work may finish if it takes no longer, so that a view keeps moving while a slider is dragged.
constexpr auto grace = 500ms;

bool isTimeToReport(std::chrono::steady_clock::time_point& last) {
  const auto now = std::chrono::steady_clock::now();
  last = now - last > 30ms ? now : last;
  return last == now;
}

/// The engine puts the node's name first, which on the node itself says nothing.
std::string withoutName(std::string_view message, const std::string& node) {
  return std::string(message.starts_with(node + ": ") ? message.substr(node.size() + 2) : message);
}

/// Writers run one at a time here, so the engine's own check never sees two.
void requireOwnFile(const Registry& registry, const Pipeline& pipeline, const Node& writer) {
  const Pipeline whole = movedTo(registry, pipeline, {});
  const auto fileOf = [](const Node& node) {
    const bool writes = node.filter == writeFilter && !node.bypassed && node.parameters.contains("path");
    return writes ? std::filesystem::weakly_canonical(toText(node.parameters.at("path"))) : "";
  };
  const std::filesystem::path file = fileOf(whole.node(writer.name));
  for (const Node& other : whole.nodes) {
    if (other.name != writer.name && !file.empty() && fileOf(other) == file) {
      throw Error(std::format("'{}' writes the same file; give one of them another", other.name));
    }
  }
}

/// A node without new results keeps showing its old ones, and says so.
Report following(const Report& old, Report next) {
  if (next.state != Report::State::Done && next.state != Report::State::Failed && next.outputs.empty()) {
    next.outputs = old.outputs;
    next.sequences = old.sequences;
    next.thumbnail = old.thumbnail;
    next.remark = old.recipe != next.recipe || old.remark.empty() ? "out of date" : old.remark;
  }
  return next;
}

}  // namespace

void Runner::Watch::follow(const std::string& node, bool showsProgress) {
  node_ = node;
  recipe_ = request_->recipes.at(node);
  if (showsProgress) {
    tell([](Report& report) {
      report.state = Report::State::Running;
      report.isSlow = true;
    });
  }
}

void Runner::Watch::onNodeDue(const Step& step, double seconds) {
  const Recipe recipe = request_->recipes.at(step.node->name);
  const std::scoped_lock lock(runner_.mutex_);
  expectsLong_ = seconds > slowSeconds;
  const bool reads = step.filter->inputs.empty() && step.filter->hostOnly;
  const bool held = (expectsLong_ && !reads) || runner_.cancelled_.contains(recipe);
  if (held && manner_ != Manner::Insistent && !runner_.applied_.contains(recipe)) {
    heldBack_ = seconds;
    throw Cancelled();
  }
}

void Runner::Watch::onNodeStart(const Step& step, const DeviceChoice& choice) {
  node_ = step.node->name;
  recipe_ = request_->recipes.at(node_);
  record_ = {.device = step.filter->hostOnly ? "" : choice.device.name()};
  tell(
      [recipe = recipe_, device = record_.device, isSlow = expectsLong_ || manner_ == Manner::Preview](Report& report) {
        report.state = Report::State::Running;
        report.remark = report.remark.empty() || report.recipe == recipe ? report.remark : "out of date";
        report.recipe = recipe;
        report.progress = 0;
        report.isSlow = isSlow;
        report.device = device;
      });
}

void Runner::Watch::onNodeDone(const Step& /*step*/, double seconds) {
  record_.seconds = seconds;
  if (manner_ == Manner::Routine || manner_ == Manner::Insistent) {
    runner_.records_[recipe_] = record_;
  }
}

void Runner::Watch::onProgress(double fraction) {
  if (isTimeToReport(lastProgress_)) {
    tell([fraction](Report& report) { report.progress = fraction; });
  }
}

void Runner::Watch::onPreview(const std::string& port, const DataPtr& data) {
  if (isTimeToReport(lastPreviews_[port])) {
    tell([port, data](Report& report) {
      report.outputs[port] = data;
      report.remark = "unfinished";
    });
  }
}

bool Runner::Watch::wantsCancel() const {
  const std::scoped_lock lock(runner_.mutex_);
  const Request* newest = runner_.newest_.get();
  if (runner_.cancels_ != cancels_ || newest == nullptr) {
    if (manner_ != Manner::Quiet && !runner_.applied_.contains(recipe_)) {
      runner_.cancelled_.insert(recipe_);
    }
    return true;
  }
  const bool outdated = !newest->needs(recipe_) || (manner_ == Manner::Preview && newest->preview != request_->preview);
  return outdated && manner_ != Manner::Insistent && Clock::now() - start_ > grace;
}

void Runner::Watch::tell(std::function<void(Report&)> change) {
  if (manner_ != Manner::Quiet) {
    runner_.publish(node_, recipe_, std::move(change));
  }
}

void Runner::Pass::run() {
  const Pipeline& pipeline = request_->pipeline;
  for (const Address& output : request_->shown) {
    visitLineage(output.node, grace);
  }
  for (const bool sinks : {false, true}) {
    for (const Node& node : pipeline.nodes) {
      const FilterSpec* filter = filterOf(runner_.registry_, pipeline, node.name);
      if ((filter != nullptr && filter->outputs.empty()) == sinks) {
        visitLineage(node.name, 0ms);
      }
    }
  }
  if (runner_.newest() == request_) {
    forget();
  }
}

void Runner::Pass::forget() {
  bool mayBeUndone = false;
  for (auto& [recipe, record] : runner_.records_) {
    record.droppedAt = request_->needs(recipe) ? std::nullopt : std::optional(record.droppedAt.value_or(start_));
    // A slow result, and all that fed it, outlast a delete for a while.
    mayBeUndone |= record.seconds > slowSeconds && record.droppedAt && start_ - *record.droppedAt < 2min;
  }
  if (!mayBeUndone) {
    runner_.engine_.forgetAllBut(request_->pipeline);
  }
  std::erase_if(runner_.records_,
                [&](const auto& each) { return each.second.droppedAt && each.second.seconds <= slowSeconds; });
  std::erase_if(runner_.failures_, [&](const auto& failure) { return !request_->needs(failure.first); });
}

void Runner::Pass::visitLineage(const std::string& last, Watch::Clock::duration patience) {
  for (const std::string& name : lineage(request_->pipeline, last)) {
    if (!states_.contains(name) && (runner_.newest() == request_ || Watch::Clock::now() - start_ < patience)) {
      visit(request_->pipeline.node(name));
    }
  }
}

void Runner::Pass::visit(const Node& node) {
  Report report{.recipe = request_->recipes.at(node.name)};
  try {
    update(node, report);
  } catch (const std::exception& error) {
    report.state = Report::State::Failed;
    report.message = withoutName(error.what(), node.name);
  }
  states_[node.name] = report.state;
  results_[node.name] = report.sequences;
  results_[node.name].insert(report.outputs.begin(), report.outputs.end());
  if (report.state == Report::State::Done || report.state == Report::State::Failed) {
    const std::scoped_lock lock(runner_.mutex_);
    if (runner_.applied_.erase(report.recipe) > 0 && report.state == Report::State::Failed) {
      runner_.failures_[report.recipe] = report.message;  // or the next pass would hide it behind "waits"
    }
  }
  runner_.publish(node.name, report.recipe, [report](Report& old) { old = following(old, report); });
}

void Runner::Pass::update(const Node& node, Report& report) {
  const FilterSpec& filter = runner_.registry_.filter(node.filter);
  for (const auto& [port, source] : node.inputs) {
    if (states_.contains(source.node) && states_.at(source.node) != Report::State::Done) {
      report.state = Report::State::Blocked;
      report.message = std::format("Waits for '{}'", source.node);
      return;
    }
  }
  Watch watch(runner_, request_, Watch::Manner::Routine, start_);
  try {
    if (node.bypassed) {
      report = {.state = Report::State::Done,
                .recipe = report.recipe,
                .message = "Bypassed",
                .outputs = outputsOf(goalOf(node), watch)};
      pickItems(node, report);
    } else if (filter.outputs.empty()) {
      write(node, report, watch);
    } else {
      compute(node, report, watch);
    }
  } catch (const Cancelled&) {
    const bool byUser = wasCancelled(report.recipe);
    report.state = byUser || watch.heldBack() ? Report::State::Waiting : Report::State::Queued;
    report.seconds = watch.heldBack().value_or(0);
    report.message = byUser ? "Cancelled; Apply runs it" : "";
    if (const std::optional<Preview>& wanted = request_->preview;
        watch.heldBack() && !byUser && wanted && wanted->node == node.name) {
      preview(node, wanted->region, report);
    }
  }
  if (report.state == Report::State::Waiting && runner_.failures_.contains(report.recipe)) {
    throw Error(runner_.failures_[report.recipe]);
  }
}

void Runner::Pass::compute(const Node& node, Report& report, Watch& watch) {
  const Goal goal = goalOf(node);
  report.outputs = outputsOf(goal, watch);
  pickItems(node, report);
  Record& record = runner_.records_[report.recipe];
  if (const DataPtr first = report.outputs.at(goal.outputs.front().name); record.subject.lock() != first) {
    record.subject = first;
    record.thumbnail = thumbnailOf(first, 2 * NodeShape::thumbnail);
  }
  finish(report);
}

void Runner::Pass::pickItems(const Node& node, Report& report) {
  Ports outputs = std::exchange(report.outputs, {});
  std::ranges::copy_if(outputs, std::inserter(report.sequences, report.sequences.end()),
                       [](const auto& output) { return output.second->type() == Sequence::typeName; });
  Watch watch(runner_, request_, Watch::Manner::Routine, start_);
  watch.follow(node.name, false);
  for (auto& [port, data] : outputs) {
    data = picker_(data, watch);
  }
  report.outputs = std::move(outputs);
  report.warnings = watch.record().warnings;
}

void Runner::Pass::preview(const Node& node, const Region& region, Report& report) {
  Goal goal = goalOf(node);
  goal.part = region;
  Report& kept = runner_.previewReport_;
  if (runner_.previewed_ != request_->preview || kept.recipe != report.recipe ||
      runner_.previewInputs_ != inputsOf(node) ||
      !std::ranges::all_of(goal.outputs, [&](const Address& output) { return kept.outputs.contains(output.name); })) {
    Watch watch(runner_, request_, Watch::Manner::Preview, start_);
    try {
      report.outputs = outputsOf(goal, watch);
    } catch (const Cancelled&) {
      return;
    }
    report.remark = "preview";
    report.warnings = watch.record().warnings;
    report.thumbnail = thumbnailOf(report.outputs.at(goal.outputs.front().name), 2 * NodeShape::thumbnail);
    runner_.previewed_ = request_->preview;
    runner_.previewInputs_ = inputsOf(node);
    kept = report;
  }
  report = kept;
}

void Runner::Pass::write(const Node& node, Report& report, Watch& watch) {
  std::optional<bool> overwrite;
  if (const std::scoped_lock lock(runner_.mutex_); runner_.applied_.contains(report.recipe)) {
    overwrite = runner_.applied_.at(report.recipe);
  }
  requireOwnFile(runner_.registry_, request_->pipeline, node);
  const DataPtr input = node.inputs.empty() ? nullptr : inputsOf(node).front();
  Pipeline alone = request_->pipeline;
  const std::vector<std::string> needed = lineage(alone, node.name);
  std::erase_if(alone.nodes, [&](const Node& other) { return std::ranges::count(needed, other.name) == 0; });
  if (overwrite) {
    runner_.records_.erase(report.recipe);
    runner_.engine_.run(alone, {.overwrite = *overwrite}, request_->settings, watch);
    runner_.records_[report.recipe].subject = input;
  }
  if (runner_.records_.contains(report.recipe) && runner_.records_[report.recipe].subject.lock() == input) {
    finish(report);
  } else {
    plan(runner_.registry_, alone, {.overwrite = true});
    report.state = Report::State::Waiting;
    report.message = "Writes on Apply";
  }
}

void Runner::Pass::finish(Report& report) {
  const Record& record = runner_.records_[report.recipe];
  runner_.failures_.erase(report.recipe);
  report.state = Report::State::Done;
  report.seconds = record.seconds;
  report.device = record.device;
  report.warnings.insert(report.warnings.begin(), record.warnings.begin(), record.warnings.end());
  report.thumbnail = record.thumbnail;
}

Goal Runner::Pass::goalOf(const Node& node) const {
  Goal goal{.sinks = false};
  for (const OutputPort& port : runner_.registry_.filter(node.filter).outputs) {
    const Address output{.node = node.name, .name = port.name};
    if (goal.outputs.empty() || std::ranges::count(request_->shown, output) > 0 ||
        !consumersOf(request_->pipeline, output).empty()) {
      goal.outputs.push_back(output);
    }
  }
  return goal;
}

std::vector<DataPtr> Runner::Pass::inputsOf(const Node& node) {
  std::vector<DataPtr> inputs;
  inputs.reserve(node.inputs.size());
  for (const auto& [port, source] : node.inputs) {
    inputs.push_back(results_[source.node][source.name]);
  }
  return inputs;
}

Ports Runner::Pass::outputsOf(const Goal& goal, Watch& watch) {
  Ports outputs;
  for (const auto& [output, data] : runner_.engine_.run(request_->pipeline, goal, request_->settings, watch)) {
    outputs[output.name] = data;
  }
  return outputs;
}

bool Runner::Pass::wasCancelled(Recipe recipe) const {
  const std::scoped_lock lock(runner_.mutex_);
  return runner_.cancelled_.contains(recipe);
}

}  // namespace voxloom::gui
