#include "gui/model/runner.h"

#include <algorithm>
#include <format>

#include "framework/io/files.h"
#include "gui/model/edits.h"
#include "gui/model/runner_pass.h"

namespace voxloom::gui {

using State = Report::State;

bool Runner::Request::needs(Recipe recipe) const {
  return std::ranges::any_of(recipes, [&](const auto& each) { return each.second == recipe; });
}

std::optional<std::string> Runner::Request::nameOf(const std::string& node, Recipe recipe) const {
  const auto found = recipes.contains(node)
                         ? recipes.find(node)
                         : std::ranges::find(recipes, recipe, [](const auto& each) { return each.second; });
  return found == recipes.end() ? std::nullopt : std::optional(found->first);
}

Runner::Runner(const Registry& registry) : registry_(registry), engine_(registry) {
  patience_.setSingleShot(true);
  patience_.setInterval(std::chrono::milliseconds(400));
  connect(&patience_, &QTimer::timeout, this, [this] { emit reported({}); });
}

Runner::~Runner() {
  const std::scoped_lock lock(mutex_);
  newest_ = nullptr;
}

void Runner::request(Pipeline pipeline, std::vector<Address> shown, const RunSettings& settings, Index item) {
  auto next = std::make_shared<Request>(
      Request{.pipeline = std::move(pipeline), .shown = std::move(shown), .settings = settings, .item = item});
  next->recipes = recipesOf(next->pipeline);
  next->settings.memoise = true;
  next->settings.generousAfterSeconds = slowSeconds / 4;
  const RequestPtr last = newest();
  if (last != nullptr &&
      std::tie(last->recipes, last->shown, last->settings.device, last->pipeline.folder, last->item) ==
          std::tie(next->recipes, next->shown, next->settings.device, next->pipeline.folder, next->item)) {
    return;
  }
  next->preview = last == nullptr ? std::nullopt : last->preview;
  std::map<std::string, Report> kept;
  for (const auto& [node, report] : reports_) {
    if (const std::optional<std::string> name = next->nameOf(node, report.recipe);
        name && (name == node || !reports_.contains(*name))) {
      kept[*name] = report;
    }
  }
  reports_ = std::move(kept);
  {
    const std::scoped_lock lock(mutex_);
    newest_ = next;
    std::erase_if(applied_, [&](const auto& each) { return !next->needs(each.first); });
    std::erase_if(cancelled_, [&](Recipe recipe) { return !next->needs(recipe); });
  }
  startPass();
}

void Runner::apply(const std::vector<std::string>& nodes, const std::set<std::string>& replacing) {
  for (const std::string& last : nodes) {
    const std::scoped_lock lock(mutex_);
    for (const std::string& name : lineage(newest_->pipeline, last)) {
      applied_[newest_->recipes.at(name)] = replacing.contains(name);
      cancelled_.erase(newest_->recipes.at(name));
    }
  }
  startPass();
}

void Runner::cancel() {
  const std::scoped_lock lock(mutex_);
  applied_.clear();
  ++cancels_;
}

void Runner::setPreview(const std::optional<Preview>& preview) {
  if (newest()->preview == preview) {
    return;
  }
  auto next = std::make_shared<Request>(*newest());
  next->preview = preview;
  {
    const std::scoped_lock lock(mutex_);
    newest_ = next;
    if (preview && next->recipes.contains(preview->node)) {
      cancelled_.erase(next->recipes.at(preview->node));
    }
  }
  startPass();
}

void Runner::probe(const Address& output, const Region& region, std::function<void(const DataPtr&)> done) {
  post("probe", [this, output, region, done = std::move(done)](const RequestPtr& request) {
    Watch watch(*this, request, Watch::Manner::Quiet);
    DataPtr data;
    try {
      data = engine_.run(request->pipeline, {.outputs = {output}, .sinks = false, .part = region}, request->settings,
                         watch)[output];
    } catch (const std::exception&) {
      data = nullptr;  // the node itself shows why
    }
    QMetaObject::invokeMethod(this, [done, data] { done(data); });
  });
}

void Runner::save(const Address& output, const std::filesystem::path& file) {
  if (owesWork()) {
    emit saved(tr("It will be saved when the running filter is done."), false);
  }
  saving_.insert(file);
  // The user was asked about this name alone, as it is now, and not about those that a {} in it stands for.
  const bool overwrite = std::filesystem::exists(file);
  post("save " + file.string(), [this, output, file, overwrite](const RequestPtr& request) {
    Watch watch(*this, request, Watch::Manner::Insistent);
    std::string message = "Saved " + file.string();
    bool failed = false;
    try {
      const DataPtr data =
          engine_.run(request->pipeline, {.outputs = {output}, .sinks = false}, request->settings, watch)[output];
      if (data->type() == Sequence::typeName) {
        watch.follow(output.node, true);
      }
      writeData(registry_, *withProgress(data, watch), file, overwrite,
                [&](const std::string& warning) { message += "\n" + warning; });
    } catch (const std::exception& error) {
      message = std::format("{} was not saved: {}", output.text(), error.what());
      failed = true;
    }
    QMetaObject::invokeMethod(this, [this, file, message, failed] {
      saving_.erase(file);
      emit saved(QString::fromStdString(message), failed);
    });
  });
  startPass();
}

Report Runner::report(const std::string& node) const {
  const auto found = reports_.find(node);
  Report report = found == reports_.end() ? Report() : found->second;
  const RequestPtr request = newest();
  if (request == nullptr || !request->recipes.contains(node) || request->recipes.at(node) != report.recipe) {
    report.state = report.state == State::Running ? State::Running : State::Queued;
  }
  if (report.state <= State::Running && isBusy() && !patience_.isActive()) {
    report.isSlow = true;
    report.remark = report.remark.empty() ? "out of date" : report.remark;
  }
  return report;
}

bool Runner::owesWork() const {
  const std::scoped_lock lock(mutex_);
  return !saving_.empty() || (isBusy() && !applied_.empty());
}

DataPtr Runner::result(const Address& output) const {
  const auto found = reports_.find(output.node);
  return found != reports_.end() && found->second.outputs.contains(output.name) ? found->second.outputs.at(output.name)
                                                                                : nullptr;
}

DataPtr Runner::whole(const Address& output) const {
  const auto found = reports_.find(output.node);
  return found != reports_.end() && found->second.sequences.contains(output.name)
             ? found->second.sequences.at(output.name)
             : result(output);
}

void Runner::post(const std::string& key, std::function<void(const RequestPtr&)> job) {
  if (!isBusy()) {
    patience_.start();
  }
  worker_.post(key, [this, job = std::move(job), request = newest(), ticket = tickets_]() mutable {
    if (newest() != nullptr) {
      job(request);
    }
    QMetaObject::invokeMethod(this, [this, ticket = std::move(ticket)]() mutable {
      ticket.reset();
      isBusy() ? patience_.start() : patience_.stop();
      emit busyChanged();
    });
  });
  emit busyChanged();
}

void Runner::startPass() {
  post("pass", [this](const RequestPtr& request) { Pass(*this, request).run(); });
}

void Runner::publish(const std::string& node, Recipe recipe, std::function<void(Report&)> change) {
  QMetaObject::invokeMethod(this, [this, node, recipe, change = std::move(change)] {
    if (const std::optional<std::string> name = newest()->nameOf(node, recipe)) {
      change(reports_[*name]);
      emit reported(QString::fromStdString(*name));
    }
  });
}

Runner::RequestPtr Runner::newest() const {
  const std::scoped_lock lock(mutex_);
  return newest_;
}

}  // namespace voxloom::gui
