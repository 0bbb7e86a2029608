#include "tests/gui/driver.h"

#include <QComboBox>
#include <QDialogButtonBox>
#include <QFileDialog>
#include <QMimeData>
#include <QPushButton>
#include <QScrollArea>
#include <QTest>

#include "tests/gui/display.h"
#include "tests/gui/stranger.h"

namespace voxloom::test {

Driver::Driver() {
  startDesktop();
  answerer_ = std::make_unique<QTimer>();
  answerer_->callOnTimeout([this] { answerDialog(); });
  answerer_->start(20);
  openWindow(registryWithStranger());
}

Driver::~Driver() {
  strangerHolds() = false;
  EXPECT_TRUE(answers_.empty()) << "a dialog did not come";
}

void Driver::openWindow(const Registry& registry) {
  window.reset();
  window = std::make_unique<gui::MainWindow>(registry, RunSettings{.device = Device::cpu(), .threads = 2});
  window->show();
  settle();
}

Image Driver::result(const std::string& output) {
  return Ports{{output, session().runner().result(Address::parse(output))}}.image(output);
}

std::string Driver::parameter(const std::string& node, const std::string& name) {
  const Parameters& given = pipeline().node(node).parameters;
  return given.contains(name) ? toText(given.at(name)) : "default";
}

bool Driver::isVisible(const QString& name) {
  return std::ranges::any_of(window->findChildren<QWidget*>(name), &QWidget::isVisible);
}

QWidget& Driver::findWidget(const QString& name) {
  for (QWidget* widget : window->findChildren<QWidget*>(name)) {
    if (widget->isVisible()) {
      for (QWidget* parent = widget->parentWidget(); parent != nullptr; parent = parent->parentWidget()) {
        if (auto* area = qobject_cast<QScrollArea*>(parent)) {
          area->ensureWidgetVisible(widget);
        }
      }
      return *widget;
    }
  }
  throw Error("no visible widget is named " + name.toStdString());
}

void Driver::waitUntil(const std::function<bool()>& condition) {
  if (!QTest::qWaitFor(condition, 60'000)) {
    throw Error("it never came true");
  }
}

void Driver::settle() {
  if (window->isVisible() && !window->isActiveWindow()) {
    waitUntil([&] { return window->windowHandle()->isExposed(); });
    window->activateWindow();  // there is no window manager to do it
    waitUntil([&] { return window->isActiveWindow(); });
  }
  int quietTurns = 0;
  waitUntil([&] {
    const bool busy = (session().isBusy() && !strangerHolds()) || window->findChild<gui::Canvas*>()->isBusy();
    quietTurns = busy ? 0 : quietTurns + 1;
    return quietTurns > 4;
  });
}

void Driver::press(QWidget& widget, QPoint at, Qt::MouseButton button, Qt::KeyboardModifiers keys) {
  move(widget, at);
  QTest::mousePress(window->windowHandle(), button, keys, widget.mapTo(window.get(), at));
}

void Driver::move(QWidget& widget, QPoint to) {
  QTest::mouseMove(window->windowHandle(), widget.mapTo(window.get(), to));
}

void Driver::release(QWidget& widget, QPoint at, Qt::MouseButton button, Qt::KeyboardModifiers keys) {
  QTest::mouseRelease(window->windowHandle(), button, keys, widget.mapTo(window.get(), at));
  settle();
}

void Driver::click(QWidget& widget, QPoint at, Qt::MouseButton button, Qt::KeyboardModifiers keys) {
  press(widget, at, button, keys);
  release(widget, at, button, keys);
}

void Driver::click(const QString& name) {
  QWidget& widget = find(name);
  click(widget, widget.inherits("QCheckBox") ? QPoint(6, widget.height() / 2) : widget.rect().center());
}

void Driver::doubleClick(QWidget& widget, QPoint at) {
  move(widget, at);
  QTest::mouseDClick(window->windowHandle(), Qt::LeftButton, {}, widget.mapTo(window.get(), at));
  settle();
}

void Driver::drag(QWidget& widget, QPoint from, QPoint to, Qt::MouseButton button) {
  press(widget, from, button);
  for (const double share : {0.3, 0.6, 1.0}) {
    move(widget, from + (to - from) * share);
  }
  release(widget, to, button);
}

void Driver::wheel(QWidget& widget, QPoint at, int notches, Qt::KeyboardModifiers keys) {
  QTest::wheelEvent(window->windowHandle(), widget.mapTo(window.get(), at), {0, 120 * notches}, {}, keys);
  settle();
}

void Driver::keys(const char* sequence) {
  const QKeyCombination combination = QKeySequence(sequence)[0];
  QTest::keyClick(window->windowHandle(), combination.key(), combination.keyboardModifiers());
  settle();
}

void Driver::type(const QString& text) {
  for (const char letter : text.toStdString()) {
    QTest::keyClick(window->windowHandle(), letter);
  }
}

void Driver::enter(const QString& field, const QString& text) {
  click(field);
  keys("Ctrl+A");
  keys("Del");
  type(text);
  keys("Return");
}

void Driver::pick(const QString& comboBox, const QString& item) {
  auto& box = find<QComboBox>(comboBox);
  const int row = box.findText(item);
  ASSERT_GE(row, 0) << item.toStdString();
  QTest::mouseClick(window->windowHandle(), Qt::LeftButton, {}, box.mapTo(window.get(), box.rect().center()));
  QAbstractItemView* list = box.view();
  waitUntil([&] { return list->isVisible(); });
  while (list->currentIndex().row() != row) {
    QTest::keyClick(list, list->currentIndex().row() < row ? Qt::Key_Down : Qt::Key_Up);
  }
  QTest::keyClick(list, Qt::Key_Return);
  settle();
}

void Driver::drop(const std::vector<fs::path>& files, QWidget* onto) {
  QList<QUrl> urls;
  std::ranges::for_each(files, [&](const fs::path& file) { urls << QUrl::fromLocalFile(file.c_str()); });
  QMimeData carried;
  carried.setUrls(urls);
  const QPointF at = onto == nullptr ? window->rect().center() : onto->mapTo(window.get(), onto->rect().center());
  QDragEnterEvent entering(at, Qt::CopyAction | Qt::MoveAction, &carried, Qt::LeftButton, {});
  QDropEvent dropping(at, Qt::CopyAction | Qt::MoveAction, &carried, Qt::LeftButton, {});
  QApplication::sendEvent(window->windowHandle(), &entering);
  QApplication::sendEvent(window->windowHandle(), &dropping);
  EXPECT_EQ(dropping.dropAction(), Qt::CopyAction);
  settle();
  settle();  // it may have asked a question
}

void Driver::addFilter(const QString& search) {
  keys("Ctrl+F");
  type(search);
  keys("Return");
}

void Driver::willAnswer(QMessageBox::ButtonRole role) {
  answers_.emplace_back([role](QWidget& dialog) {
    const auto& box = dynamic_cast<QMessageBox&>(dialog);
    for (QAbstractButton* button : box.buttons()) {
      if (box.buttonRole(button) == role) {
        QTest::mouseClick(button, Qt::LeftButton);
      }
    }
  });
}

void Driver::willName(const fs::path& file) {
  answers_.emplace_back([file](QWidget& dialog) {
    auto* field = dialog.findChild<QLineEdit*>("fileNameEdit");
    dialog.findChild<QAbstractItemView*>("listView")->clearSelection();  // as typing would
    field->setText(file.c_str());
    QTest::mouseClick(dialog.findChild<QDialogButtonBox*>()->button(QDialogButtonBox::Save), Qt::LeftButton);
  });
}

void Driver::answerDialog() {
  auto* dialog = qobject_cast<QDialog*>(QApplication::activeModalWidget());
  if (dialog != nullptr && answers_.empty()) {
    ADD_FAILURE() << "an unexpected dialog: " << dialog->windowTitle().toStdString();
    dialog->reject();
  } else if (dialog != nullptr) {
    const auto answer = answers_.front();
    answers_.pop_front();
    // Outside the timer's own call, so that it can also see a dialog that the answer raises.
    QMetaObject::invokeMethod(dialog, [answer, dialog] { answer(*dialog); }, Qt::QueuedConnection);
  }
}

QPoint Driver::pixelOfNode(const std::string& node) {
  return graph().mapFromScene(graph().item(node)->pos() + QPointF(100, 12));
}

QPoint Driver::pixelOfPort(const std::string& address, bool isOutput) {
  const gui::Port port{.address = Address::parse(address), .isOutput = isOutput};
  return graph().mapFromScene(graph().item(port.address.node)->placeOf(port));
}

void Driver::wire(const std::string& output, const std::string& input) {
  drag(*graph().viewport(), pixelOfPort(output, true), pixelOfPort(input, false));
}

QPoint Driver::pixelOf(const gui::Point& index, int pane) {
  const gui::Pane& view = canvas().panes().at(pane);
  return view.rect.topLeft() + view.plane(session().navigation()).pixelOf(index).toPoint();
}

QImage Driver::screenshot(QWidget& widget) {
  QApplication::sync();
  QImage whole = window->screen()->grabWindow(window->winId()).toImage().scaled(window->size());
  whole.setDevicePixelRatio(1);
  return whole.copy({widget.mapTo(window.get(), QPoint()), widget.size()});
}

void Driver::dropImage(const Image& image, const std::string& name) {
  save(image, folder / name);
  drop({folder / name});
}

Image imageFrom(const ImageInfo& info, const std::function<double(const gui::Point&)>& value) {
  std::vector<double> values(info.voxels());
  for (Index i = 0; i < info.voxels(); ++i) {
    values[i] = value(gui::pointOf(
        Vector3<Index>{i % info.size[0], i / info.size[0] % info.size[1], i / info.size[0] / info.size[1]}));
  }
  return imageOf(info, values);
}

}  // namespace voxloom::test
