#pragma once

#include "framework/filter/device_choice.h"
#include "framework/graph/plan.h"

namespace voxloom {

/// Also hears which node the other calls are about. Nodes whose results were kept cause no calls.
class RunObserver : public Observer {
 public:
  /// A file was found beside another, for an input that was not linked.
  virtual void onFileFound(const std::filesystem::path& /*path*/) {}
  /// The same, also when the engine still has its data.
  virtual void onFileUsed(const std::filesystem::path& /*path*/) {}
  /// A node must be computed, which would take about this long; only with `generousAfterSeconds`. Throw Cancelled to
  /// leave it undone.
  virtual void onNodeDue(const Step& /*step*/, double /*seconds*/) {}
  /// It comes again if the node has to move to the CPU.
  virtual void onNodeStart(const Step& /*step*/, const DeviceChoice& /*choice*/) {}
  virtual void onNodeDone(const Step& /*step*/, double /*seconds*/) {}
  /// In place of onNodeDone: it gives sequences, or the parts of an image, which are computed when they are read.
  virtual void onNodeDeferred(const Step& step, Index /*items*/) { onNodeDone(step, 0); }
};

struct RunSettings {
  DeviceRequest device;
  Resources resources;
  /// 0 for all.
  int threads = 0;
  std::uint64_t seed = defaultSeed;
  /// Keep every node's results for the next run. Otherwise each is freed once its last consumer has it, and large
  /// images pass from file to file in parts where they can.
  bool memoise = true;
  /// A node expected to take longer also makes its small outputs, so that asking for one later does not run it again.
  std::optional<double> generousAfterSeconds;
  /// How many such runs share the cost of starting a GPU.
  Index repeats = 1;

  /// Those that a GPU is weighed against, also while a batch holds each item to one thread.
  [[nodiscard]] int cores() const;
};

/// Runs pipelines. It remembers each node's results, wherever their pixels are, and runs a node again only when its
/// filter, parameters, inputs, files, seed or requested device have changed. Use it from one thread at a time.
class Engine {
 public:
  explicit Engine(const Registry& registry) : registry_(registry) {}

  std::map<Address, DataPtr> run(const Pipeline& pipeline, const Goal& goal, const RunSettings& settings,
                                 RunObserver& observer);

  /// Frees the results of nodes that this pipeline no longer has. Until then a renamed node finds its own.
  void forgetAllBut(const Pipeline& pipeline);

 private:
  /// What a result depends on. Inputs are compared by identity, which holding them keeps unique.
  struct Cause {
    const FilterSpec* filter = nullptr;
    Parameters parameters;
    Ports inputs;
    std::string fileStamps;
    std::uint64_t seed = 0;
    DeviceRequest device;

    bool operator==(const Cause&) const = default;
  };

  struct Memo {
    Cause cause;
    Ports outputs;
  };

  struct Companion {
    std::string stamp;
    DataPtr data;
  };

  class Run;

  const Registry& registry_;
  std::map<std::string, Memo> memos_;
  std::map<std::pair<std::filesystem::path, std::string>, Companion> companions_;
};

}  // namespace voxloom
