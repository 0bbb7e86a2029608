#pragma once

#include <any>
#include <set>
#include <string>

#include "framework/data/sequence.h"
#include "framework/filter/device_choice.h"
#include "framework/filter/filter_spec.h"

namespace voxloom {

inline constexpr std::uint64_t defaultSeed = 8665904;

struct Context {
  Executor& executor;
  Observer& observer;
  std::uint64_t seed = defaultSeed;
  /// Whether existing files may be replaced.
  bool overwrite = false;
  /// Where a filter that declares a memory keeps it from one item of a sequence to the next; else null.
  std::any* kept = nullptr;
  /// For a filter that makes parts: the one to make, unless that is the whole.
  std::optional<Region> part;
  /// These two are for executeFitting. The second frees what the caller keeps on GPUs, and says if there was any.
  Resources resources;
  std::function<bool()> makeRoom;
  /// The caller's memory, by output. `allocate` gives it if it fits; the caller ends with Image::assign either way.
  Ports targets;
};

using PortNames = std::set<std::string, std::less<>>;

/// One run of a filter, as the filter sees it.
class Call {
 public:
  Call(const FilterSpec& filter, Ports inputs, const Parameters& parameters, const PortNames& wanted,
       const Context& context)
      : filter_(filter), inputs_(std::move(inputs)), parameters_(parameters), wanted_(wanted), context_(context) {}

  [[nodiscard]] const Ports& inputs() const { return inputs_; }
  [[nodiscard]] const Context& context() const { return context_; }
  [[nodiscard]] Executor& executor() const { return context_.executor; }

  /// An input's pixels on this run's device; null for an optional input that was not given.
  template <class T>
  [[nodiscard]] const T* read(std::string_view port) const {
    return inputs_.contains(port) ? inputs_.image(port).read<T>(executor()) : nullptr;
  }
  [[nodiscard]] AnyPixels read(std::string_view port) const { return inputs_.image(port).read(executor()); }

  /// A filter may skip the outputs that are not wanted.
  [[nodiscard]] bool wants(std::string_view port) const { return wanted_.contains(port); }

  /// Makes an output image of the declared shape.
  Image allocate(std::string_view port);
  /// The same, giving its uninitialised pixels on this run's device.
  template <class T>
  T* write(std::string_view port) {
    return allocate(port).write<T>(executor());
  }
  void setOutput(std::string_view port, DataPtr data);

  /// Waits for the device, reports, and throws Cancelled if the run should stop. Call it a few times a second.
  void progress(double fraction) const;
  void warn(const std::string& message) const { context_.observer.onWarning(message); }
  void warnIdle(const std::string& why) const { context_.observer.onIdle(why); }
  void preview(const std::string& port, const DataPtr& data) const { context_.observer.onPreview(port, data); }

  /// The wanted outputs. Throws if the filter left one out.
  [[nodiscard]] Ports results() const;

 private:
  [[nodiscard]] bool canWriteIntoTarget(std::string_view port, const ImageInfo& info) const;

  const FilterSpec& filter_;
  Ports inputs_;
  const Parameters& parameters_;
  const PortNames& wanted_;
  const Context& context_;
  Ports outputs_;
};

}  // namespace voxloom
