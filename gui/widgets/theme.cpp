#include "gui/widgets/theme.h"

#include <QApplication>
#include <QPalette>
#include <QStyleFactory>

namespace voxloom::gui {
namespace {

bool isDark() { return QApplication::palette().window().color().lightness() < 128; }

constexpr const char* styleSheet = R"(
  QMainWindow::separator, QSplitter::handle { background: palette(mid); width: 1px; height: 1px; }
  QDockWidget { font-weight: bold; }
  QDockWidget::title { background: palette(window); padding: 6px 8px; }
  QToolBar { border: none; spacing: 2px; padding: 2px 4px; }
  QStatusBar::item, QScrollArea, QGraphicsView, QTreeView, QListView, QTableView { border: none; }
  QTreeView::item, QListView::item { padding: 3px; }
  QListView::indicator:unchecked, QCheckBox::indicator:unchecked { width: 11px; height: 11px; border: 1px solid palette(placeholder-text); }
  QToolTip { color: palette(text); background: palette(base); border: 1px solid palette(mid); padding: 4px; }
)";

}  // namespace

void applyTheme(Theme theme) {
  struct Shades {
    QPalette::ColorRole role;
    QRgb dark;
    QRgb light;
  };
  const std::array<Shades, 16> shades{{{QPalette::Window, 0x24272c, 0xf1f2f4},
                                       {QPalette::Base, 0x1a1c20, 0xffffff},
                                       {QPalette::AlternateBase, 0x202328, 0xf6f7f9},
                                       {QPalette::Button, 0x32363d, 0xfafafb},
                                       {QPalette::Light, 0x4a505a, 0xffffff},
                                       {QPalette::Midlight, 0x3a3f47, 0xe6e8eb},
                                       {QPalette::Mid, 0x3a3f47, 0xcfd3d9},
                                       {QPalette::Dark, 0x121316, 0xa8adb5},
                                       {QPalette::WindowText, 0xe2e4e8, 0x1d2025},
                                       {QPalette::Text, 0xe2e4e8, 0x1d2025},
                                       {QPalette::ButtonText, 0xe2e4e8, 0x1d2025},
                                       {QPalette::PlaceholderText, 0x979da8, 0x666d78},
                                       {QPalette::Highlight, 0x2f7fd6, 0x2b74c9},
                                       {QPalette::Accent, 0x2f7fd6, 0x2b74c9},
                                       {QPalette::HighlightedText, 0xffffff, 0xffffff},
                                       {QPalette::Link, 0x6cb2ff, 0x1a5fb4}}};
  QPalette palette;
  for (const auto& [role, dark, light] : shades) {
    palette.setColor(role, theme == Theme::Dark ? dark : light);
  }
  for (const QPalette::ColorRole role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText}) {
    palette.setColor(QPalette::Disabled, role, theme == Theme::Dark ? 0x666c76 : 0xa3a8b0);
  }
  QApplication::setStyle(QStyleFactory::create("Fusion"));
  QApplication::setPalette(palette);
  qApp->setStyleSheet(styleSheet);
}

QColor errorColour() { return isDark() ? QColor(0xff7b72) : QColor(0xc4261d); }
QColor warningColour() { return isDark() ? QColor(0xe8b34a) : QColor(0x94600a); }
QColor quietColour() { return QApplication::palette().placeholderText().color(); }

QColor colourOfName(std::string_view name) {
  int hue = 110;  // which makes images blue
  for (const char letter : name) {
    hue = (hue * 31 + static_cast<unsigned char>(letter)) % 360;
  }
  return QColor::fromHsv(hue, isDark() ? 130 : 190, isDark() ? 230 : 180);
}

}  // namespace voxloom::gui
