#include "gui/viewer/solid_views.h"

#include "gui/model/session.h"

namespace voxloom::gui {

SolidViews::~SolidViews() {
  worker_.post("close", [this] { renderers_.clear(); });
}

SolidViews::Frame SolidViews::frame(int slot, const Pane& pane, const Navigation& navigation, QSize pixels) {
  const Request request{.layers = pane.stack.layers,
                        .camera = {.frame = navigation.frame, .orbit = navigation.orbit, .zoom3d = navigation.zoom3d},
                        .pixels = pixels};
  if (std::exchange(slots_[slot].wanted, request) != request) {
    worker_.post(std::to_string(slot), [this, slot, request, stack = pane.stack] {
      Frame made;
      try {
        made.image = renderers_[slot].render(stack, request.camera, request.pixels);
      } catch (const std::exception& error) {
        made.problem = sentence(error.what());
      }
      QMetaObject::invokeMethod(this, [this, slot, request, made] {
        slots_[slot].drawn = request;
        slots_[slot].frame = made;
        emit ready();
      });
    });
  }
  return slots_[slot].frame;
}

void SolidViews::exportFigure(const std::vector<Shown>& layers, const Navigation& navigation, QSize size, double ratio,
                              const std::filesystem::path& file) {
  worker_.post(file.string(), [=, this] {
    try {
      savePng(drawFigure(layers, navigation, size, ratio), file, true);
      emit exported(tr("Saved %1").arg(qt(file.string())), false);
    } catch (const std::exception& error) {
      emit exported(sentence(error.what()), true);
    }
  });
}

bool SolidViews::isBusy() const {
  return std::ranges::any_of(slots_, [](const auto& slot) { return slot.second.wanted != slot.second.drawn; });
}

}  // namespace voxloom::gui
