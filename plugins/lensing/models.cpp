// The filters that read, build, list and change a model.

#include <cmath>
#include <format>

#include "plugins/lensing/columns.h"
#include "plugins/lensing/filters.h"
#include "plugins/lensing/par.h"
#include "plugins/lensing/sky.h"

namespace voxloom::lensing {
namespace {

struct Quantity {
  const char* column;
  double Halo::* member;
};

constexpr std::array<Quantity, 7> quantities{{{"ellipticity", &Halo::ellipticity},
                                              {"angle_pos", &Halo::angle},
                                              {"core_radius", &Halo::core},
                                              {"cut_radius", &Halo::cut},
                                              {"v_disp", &Halo::dispersion},
                                              {"mass", &Halo::mass},
                                              {"z_lens", &Halo::redshift}}};

OutputPort modelOutput() {
  return {.name = "output", .help = "The model, which can be saved as .par", .type = std::string(Model::typeName)};
}

Table tableOf(const Model& model) {
  const auto column = [&](const char* name, const auto& valueOf) { return columnOf(name, model.halos, valueOf); };
  std::vector<Table::Column> columns{
      column("name", &Halo::name),
      column("profile", [](const Halo& halo) { return static_cast<double>(halo.profile); }), column("x", &Halo::x),
      column("y", &Halo::y)};
  for (const auto& [name, member] : quantities) {
    columns.push_back(column(name, member));
  }
  columns.push_back(column("b0", [&](const Halo& halo) {
    checkHalo(halo);
    return clumpOf(halo, Distance(model.cosmology, halo.redshift)).strength;
  }));
  return onSky(std::move(columns), model, Table::Shape::Points);
}

std::vector<Halo> halosIn(const Table& table, const Model& model) {
  refuseLookalikes(table,
                   "profile/type ellipticity/e/ell/emass/q/axis_ratio angle_pos/theta/pa/phi "
                   "core_radius/rcore/r_core/rc/rs/r_s/scale_radius cut_radius/rcut/r_cut/rt/r_trunc v_disp");
  const std::vector<Place> places = placesIn(table, model);
  const auto cell = [&](std::string_view name, std::size_t row, double otherwise) {
    const double value = table.find(name) == nullptr ? NAN : table.numbers(name)[row];
    return std::isnan(value) ? otherwise : value;
  };
  std::vector<Halo> halos(table.rows());
  for (std::size_t row = 0; row < halos.size(); ++row) {
    Halo& halo = halos[row];
    halo = {.name = table.find("name") == nullptr ? std::to_string(row + 1) : table.find("name")->text(row),
            .x = places[row][0],
            .y = places[row][1]};
    for (const auto& [name, member] : quantities) {
      halo.*member = cell(name, row, 0);
    }
    try {
      halo.profile = profileOf(cell("profile", row, static_cast<double>(Profile::Dpie)));
      const bool byMass = halo.profile == Profile::Point || halo.profile == Profile::Sheet;
      for (const char* needed : {"z_lens", byMass ? "mass" : "v_disp"}) {
        if (std::isnan(cell(needed, row, NAN)) && (halo.profile != Profile::Shear || *needed == 'z')) {
          throw Error(std::format("it has no '{}'", needed));
        }
      }
      checkHalo(halo);
    } catch (const Error& error) {
      throw Error(std::format("row {} of 'halos': {}", row + 1, error.what()));
    }
  }
  return halos;
}

FilterSpec declareRead() {
  return Filter<ParOptions>("lensing.read", "Read a doubtful .par")
      .help("Reads a Lenstool file that the other filters refuse, in the way that you choose.")
      .input({.name = "file", .help = "The .par", .type = std::string(ParFile::typeName)})
      .output(modelOutput())
      .choice(&ParOptions::dialect, "dialect", "In Lenstool-HPC's, profile 5 is the SIE", {"lenstool", "hpc"})
      .parameter(&ParOptions::ignoreUnknownKeys, "ignore-unknown-keys",
                 "Pass over unknown keys and blocks, as Lenstool does")
      .choice(&ParOptions::cosmology, "cosmology",
              "Where H0, omegaM and omegaX are missing: 70, 0.3 and 0.7, or Lenstool's 50, 1 and 0",
              {"refuse", "concordance", "lenstool"})
      .choice(&ParOptions::nlens, "nlens", "For halos beyond the file's nlens, which Lenstool drops",
              {"refuse", "keep", "drop"})
      .hostOnly()
      .example([](const Vector3<Index>&) {
        return Example{{{"file", share(ParFile(linesOf(formatPar(generatedCluster(5))), "example.par"))}}};
      })
      .run([](Call& call, const ParOptions& options) {
        const auto& file = call.inputs().get<ParFile>("file");
        const auto naming = [&](std::string_view message) {
          return std::format("{}: {}", file.path.string(), message);
        };
        try {
          call.setOutput("output",
                         share(modelOf(file, options, [&](const std::string& text) { call.warn(naming(text)); })));
        } catch (const Error& error) {
          throw Error(naming(error.what()));
        }
      });
}

FilterSpec declareHalos() {
  struct Params {};
  return Filter<Params>("lensing.halos", "List a model's halos")
      .help("Turns a model into a table, with scaling relations applied and all lengths in arcseconds.")
      .input(modelInput())
      .output(tableOutput("halos", "A row for each, as lensing.model takes them"))
      .hostOnly()
      .example([](const Vector3<Index>&) { return Example{{{"model", share(generatedCluster(5))}}}; })
      .run([](Call& call, const Params&) { call.setOutput("halos", share(tableOf(modelIn(call.inputs())))); });
}

FilterSpec declareModel() {
  struct Params {
    std::optional<std::vector<double>> reference;
    std::optional<std::vector<double>> cosmology;
    std::optional<std::vector<double>> field;
  };
  return Filter<Params>("lensing.model", "Build a model from a table")
      .help("Makes a lens model from a table of halos.")
      .input({.name = "halos",
              .help = "Columns x and y (or ra and dec) and z_lens, and any of name, profile (81 by default), "
                      "ellipticity, angle_pos, core_radius, cut_radius, v_disp and mass",
              .type = std::string(Table::typeName)})
      .input({.name = "like",
              .help = "A model whose reference, cosmology, field and source redshifts to keep",
              .type = std::string(Model::typeName),
              .optional = true})
      .output(modelOutput())
      .parameter(&Params::reference, "reference", "RA,Dec at which x and y are 0",
                 {.minimum = -360, .maximum = 360, .unit = "degrees", .fewest = 2, .most = 2})
      .parameter(&Params::cosmology, "cosmology", "H0,omegaM,omegaX and perhaps w0,wa; if not set, 70,0.3,0.7",
                 {.minimum = -100, .maximum = 1000, .fewest = 3, .most = 5})
      .parameter(&Params::field, "field", "xmin,xmax,ymin,ymax that maps cover by default", fieldLimits())
      .hostOnly()
      .example([](const Vector3<Index>&) { return Example{{{"halos", share(tableOf(generatedCluster(5)))}}}; })
      .run([](Call& call, const Params& params) {
        Model model = call.inputs().contains("like") ? call.inputs().get<Model>("like") : Model();
        if (params.reference) {
          model.reference = {params.reference->front(), params.reference->back()};
          if (std::abs(model.reference->dec) >= 90) {
            throw UsageError("the declination in 'reference' must be between -90 and 90");
          }
        }
        if (const auto& given = params.cosmology) {
          model.cosmology = {given->at(0), given->at(1), given->at(2), given->size() > 3 ? given->at(3) : -1,
                             given->size() > 4 ? given->at(4) : 0};
        }
        std::ranges::copy(params.field.value_or(std::vector<double>()), model.field.begin());
        model.halos = halosIn(call.inputs().get<Table>("halos"), model);
        call.setOutput("output", share(model));
      });
}

struct EditParams {
  std::string halo = "1";
  double scale = 1;
  double shiftX = 0;
  double shiftY = 0;
  std::optional<double> x;
  std::optional<double> y;
  std::optional<double> ellipticity;
  std::optional<double> angle;
  std::optional<double> core;
  std::optional<double> cut;
  std::optional<double> dispersion;
};

Halo& haloNamed(std::vector<Halo>& halos, const std::string& name) {
  const auto count = std::ranges::count(halos, name, &Halo::name);
  if (count == 1) {
    return *std::ranges::find(halos, name, &Halo::name);
  }
  const double number = count == 0 ? parseNumber(name).value_or(0) : 0;
  if (!(number >= 1 && number <= static_cast<double>(halos.size()) && number == std::floor(number))) {
    throw UsageError(std::format("{} halos are named '{}'; give a name from lensing.halos, or a row from 1 to {}",
                                 count, name, halos.size()));
  }
  return halos[static_cast<std::size_t>(number) - 1];
}

void edit(Call& call, const EditParams& params) {
  Model model = modelIn(call.inputs());
  Halo& halo = haloNamed(model.halos, params.halo);
  halo.x = params.x.value_or(halo.x) + params.shiftX;
  halo.y = params.y.value_or(halo.y) + params.shiftY;
  halo.ellipticity = params.ellipticity.value_or(halo.ellipticity);
  halo.angle = params.angle.value_or(halo.angle);
  halo.core = params.core.value_or(halo.core);
  halo.cut = params.cut.value_or(halo.cut);
  halo.dispersion = params.dispersion.value_or(halo.dispersion) * std::sqrt(params.scale);
  halo.mass *= params.scale;
  halo.ellipticity *= halo.profile == Profile::Shear ? params.scale : 1;
  checkHalo(halo);
  call.setOutput("output", share(std::move(model)));
}

FilterSpec declareEdit() {
  const auto length = [](double from, double to) { return Limits{.unit = "arcsec", .usual = {{from, to}}}; };
  return Filter<EditParams>("lensing.edit", "Change a halo")
      .help("Changes one halo of a model. What is not set stays as it is.")
      .input(modelInput())
      .output(modelOutput())
      .parameter(&EditParams::halo, "halo", "Its name or, if none has that name, its row from 1")
      .parameter(&EditParams::scale, "scale", "Multiplies its mass", {.minimum = 0, .usual = {{0, 2}}})
      .parameter(&EditParams::shiftX, "shift-x", "Moves it west", length(-10, 10))
      .parameter(&EditParams::shiftY, "shift-y", "Moves it north", length(-10, 10))
      .parameter(&EditParams::dispersion, "v-disp", "Lenstool's velocity dispersion",
                 {.unit = "km/s", .usual = {{0, 2000}}})
      .parameter(&EditParams::x, "x", "West of the reference", length(-60, 60))
      .parameter(&EditParams::y, "y", "North of the reference", length(-60, 60))
      .parameter(&EditParams::ellipticity, "ellipticity", "(a² - b²) / (a² + b²), or a shear's strength",
                 {.usual = {{0, 0.95}}})
      .parameter(&EditParams::angle, "angle-pos", "Anticlockwise from west", {.unit = "degrees", .usual = {{-90, 180}}})
      .parameter(&EditParams::core, "core-radius", "Or NFW's scale radius", length(0, 50))
      .parameter(&EditParams::cut, "cut-radius", "Of a dPIE", length(1, 400))
      .hostOnly()
      .example([](const Vector3<Index>&) { return Example{{{"model", share(generatedCluster(5))}}, {{"x", 2.0}}}; })
      .run(edit);
}

}  // namespace

void addModelFilters(Plugin& plugin) {
  for (const auto declare : {declareRead, declareHalos, declareModel, declareEdit}) {
    plugin.add(declare());
  }
}

}  // namespace voxloom::lensing
