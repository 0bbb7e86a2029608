#pragma once

#include <QMessageBox>

#include "gui/app/main_window.h"
#include "tests/support/support.h"

namespace voxloom::test {

/// The real window on a virtual display, worked as a user would: events enter at the window, and Qt routes them.
class Driver : public testing::Test {
 public:
  Driver();
  ~Driver() override;

 protected:
  void openWindow(const Registry& registry);
  gui::Session& session() { return window->session(); }
  const Pipeline& pipeline() { return session().pipeline(); }
  gui::Report report(const std::string& node) { return session().runner().report(node); }
  Image result(const std::string& output);
  std::string parameter(const std::string& node, const std::string& name);

  /// A visible widget, scrolled into sight. Throws if there is none.
  template <class Widget = QWidget>
  Widget& find(const QString& name) {
    return dynamic_cast<Widget&>(findWidget(name));
  }
  bool isVisible(const QString& name);
  gui::Canvas& canvas() { return find<gui::Canvas>("canvas"); }
  gui::GraphView& graph() { return find<gui::GraphView>("graph"); }

  /// Throws if it does not come true.
  static void waitUntil(const std::function<bool()>& condition);
  /// Until all work is done and drawn.
  void settle();

  void press(QWidget& widget, QPoint at, Qt::MouseButton button = Qt::LeftButton, Qt::KeyboardModifiers keys = {});
  void move(QWidget& widget, QPoint to);
  void release(QWidget& widget, QPoint at, Qt::MouseButton button = Qt::LeftButton, Qt::KeyboardModifiers keys = {});
  void click(QWidget& widget, QPoint at, Qt::MouseButton button = Qt::LeftButton, Qt::KeyboardModifiers keys = {});
  void click(const QString& name);
  void doubleClick(QWidget& widget, QPoint at);
  void drag(QWidget& widget, QPoint from, QPoint to, Qt::MouseButton button = Qt::LeftButton);
  void wheel(QWidget& widget, QPoint at, int notches, Qt::KeyboardModifiers keys = {});
  void keys(const char* sequence);
  void type(const QString& text);
  void enter(const QString& field, const QString& text);
  void pick(const QString& comboBox, const QString& item);
  void drop(const std::vector<fs::path>& files, QWidget* onto = nullptr);
  void addFilter(const QString& search);

  /// The next modal dialogs get these answers, in order.
  void willAnswer(QMessageBox::ButtonRole role);
  void willName(const fs::path& file);

  QPoint pixelOfNode(const std::string& node);
  QPoint pixelOfPort(const std::string& address, bool isOutput);
  void clickNode(const std::string& node) { click(*graph().viewport(), pixelOfNode(node)); }
  void wire(const std::string& output, const std::string& input);

  /// On the canvas, for an index of a pane's grid.
  QPoint pixelOf(const gui::Point& index, int pane = 0);
  /// What the X server shows of a widget, in its logical pixels.
  QImage screenshot(QWidget& widget);
  QColor colourAt(const gui::Point& index, int pane = 0) {
    return screenshot(canvas()).pixelColor(pixelOf(index, pane));
  }

  /// Saves the image under that name, and drops it on the window.
  void dropImage(const Image& image, const std::string& name = "image.nrrd");

  TemporaryFolder folder;
  std::unique_ptr<gui::MainWindow> window;

 private:
  QWidget& findWidget(const QString& name);
  void answerDialog();

  std::deque<std::function<void(QWidget&)>> answers_;
  std::unique_ptr<QTimer> answerer_;
};

/// Each voxel's value from its x, y and z.
Image imageFrom(const ImageInfo& info, const std::function<double(const gui::Point&)>& value);

}  // namespace voxloom::test
