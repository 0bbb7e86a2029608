#pragma once

#include "gui/model/document.h"
#include "gui/model/edits.h"
#include "gui/model/items.h"
#include "gui/model/pictures.h"
#include "gui/model/qt_text.h"
#include "gui/model/runner.h"

namespace voxloom::gui {

/// All that one window is about: the document, its results, what is selected and where the user looks. Widgets speak
/// to it, and never to each other.
class Session : public QObject {
  Q_OBJECT

 public:
  /// What the left button does in a slice.
  enum class Tool : std::uint8_t { Crosshair, Contrast, Draw };

  /// How much of the selected node is computed while it waits for Apply.
  enum class Preview : std::uint8_t { Off, Slice, InSight };

  Session(const Registry& registry, RunSettings settings);

  [[nodiscard]] const Registry& registry() const { return registry_; }
  Document& document() { return document_; }
  Runner& runner() { return runner_; }
  [[nodiscard]] const Project& project() const { return document_.project(); }
  [[nodiscard]] const Pipeline& pipeline() const { return document_.pipeline(); }
  /// Null if the node's plugin is missing.
  [[nodiscard]] const FilterSpec* filterOf(const std::string& node) const;
  /// What an output gives, as far as is known.
  [[nodiscard]] std::string typeOf(const Address& output) const;
  [[nodiscard]] std::optional<ImageInfo> gridOf(const std::string& node) const;
  /// That, or else the one along which the views are cut.
  [[nodiscard]] std::optional<ImageInfo> gridOrShown(const std::string& node) const;
  /// Null until it is ready, which `resultsChanged` tells.
  PicturePtr pictureOf(const Address& output) { return pictures_.of(output, runner_.result(output)); }
  [[nodiscard]] const std::vector<Shown>& shown() const { return shown_; }
  [[nodiscard]] std::optional<ItemPlace> item() const;
  [[nodiscard]] bool isBusy() const { return runner_.isBusy() || pictures_.isBusy(); }

  [[nodiscard]] const RunSettings& settings() const { return settings_; }
  void setDevice(DeviceRequest device);

  /// Empty if no node is.
  [[nodiscard]] const std::string& selected() const { return selected_; }
  void select(const std::string& node);
  /// The layer that the contrast tools act on: the one chosen, else the top one. Null if there is none.
  [[nodiscard]] const Layer* activeLayer() const;
  /// The same with its data; null until they are there.
  [[nodiscard]] const Shown* activeShown() const;
  void activate(const Address& layer);
  [[nodiscard]] Tool tool() const { return tool_; }
  void setTool(Tool tool);
  [[nodiscard]] Preview preview() const { return preview_; }
  void setPreview(Preview preview);

  [[nodiscard]] const Navigation& navigation() const { return navigation_; }
  void navigate(const std::function<void(Navigation&)>& change);

  /// Runs it, and turns what it throws into a notice. Returns whether it went well.
  bool attempt(const std::function<void()>& action);
  /// Like Document::edit, with errors as notices.
  bool edit(const QString& what, const std::function<void(Project&)>& change, const std::string& gesture = "");
  void restyle(const Address& layer, const std::function<void(Layer&)>& change, const std::string& gesture = "");

  void open(const Pipeline& pipeline, const std::filesystem::path& file);
  void addFiles(const std::vector<std::filesystem::path>& files);
  /// Without a place, it is attached to the selected node.
  void addFilter(const std::string& id, std::optional<Pair> position = {});
  /// For use inside an edit. It throws why not.
  void link(Project& project, const Address& output, const Address& input) const;

 signals:
  void projectChanged();
  /// A node's report, or a picture.
  void resultsChanged();
  void shownChanged();
  void navigated();
  void selectionChanged();
  /// The tool or the preview.
  void modeChanged();
  void notice(const QString& message, bool isError);

 private:
  void onProjectChanged();
  void requestResults();
  void updateShown();

  const Registry& registry_;
  RunSettings settings_;
  Document document_;
  Runner runner_;
  Pictures pictures_;
  std::vector<Shown> shown_;
  Navigation navigation_;
  std::string selected_;
  Address active_;
  Tool tool_ = Tool::Crosshair;
  Preview preview_ = Preview::Off;
};

}  // namespace voxloom::gui
