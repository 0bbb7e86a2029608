#include "plugins/lensing/par.h"

#include <format>
#include <ranges>

#include "kernels/core/error.h"
#include "plugins/lensing/lenses.h"
#include "plugins/lensing/par_blocks.h"

namespace voxloom::lensing {
namespace {

using Kind = Block::Kind;

/// Several blocks of a kind act as one.
Block merged(const std::vector<Block>& blocks, Kind kind) {
  Block all{kind, blocks.front().head};
  for (const Block& block : blocks) {
    if (block.kind == kind) {
      all.head = block.head;
      all.lines.insert(all.lines.end(), block.lines.begin(), block.lines.end());
    }
  }
  return all;
}

Cosmology cosmologyOf(const Block& block, const Reading& reading) {
  using Missing = ParOptions::Missing;
  const Keys keys(block, "model H0 omegaM/omega omegaX/lambda omegaK wX/w0 wa/w1", reading, true);
  if (keys.valueOr("model", 1) != 1) {
    keys.at("model").fail("only the cosmological model 1, with w = w0 + wa z / (1 + z), is supported");
  }
  const Missing missing = reading.options.cosmology;
  const bool impliesOmegaX = keys.valueOr("omegaK", 1) == 0 || keys.valueOr("omegaM", 0) == 1;
  const bool complete =
      keys.find("H0") != nullptr && keys.find("omegaM") != nullptr && (keys.find("omegaX") != nullptr || impliesOmegaX);
  if (!complete && missing == Missing::Refuse) {
    block.head->fail(
        "the file has no 'cosmology' block with H0, omegaM and omegaX. Add one, or use lensing.read --cosmology "
        "concordance (70, 0.3, 0.7) or lenstool (50, 1, 0)");
  }
  Cosmology cosmology = !complete && missing == Missing::Concordance ? Cosmology() : Cosmology{50, 1, 0};
  cosmology = {keys.valueOr("H0", cosmology.hubble), keys.valueOr("omegaM", cosmology.matter),
               keys.valueOr("omegaX", cosmology.darkEnergy), keys.valueOr("wX", -1), keys.valueOr("wa", 0)};
  if (keys.valueOr("omegaK", 1) == 0) {
    cosmology.darkEnergy = 1 - cosmology.matter;
  }
  block.head->blame([&] { std::ignore = Distance(cosmology, 1); });
  return cosmology;
}

std::array<double, 4> fieldOf(const Block& block, const Reading& reading) {
  const Keys keys(block, "xmin xmax ymin ymax dmax", reading, false);
  const double half = keys.valueOr("dmax", 20);
  return {keys.valueOr("xmin", -half), keys.valueOr("xmax", half), keys.valueOr("ymin", -half),
          keys.valueOr("ymax", half)};
}

std::map<std::string, double> sourceRedshiftsOf(const Block& images, const Reading& reading) {
  std::map<std::string, double> redshifts;
  // Older fits leave them only in comments such as "#4.0 z:2.17 dlsds:0.72".
  for (const Line& line : reading.file.lines) {
    if (line.comment.size() > 2 && line.comment[1].starts_with("z:") && line.comment[2].starts_with("dlsds:")) {
      if (const std::optional<double> redshift = parseNumber(line.comment[1].substr(2))) {
        redshifts[line.comment[0]] = *redshift;
      }
    }
  }
  for (const Line* line : images.lines) {
    // z_m_limit NUMBER NAME... FLAG Z [Z2 STEP]
    const std::size_t flag = std::max<std::size_t>(line->words.size(), 7) - 4;
    if (line->words.front() == "z_m_limit" && line->words.size() > 4 && line->value() != 0 && line->value(flag) == 0) {
      for (std::size_t name = 2; name < flag; ++name) {
        redshifts[line->word(name)] = line->value(flag + 1);
      }
    }
  }
  return redshifts;
}

void applyCount(std::vector<Halo>& halos, const Block& grid, const Reading& reading) {
  using Surplus = ParOptions::Surplus;
  const Keys keys(grid, "number/nombre polar/polaire nlens/nlentille nlens_opt nlens_crit", reading, false);
  const auto all = static_cast<double>(halos.size());
  const double count = std::max(keys.valueOr("nlens", all), 0.0);
  if (count < all && reading.options.nlens == Surplus::Refuse) {
    keys.at("nlens").fail(
        std::format("with this, Lenstool takes only the first {} of the {} halos. Correct it, or use lensing.read "
                    "--nlens keep or drop",
                    numberText(count), halos.size()));
  }
  if (count < all && reading.options.nlens == Surplus::Drop) {
    halos.resize(static_cast<std::size_t>(count));
  }
}

std::string haloBlock(const Halo& halo) {
  std::string label = halo.name;
  std::ranges::replace_if(label, [](char letter) { return letter == '#' || (letter >= 0 && letter < ' '); }, '_');
  std::string text = std::format("potentiel {}\n\tprofil {}\n", label, static_cast<int>(halo.profile));
  const auto add = [&](std::string_view key, double value) {
    text += std::format("\t{} {}\n", key, numberText(value));
  };
  add("x_centre", halo.x);
  add("y_centre", halo.y);
  add(halo.profile == Profile::Shear ? "gamma" : "ellipticite", halo.ellipticity);
  add("angle_pos", halo.angle);
  if (halo.profile == Profile::Point || halo.profile == Profile::Sheet) {
    add(halo.profile == Profile::Point ? "masse" : "pmass", halo.mass);
  } else if (halo.profile != Profile::Shear) {
    add("core_radius", halo.core);
    add("v_disp", halo.dispersion);
  }
  if (halo.profile == Profile::Dpie) {
    add("cut_radius", halo.cut);
  }
  add("z_lens", halo.redshift);
  return text + "\tend\n";
}

}  // namespace

Model modelOf(const ParFile& file, const ParOptions& options, const Warn& warn) {
  const Reading reading{file, options, warn};
  const std::vector<Block> blocks = blocksOf(reading);
  if (std::ranges::none_of(blocks, [](const Block& block) { return block.kind <= Kind::Potfile; })) {
    throw Error("it has no 'potential' or 'potfile' block");
  }
  constexpr int mostPotfiles = 32;
  if (std::ranges::count(blocks, Kind::Potfile, &Block::kind) > mostPotfiles) {
    throw Error(std::format("it has more than the limit of {} potfiles", mostPotfiles));
  }
  Model model;
  const Keys runmode(merged(blocks, Kind::Runmode),
                     "reference image source inverse minchi restart dpl ampli amplif shear shearfield poten time mass "
                     "pixel curv prop radialprop study imseeing grille/grid marker sort verbose nbgridcells",
                     reading, false);
  model.reference = runmode.find("reference") == nullptr ? std::nullopt : runmode.at("reference").reference();
  model.cosmology = cosmologyOf(merged(blocks, Kind::Cosmology), reading);
  model.field = fieldOf(merged(blocks, Kind::Field), reading);
  model.sourceRedshifts = sourceRedshiftsOf(merged(blocks, Kind::Image), reading);
  for (const Block& block : blocks) {
    if (block.kind == Kind::Halo) {
      model.halos.push_back(haloOf(block, model, reading));
    } else if (block.kind == Kind::Potfile) {
      std::ranges::move(halosOfPotfile(block, model, reading), std::back_inserter(model.halos));
    }
  }
  applyCount(model.halos, merged(blocks, Kind::Grid), reading);
  if (model.halos.empty()) {
    throw Error("it gives no halos: each potfile is off, or 'nlens' is 0");
  }
  if (const auto limit = std::ranges::find(blocks, Kind::Limit, &Block::kind); limit != blocks.end()) {
    reading.warnAt(*limit->head, "with 'limit' blocks, these are a fit's start values; its result is in best.par");
  }
  return model;
}

std::string formatPar(const Model& model) {
  std::string text = "runmode\n";
  if (model.reference) {
    text += std::format("\treference 3 {} {}\n", model.reference->ra, model.reference->dec);
  }
  text += std::format("\tend\ngrille\n\tnombre 128\n\tnlentille {}\n\tend\nimage\n", model.halos.size());
  for (const auto& [name, redshift] : model.sourceRedshifts) {
    text += std::format("\tz_m_limit 1 {} 0 {} 0 0\n", name, redshift);
  }
  const Cosmology& cosmology = model.cosmology;
  const auto [xmin, xmax, ymin, ymax] = model.field;
  return text + "\tend\n" + join(model.halos, "", haloBlock) +
         std::format("cosmologie\n\tH0 {}\n\tomegaM {}\n\tomegaX {}\n\twX {}\n\twa {}\n\tend\n", cosmology.hubble,
                     cosmology.matter, cosmology.darkEnergy, cosmology.w0, cosmology.wa) +
         std::format("champ\n\txmin {}\n\txmax {}\n\tymin {}\n\tymax {}\n\tend\nfini\n", xmin, xmax, ymin, ymax);
}

std::vector<FileFormat> parFormats() {
  using Path = const std::filesystem::path&;
  return {{.name = "Lenstool model",
           .type = std::string(Model::typeName),
           .endings = {".par"},
           .takesAnyName = true,
           .read = [](Path path, const Warn& warn) { return share(modelOf({readLines(path), path}, {}, warn)); },
           .write = [](const Data& data, Path path,
                       const Warn&) { writeTextFile(path, formatPar(static_cast<const Model&>(data))); }},
          {.name = "Lenstool model, for lensing.read",
           .type = std::string(ParFile::typeName),
           .endings = {".par"},
           .takesAnyName = true,
           .read = [](Path path, const Warn&) { return share(ParFile(readLines(path), path)); }}};
}

}  // namespace voxloom::lensing
