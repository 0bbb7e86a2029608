#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "framework/data/table.h"
#include "framework/filter/parameter.h"
#include "framework/filter/ports.h"

namespace voxloom {

class Call;

/// The type of a port that takes or gives data of any type.
inline constexpr std::string_view anyType = "any";

struct InputPort {
  std::string name;
  std::string help;
  std::string type{Image::typeName};
  bool optional = false;
  /// It must have the first input's voxels, in any axis order. The filter gets uint8 in that input's order, not zero
  /// where the given image is above zero.
  bool isMask = false;
  /// An image is converted to this before the filter sees it.
  std::optional<PixelType> pixelType;
  /// If nothing is given, it is read from beside the file of this other input.
  std::string beside;
  /// For a table of points or outlines on the first input, which a viewer then lets the user draw.
  Table::Shape shape = Table::Shape::None;
  /// Of a table with the rows of a whole sequence, each item gets all but its own.
  bool ofOtherItems = false;
  /// An image that does not lie on the first input's grid, such as a kernel. Each tile gets all of it.
  bool staysWhole = false;

  /// Its help, and whether it may be left out, as sentences.
  [[nodiscard]] std::string description() const;
};

/// How an output of the GPU compares with that of the CPU.
struct Agreement {
  enum class Kind : std::uint8_t {
    Exact,
    /// Each value, within the tolerance times the largest magnitude in its volume, or its column of a table.
    Within,
    /// Each volume's root mean square, within the tolerance as a share of it. Single values may differ freely, as
    /// they do when rounding sends a search or a chain another way.
    Statistical,
  };

  Kind kind = Kind::Exact;
  double tolerance = 0;

  static Agreement within(double tolerance) { return {.kind = Kind::Within, .tolerance = tolerance}; }
  static Agreement statistical(double tolerance) { return {.kind = Kind::Statistical, .tolerance = tolerance}; }
};

template <class Result>
using Query = std::function<Result(const Ports& inputs, const Parameters& parameters)>;

struct OutputPort {
  std::string name;
  std::string help;
  std::string type{Image::typeName};
  Agreement agreement;
  /// It is a model's prediction of this input, and viewers plot the two together.
  std::string fits;
  /// For fibre directions: the output with a volume for each fibre, from 0 to 1, by which viewers size them.
  std::string weights;
  /// For an image: what it will be. The input images may have no pixels yet.
  Query<ImageInfo> shape;
};

/// Inputs and settings on which a filter does real work in a moment.
struct Example {
  Ports inputs;
  Parameters parameters;
};

/// All that the host knows of a filter. Plugins make one with Filter<Params>, in declare.h.
struct FilterSpec {
  /// "plugin.name".
  std::string id;
  std::string title;
  std::string help;
  std::vector<std::string> citations;
  std::vector<InputPort> inputs;
  std::vector<OutputPort> outputs;
  std::vector<ParameterSpec> parameters;

  /// How many pixels around an output pixel it reads. Given this, images that do not stay whole are on the first
  /// input's grid and the filter can run on any part of it; without, it needs and makes whole images.
  Query<Vector3<Index>> halo;
  /// The only part of its one input that it uses. It may then get just that part, with its start.
  Query<Region> partUsed;
  /// How many earlier items of a sequence an item's result depends on. The inputs are then still the sequences.
  Query<Index> memory;
  /// Roughly how many seconds one core takes. Without it, a few nanoseconds a value are assumed.
  Query<double> cost;
  /// For the contract test, at the given size. Image inputs that it leaves out are filled with noise.
  std::function<Example(const Vector3<Index>& size)> example;
  std::function<void(Call&, const Parameters&)> run;
  /// It has no kernels, and runs on the host whatever the device.
  bool hostOnly = false;
  /// It can make any part of its images, without a halo: its inputs stay whole.
  bool makesParts = false;

  /// The mask outside which its outputs are 0, if it can also run on images that are packed by that mask.
  std::string packsBy;

  [[nodiscard]] bool runsOnTiles() const { return halo || makesParts; }

  /// These throw a UsageError for an unknown name.
  [[nodiscard]] const InputPort& input(std::string_view name) const;
  [[nodiscard]] const OutputPort& output(std::string_view name) const;
  [[nodiscard]] const ParameterSpec& parameter(std::string_view name) const;

  /// Every parameter, checked, with defaults for those not given.
  [[nodiscard]] Parameters resolve(const Parameters& given) const;
  /// Throws a UsageError that names the port unless data of this type may go there.
  void requireAccepts(std::string_view port, std::string_view type) const;
};

}  // namespace voxloom
