#pragma once

#include <QObject>

#include "gui/model/worker.h"
#include "gui/render/shown.h"

namespace voxloom::gui {

/// Turns results into pictures on a thread of its own, so that this never waits for a running filter.
class Pictures : public QObject {
  Q_OBJECT

 public:
  /// The newest that is ready for this output, which may be of earlier data until `ready` is heard.
  PicturePtr of(const Address& output, const DataPtr& data);
  void forgetAllBut(const std::function<bool(const Address&)>& isKept);
  [[nodiscard]] bool isBusy() const;

 signals:
  void ready();
  void failed(const QString& message);

 private:
  struct Entry {
    DataPtr wanted;
    DataPtr pictured;
    PicturePtr picture;
  };

  std::map<Address, Entry> entries_;
  Worker worker_;
};

}  // namespace voxloom::gui
