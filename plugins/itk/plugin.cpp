#include "framework/plugin/plugin.h"

#include "framework/plugin/loader.h"
#include "plugins/itk/parameters.h"

namespace voxloom::stock {
namespace {

void runInPart(Call& call, const AnyParams& params) {
  static const int inThisPlugin = 0;
  reinterpret_cast<decltype(&voxloomRunStock)>(entryOfPart(&inThisPlugin, "itk/stock.so", "voxloomRunStock"))(call,
                                                                                                              params);
}

InputPort floatInput(std::string name = "input", std::string help = "A 2-D or 3-D image") {
  return {.name = std::move(name), .help = std::move(help), .pixelType = PixelType::Float32};
}

auto mapOfInput(PixelType type, Display display) {
  return [=](const Ports& inputs, const auto& /*params*/) { return inputs.info("input").map(type).shownAs(display); };
}

/// For `cost`.
auto perValue(double seconds, std::string port = "input") {
  return [seconds, port = std::move(port)](const Ports& inputs, const auto& /*params*/) {
    return seconds * static_cast<double>(inputs.info(port).values());
  };
}

FilterSpec declareDiffusion() {
  return Filter<DiffusionParams>("itk.anisotropic-diffusion", "Anisotropic diffusion")
      .help("Denoises within regions and keeps their edges, in each channel. The time step is the largest stable one.")
      .cite("Perona and Malik 1990, IEEE TPAMI 12(7)")
      .input(floatInput())
      .output({.name = "output", .help = "The smoothed image"}, like("input", PixelType::Float32))
      .parameter(&DiffusionParams::iterations, "iterations", "More smooth further",
                 {.minimum = 1, .maximum = 10000, .usual = {{1, 50}}})
      .parameter(&DiffusionParams::conductance, "conductance",
                 "Edges weaker than about this many times the typical gradient are smoothed away",
                 {.minimum = 1e-3, .maximum = 1e3, .usual = {{0.5, 4}}})
      .cost(perValue(1e-6))
      .hostOnly()
      .run(runInPart);
}

FilterSpec declareBilateral() {
  return Filter<BilateralParams>("itk.bilateral", "Bilateral filter")
      .help("Averages the nearby pixels of like value, in each channel, and so denoises and keeps edges.")
      .cite("Tomasi and Manduchi 1998, ICCV")
      .input(floatInput())
      .output({.name = "output", .help = "The smoothed image"}, like("input", PixelType::Float32))
      .parameter(&BilateralParams::sigma, "sigma",
                 "How far it reaches, in the unit of the spacing; if not set, 1.5 pixels", {.minimum = 1e-12})
      .parameter(&BilateralParams::rangeSigma, "range-sigma",
                 "How much values may differ; if not set, a tenth of the image's range", {.minimum = 1e-30})
      .cost(perValue(2e-6))
      .hostOnly()
      .run(runInPart);
}

FilterSpec declareMatching() {
  return Filter<MatchingParams>("itk.match-histogram", "Match a histogram")
      .help("Maps each channel's values so that their quantiles become those of a reference, of any size.")
      .cite("Nyul, Udupa and Zhang 2000, IEEE TMI 19(2)")
      .input(floatInput())
      .input(floatInput("reference", "An image of one channel, or of as many as the input"))
      .output({.name = "output", .help = "The input, with the reference's values"}, like("input", PixelType::Float32))
      .parameter(&MatchingParams::points, "points", "How many quantiles are matched", {.minimum = 1, .maximum = 1000})
      .parameter(&MatchingParams::foreground, "foreground",
                 "Count only pixels above each image's mean, as suits MR scans")
      .cost(perValue(1e-7))
      .hostOnly()
      .run(runInPart);
}

FilterSpec declareBias() {
  return Filter<BiasParams>("itk.n4", "N4 bias correction")
      .help("Finds the smooth field by which an MR image's intensities were multiplied, and divides by it.")
      .cite("Tustison et al. 2010, IEEE TMI 29(6)")
      .input(floatInput())
      .input({.name = "mask",
              .help = "Where to fit; without it, where the image is above half its mean",
              .optional = true,
              .isMask = true})
      .output({.name = "output", .help = "The corrected image"}, like("input", PixelType::Float32))
      .output({.name = "field", .help = "The field"}, mapOfInput(PixelType::Float32, Display::Intensity))
      .parameter(&BiasParams::levels, "levels", "Each halves the distance between the field's knots",
                 {.minimum = 1, .maximum = 6})
      .parameter(&BiasParams::iterations, "iterations", "The most at each level", {.minimum = 1, .maximum = 1000})
      .parameter(&BiasParams::shrink, "shrink", "Fit on every so many pixels; if not set, on about 48 along each axis",
                 {.minimum = 1})
      .cost([](const Ports& inputs, const BiasParams&) { return inputs.info("input").size[2] > 1 ? 30.0 : 0.3; })
      .example([](const Vector3<Index>&) { return Example{.parameters = {{"levels", 2}, {"iterations", 2}}}; })
      .hostOnly()
      .run(runInPart);
}

FilterSpec declareCanny() {
  return Filter<CannyParams>("itk.canny", "Canny edges")
      .help("Marks the ridges of the gradient that pass the upper threshold, and follows them down to the lower.")
      .cite("Canny 1986, IEEE TPAMI 8(6)")
      .input(floatInput())
      .output({.name = "output", .help = "The edges"}, mapOfInput(PixelType::UInt8, Display::Mask))
      .parameter(&CannyParams::sigma, "sigma", "Of the blur before, in the unit of the spacing; if not set, 1.5 pixels",
                 {.minimum = 1e-12})
      .parameter(&CannyParams::upper, "upper", "In values per pixel; if not set, a twentieth of the image's range",
                 {.minimum = 0})
      .parameter(&CannyParams::lower, "lower", "If not set, half of the upper", {.minimum = 0})
      .cost(perValue(4e-7))
      .hostOnly()
      .run(runInPart);
}

FilterSpec declareVesselness() {
  return Filter<VesselParams>("itk.vesselness", "Vesselness")
      .help("How much each pixel looks like the middle of a tube, at the best of several scales.")
      .cite("Frangi et al. 1998, MICCAI")
      .input(floatInput())
      .output({.name = "output", .help = "From 0 to 1"}, mapOfInput(PixelType::Float32, Display::Intensity))
      .parameter(&VesselParams::sigmas, "sigmas",
                 "About the tubes' radii, in the unit of the spacing; if not set, 1, 2 and 4 pixels",
                 {.minimum = 1e-12, .most = 32})
      .parameter(&VesselParams::contrast, "contrast",
                 "Of a clear tube against its surroundings; if not set, the image's range", {.minimum = 1e-30})
      .parameter(&VesselParams::dark, "dark", "The tubes are darker than their surroundings")
      .cost(perValue(2e-6))
      .hostOnly()
      .run(runInPart);
}

FilterSpec declareFillHoles() {
  return Filter<FillParams>("itk.fill-holes", "Fill holes")
      .help(
          "Raises each dark area that does not reach the border to the level of its rim. In a mask, that fills the "
          "holes.")
      .input({.name = "input", .help = "A mask, or any 2-D or 3-D image"})
      .output({.name = "output", .help = "Of the input's type, or float32 if that has over 16 bits"},
              [](const Ports& inputs, const FillParams&) {
                const ImageInfo& info = inputs.info("input");
                return sizeOf(info.type) <= 2 ? info : info.withType(PixelType::Float32);
              })
      .cost(perValue(4e-7))
      .hostOnly()
      .run(runInPart);
}

FilterSpec declareWatershed() {
  return Filter<WatershedParams>("itk.watershed", "Watershed")
      .help("Floods a relief, such as a gradient's magnitude, from its minima or from markers, and labels the basins.")
      .cite("Meyer 1994, Signal Processing 38(1)")
      .input(floatInput("input", "The relief"))
      .input({.name = "markers",
              .help = "Labels to flood from, in place of the minima",
              .optional = true,
              .pixelType = PixelType::UInt32})
      .output({.name = "output", .help = "The basins"}, mapOfInput(PixelType::UInt32, Display::Labels))
      .parameter(&WatershedParams::depth, "depth",
                 "Shallower minima start no basin; if not set, a twentieth of the relief's range", {.minimum = 0})
      .parameter(&WatershedParams::lines, "lines", "Leave lines of 0 between the basins")
      .cost(perValue(1e-6))
      .hostOnly()
      .run(runInPart);
}

FilterSpec declareGrow() {
  return Filter<GrowParams>("itk.grow", "Region growing")
      .help(
          "Grows a region from seeds, over the pixels between two values. With neither given, it takes the range from "
          "the region itself as that grows.")
      .input(floatInput())
      .input({.name = "seeds",
              .help = "Pixels in the region: the columns x, y and in 3-D z",
              .type = std::string(Table::typeName),
              .shape = Table::Shape::Points})
      .output({.name = "output", .help = "The region"}, mapOfInput(PixelType::UInt8, Display::Mask))
      .parameter(&GrowParams::lower, "lower", "The lowest value in the region", {.valueOf = "input"})
      .parameter(&GrowParams::upper, "upper", "The highest", {.valueOf = "input"})
      .parameter(&GrowParams::deviations, "deviations",
                 "Without those: how many standard deviations a value may be from the region's mean",
                 {.minimum = 0, .usual = {{1, 5}}})
      .cost(perValue(2e-7))
      .example([](const Vector3<Index>&) {
        const Table::Numbers zero{0};
        return Example{.inputs = {{"seeds", share(Table({{"x", zero}, {"y", zero}, {"z", zero}}))}}};
      })
      .hostOnly()
      .run(runInPart);
}

FilterSpec declareLevelSet() {
  return Filter<LevelSetParams>("itk.level-set", "Geodesic level set")
      .help("Moves a mask's outline until it rests on the image's edges. Parts may split and merge.")
      .cite("Caselles, Kimmel and Sapiro 1997, IJCV 22(1)")
      .input(floatInput())
      .input({.name = "start", .help = "Where the region starts", .isMask = true})
      .output({.name = "output", .help = "The region"}, mapOfInput(PixelType::UInt8, Display::Mask))
      .parameter(&LevelSetParams::sigma, "sigma", "Of the gradient, in the unit of the spacing; if not set, 1 pixel",
                 {.minimum = 1e-12})
      .parameter(&LevelSetParams::edge, "edge", "The share of the strongest gradient that halves the outline's speed",
                 {.minimum = 1e-6, .maximum = 1})
      .parameter(&LevelSetParams::pressure, "pressure", "Outward; below 0, the region shrinks",
                 {.minimum = -10, .maximum = 10})
      .parameter(&LevelSetParams::smoothness, "smoothness", "The weight of curvature", {.minimum = 0, .maximum = 10})
      .parameter(&LevelSetParams::iterations, "iterations", "The most", {.minimum = 1, .maximum = 1e6})
      .cost(perValue(1e-5))
      .example([](const Vector3<Index>&) { return Example{.parameters = {{"iterations", 5}}}; })
      .hostOnly()
      .run(runInPart);
}

FilterSpec declareRegistration() {
  return Filter<RegistrationParams>("itk.register", "Registration")
      .help(
          "Aligns one image with another by their mutual information, from coarse to fine. They may differ in "
          "grid and in contrast.")
      .cite("Mattes et al. 2003, IEEE TMI 22(1)")
      .input(floatInput("fixed", "The image to align with"))
      .input(floatInput("moving", "The image to move"))
      .output(
          {.name = "output",
           .help = "The moving image on the fixed one's grid, with its lowest value where it does not reach"},
          [](const Ports& inputs, const RegistrationParams&) { return inputs.info("fixed").map(PixelType::Float32); })
      .output({.name = "matrix",
               .help = "The rows of the matrix that takes a point of the fixed image's world (LPS) to the moving one's",
               .type = std::string(Table::typeName)})
      .choice(&RegistrationParams::transform, "transform", "What may change", {"rigid", "affine"})
      .choice(&RegistrationParams::start, "start",
              "Begin with the centres of mass together, or where the headers put the images", {"centres", "headers"})
      .parameter(&RegistrationParams::iterations, "iterations", "The most at each scale",
                 {.minimum = 1, .maximum = 10000})
      .cost([](const Ports&, const RegistrationParams&) { return 5.0; })
      .example([](const Vector3<Index>&) { return Example{.parameters = {{"iterations", 2}}}; })
      .hostOnly()
      .run(runInPart);
}

}  // namespace
}  // namespace voxloom::stock

VOXLOOM_PLUGIN("itk", plugin) {
  using namespace voxloom::stock;
  plugin.filters = {declareDiffusion(), declareBilateral(),  declareMatching(),    declareBias(),
                    declareCanny(),     declareVesselness(), declareFillHoles(),   declareWatershed(),
                    declareGrow(),      declareLevelSet(),   declareRegistration()};
}
