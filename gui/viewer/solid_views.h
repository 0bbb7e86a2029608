#pragma once

#include <QObject>

#include "gui/model/worker.h"
#include "gui/render/figure.h"
#include "gui/render/volume_renderer.h"

namespace voxloom::gui {

/// Renders 3-D panes and exported figures on a thread that holds all of VTK and its OpenGL context.
class SolidViews : public QObject {
  Q_OBJECT

 public:
  struct Frame {
    QImage image;
    /// Why there is no image.
    QString problem;
  };

  SolidViews() = default;
  ~SolidViews() override;

  /// The last frame of that pane. If it is not of this request, `ready` follows.
  Frame frame(int slot, const Pane& pane, const Navigation& navigation, QSize pixels);
  /// Ends with `exported`.
  void exportFigure(const std::vector<Shown>& layers, const Navigation& navigation, QSize size, double ratio,
                    const std::filesystem::path& file);
  [[nodiscard]] bool isBusy() const;

 signals:
  void ready();
  void exported(const QString& message, bool failed);

 private:
  struct Request {
    std::vector<Shown> layers;
    Navigation camera;
    QSize pixels;

    bool operator==(const Request&) const = default;
  };

  struct Slot {
    std::optional<Request> wanted;
    std::optional<Request> drawn;
    Frame frame;
  };

  std::map<int, Slot> slots_;
  /// The worker's.
  std::map<int, VolumeRenderer> renderers_;
  Worker worker_;
};

}  // namespace voxloom::gui
