#include "framework/data/image.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <format>
#include <map>
#include <mutex>

#include "framework/data/sky.h"
#include "framework/data/text.h"
#include "kernels/core/error.h"

namespace voxloom {
namespace {

std::atomic<Index> uploads = 0;
std::atomic<Index> downloads = 0;

}  // namespace

Transfers transfersSoFar() { return {.uploads = uploads, .downloads = downloads}; }

/// Keyed by the GPU's executor, which lives as long as the process, or by null for the host.
class Image::Copies {
 public:
  Copies(std::size_t bytes, std::shared_ptr<void> pixels, Executor* place = nullptr) : bytes_(bytes) {
    if (pixels != nullptr) {
      byPlace_[place] = std::move(pixels);
    }
  }

  static Executor* placeOf(Executor& executor) { return executor.device().isCuda() ? &executor : nullptr; }

  bool has(Device device) {
    const std::scoped_lock lock(mutex_);
    return std::ranges::any_of(byPlace_, [&](const auto& copy) {
      return (copy.first == nullptr ? Device::cpu() : copy.first->device()) == device;
    });
  }

  std::map<Executor*, std::shared_ptr<void>> all() {
    const std::scoped_lock lock(mutex_);
    return byPlace_;
  }

  void assign(Executor& executor, Copies& source) {
    Executor* const place = placeOf(executor);
    const std::shared_ptr<void> memory = forReading(place);
    auto theirs = source.all();
    if (theirs.empty()) {
      throw Error("an image was read before its pixels were written");
    }
    if (!theirs.contains(place)) {
      source.transferTo(place, memory.get());
    } else if (theirs.at(place).get() != memory.get()) {
      executor.copyBytes(memory.get(), theirs.at(place).get(), bytes_);
    }
    theirs[place] = memory;
    const std::scoped_lock lock(mutex_);
    byPlace_ = std::move(theirs);
  }

  std::shared_ptr<void> forReading(Executor* place) {
    const std::scoped_lock lock(mutex_);
    if (byPlace_.empty()) {
      throw Error("an image was read before its pixels were written");
    }
    return bringTo(place);
  }

  /// With an executor of the CPU, new pixels count against its budget.
  void* forWriting(Executor* executor) {
    Executor* const place = executor == nullptr ? nullptr : placeOf(*executor);
    const std::scoped_lock lock(mutex_);
    const std::shared_ptr<void> memory = byPlace_.empty() ? allocate(executor) : bringTo(place);
    byPlace_ = {{place, memory}};
    return memory.get();
  }

  bool leaveGpus() {
    const std::scoped_lock lock(mutex_);
    if (byPlace_.size() == byPlace_.count(nullptr)) {
      return false;
    }
    const std::shared_ptr<void> memory = bringTo(nullptr);
    byPlace_ = {{nullptr, memory}};
    return true;
  }

 private:
  [[nodiscard]] std::shared_ptr<void> allocate(Executor* place) const {
    return place == nullptr ? allocateHost(bytes_) : place->allocateBytes(bytes_);
  }

  std::shared_ptr<void> bringTo(Executor* place) {
    if (const auto found = byPlace_.find(place); found != byPlace_.end()) {
      return found->second;
    }
    const std::shared_ptr<void> memory = allocate(place);
    transferTo(place, memory.get());
    return byPlace_[place] = memory;
  }

  void transferTo(Executor* place, void* memory) {
    const std::scoped_lock lock(mutex_);
    if (place == nullptr) {
      const auto& [gpu, pixels] = *byPlace_.begin();
      gpu->downloadBytes(memory, pixels.get(), bytes_);
      ++downloads;
    } else {
      place->uploadBytes(memory, bringTo(nullptr).get(), bytes_);
      ++uploads;
    }
  }

  std::size_t bytes_;
  std::recursive_mutex mutex_;
  std::map<Executor*, std::shared_ptr<void>> byPlace_;
};

Image::Image(ImageInfo info) : Image(std::move(info), nullptr) {}

Image::Image(ImageInfo info, std::shared_ptr<void> hostPixels)
    : info_(std::move(info)), copies_(std::make_shared<Copies>(info_.bytes(), std::move(hostPixels))) {}

Image::Image(ImageInfo info, std::shared_ptr<void> pixels, Executor& where)
    : info_(std::move(info)),
      copies_(std::make_shared<Copies>(info_.bytes(), std::move(pixels), Copies::placeOf(where))) {}

Summary Image::summary() const {
  const Geometry& geometry = info_.geometry;
  const auto spatial = [&](const Vector3<double>& vector) {
    return join(std::span(vector).first(std::min(info_.axes, 3)), ", ",
                [](double x) { return std::format("{:.{}g}", x + 0.0, std::abs(x) < 1e4 ? 6 : 10); });
  };
  Summary summary{{"size", info_.sizeText()},
                  {"components", std::to_string(info_.components)},
                  {"type", std::string(nameOf(info_.type))},
                  {"spacing", spatial(geometry.spacing) + (geometry.unit.empty() ? "" : " " + geometry.unit)}};
  if (geometry.located) {
    summary.emplace_back("origin", spatial(geometry.worldOf(info_.start)) + (info_.chart == nullptr ? " (LPS)" : ""));
    summary.emplace_back("direction",
                         join(std::span(geometry.direction).first(std::min(info_.axes, 3)), "; ", spatial));
  }
  if (info_.chart != nullptr && !info_.chart->otherFrame.empty()) {
    summary.emplace_back("frame", info_.chart->otherFrame);
  }
  if (isCelestial(info_) && info_.chart->describe) {
    const Vector3<Index> middle{info_.start[0] + info_.size[0] / 2, info_.start[1] + info_.size[1] / 2, 0};
    summary.emplace_back("centre", info_.chart->describe(geometry.worldOf(middle)));
  }
  if (info_.noData) {
    summary.emplace_back("no data", numberText(info_.noData->marker));
  }
  return summary;
}

Image Image::describedAs(ImageInfo info) const {
  if (info.bytes() != info_.bytes()) {
    throw Error("an image cannot be described as one of another size");
  }
  Image image = *this;
  image.info_ = std::move(info);
  return image;
}

bool Image::isOn(Device device) const { return copies_->has(device); }

Executor* Image::gpu() const {
  const auto copies = copies_->all();
  return copies.empty() ? nullptr : copies.rbegin()->first;
}

bool Image::sharesMemoryWith(const Image& other) const {
  const auto theirs = other.copies_->all();
  return std::ranges::any_of(copies_->all(), [&](const auto& copy) {
    const auto found = theirs.find(copy.first);
    const auto start = [](const auto& each) { return reinterpret_cast<std::uintptr_t>(each.second.get()); };
    return found != theirs.end() && start(copy) < start(*found) + other.info_.bytes() &&
           start(*found) < start(copy) + info_.bytes();
  });
}

AnyPixels Image::read(Executor& executor) const {
  return {.data = copies_->forReading(Copies::placeOf(executor)).get(), .type = info_.type};
}

AnyPixels Image::readOnHost() const { return {.data = copies_->forReading(nullptr).get(), .type = info_.type}; }

void* Image::write(Executor& executor) { return copies_->forWriting(&executor); }

void* Image::writeOnHost() { return copies_->forWriting(nullptr); }

void Image::assign(Executor& executor, const Image& source) {
  copies_->assign(executor, *source.describedAs(info_).copies_);
}

Image Image::onHostOnly() const { return {info_, copies_->forReading(nullptr)}; }

Image Image::onlyOn(Executor& executor) const {
  return {info_, copies_->forReading(Copies::placeOf(executor)), executor};
}

bool Image::leaveGpus() const { return copies_->leaveGpus(); }

void Image::requireType(PixelType type) const {
  if (type != info_.type) {
    throw Error(std::format("an image of {} was used as {}", nameOf(info_.type), nameOf(type)));
  }
}

}  // namespace voxloom
