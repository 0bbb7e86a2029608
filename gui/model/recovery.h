#pragma once

#include <QLockFile>
#include <QTimer>

#include "gui/model/session.h"

namespace voxloom::gui {

/// Keeps a copy of unsaved work on disk, and finds the copies that crashed windows left. A lock beside each copy
/// tells those from the copies of windows that are still open.
class Recovery : public QObject {
 public:
  explicit Recovery(Session& session);
  /// A window that closes in good order leaves no copy.
  ~Recovery() override;

  /// The newest copy whose window is gone; empty if there is none.
  [[nodiscard]] static QString abandoned();
  /// Opens it as unsaved work on the file that it came from.
  void recover(const QString& copy);
  static void discard(const QString& copy);

 private:
  void store();

  Session& session_;
  QString copy_;
  QLockFile lock_;
  QTimer timer_;
};

}  // namespace voxloom::gui
