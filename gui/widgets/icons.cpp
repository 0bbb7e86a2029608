#include <QApplication>
#include <QIconEngine>
#include <QPainter>
#include <QPalette>
#include <QSvgRenderer>
#include <map>

#include "gui/widgets/theme.h"

namespace voxloom::gui {
namespace {

/// Strokes on a square of 24.
const char* pathOf(std::string_view name) {
  static const std::map<std::string_view, const char*> paths{
      {"app", "M4 8h16M4 16h7m4 0h5M8 4v2m0 4v10M16 4v4m0 0v6m0 4v2M11 16h4"},
      {"new", "M6 3h8l5 5v13H6zM14 3v5h5"},
      {"open", "M3 19V5h6l2 3h8v3M3 19l3-8h16l-3 8z"},
      {"save", "M12 4v11m-4.5-4.5L12 15l4.5-4.5M4 16v4h16v-4"},
      {"undo", "M8 5L4 9l4 4M4 9h10a5.5 5.5 0 010 11H9"},
      {"redo", "M16 5l4 4-4 4m4-4H10a5.5 5.5 0 000 11h5"},
      {"run", "M7 4l13 8-13 8z"},
      {"pause", "M8 5v14M16 5v14"},
      {"stop", "M6 6h12v12H6z"},
      {"tidy", "M3 9h6v6H3zM15 3h6v6h-6zM15 15h6v6h-6zM9 12h3m3-6h-3v12h3"},
      {"fit", "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5"},
      {"figure", "M3 5h18v14H3zM3 16l5-5 5 5 3-3 5 5M16 9h.1"},
      {"command", "M4 7l5 5-5 5M12 18h8"},
      {"crosshair", "M12 3v6m0 6v6M3 12h6m6 0h6"},
      {"contrast", "M12 4a8 8 0 100 16 8 8 0 000-16v16M15 5v14M17.5 7v10"},
      {"draw", "M4 20l1-5L16 4l4 4L9 19zM14 6l4 4"},
      {"slices", "M2 6h20v12H2zM8.7 6v12M15.3 6v12"},
      {"all", "M4 4h16v16H4zM12 4v16M4 12h16"},
      {"axial", "M2 16l6-8h14l-6 8z"},
      {"coronal", "M5 5h14v14H5z"},
      {"sagittal", "M8 8l8-6v14l-8 6z"},
      {"3d", "M12 3l8 4.5v9L12 21l-8-4.5v-9zM4 7.5l8 4.5 8-4.5M12 12v9"},
      {"side-by-side", "M3 6h7v12H3zM14 6h7v12h-7z"},
      {"blink", "M4 4h11v11H4zM9 18v2h11V9h-2"},
      {"shown", "M2 12c5-9 15-9 20 0-5 9-15 9-20 0zM12 9.5a2.5 2.5 0 100 5 2.5 2.5 0 000-5"},
      {"hidden", "M3 10c5 7 13 7 18 0M6.5 13.5L4.5 17M12 15.5V19M17.5 13.5l2 3.5"},
      {"reset", "M5 4v5h5M5 9a7.5 7.5 0 11-.3 5"},
      {"add", "M12 5v14M5 12h14"},
      {"remove", "M5 12h14"},
      {"up", "M6 15l6-6 6 6"},
      {"down", "M6 9l6 6 6-6"},
      {"close", "M6 6l12 12M18 6L6 18"}};
  return paths.at(name);
}

class StrokeIcon : public QIconEngine {
 public:
  explicit StrokeIcon(const char* path) : path_(path) {}

  void paint(QPainter* painter, const QRect& rect, QIcon::Mode mode, QIcon::State /*state*/) override {
    const QColor colour =
        QApplication::palette().color(mode == QIcon::Disabled ? QPalette::Disabled : QPalette::Active, QPalette::Text);
    const QString svg = R"(<svg viewBox="0 0 24 24"><path d="%1" fill="none" stroke="%2" stroke-width="1.7"
                           stroke-linecap="round" stroke-linejoin="round"/></svg>)";
    QSvgRenderer(svg.arg(path_, colour.name()).toUtf8()).render(painter, rect);
  }

  QPixmap pixmap(const QSize& size, QIcon::Mode mode, QIcon::State state) override {
    QPixmap& made = made_[{size.width(), mode, QApplication::palette().text().color().rgb()}];
    if (made.size() != size) {
      made = QPixmap(size);
      made.fill(Qt::transparent);
      QPainter painter(&made);
      paint(&painter, made.rect(), mode, state);
    }
    return made;
  }

  [[nodiscard]] QIconEngine* clone() const override { return new StrokeIcon(path_); }

 private:
  const char* path_;
  std::map<std::tuple<int, QIcon::Mode, QRgb>, QPixmap> made_;
};

}  // namespace

QIcon icon(std::string_view name) { return QIcon(new StrokeIcon(pathOf(name))); }

}  // namespace voxloom::gui
