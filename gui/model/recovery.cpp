#include "gui/model/recovery.h"

#include <QDir>
#include <QStandardPaths>
#include <QUuid>
#include <nlohmann/json.hpp>

#include "framework/data/text.h"
#include "framework/graph/pipeline_file.h"
#include "framework/io/files.h"

namespace voxloom::gui {
namespace {

constexpr int delayMilliseconds = 500;
constexpr std::size_t mostBytes = 64 << 20;

QDir folder() { return {QStandardPaths::writableLocation(QStandardPaths::GenericStateLocation) + "/voxloom/recovery"}; }

}  // namespace

Recovery::Recovery(Session& session)
    : session_(session),
      copy_(folder().filePath(QUuid::createUuid().toString(QUuid::Id128) + ".json")),
      lock_(copy_ + ".lock") {
  timer_.setSingleShot(true);
  connect(&timer_, &QTimer::timeout, this, [this] { session_.attempt([this] { store(); }); });
  connect(&session, &Session::projectChanged, this, [this] {
    if (!timer_.isActive()) {
      timer_.start(delayMilliseconds);
    }
  });
}

Recovery::~Recovery() { discard(copy_); }

QString Recovery::abandoned() {
  for (const QFileInfo& copy : folder().entryInfoList({"*.json"}, QDir::Files, QDir::Time)) {
    QLockFile lock(copy.filePath() + ".lock");
    lock.setStaleLockTime(0);  // only a lock whose process is gone is stale, however old it is
    if (lock.tryLock()) {
      return copy.filePath();
    }
  }
  return {};
}

void Recovery::recover(const QString& copy) {
  const auto json = nlohmann::json::parse(readTextFile(copy.toStdString(), mostBytes));
  Pipeline pipeline = parsePipeline(json.at("pipeline").get<std::string>());
  pipeline.folder = json.at("folder").get<std::string>();
  session_.open(pipeline, json.at("file").get<std::string>());
  session_.document().history().resetClean();
  store();
  discard(copy);
}

void Recovery::discard(const QString& copy) { QFile::remove(copy); }

void Recovery::store() {
  const Document& document = session_.document();
  if (!document.isModified()) {
    discard(copy_);
    return;
  }
  const nlohmann::json json{{"file", document.file().string()},
                            {"folder", document.runnable().folder.string()},
                            {"pipeline", formatPipeline(withViews(document.project(), session_.navigation()))}};
  if (!lock_.isLocked() && folder().mkpath(".")) {
    lock_.tryLock();
  }
  writeWhole(copy_.toStdString(), true, [&](const auto& staged) { writeTextFile(staged, json.dump()); });
}

}  // namespace voxloom::gui
