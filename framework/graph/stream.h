#pragma once

#include "framework/data/parts.h"
#include "framework/filter/tiles.h"
#include "framework/graph/engine.h"

namespace voxloom {

/// The steps that pass a large image from file to file in bands of whole rows: readers whose files allow it, and all
/// that they feed, if that is only writers and filters with a halo. One band is read, and one written, while a third
/// is computed.
class Stream {
 public:
  /// Adds the files that lie beside a step's inputs.
  using Complete = std::function<Ports(const Step&, Ports)>;

  /// It reads the headers of the readers that might take part.
  Stream(const Registry& registry, const std::vector<Step>& steps, const Goal& goal, const RunSettings& settings,
         RunObserver& observer);

  [[nodiscard]] bool has(const Step& step) const;

  /// `others` are the results of the steps that it does not have. It returns false, having done nothing, if those or
  /// the grids do not allow bands after all.
  bool run(const std::map<Address, DataPtr>& others, const Complete& complete);

 private:
  struct Stage {
    const Step* step;
    PartReader reader;
    PartWriter writer;
    /// Those from other stages have no pixels.
    Ports inputs;
    Vector3<Index> halo{};
    /// How far beyond a band the later stages need its outputs.
    Vector3<Index> margin{};
    std::optional<DeviceChoice> choice;
    /// To the CPU, for lack of memory.
    bool hasMoved = false;
    TileWarnings warnings;
  };
  using Band = std::map<Address, DataPtr>;

  [[nodiscard]] bool isStaged(const Address& output) const;
  bool describe(Stage& stage, const std::map<Address, DataPtr>& others, const Complete& complete);
  std::vector<Region> bands();

  [[nodiscard]] Band read(const Region& band) const;
  void compute(Stage& stage, const Region& band, Band& made, Index count);
  void createWriters(const Band& first);
  void write(const Region& band, const Band& made) const;
  void pass(const std::vector<Region>& all);

  const Registry& registry_;
  const Goal& goal_;
  const RunSettings& settings_;
  RunObserver& observer_;
  /// In the order of the steps.
  std::vector<Stage> stages_;
  Band headers_;
  Region whole_;
  /// Of the files' headers. They are told only if the files are then read here.
  std::vector<std::string> warnings_;
};

}  // namespace voxloom
