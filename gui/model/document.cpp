#include "gui/model/document.h"

#include "framework/data/text.h"
#include "framework/graph/pipeline_file.h"
#include "framework/io/files.h"
#include "gui/model/edits.h"
#include "gui/model/layout.h"

namespace voxloom::gui {

namespace fs = std::filesystem;

bool isPipelineFile(const fs::path& file) { return lowerCase(file.extension().string()) == ".json"; }

Project projectOf(const Registry& registry, Pipeline pipeline) {
  placeNewNodes(registry, pipeline);
  std::vector<Layer> layers = layersOf(pipeline).value_or(defaultLayers(registry, pipeline));
  return {.pipeline = std::move(pipeline), .layers = std::move(layers)};
}

class Document::Step : public QUndoCommand {
 public:
  Step(Document& document, const QString& what, Project after, bool continues)
      : QUndoCommand(what),
        document_(document),
        before_(document.project_),
        after_(std::move(after)),
        continues_(continues) {}

  void undo() override {
    document_.endGesture();
    restore(before_);
  }
  void redo() override { restore(after_); }
  [[nodiscard]] int id() const override { return 1; }

  bool mergeWith(const QUndoCommand* command) override {
    const auto& next = static_cast<const Step&>(*command);
    if (next.continues_) {
      after_ = next.after_;
    }
    return next.continues_;
  }

 private:
  void restore(const Project& project) {
    document_.project_ = project;
    emit document_.changed();
  }

  Document& document_;
  Project before_;
  Project after_;
  bool continues_;
};

Pipeline Document::runnable() const {
  Pipeline pipeline = project_.pipeline;
  pipeline.folder = pipeline.folder.empty() ? firstFolder_ : pipeline.folder;
  return pipeline;
}

void Document::edit(const QString& what, const std::function<void(Project&)>& change, const std::string& gesture) {
  Project after = project_;
  change(after);
  if (after.pipeline.nodes.size() > project_.pipeline.nodes.size()) {
    placeNewNodes(registry_, after.pipeline);
  }
  if (after != project_) {
    const bool continues = std::exchange(gesture_, gesture) == gesture && !gesture.empty();
    history_.push(new Step(*this, what, std::move(after), continues));
  }
}

void Document::reset(Project project, const fs::path& file) {
  project_ = std::move(project);
  file_ = file;
  firstFolder_ = file.parent_path();
  endGesture();
  history_.clear();
  emit changed();
  emit fileChanged();
}

void Document::save(const fs::path& file, const Navigation& navigation) {
  const fs::path whole = fs::absolute(file);
  const std::string text = formatPipeline(movedTo(
      registry_, withViews({.pipeline = runnable(), .layers = project_.layers}, navigation), whole.parent_path()));
  writeWhole(fs::weakly_canonical(whole), true, [&](const fs::path& staged) { writeTextFile(staged, text); });
  file_ = whole;
  firstFolder_ = firstFolder_.empty() ? whole.parent_path() : firstFolder_;
  history_.setClean();
  emit fileChanged();
}

}  // namespace voxloom::gui
