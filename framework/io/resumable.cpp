#include "framework/io/resumable.h"

#include <algorithm>
#include <format>
#include <future>

#include "framework/data/packed.h"
#include "framework/data/text.h"
#include "framework/filter/device_choice.h"
#include "framework/filter/fitting.h"
#include "framework/io/files.h"
#include "framework/io/gzip.h"
#include "framework/plugin/sdk_version.h"

namespace voxloom {
namespace {

namespace fs = std::filesystem;

std::string identityOf(const FilterSpec& filter, const Ports& inputs, const Parameters& parameters,
                       const PortNames& wanted, const Context& context) {
  const Device device = context.executor.device();
  std::string text =
      std::format("{} {} {}\n{}\nseed {}\noutputs {}\n", filter.id, sdkVersion, sdkDigest,
                  device.isCuda() ? surveyGpus().gpus.at(device.index).name : "cpu", context.seed, join(wanted, " "));
  for (const auto& [name, value] : filter.resolve(parameters)) {
    text += std::format("{} {}\n", name, toText(value));
  }
  for (const auto& [name, data] : inputs) {
    if (const auto* image = dataAs<Image>(data)) {
      const ImageInfo& info = image->info();
      const std::span<const Index> voxels = packingOf(info)->voxels();
      text += std::format("{} {} {} {:x} {:x}\n", name, unpacked(info).sizeText(), nameOf(info.type),
                          checksumOf({static_cast<const std::byte*>(image->readOnHost().data), info.bytes()}),
                          checksumOf(std::as_bytes(voxels)));
    }
  }
  return text;
}

/// The progress of one batch, as a part of all.
class BatchObserver : public Observer {
 public:
  BatchObserver(Observer& whole, double from, double to) : whole_(whole), from_(from), to_(to) {}

  void onProgress(double fraction) override { whole_.onProgress(from_ + fraction * (to_ - from_)); }
  [[nodiscard]] bool wantsCancel() const override { return whole_.wantsCancel(); }

 private:
  Observer& whole_;
  double from_;
  double to_;
};

/// The results so far. A batch's file is named after its first voxel, and holds its length and its part of each volume.
class Results {
 public:
  Results(const FilterSpec& filter, const Ports& inputs, const Parameters& parameters, const PortNames& wanted,
          fs::path folder)
      : folder_(std::move(folder)) {
    for (const std::string& port : wanted) {
      Image image(filter.output(port).shape(inputs, filter.resolve(parameters)));
      image.writeOnHost();
      images_.emplace(port, image);
    }
  }

  /// Returns how many voxels it has read: none if the file is missing or damaged.
  Index load(Index first, Index most) {
    try {
      ByteReader reader(fileOf(first));
      Index count = 0;
      reader.read(std::as_writable_bytes(std::span(&count, 1)));
      if (count < 1 || count > most) {
        return 0;
      }
      forEachPart(first, count, [&](const std::string&, Index, std::span<std::byte> part) { reader.read(part); });
      reader.finish();
      return count;
    } catch (const Error&) {
      return 0;
    }
  }

  void add(Index first, Index count, const std::map<std::string, Image>& batch) {
    std::vector<Piece> pieces{Piece(std::as_bytes(std::span(&count, 1)))};
    forEachPart(first, count, [&](const std::string& port, Index volume, std::span<std::byte> part) {
      const auto* pixels = static_cast<const std::byte*>(batch.at(port).readOnHost().data);
      std::ranges::copy_n(pixels + volume * part.size(), std::ssize(part), part.begin());
      pieces.emplace_back(part);
    });
    writeWhole(fileOf(first), true, [&](const fs::path& staged) { writeBytes(staged, pieces, true); });
  }

  [[nodiscard]] Ports ports() const {
    Ports ports;
    for (const auto& [port, image] : images_) {
      ports[port] = share(image);
    }
    return ports;
  }

 private:
  [[nodiscard]] fs::path fileOf(Index first) const { return folder_ / std::format("{}.gz", first); }

  template <class Visit>
  void forEachPart(Index first, Index count, const Visit& visit) {
    for (auto& [port, image] : images_) {
      const ImageInfo& info = image.info();
      const std::span pixels(static_cast<std::byte*>(image.writeOnHost()), info.bytes());
      for (Index volume = 0; volume < info.volumes(); ++volume) {
        visit(port, volume,
              pixels.subspan((volume * info.voxels() + first) * info.pixelBytes(), count * info.pixelBytes()));
      }
    }
  }

  fs::path folder_;
  std::map<std::string, Image> images_;
};

/// Returns whether the folder held the batches of another run.
bool claim(const fs::path& folder, const std::string& identity) {
  const fs::path file = folder / "identity";
  const bool isOthers =
      fs::exists(file) && (fs::file_size(file) != identity.size() || readTextFile(file, identity.size()) != identity);
  if (isOthers || !fs::exists(file)) {
    fs::remove_all(folder);
    writeWhole(file, true, [&](const fs::path& staged) { writeTextFile(staged, identity); });
  }
  return isOthers;
}

}  // namespace

Ports executeResumably(const FilterSpec& filter, const Ports& inputs, const Parameters& parameters,
                       const PortNames& wanted, const Context& context, const Checkpoints& checkpoints) {
  const Index total = inputs.info(filter.inputs.front().name).voxels();
  Results results(filter, inputs, parameters, wanted, checkpoints.folder);
  const bool wasOthers =
      claim(checkpoints.folder, identityOf(filter, inputs, parameters, wanted, context) + checkpoints.identity);
  Index first = 0;
  while (const Index loaded = results.load(first, total - first)) {
    first += loaded;
  }
  if (wasOthers || first > 0) {
    checkpoints.onEarlierRun(first);
  }

  // A second of work holds many voxels for each core, so little is lost in waiting for the last.
  const double seconds = expectedSeconds(filter, inputs, parameters) / context.executor.coreEquivalents() /
                         static_cast<double>(1 + context.resources.partners.size());
  const Index perBatch = divideUp(total, std::clamp<Index>(static_cast<Index>(seconds), 1, 4096));
  const auto share = [&](Index voxels) { return static_cast<double>(voxels) / static_cast<double>(total); };
  std::future<void> saving = std::async(std::launch::deferred, [] {});
  for (; first < total; first += perBatch) {
    const Index count = std::min(perBatch, total - first);
    BatchObserver observer(context.observer, share(first), share(first + count));
    std::map<std::string, Image> batch;
    for (const auto& [port, data] : executeFitting(
             filter, inputs, parameters, wanted,
             {.executor = context.executor, .observer = observer, .seed = context.seed, .resources = context.resources},
             Region{.start = {first, 0, 0}, .size = {count, 1, 1}})) {
      batch.emplace(port, dataAs<Image>(data)->onHostOnly());
    }
    saving.get();
    saving = std::async(std::launch::async,
                        [&results, first, count, batch = std::move(batch)] { results.add(first, count, batch); });
  }
  saving.get();
  return results.ports();
}

}  // namespace voxloom
