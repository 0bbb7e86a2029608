#pragma once

#include <QBoxLayout>
#include <QWidget>
#include <filesystem>

namespace voxloom::gui {

/// What an empty window shows: the examples and the recent files.
class Welcome : public QWidget {
  Q_OBJECT

 public:
  Welcome();

  /// Those that still exist, the latest first.
  static QStringList recentFiles();
  static void remember(const std::filesystem::path& file);

 signals:
  void openWanted();
  void exampleChosen(const QString& file);
  void fileChosen(const QString& file);

 protected:
  void showEvent(QShowEvent* event) override;

 private:
  QVBoxLayout* recent_;
};

}  // namespace voxloom::gui
