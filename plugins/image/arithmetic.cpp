#include "kernels/image/arithmetic.h"

#include "plugins/common/blocks.h"
#include "plugins/image/toolbox.h"

namespace voxloom::image {
namespace {

struct Params {
  Operator operation = Operator::Add;
  std::optional<double> value;
};

void checkOperand(const Ports& inputs, const Params& params) {
  if (inputs.contains("operand") == params.value.has_value()) {
    throw UsageError("give either an image as 'operand' or a number as 'value'");
  }
  if (params.value) {
    requireHolds(exactRealOf(inputs.info("input").type), "value", *params.value);
    return;
  }
  const ImageInfo& input = inputs.info("input");
  const ImageInfo& operand = inputs.info("operand");
  if (operand.values() == 1 && input.voxels() > 1) {
    throw Error("'operand' has one pixel, but must be on the grid of 'input'. Use image.scalar-arithmetic");
  }
  inputs.requireSameGrid("operand", "input");
  requireRepeatsOver(inputs, "operand");
}

ImageInfo shape(const Ports& inputs, const Params& params) {
  checkOperand(inputs, params);
  const ImageInfo& input = inputs.info("input");
  if (params.value) {
    return computedFrom(input);
  }
  const PixelType type = typeForBoth(input.type, inputs.info("operand").type);
  return picks(params.operation) && type == inputs.info("operand").type && type == input.type
             ? input
             : computedFrom(input.withType(type));
}

void combineWithNumber(Call& call, Operator operation, Number number) {
  Executor& executor = call.executor();
  const Image input = inCommonType(call, "input");
  executor.run(CombineWithNumber{
      {input.read(executor), call.allocate("output").write(executor), input.info().values()}, operation, number});
}

void combineImages(Call& call, const Params& params) {
  Executor& executor = call.executor();
  const ImageInfo info = shape(call.inputs(), params);
  const PixelType type =
      commonTypeFor(typeForBoth(call.inputs().info("input").type, call.inputs().info("operand").type));
  const Image input = inType(call, "input", type);
  Image operand = inType(call, "operand", type);
  if (operand.info().values() != info.values()) {
    Image repeated(input.info());
    paste(executor, operand, info.start, repeated);
    operand = repeated;
  }
  Image result(info.withType(picks(params.operation) ? type : info.type));
  executor.run(CombineImages{
      {input.read(executor), result.write(executor), info.values()}, params.operation, operand.read(executor).data});
  call.setOutput("output", share(converted(executor, result, info.type)));
}

Filter<Params> arithmeticFilter(const std::string& id, const std::string& title) {
  Filter<Params> filter(id, title);
  filter.input(anyImage())
      .choice(&Params::operation, "operation", "The input comes first; the energy is the root of the summed squares",
              {"add", "subtract", "multiply", "divide", "energy", "minimum", "maximum"});
  return filter;
}

}  // namespace

void addArithmetic(Plugin& plugin) {
  plugin.add(
      arithmeticFilter("image.arithmetic", "Arithmetic")
          .help("Combines each value with that of another image, or with a number. NaN spreads, and dividing by zero "
                "gives infinity or NaN. The minimum of two masks is where both are set.")
          .input({.name = "operand",
                  .help = "An image on the same grid; a single component or volume serves all of the input's",
                  .optional = true})
          .output(
              {.name = "output", .help = "Floats; the minimum or maximum of two images of one type keeps that type"},
              shape)
          .parameter(&Params::value, "value", "A number to use in place of an operand")
          .pointwise()
          .run([](Call& call, const Params& params) {
            params.value ? combineWithNumber(call, params.operation, {.value = *params.value})
                         : combineImages(call, params);
          }));
  plugin.add(
      arithmeticFilter("image.scalar-arithmetic", "Arithmetic with a scalar")
          .help("As image.arithmetic, with a number that another node found, such as the mean from image.statistics. "
                "The number stays on the GPU.")
          .input({.name = "scalar", .help = "An image of one value", .pixelType = PixelType::Float64})
          .output({.name = "output", .help = "The result, in floats"}, computed)
          .example(
              [](const Vector3<Index>& /*size*/) { return Example{.inputs = {{"scalar", exampleNoise({1, 1, 1})}}}; })
          .run([](Call& call, const Params& params) {
            combineWithNumber(call, params.operation, {.onDevice = readScalar(call, "scalar")});
          }));
}

}  // namespace voxloom::image
