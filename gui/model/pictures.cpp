#include "gui/model/pictures.h"

#include <algorithm>

namespace voxloom::gui {

PicturePtr Pictures::of(const Address& output, const DataPtr& data) {
  const auto* image = dataAs<Image>(data);
  if (image == nullptr || image->info().values() == 0) {
    entries_.erase(output);
    return nullptr;
  }
  Entry& entry = entries_[output];
  if (std::exchange(entry.wanted, data) != data) {
    worker_.post(output.text(), [this, output, data, image] {
      PicturePtr picture;
      try {
        picture = std::make_shared<Picture>(*image);
        std::ignore = Shown{.picture = picture}.sample(0);  // or the GUI thread would have to
      } catch (const std::exception& error) {
        emit failed(QString::fromStdString(output.text() + " cannot be shown: " + error.what()));
      }
      QMetaObject::invokeMethod(this, [this, output, data, picture] {
        if (const auto found = entries_.find(output); found != entries_.end()) {
          found->second.pictured = data;
          found->second.picture = picture;
          emit ready();
        }
      });
    });
  }
  return entry.picture;
}

void Pictures::forgetAllBut(const std::function<bool(const Address&)>& isKept) {
  std::erase_if(entries_, [&](const auto& entry) { return !isKept(entry.first); });
}

bool Pictures::isBusy() const {
  return std::ranges::any_of(entries_, [](const auto& entry) { return entry.second.wanted != entry.second.pictured; });
}

}  // namespace voxloom::gui
