#include "framework/filter/call.h"

#include <algorithm>
#include <format>

namespace voxloom {

bool Call::canWriteIntoTarget(std::string_view port, const ImageInfo& info) const {
  if (!context_.targets.contains(port) || outputs_.contains(port)) {
    return false;
  }
  const Image& target = context_.targets.image(port);
  return target.isOn(executor().device()) && target.info().type == info.type && target.info().bytes() == info.bytes() &&
         std::ranges::none_of(inputs_, [&](const auto& input) {
           const auto* image = dataAs<Image>(input.second);
           return image != nullptr && image->sharesMemoryWith(target);
         });
}

Image Call::allocate(std::string_view port) {
  const ImageInfo whole = filter_.output(port).shape(inputs_, parameters_);
  const ImageInfo info = context_.part ? whole.withRegion(*context_.part) : whole;
  Image image =
      canWriteIntoTarget(port, info) ? context_.targets.image(port).onlyOn(executor()).describedAs(info) : Image(info);
  setOutput(port, share(image));
  return image;
}

void Call::setOutput(std::string_view port, DataPtr data) {
  const OutputPort& declared = filter_.output(port);
  if (data == nullptr || (declared.type != anyType && declared.type != data->type())) {
    throw Error(std::format("the filter's output '{}' is not the {} that it declared", port, declared.type));
  }
  outputs_[declared.name] = std::move(data);
}

void Call::progress(double fraction) const {
  executor().synchronize();
  context_.observer.onProgress(fraction);
  if (context_.observer.wantsCancel()) {
    throw Cancelled();
  }
}

Ports Call::results() const {
  Ports results;
  for (const std::string& port : wanted_) {
    const auto found = outputs_.find(port);
    if (found == outputs_.end()) {
      throw Error(std::format("the filter did not make its output '{}'", port));
    }
    results.insert(*found);
  }
  return results;
}

}  // namespace voxloom
