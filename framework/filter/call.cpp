#include "framework/filter/call.h"

#include <format>

namespace voxloom {

Image Call::allocate(std::string_view port) {
  const ImageInfo whole = filter_.output(port).shape(inputs_, parameters_);
  Image image(context_.part ? whole.withRegion(*context_.part) : whole);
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
