#include "gui/app/main_window.h"

#include <QApplication>
#include <QClipboard>
#include <QCloseEvent>
#include <QDockWidget>
#include <QFileInfo>
#include <QMessageBox>
#include <QMimeData>
#include <QPushButton>
#include <QScreen>
#include <QSettings>
#include <QStatusBar>

#include "framework/graph/pipeline_file.h"
#include "gui/app/welcome.h"
#include "gui/model/command_line.h"
#include "gui/panels/layer_panel.h"
#include "gui/panels/node_panel.h"
#include "gui/panels/probe_panel.h"
#include "gui/panels/table_panel.h"
#include "gui/widgets/controls.h"
#include "gui/widgets/theme.h"

namespace voxloom::gui {

namespace fs = std::filesystem;

MainWindow::MainWindow(const Registry& registry, const RunSettings& settings)
    : SessionOwner{Session(registry, settings)},
      recovery_(session_),
      pages_(new QStackedWidget),
      splitter_(new QSplitter(Qt::Vertical)),
      viewerBar_(new QToolBar),
      canvas_(new Canvas(session_)),
      frames_(new FrameBar(session_, &Navigation::frame)),
      items_(new FrameBar(session_, &Navigation::item)),
      graph_(new GraphView(session_)),
      palette_(new Palette(session_)) {
  applyTheme(QSettings().value("light").toBool() ? Theme::Light : Theme::Dark);
  auto* welcome = new Welcome;
  pages_->addWidget(welcome);
  pages_->addWidget(makeWorkspace());
  setCentralWidget(pages_);
  setAcceptDrops(true);
  resize(QSize(1500, 940).boundedTo(screen()->availableSize()));
  addPanels();
  addCommands();
  toast_ = new Toast(pages_);

  connect(welcome, &Welcome::openWanted, this, [this] { open(askToOpen(this, session_.registry(), anyType)); });
  connect(welcome, &Welcome::fileChosen, this, [this](const QString& file) { open({file.toStdString()}); });
  connect(welcome, &Welcome::exampleChosen, this, [this](const QString& file) { openExample(file.toStdString()); });
  connect(graph_, &GraphView::filterWanted, palette_, &Palette::focusSearch);
  connect(canvas_, &Canvas::described, statusBar(), [this](const QString& text) { statusBar()->showMessage(text); });
  connect(&session_, &Session::notice, toast_, &Toast::say);
  connect(&session_, &Session::projectChanged, toast_, &QWidget::hide);
  connect(&session_, &Session::projectChanged, this, &MainWindow::refresh);
  connect(&session_.document().history(), &QUndoStack::cleanChanged, this, &MainWindow::refresh);

  const QSettings stored;
  restoreGeometry(stored.value("geometry").toByteArray());
  restoreState(stored.value("panels").toByteArray());
  splitter_->restoreState(stored.value("splitter").toByteArray());
  refresh();
}

/// Widgets that lose the focus as they go must not edit, or be told of, anything.
MainWindow::~MainWindow() {
  session_.document().history().blockSignals(true);
  session_.blockSignals(true);
  for (QObject* child : findChildren<QLineEdit*>()) {
    child->blockSignals(true);
  }
  graph_->scene()->blockSignals(true);
}

QWidget* MainWindow::makeWorkspace() {
  auto* viewer = new QWidget;
  auto* layout = new QVBoxLayout(viewer);
  layout->setContentsMargins({});
  layout->setSpacing(0);
  layout->addWidget(viewerBar_);
  layout->addWidget(canvas_, 1);
  layout->addWidget(frames_);
  layout->addWidget(items_);
  splitter_->addWidget(viewer);
  splitter_->addWidget(graph_);
  splitter_->setSizes({6400, 3600});
  splitter_->setHandleWidth(4);
  return splitter_;
}

void MainWindow::addPanels() {
  const auto add = [this](Qt::DockWidgetArea area, const QString& title, QWidget* panel) {
    auto* dock = new QDockWidget(title);
    dock->setObjectName(title);
    dock->setWidget(panel);
    dock->setFeatures(QDockWidget::DockWidgetMovable | QDockWidget::DockWidgetFloatable);
    dock->toggleViewAction()->setEnabled(true);
    addDockWidget(area, dock);
    return dock;
  };
  auto* tablePanel = new TablePanel(session_);
  QDockWidget* filters = add(Qt::LeftDockWidgetArea, tr("Filters"), palette_);
  QDockWidget* layers = add(Qt::LeftDockWidgetArea, tr("Layers"), new LayerPanel(session_));
  QDockWidget* node = add(Qt::RightDockWidgetArea, tr("Node"), new NodePanel(session_));
  QDockWidget* probe = add(Qt::RightDockWidgetArea, tr("Probe"), new ProbePanel(session_));
  QDockWidget* table = add(Qt::RightDockWidgetArea, tr("Table"), tablePanel);
  tabifyDockWidget(probe, table);
  probe->raise();
  resizeDocks({filters, node}, {260, 340}, Qt::Horizontal);
  resizeDocks({filters, layers, node, probe}, {370, 540, 600, 310}, Qt::Vertical);
  connect(tablePanel, &TablePanel::hasTableChanged, this,
          [probe, table](bool hasTable) { (hasTable ? table : probe)->raise(); });
}

void MainWindow::refresh() {
  const Document& document = session_.document();
  const QString untitled = document.pipeline().title.empty() ? tr("Untitled") : qt(document.pipeline().title);
  setWindowTitle((document.file().empty() ? untitled : qt(document.file().filename().string())) + "[*] - Voxloom");
  setWindowModified(document.isModified());
  pages_->setCurrentIndex(document.pipeline().nodes.empty() ? 0 : 1);
}

void MainWindow::start(const std::vector<fs::path>& files) {
  open(files);
  const QString copy = Recovery::abandoned();
  if (copy.isEmpty()) {
    return;
  }
  QMessageBox question(QMessageBox::Question, tr("Recover unsaved work"),
                       tr("Voxloom ended with unsaved work, from %1.")
                           .arg(QLocale().toString(QFileInfo(copy).lastModified(), QLocale::ShortFormat)),
                       QMessageBox::Discard, this);
  QPushButton* recover = question.addButton(tr("Recover"), QMessageBox::AcceptRole);
  question.addButton(tr("Later"), QMessageBox::RejectRole);
  question.setDefaultButton(recover);
  if (question.exec() == QMessageBox::Discard) {
    Recovery::discard(copy);
  } else if (question.clickedButton() == recover) {
    session_.attempt([&] { recovery_.recover(copy); });
  }
}

void MainWindow::open(const std::vector<fs::path>& files) {
  std::vector<fs::path> others = files;
  std::erase_if(others, isPipelineFile);
  // Images often come with a .json of their own, which is no pipeline.
  const auto file = std::ranges::find_if(files, isPipelineFile);
  std::optional<Pipeline> pipeline;
  if (file != files.end() && others.empty()) {
    session_.attempt([&] { pipeline = loadPipeline(fs::absolute(*file)); });
  }
  if (pipeline && mayDiscard()) {
    session_.open(*pipeline, fs::absolute(*file));
    Welcome::remember(*file);
  }
  if (!others.empty()) {
    session_.addFiles(others);
    std::ranges::for_each(others, Welcome::remember);
  }
  if (file != files.end() && files.size() > 1) {
    toast_->say(tr("A .json file is opened as a pipeline only when it comes alone."), false);
  }
}

void MainWindow::openExample(const fs::path& file) {
  if (!mayDiscard()) {
    return;
  }
  session_.attempt([&] {
    Pipeline pipeline = loadPipeline(file);
    pipeline.folder.clear();  // its results belong wherever the user saves it
    session_.open(pipeline, {});
    std::vector<std::string> shown;
    std::ranges::transform(session_.project().layers, std::back_inserter(shown),
                           [](const Layer& layer) { return layer.source.node; });
    session_.runner().apply(shown);
  });
}

void MainWindow::commitTyping() {
  if (auto* field = qobject_cast<QLineEdit*>(QApplication::focusWidget()); field != nullptr && field->isModified()) {
    field->clearFocus();
  }
}

bool MainWindow::mayDiscard() {
  commitTyping();
  if (session_.runner().owesWork() &&
      QMessageBox::warning(this, tr("Unfinished work"),
                           tr("A filter is still running, or a file is still to be saved. Give that up?"),
                           QMessageBox::Discard | QMessageBox::Cancel, QMessageBox::Cancel) != QMessageBox::Discard) {
    return false;
  }
  if (!session_.document().isModified() || (session_.pipeline().nodes.empty() && session_.document().file().empty())) {
    return true;
  }
  const auto answer =
      QMessageBox::warning(this, tr("Unsaved work"), tr("Save the changes to this pipeline?"),
                           QMessageBox::Save | QMessageBox::Discard | QMessageBox::Cancel, QMessageBox::Save);
  return answer == QMessageBox::Discard || (answer == QMessageBox::Save && save(false));
}

bool MainWindow::save(bool askForName) {
  Document& document = session_.document();
  std::optional<fs::path> file = document.file();
  if (askForName || document.file().empty()) {
    file =
        askToSave(this, tr("Save the pipeline"),
                  document.file().empty() ? "pipeline.json" : qt(document.file().string()), {tr("Pipelines (*.json)")});
  }
  return file && session_.attempt([&] {
    if (!isPipelineFile(*file)) {
      throw Error("a pipeline's name must end in .json");
    }
    document.save(*file, session_.navigation());
    Welcome::remember(*file);
  });
}

void MainWindow::exportFigure() {
  if (const auto file = askToSave(this, tr("Export a figure"), "figure.png", {tr("PNG (*.png)")})) {
    canvas_->exportFigure(*file);
  }
}

void MainWindow::copyCommandLine() {
  session_.attempt([this] {
    const Document& document = session_.document();
    if (session_.selected().empty() && (document.file().empty() || document.isModified())) {
      throw Error(
          "select a node to copy the commands that compute it, or save the pipeline to copy the one that runs it all");
    }
    const std::string text =
        session_.selected().empty()
            ? commandLineFor(document.file(), session_.settings())
            : commandLineFor(session_.registry(),
                             {.pipeline = document.runnable(), .layers = document.project().layers},
                             session_.selected(), session_.settings(),
                             [this](const Address& output) { return session_.runner().whole(output); });
    QApplication::clipboard()->setText(qt(text));
    toast_->say(tr("Copied:\n") + qt(text).trimmed().left(1000), false);
  });
}

void MainWindow::closeEvent(QCloseEvent* event) {
  event->setAccepted(mayDiscard());
  QSettings stored;
  stored.setValue("geometry", saveGeometry());
  stored.setValue("panels", saveState());
  stored.setValue("splitter", splitter_->saveState());
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
  if (std::ranges::any_of(event->mimeData()->urls(), &QUrl::isLocalFile) ||
      event->mimeData()->hasFormat(filterMimeType)) {
    event->setDropAction(Qt::CopyAction);  // a move would have the file manager delete the file
    event->accept();
  }
}

void MainWindow::dropEvent(QDropEvent* event) {
  event->setDropAction(Qt::CopyAction);
  event->accept();
  if (event->mimeData()->hasFormat(filterMimeType)) {
    session_.addFilter(event->mimeData()->data(filterMimeType).toStdString());
    return;
  }
  std::vector<fs::path> files;
  for (const QUrl& url : event->mimeData()->urls()) {
    if (url.isLocalFile()) {
      files.emplace_back(url.toLocalFile().toStdString());
    }
  }
  // Later, since opening may ask a question, and the program that the files came from is waiting.
  QMetaObject::invokeMethod(this, [this, files] { open(files); }, Qt::QueuedConnection);
}

}  // namespace voxloom::gui
