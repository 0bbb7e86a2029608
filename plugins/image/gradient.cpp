#include "framework/filter/execute.h"
#include "kernels/image/neighbourhoods.h"
#include "plugins/image/components.h"
#include "plugins/image/volume_filters.h"

namespace voxloom::image {
namespace {

struct Params {
  double sigma = 1;

  [[nodiscard]] Parameters forBlur() const { return {{"sigma", sigma}}; }
};

const FilterSpec& blur() {
  static const FilterSpec filter = declareGaussian();
  return filter;
}

ImageInfo shape(const Ports& inputs, const Params& params) {
  return blur().output("output").shape(inputs, params.forBlur()).shownAs(Display::Intensity);
}

template <class T>
void differentiate(Call& call, const Image& smooth, const ImageInfo& info) {
  Executor& executor = call.executor();
  const Image input = componentsAsVolumes(executor, smooth);
  Image output(input.info());
  executor.run(GradientMagnitude<T>{{input.read<T>(executor), output.write<T>(executor), input.info().size, {}},
                                    info.geometry.spacing});
  call.setOutput("output", share(asComponentsOf(executor, output, info)));
}

}  // namespace

FilterSpec declareGradientMagnitude() {
  return Filter<Params>("image.gradient-magnitude", "Gradient magnitude")
      .help(
          "Finds edges: blurs as image.gaussian does, and takes the length of the central differences, for each unit "
          "of the spacing. "
          "Components and volumes stay apart.")
      .input({.name = "input", .help = "Any image"})
      .output({.name = "output", .help = "The gradient's length: float32, or float64 for such an input"}, shape)
      .parameter(&Params::sigma, "sigma", "Of the blur; 0 for none", blur().parameter("sigma").limits)
      .halo([](const Ports& inputs, const Params& params) {
        const auto [x, y, z] = blur().halo(inputs, params.forBlur());
        return Vector3<Index>{x + 1, y + 1, z + 1};
      })
      .cost([](const Ports& inputs, const Params& params) { return 1.5 * blur().cost(inputs, params.forBlur()); })
      .run([](Call& call, const Params& params) {
        Observer silent;
        const Ports smooth = execute(blur(), call.inputs(), params.forBlur(), {"output"}, {call.executor(), silent});
        const ImageInfo info = shape(call.inputs(), params);
        (info.type == PixelType::Float64 ? differentiate<double> : differentiate<float>)(call, smooth.image("output"),
                                                                                         info);
      });
}

}  // namespace voxloom::image
