// Every command with its keys: the one table behind the menus, the tool bars and the help.

#include <QDockWidget>
#include <QMenuBar>
#include <QSettings>

#include "gui/app/dialogs.h"
#include "gui/app/main_window.h"
#include "gui/app/welcome.h"
#include "gui/widgets/controls.h"
#include "gui/widgets/node_actions.h"
#include "gui/widgets/theme.h"

namespace voxloom::gui {

class MainWindow::Commands {
 public:
  explicit Commands(MainWindow& window)
      : window_(window), session_(window.session_), mainBar_(window.addToolBar(tr("Tools"))) {
    mainBar_->setObjectName("tools");
    mainBar_->setMovable(false);
    for (QToolBar* bar : {mainBar_, window.viewerBar_}) {
      bar->setIconSize({20, 20});
    }
    addFile();
    addEdit();
    addRun();
    addViews();
    addNavigation();
    addLayers();
    addWindow();
  }

 private:
  struct Command {
    QString text;
    /// Several are parted by "; ".
    const char* keys = "";
    /// With one, it also stands on the current tool bar.
    std::string_view icon;
    std::function<void()> run;
    /// Its keys work only while this has the focus.
    QWidget* scope = nullptr;
    std::function<bool()> isChecked;
    std::function<bool()> isEnabled;
  };

  /// Adds a group of commands to the current menu.
  void add(const std::vector<Command>& commands) {
    for (const Command& command : commands) {
      QAction* action = menu_->addAction(command.text, &window_, [run = command.run] {
        commitTyping();
        run();
      });
      action->setObjectName(action->iconText().remove(u'…'));
      action->setShortcuts(QKeySequence::listFromString(command.keys).mid(0, *command.keys == 0 ? 0 : -1));
      action->setToolTip(action->iconText() + (*command.keys == 0 ? "" : " (" + action->shortcut().toString() + ")"));
      action->setCheckable(command.isChecked != nullptr);
      if (command.scope != nullptr) {
        action->setShortcutContext(Qt::WidgetShortcut);
        command.scope->addAction(action);
      }
      if (!command.icon.empty()) {
        action->setIcon(icon(command.icon));
        bar_->addAction(action);
      }
      follow(action, command);
    }
    menu_->addSeparator();
    if (!commands.front().icon.empty()) {
      bar_->addSeparator();
    }
  }

  void follow(QAction* action, const Command& command) {
    const auto update = [action, isChecked = command.isChecked, isEnabled = command.isEnabled] {
      action->setChecked(isChecked && isChecked());
      action->setEnabled(!isEnabled || isEnabled());
    };
    update();
    connect(action, &QAction::triggered, action, update);
    connect(menu_, &QMenu::aboutToShow, action, update);
    connect(&session_.runner(), &Runner::busyChanged, action, update);
    connect(&session_.document().history(), &QUndoStack::indexChanged, action, update);
    for (const auto changed :
         {&Session::projectChanged, &Session::navigated, &Session::selectionChanged, &Session::modeChanged}) {
      connect(&session_, changed, action, update);
    }
  }

  void beginMenu(const QString& title, QToolBar* bar) {
    menu_ = window_.menuBar()->addMenu(title);
    bar_ = bar;
  }

  void addFile() {
    MainWindow& window = window_;
    Session& session = session_;
    const auto hasLayer = [&session] { return session.activeLayer() != nullptr; };
    beginMenu(tr("&File"), mainBar_);
    add({{tr("&New"), "Ctrl+N", "new",
          [&] {
            if (window.mayDiscard()) {
              window.session_.open({}, {});
            }
          }},
         {tr("&Open…"), "Ctrl+O", "open", [&] { window.open(askToOpen(&window, session.registry(), anyType)); }},
         {tr("Open &Folder…"), "Ctrl+Shift+O", "", [&] { window.open(askForFolder(&window)); }},
         {tr("&Save"), "Ctrl+S", "save", [&] { window.save(false); }},
         {tr("Save &As…"), "Ctrl+Shift+S", "", [&] { window.save(true); }}});
    QMenu* recent = menu_->addMenu(tr("Open &Recent"));
    connect(recent, &QMenu::aboutToShow, recent, [recent, &window] {
      recent->clear();
      for (const QString& file : Welcome::recentFiles()) {
        recent->addAction(QString(file).replace("&", "&&"), [file, &window] { window.open({file.toStdString()}); });
      }
    });
    add({{tr("Export &Figure…"), "Ctrl+Shift+E", "figure", [&] { window.exportFigure(); }, nullptr, {}, hasLayer},
         {tr("Save &Layer's Data…"),
          "Ctrl+E",
          "",
          [&] { saveOutput(session, &window, Address(session.activeLayer()->source)); },
          nullptr,
          {},
          hasLayer},
         {tr("&Copy Command Line"), "Ctrl+Shift+C", "command", [&] { window.copyCommandLine(); }}});
    add({{tr("&Quit"), "Ctrl+Q", "", [&] { window.close(); }}});
  }

  void addEdit() {
    GraphView* graph = window_.graph_;
    QUndoStack& history = session_.document().history();
    beginMenu(tr("&Edit"), mainBar_);
    add({{tr("&Undo"), "Ctrl+Z", "undo", [&] { history.undo(); }, nullptr, {}, [&] { return history.canUndo(); }},
         {tr("&Redo"),
          "Ctrl+Shift+Z; Ctrl+Y",
          "redo",
          [&] { history.redo(); },
          nullptr,
          {},
          [&] { return history.canRedo(); }}});
    add({{tr("Add &Filter"), "Ctrl+F", "", [palette = window_.palette_] { palette->focusSearch(); }}});
    add({{tr("Cu&t"), "Ctrl+X", "",
          [graph] {
            graph->copy();
            graph->removeSelected();
          },
          graph},
         {tr("&Copy"), "Ctrl+C", "", [graph] { graph->copy(); }, graph},
         {tr("&Paste"), "Ctrl+V", "", [graph] { graph->paste(); }, graph},
         {tr("&Delete"), "Del; Backspace", "", [graph] { graph->removeSelected(); }, graph},
         {tr("Select &All"), "Ctrl+A", "", [graph] { graph->selectAll(); }, graph},
         {tr("&Bypass"), "Ctrl+B", "", [graph] { graph->toggleBypass(); }, graph}});
    add({{tr("Tidy the &Graph"), "Ctrl+L", "tidy", [graph] { graph->tidy(); }},
         {tr("Fit the Graph"), "Home", "", [graph] { graph->fitAll(); }, graph}});
  }

  void addRun() {
    MainWindow& window = window_;
    Session& session = session_;
    const auto runAll = [&] {
      std::vector<std::string> nodes;
      std::ranges::transform(session.pipeline().nodes, std::back_inserter(nodes), &Node::name);
      applyNodes(session, &window, nodes);
    };
    beginMenu(tr("&Run"), mainBar_);
    add({{tr("Run &Everything"), "F5", "run", runAll},
         {tr("&Apply the Selected Node"),
          "Ctrl+Return",
          "",
          [&] { applyNodes(session, &window, {session.selected()}); },
          nullptr,
          {},
          [&] { return !session.selected().empty(); }},
         {tr("&Cancel"),
          "Shift+F5",
          "stop",
          [&] { session.runner().cancel(); },
          nullptr,
          {},
          [&] { return session.runner().isBusy(); }}});
    const auto device = [&](const QString& text, DeviceRequest request) {
      return Command{.text = text,
                     .run = [&session, request] { session.setDevice(request); },
                     .isChecked =
                         [&session, request] {
                           const DeviceRequest& now = session.settings().device;
                           return now && request ? now->kind == request->kind : now == request;
                         }};
    };
    add({device(tr("Choose the Device &Automatically"), {}), device(tr("Always on the C&PU"), Device::cpu()),
         device(tr("Always on the &GPU"), Device::cuda())});
  }

  void addViews() {
    Session& session = session_;
    const auto tool = [&](const QString& text, const char* keys, const char* picture, Session::Tool which) {
      return Command{text,    keys,
                     picture, [&session, which] { session.setTool(which); },
                     nullptr, [&session, which] { return session.tool() == which; }};
    };
    const auto view = [&](const QString& text, const char* keys, View which) {
      return Command{text,
                     keys,
                     viewNames.at(static_cast<std::size_t>(which)),
                     [&session, which] { session.navigate([&](Navigation& navigation) { navigation.view = which; }); },
                     nullptr,
                     [&session, which] { return session.navigation().view == which; }};
    };
    const auto comparison = [&](const QString& text, const char* keys, const char* picture, Comparison which) {
      return Command{text,
                     keys,
                     picture,
                     [&session, which] {
                       session.navigate([&](Navigation& navigation) {
                         navigation.comparison = navigation.comparison == which ? Comparison::Off : which;
                       });
                     },
                     nullptr,
                     [&session, which] { return session.navigation().comparison == which; }};
    };
    beginMenu(tr("&View"), window_.viewerBar_);
    add({tool(tr("Crosshair"), "1", "crosshair", Session::Tool::Crosshair),
         tool(tr("Window and Level"), "2", "contrast", Session::Tool::Contrast),
         tool(tr("Draw"), "3", "draw", Session::Tool::Draw)});
    add({view(tr("Three Slices"), "Ctrl+1", View::ThreeSlices), view(tr("Axial"), "Ctrl+2", View::Axial),
         view(tr("Coronal"), "Ctrl+3", View::Coronal), view(tr("Sagittal"), "Ctrl+4", View::Sagittal),
         view(tr("3-D"), "Ctrl+5", View::ThreeD), view(tr("Slices and 3-D"), "Ctrl+6", View::All)});
    add({comparison(tr("Top Layer Side by Side"), "Ctrl+G", "side-by-side", Comparison::SideBySide),
         comparison(tr("Blink the Top Layer"), "Ctrl+K", "blink", Comparison::Blink)});
  }

  void addNavigation() {
    Canvas* canvas = window_.canvas_;
    const auto frames = [&window = window_] { return window.items_->isHidden() ? window.frames_ : window.items_; };
    Session& session = session_;
    add({{tr("Reset the View"), "R", "fit", [canvas] { canvas->resetView(); }},
         {tr("Zoom In"), "+; =", "", [canvas] { canvas->zoomBy(1.5); }},
         {tr("Zoom Out"), "-", "", [canvas] { canvas->zoomBy(1 / 1.5); }},
         {tr("Centre on the Crosshair"), "C", "", [canvas] { canvas->centreOnCrosshair(); }},
         {tr("Annotations"), "X", "",
          [&] { session.navigate([](Navigation& navigation) { navigation.annotations = !navigation.annotations; }); },
          nullptr, [&] { return session.navigation().annotations; }}});
    add({{tr("Next Slice"), "Up; F", "", [canvas] { canvas->stepSlice(1); }, canvas},
         {tr("Previous Slice"), "Down; B", "", [canvas] { canvas->stepSlice(-1); }, canvas},
         {tr("Next Frame or Volume"), "Right", "", [frames] { frames()->step(1); }, canvas},
         {tr("Previous Frame or Volume"), "Left", "", [frames] { frames()->step(-1); }, canvas},
         {tr("Play or Pause"), "Space", "", [frames] { frames()->togglePlaying(); }, canvas},
         {tr("End the Outline"), "Return; Esc", "", [canvas] { canvas->finishDrawing(); }, canvas}});
  }

  void addLayers() {
    Session& session = session_;
    const auto command = [&](const QString& text, const char* keys,
                             const std::function<void(const Shown&, Layer&)>& change) {
      return Command{.text = text, .keys = keys, .run = [&session, change] {
                       if (const Shown* shown = session.activeShown()) {
                         session.restyle(shown->layer.source, [&](Layer& layer) { change(*shown, layer); });
                       }
                     }};
    };
    const auto step = [&](const QString& text, const char* keys, int steps) {
      return Command{
          .text = text, .keys = keys, .run = [&session, steps] {
            if (const std::vector<Layer>& layers = session.project().layers; !layers.empty()) {
              session.activate(
                  layers[std::clamp<Index>(session.activeLayer() - layers.data() + steps, 0, std::ssize(layers) - 1)]
                      .source);
            }
          }};
    };
    beginMenu(tr("&Layer"), nullptr);
    add({command(tr("Show or Hide"), "V", [](const Shown&, Layer& layer) { layer.visible = !layer.visible; }),
         command(tr("Fainter"), "A",
                 [](const Shown& shown, Layer& layer) { layer.opacity = std::max(shown.opacity() - 0.1, 0.0); }),
         command(tr("Stronger"), "D",
                 [](const Shown& shown, Layer& layer) { layer.opacity = std::min(shown.opacity() + 0.1, 1.0); }),
         command(tr("Automatic Contrast"), "Ctrl+J",
                 [](const Shown&, Layer& layer) { layer.contrast = Contrast::Automatic; })});
    add({step(tr("Layer Above"), "]", 1), step(tr("Layer Below"), "[", -1)});
  }

  void addWindow() {
    MainWindow& window = window_;
    const auto isLight = [] { return QSettings().value("light").toBool(); };
    const auto switchTheme = [&window, isLight] {
      QSettings().setValue("light", !isLight());
      applyTheme(isLight() ? Theme::Light : Theme::Dark);
      emit window.session_.projectChanged();
      emit window.session_.resultsChanged();
    };
    beginMenu(tr("&Window"), nullptr);
    add({{.text = tr("&Light Theme"), .run = switchTheme, .isChecked = isLight}});
    for (const QDockWidget* dock : window.findChildren<QDockWidget*>()) {
      menu_->addAction(dock->toggleViewAction());
    }
    beginMenu(tr("&Help"), nullptr);
    add({{tr("&Mouse and Keys"), "F1", "", [&] { showShortcuts(&window, window.menuBar()->findChildren<QAction*>()); }},
         {tr("&Plugins"), "", "", [&] { showPlugins(&window, window.session_.registry()); }}});
  }

  MainWindow& window_;
  Session& session_;
  QToolBar* mainBar_;
  QMenu* menu_ = nullptr;
  QToolBar* bar_ = nullptr;
};

void MainWindow::addCommands() { const Commands commands(*this); }

}  // namespace voxloom::gui
