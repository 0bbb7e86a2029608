#pragma once

#include <QObject>
#include <QUndoStack>
#include <functional>

#include "framework/plugin/registry.h"
#include "gui/render/scene.h"

namespace voxloom::gui {

bool isPipelineFile(const std::filesystem::path& file);
/// With a place for every node, and default layers if it has none.
Project projectOf(const Registry& registry, Pipeline pipeline);

/// A project, its history and its file.
class Document : public QObject {
  Q_OBJECT

 public:
  explicit Document(const Registry& registry) : registry_(registry) {}

  [[nodiscard]] const Project& project() const { return project_; }
  [[nodiscard]] const Pipeline& pipeline() const { return project_.pipeline; }
  /// The pipeline, knowing its folder even if it got one only by being saved.
  [[nodiscard]] Pipeline runnable() const;
  /// Empty until it is saved.
  [[nodiscard]] const std::filesystem::path& file() const { return file_; }
  QUndoStack& history() { return history_; }
  [[nodiscard]] bool isModified() const { return !history_.isClean(); }

  /// One step of undo, unless it goes on with the gesture of the edit before it. If `change` throws, nothing changes.
  void edit(const QString& what, const std::function<void(Project&)>& change, const std::string& gesture = "");
  void endGesture() { gesture_.clear(); }

  void reset(Project project, const std::filesystem::path& file = {});
  void save(const std::filesystem::path& file, const Navigation& navigation);

 signals:
  void changed();
  /// Another project took its place, or it was saved.
  void fileChanged();

 private:
  class Step;

  const Registry& registry_;
  Project project_;
  std::filesystem::path file_;
  /// What the relative paths of a pipeline that came without a folder mean: where it was first saved.
  std::filesystem::path firstFolder_;
  QUndoStack history_;
  std::string gesture_;
};

}  // namespace voxloom::gui
