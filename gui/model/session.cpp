#include "gui/model/session.h"

#include <algorithm>

#include "gui/model/showing.h"

namespace voxloom::gui {

Session::Session(const Registry& registry, RunSettings settings)
    : registry_(registry), settings_(std::move(settings)), document_(registry), runner_(registry) {
  connect(&document_, &Document::changed, this, &Session::onProjectChanged);
  connect(&document_, &Document::fileChanged, this, &Session::onProjectChanged);
  connect(&runner_, &Runner::reported, this, &Session::updateShown);
  connect(&runner_, &Runner::saved, this, &Session::notice);
  connect(&pictures_, &Pictures::ready, this, &Session::updateShown);
  connect(&pictures_, &Pictures::failed, this, [this](const QString& message) { emit notice(message, true); });
  onProjectChanged();
}

const FilterSpec* Session::filterOf(const std::string& node) const {
  return gui::filterOf(registry_, pipeline(), node);
}

std::string Session::typeOf(const Address& output) const {
  const OutputPort* port = outputAt(registry_, pipeline(), output);
  const std::string type = port == nullptr ? std::string(anyType) : port->type;
  const DataPtr data = runner_.result(output);
  return type == anyType && data != nullptr ? std::string(data->type()) : type;
}

std::optional<ImageInfo> Session::gridOf(const std::string& node) const {
  return gridUnder(registry_, pipeline(), node, [this](const Address& output) { return runner_.result(output); });
}

std::optional<ImageInfo> Session::gridOrShown(const std::string& node) const {
  const std::optional<ImageInfo> own = gridOf(node);
  const std::optional<Stack> stack = own ? std::nullopt : stackOf(shown());
  return stack ? stack->grid : own;
}

std::optional<ItemPlace> Session::item() const {
  return itemShown(
      registry_, project(), [this](const Address& output) { return runner_.whole(output); }, navigation_.item);
}

void Session::setDevice(DeviceRequest device) {
  settings_.device = device;
  onProjectChanged();
}

void Session::select(const std::string& node) {
  if (std::exchange(selected_, node) != node) {
    document_.endGesture();
    preview_ = Preview::Off;
    setTool(tool_ == Tool::Draw ? Tool::Crosshair : tool_);
    emit selectionChanged();
  }
}

const Layer* Session::activeLayer() const {
  const Layer* chosen = project().layer(active_);
  return chosen != nullptr || project().layers.empty() ? chosen : &project().layers.back();
}

const Shown* Session::activeShown() const {
  const Layer* layer = activeLayer();
  const auto found = std::ranges::find_if(
      shown_, [&](const Shown& each) { return layer != nullptr && each.layer.source == layer->source; });
  return found == shown_.end() ? nullptr : &*found;
}

void Session::activate(const Address& layer) {
  if (std::exchange(active_, layer) != layer) {
    emit shownChanged();
  }
}

void Session::setTool(Tool tool) {
  tool_ = tool;
  emit modeChanged();
}

void Session::setPreview(Preview preview) {
  preview_ = preview;
  emit modeChanged();
}

void Session::navigate(const std::function<void(Navigation&)>& change) {
  const Navigation before = navigation_;
  change(navigation_);
  if (navigation_.item != before.item) {
    requestResults();
  }
  if (navigation_ != before) {
    emit navigated();
  }
}

bool Session::attempt(const std::function<void()>& action) {
  try {
    action();
    return true;
  } catch (const std::exception& error) {
    emit notice(sentence(error.what()), true);
    return false;
  }
}

bool Session::edit(const QString& what, const std::function<void(Project&)>& change, const std::string& gesture) {
  const std::size_t before = project().layers.size();
  const bool done = attempt([&] { document_.edit(what, change, gesture); });
  if (project().layers.size() > before) {
    activate({});
  }
  return done;
}

void Session::restyle(const Address& layer, const std::function<void(Layer&)>& change, const std::string& gesture) {
  edit(
      tr("Change layer"),
      [&](Project& project) {
        if (Layer* found = project.layer(layer)) {
          change(*found);
        }
      },
      gesture);
}

void Session::open(const Pipeline& pipeline, const std::filesystem::path& file) {
  select("");
  document_.reset({});  // so that no node shows the results of a namesake
  document_.reset(projectOf(registry_, pipeline), file);
  navigate([&](Navigation& navigation) { navigation = navigationOf(pipeline); });
}

void Session::addFiles(const std::vector<std::filesystem::path>& files) {
  std::string last = selected_;
  edit(tr("Add file"), [&](Project& project) {
    for (const std::filesystem::path& file : files) {
      last = addFile(project, file);
    }
  });
  select(last);
}

void Session::addFilter(const std::string& id, std::optional<Pair> position) {
  std::string name = selected_;
  edit(tr("Add filter"), [&](Project& project) {
    const FilterSpec& filter = registry_.filter(id);
    name = addNode(project.pipeline, id);
    if (position) {
      place(project.pipeline.node(name), *position);
    } else {
      attach(registry_, project, name, selected_, [this](const Address& output) { return typeOf(output); });
    }
    if (!filter.outputs.empty()) {
      show(project, {.node = name, .name = filter.outputs.front().name});
    }
  });
  select(name);
}

void Session::link(Project& project, const Address& output, const Address& input) const {
  if (const auto reason = whyNotLink(registry_, project.pipeline, output, typeOf(output), input)) {
    throw Error("cannot link: " + *reason);
  }
  gui::link(registry_, project.pipeline, output, input);
}

void Session::onProjectChanged() {
  if (!hasNode(pipeline(), selected_)) {
    selected_.clear();
    preview_ = Preview::Off;
  }
  requestResults();
  updateShown();
  emit projectChanged();
}

void Session::requestResults() {
  runner_.request(document_.runnable(), outputsToShow(registry_, project()), settings_, navigation_.item);
}

void Session::updateShown() {
  pictures_.forgetAllBut([this](const Address& output) { return runner_.result(output) != nullptr; });
  std::vector<Shown> next = shownOf(
      registry_, project(), [this](const Address& output) { return runner_.result(output); },
      [this](const Address& output) { return pictureOf(output); }, item());
  for (Shown& shown : next) {
    shown.remark = runner_.report(shown.layer.source.node).remark;
  }
  if (next != shown_) {
    shown_ = std::move(next);
    emit shownChanged();
  }
  emit resultsChanged();
}

}  // namespace voxloom::gui
