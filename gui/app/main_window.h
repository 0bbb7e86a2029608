#pragma once

#include <QMainWindow>
#include <QSplitter>
#include <QStackedWidget>
#include <QToolBar>

#include "gui/app/toast.h"
#include "gui/graph/graph_view.h"
#include "gui/graph/palette.h"
#include "gui/model/recovery.h"
#include "gui/viewer/canvas.h"
#include "gui/viewer/frame_bar.h"

namespace voxloom::gui {

/// A base rather than a member, so that the session outlives the widgets that refer to it.
struct SessionOwner {
  Session session;
};

class MainWindow : private SessionOwner, public QMainWindow {
 public:
  MainWindow(const Registry& registry, const RunSettings& settings);
  ~MainWindow() override;

  Session& session() { return session_; }

  /// Opens the files of the command line, and offers any work that a crash left.
  void start(const std::vector<std::filesystem::path>& files);
  /// A pipeline takes the place of the document; data are added to it.
  void open(const std::vector<std::filesystem::path>& files);

 protected:
  void closeEvent(QCloseEvent* event) override;
  void dragEnterEvent(QDragEnterEvent* event) override;
  void dropEvent(QDropEvent* event) override;

 private:
  class Commands;

  QWidget* makeWorkspace();
  void addPanels();
  void addCommands();
  void refresh();

  void openExample(const std::filesystem::path& file);
  /// Keys and tool buttons take no focus, so a value that is typed but not entered would be passed over.
  static void commitTyping();
  /// These return false if the user backed out, or saving failed.
  bool mayDiscard();
  bool save(bool askForName);
  void exportFigure();
  void copyCommandLine();

  Session& session_ = SessionOwner::session;
  Recovery recovery_;
  QStackedWidget* pages_;
  QSplitter* splitter_;
  QToolBar* viewerBar_;
  Canvas* canvas_;
  FrameBar* frames_;
  FrameBar* items_;
  GraphView* graph_;
  Palette* palette_;
  Toast* toast_ = nullptr;
};

}  // namespace voxloom::gui
