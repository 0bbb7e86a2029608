#include "plugins/diffusion/bedpostx_files.h"

#include <format>
#include <ranges>
#include <regex>

#include "framework/data/image_ops.h"
#include "framework/data/packed.h"
#include "framework/host.h"
#include "framework/io/files.h"
#include "kernels/core/cpu_executor.h"
#include "plugins/diffusion/filters.h"
#include "plugins/diffusion/fsl_images.h"

namespace voxloom::diffusion {
namespace {

namespace fs = std::filesystem;
using Names = std::map<std::string, std::string, std::less<>>;

/// The ports that have a file for each fibre, whose number takes the place of {}.
const Names& namesForEachFibre() {
  static const Names names{
      {"theta", "merged_th{}samples"},       {"phi", "merged_ph{}samples"}, {"fractions", "merged_f{}samples"},
      {"mean-fractions", "mean_f{}samples"}, {"dyads", "dyads{}"},          {"dispersion", "dyads{}_dispersion"}};
  return names;
}

const Names& otherNames() {
  static const Names names{{"mean-s0", "mean_S0samples"},       {"mean-d", "mean_dsamples"},
                           {"mean-d-std", "mean_d_stdsamples"}, {"mean-r", "mean_Rsamples"},
                           {"mean-f0", "mean_f0samples"},       {"mean-tau", "mean_tausamples"},
                           {"predicted", "predicted"},          {"residuals", "residuals"}};
  return names;
}

std::string nameOf(const std::string& port, Index fibre) {
  const Index number = fibre + 1;
  return std::vformat(namesForEachFibre().at(port), std::make_format_args(number));
}

/// The sum of its volumes, times `scale`.
Image summed(const Image& image, double scale) {
  const ImageInfo& info = image.info();
  Image result(info.map(PixelType::Float32));
  const std::span<const float> values = image.readOnHost<float>();
  const std::span<float> sums = result.writeOnHost<float>();
  CpuExecutor().parallelFor(info.voxels(), 4096, [&](Index begin, Index end) {
    std::vector<double> totals(end - begin);
    for (Index volume = 0; volume < info.volumes(); ++volume) {
      std::ranges::transform(totals, values.subspan(volume * info.voxels() + begin), totals.begin(), std::plus());
    }
    std::ranges::transform(totals, &sums[begin], [&](double total) { return static_cast<float>(total * scale); });
  });
  return result;
}

/// Each volume times `weight(voxel)`.
template <class Weight>
Image weighted(const Image& image, const Weight& weight) {
  Image result(image.info());
  const std::span<const float> values = image.readOnHost<float>();
  const std::span<float> products = result.writeOnHost<float>();
  for (Index first = 0; first < std::ssize(values); first += image.info().voxels()) {
    for (Index voxel = 0; voxel < image.info().voxels(); ++voxel) {
      products[first + voxel] = values[first + voxel] * weight(voxel) + 0.F;
    }
  }
  return result;
}

void addDerived(std::map<std::string, Image>& images, Index fibre) {
  for (const auto& [port, name] : {std::pair{"theta", "th"}, {"phi", "ph"}}) {
    const Image& samples = images.at(nameOf(port, fibre));
    images.emplace(std::format("mean_{}{}samples", name, fibre + 1),
                   summed(samples, 1 / static_cast<double>(samples.info().volumes())));
  }
  if (fibre > 0) {
    const std::span<const float> first = images.at(nameOf("mean-fractions", 0)).readOnHost<float>();
    const std::span<const float> own = images.at(nameOf("mean-fractions", fibre)).readOnHost<float>();
    const Image& dyads = images.at(nameOf("dyads", fibre));
    const auto isSupported = [&](Index voxel) { return own[voxel] >= 0.05F; };
    images.emplace(std::format("dyads{}_thr0.05", fibre + 1),
                   weighted(dyads, [&](Index voxel) { return isSupported(voxel) ? 1.F : 0.F; }));
    images.emplace(std::format("dyads{0}_thr0.05_modf{0}", fibre + 1),
                   weighted(dyads, [&](Index voxel) { return isSupported(voxel) ? own[voxel] / first[voxel] : 0.F; }));
  }
}

Image readImage(const fs::path& name, const PackingPtr& packing, const ImageInfo* grid, const Warn& warn) {
  const auto choose = [&](const ImageInfo& header) {
    if (const std::optional<std::string> mismatch = grid == nullptr ? std::nullopt : gridMismatch(header, *grid)) {
      throw Error(std::format("{} is not on the grid of the mask beside it: {}", name.string(), *mismatch));
    }
    return packing;
  };
  return readPacked(defaultRegistry(), imageNamed(name), choose, warn);
}

}  // namespace

PortNames portsToSave(const Parameters& parameters) {
  const auto keys = std::views::keys(namesForEachFibre());
  PortNames ports(keys.begin(), keys.end());
  const auto is = [&](const char* name, std::string_view value) { return toText(parameters.at(name)) == value; };
  for (const auto& [port, applies] : {std::pair{"mean-s0", true},
                                      {"mean-d", true},
                                      {"mean-d-std", !is("model", "1")},
                                      {"mean-r", is("model", "3")},
                                      {"mean-f0", !is("f0", "none")},
                                      {"mean-tau", is("noise", "rician")}}) {
    if (applies) {
      ports.insert(port);
    }
  }
  return ports;
}

std::map<std::string, Image> bedpostxImages(const Ports& maps) {
  std::map<std::string, Image> images{{"mean_fsumsamples", summed(maps.image("mean-fractions"), 1)}};
  for (const auto& [port, name] : otherNames()) {
    if (maps.contains(port)) {
      images.emplace(name, maps.image(port));
    }
  }
  const Index fibres = maps.info("mean-fractions").volumes();
  for (Index fibre = 0; fibre < fibres; ++fibre) {
    for (const std::string& port : std::views::keys(namesForEachFibre())) {
      const Index volumes = maps.info(port).volumes() / fibres;
      images.emplace(nameOf(port, fibre), volumesOf(maps.image(port), fibre * volumes, volumes));
    }
    addDerived(images, fibre);
  }
  return images;
}

bool isOfBedpostx(const fs::path& name) {
  static const std::regex pattern(
      R"(((merged|mean)_(th|ph|f)\d+samples|mean_(fsum|d|d_std|S0|R|tau)samples|dyads\d+(_dispersion|_thr0\.05(_modf\d+)?)?)"
      R"(|nodif_brain_mask|predicted|residuals)\.(nii|hdr|img)(\.gz)?)"
      R"(|bvals|bvecs|commands\.txt|monitor|cancel|logs|diff_slices|diff_parts|xfms/eye\.mat)");
  return std::regex_match(name.generic_string(), pattern);
}

Bedpostx::Bedpostx(fs::path path, const Warn& warn)
    : folder(std::move(path)), mask(readImage(folder / "nodif_brain_mask", nullptr, nullptr, warn)) {
  while (findImage(folder / nameOf("mean-fractions", fibres))) {
    ++fibres;
  }
  if (fibres == 0) {
    throw Error("it has no mean_f1samples, so it is not the folder of a finished bedpostx");
  }
  if (mask.info().values() != mask.info().voxels()) {
    throw Error("its nodif_brain_mask has more than one value in each voxel");
  }
}

Summary Bedpostx::summary() const { return {{"size", mask.info().sizeText()}, {"fibres", std::to_string(fibres)}}; }

Ports Bedpostx::read(const PortNames& ports) const {
  const PackingPtr packing = std::make_shared<Packing>(mask, mask.info());
  CpuExecutor cpu;
  const auto part = [&](const std::string& port, int fibre) {
    // They all have the mask's geometry, which has been warned of.
    const Warn silent = [](const std::string&) {};
    return converted(cpu, readImage(folder / nameOf(port, fibre), packing, &mask.info(), silent), PixelType::Float32);
  };
  Ports images;
  for (const std::string& port : ports) {
    Image each = part(port, 0);
    Image all(each.info().map(PixelType::Float32, each.info().volumes() * fibres));
    for (int fibre = 0; fibre < fibres; ++fibre) {
      each = fibre == 0 ? each : part(port, fibre);
      if (each.info().values() * fibres != all.info().values()) {
        throw Error(std::format("{} has another number of volumes than that of fibre 1",
                                (folder / nameOf(port, fibre)).string()));
      }
      cpu.copyBytes(all.writeOnHost<float>().data() + fibre * each.info().values(), each.readOnHost().data,
                    each.info().bytes());
    }
    images[port] = share(all);
  }
  return images;
}

FileFormat bedpostxFormat() {
  return {.name = "bedpostx folder",
          .type = std::string(Bedpostx::typeName),
          .endings = {".bedpostx"},
          .isFolder = true,
          .read = [](const fs::path& path, const Warn& warn) { return share(Bedpostx(path, warn)); }};
}

}  // namespace voxloom::diffusion
