// The module's entry: `voxloom gui` and `voxloom render`.

#include "framework/cli/desktop.h"

#include "framework/data/text.h"
#include "framework/graph/pipeline_file.h"
#include "framework/io/files.h"
#include "gui/app/application.h"
#include "gui/app/main_window.h"
#include "gui/model/showing.h"
#include "gui/render/figure.h"

namespace voxloom::gui {
namespace {

void showWindow(const Registry& registry, const std::vector<std::filesystem::path>& files,
                const cli::Options& options) {
  const auto application = startApplication(true);
  MainWindow window(registry, options.settings);
  window.show();
  window.start(files);
  QApplication::exec();
}

Project projectIn(const Registry& registry, const std::filesystem::path& file) {
  Project project;
  if (isPipelineFile(file)) {
    project = projectOf(registry, loadPipeline(file));
  } else {
    addFile(project, file);
  }
  std::erase_if(project.layers, [](const Layer& layer) { return !layer.visible; });
  for (const Layer& layer : project.layers) {
    // A figure must not quietly lack a layer whose plugin or output is missing.
    plan(registry, project.pipeline, {.outputs = {layer.source}, .sinks = false});
  }
  return project;
}

void render(const Registry& registry, const cli::Figure& figure, const cli::Options& options, RunObserver& observer) {
  if (lowerCase(figure.picture.extension().string()) != ".png") {
    throw UsageError(std::format("{} must end in .png", figure.picture.string()));
  }
  checkWritable(registry, figure.picture, anyType, options.force);
  const Project project = projectIn(registry, figure.source);
  Navigation navigation = navigationOf(project.pipeline);
  if (figure.view) {
    const ParameterSpec view{
        .name = "--view", .kind = ParameterSpec::Kind::Choice, .choices = {viewNames.begin(), viewNames.end()}};
    navigation.view =
        static_cast<View>(std::ranges::find(viewNames, toText(view.checked(*figure.view))) - viewNames.begin());
  }
  std::map<Address, DataPtr> results = Engine(registry).run(
      project.pipeline, {.outputs = outputsToShow(registry, project), .sinks = false}, options.settings, observer);
  const std::optional<ItemPlace> item =
      itemShown(registry, project, [&](const Address& output) { return results[output]; }, navigation.item);
  ItemPicker picker(navigation.item);
  for (const Address& output : outputsToShow(registry, project)) {
    results[output] = picker(results[output], observer);
  }
  const std::vector<Shown> layers = shownOf(
      registry, project, [&](const Address& output) { return results[output]; },
      [&](const Address& output) -> PicturePtr {
        const auto* image = dataAs<Image>(results[output]);
        return image == nullptr ? nullptr : std::make_shared<Picture>(*image);
      },
      item);
  const auto application = startApplication(false);
  savePng(drawFigure(layers, navigation, {figure.size[0], figure.size[1]}), figure.picture, options.force);
}

}  // namespace
}  // namespace voxloom::gui

const voxloom::cli::Desktop voxloomDesktop{.showWindow = voxloom::gui::showWindow, .render = voxloom::gui::render};
