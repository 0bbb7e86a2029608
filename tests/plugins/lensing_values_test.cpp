// The profiles and the maps, against Lenstool 6.8, lenstronomy, astropy and finite differences.

#include <itkStreamingImageFilter.h>

#include "framework/data/image_ops.h"
#include "framework/itk/filter.h"
#include "kernels/lensing/maps.h"
#include "kernels/lensing/rays.h"
#include "tests/plugins/lensing_support.h"

namespace voxloom::test {
namespace {

using testing::HasSubstr;

class LensValues : public LensingTest {
 protected:
  void expectLenstoolsPoints(const DataPtr& model, const fs::path& file, double relative, double ofPotential) {
    SCOPED_TRACE(file);
    const std::vector<Numbers> rows = rowsOf(file);
    const Table values = evaluate(model, columnOf(rows, 0), columnOf(rows, 1));
    const std::array names{"alpha_x", "alpha_y", "psi_xx", "psi_xy", "psi_yy", "psi"};
    for (std::size_t column = 0; column < names.size(); ++column) {
      double worst = 0;
      for (std::size_t row = 0; row < rows.size(); ++row) {
        const double expected = rows[row][column + 2];
        const double absolute = column == 5 ? ofPotential : 1e-8 * (1 + (column < 2 ? 0 : std::abs(expected)));
        const double error =
            std::isnan(expected) ? 0 : largestDifference({values.numbers(names.at(column))[row]}, {expected});
        worst = std::max(worst, error == 0 ? 0 : error / (absolute + relative * (1 + std::abs(expected))));
      }
      EXPECT_LE(worst, 1) << names.at(column);
    }
  }

  static DataPtr threePlanes() {
    return modelOf({{.profile = Profile::Isothermal, .x = -4, .y = 3, .dispersion = 500, .redshift = 0.7},
                    {.profile = Profile::Isothermal, .x = 1, .y = 2, .dispersion = 800, .redshift = 0.3},
                    {.profile = Profile::Isothermal, .x = 2, .y = -6, .dispersion = 300, .redshift = 1.1}});
  }

  static PortNames fields() { return {"deflection-x", "deflection-y", "convergence", "shear1", "shear2", "potential"}; }
};
ON_EACH_DEVICE(LensValues);

TEST_P(LensValues, PointsMatchLenstools) {
  REQUIRE_DATA();
  for (const std::string name :
       {"sis", "sie", "point", "piemd", "dpie", "dpie_flat", "dpie_round", "nfw", "nfw_c", "nfw_m", "shear", "sheet"}) {
    const fs::path file = lensData() / "profiles" / (name + ".points.txt");
    // With a round halo, Lenstool's potential has an ellipticity of 1e-5.
    const double ofPotential = name == "dpie_round" ? 1e-6 * largestOf(columnOf(rowsOf(file), 7)) : 1e-6;
    expectLenstoolsPoints(profile(name), file, name == "nfw_m" ? 2e-6 : 0, ofPotential);
  }
  for (const std::string name : clusters) {
    expectLenstoolsPoints(cluster(name), lensData() / name / "ref/best.points.txt", 0, name == "a2744" ? 0.03 : 1e-6);
  }
}

TEST_P(LensValues, MapsMatchLenstools) {
  REQUIRE_DATA();
  const std::map<std::string, std::string> files{
      {"deflection-x", "dplx"}, {"deflection-y", "dply"}, {"convergence", "kappa"}, {"shear1", "gamma1"},
      {"shear2", "gamma2"},     {"magnification", "mu"},  {"potential", "poten"},   {"time-delay", "time"}};
  for (const std::string name : clusters) {
    for (const auto& [output, stem] : files) {
      const bool hasPotential = stem == "poten" || stem == "time";
      if (hasPotential && name == "as1063") {
        continue;
      }
      const Image reference = loadImage(lensData() / name / std::format("ref/best.zs2.{}.fits", stem));
      const Image ours =
          maps(cluster(name), {output},
               {{"field", referenceField(name)}, {"size", "100"}, {"precision", "double"}, {"tolerance", 0.0}})
              .image(output);
      std::array values{valuesOf(ours), valuesOf(reference)};
      for (Numbers& each : values) {
        std::ranges::for_each(each, [&](double& value) { value = stem == "mu" ? 1 / value : value; });
      }
      EXPECT_LE(largestDifference(values[0], values[1]),
                (hasPotential && name == "a2744" ? 3e-6 : 2e-7) * largestOf(values[1]))
          << name << stem;
      EXPECT_EQ(stem == "poten" ? std::nullopt : gridMismatch(ours.info(), reference.info()), std::nullopt)
          << name << stem;
    }
  }
}

TEST_P(LensValues, TheDefaultMapsOfRealClustersHoldTheirTolerance) {
  REQUIRE_DATA();
  for (const std::string name : clusters) {
    const Parameters grid{
        {"z-source", "normalised"}, {"field", "-100,100,-100,100"}, {"size", "4096"}, {"box", "1700,1900,2300,2400"}};
    const auto with = [&](const std::string& precision, double tolerance) {
      Parameters parameters = grid;
      parameters.insert({{"precision", precision}, {"tolerance", tolerance}});
      return maps(cluster(name), {"deflection-x", "deflection-y"}, parameters);
    };
    const Ports exact = with("double", 0);
    for (const auto& [precision, tolerance, allowed] :
         {std::tuple{"float", 1e-4, 1e-4}, {"float", 0, 1e-4}, {"double", 1e-7, 1e-7}}) {
      for (const auto& [port, data] : with(precision, tolerance)) {
        EXPECT_LE(largestDifference(valuesOf(*dataAs<Image>(data)), valuesOf(exact.image(port))), allowed)
            << name << precision << tolerance;
      }
    }
  }
}

TEST_P(LensValues, InterpolationHoldsEveryFieldToTheToleranceAtAnyScale) {
  for (const char* field : {"-400,400,-400,400", "-50,50,-30,40", "15,20,20,25", "25,25.2,-19.4,-19.2"}) {
    const auto with = [&](double tolerance) {
      return maps(mixedModel(), fields(),
                  {{"field", field}, {"size", "330,270"}, {"precision", "double"}, {"tolerance", tolerance}});
    };
    const Ports exact = with(0);
    for (const double tolerance : {1e-2, 1e-4, 1e-7}) {
      for (const auto& [port, data] : with(tolerance)) {
        const double error = largestDifference(valuesOf(*dataAs<Image>(data)), valuesOf(exact.image(port)));
        EXPECT_THAT(error, testing::AllOf(testing::Gt(0), testing::Le(tolerance))) << field << port;
      }
    }
  }
}

TEST_P(LensValues, TheCheckCatchesWhatTooHopefulABoundLetsThrough) {
  lensing::Lens lens{.planes = {{0, 9}}};
  for (int i = 0; i < 9; ++i) {
    lens.clumps.push_back({.x = 7.3 * i, .y = 40 - 4.1 * i, .strength = 1, .epsilon = 0.3, .core = 0.02, .cut = 4});
  }
  const auto deflectionWith = [&](double tolerance, double optimism, int* failures) {
    const Buffer<double> values = executor().allocate<double>(Index{640} * 640);
    executor().run(lensing::ComputeMaps<double>{.lens = &lens,
                                                .lattice = {{{{0, 0.1, 0}, {0, 0, 0.1}}}},
                                                .window = {{0, 0}, {640, 640}},
                                                .tolerance = tolerance,
                                                .maps = {values.data()},
                                                .optimism = optimism,
                                                .failures = failures});
    return executor().download(values);
  };
  for (const double optimism : {1.0, 1e9}) {
    int failures = 0;
    EXPECT_LE(largestDifference(deflectionWith(1e-5, optimism, &failures), deflectionWith(0, 1, nullptr)), 1e-5);
    EXPECT_EQ(failures > 0, optimism > 1);
  }
}

TEST_P(LensValues, ABoxOrAStreamedPartHasTheBitsOfTheWhole) {
  const Parameters grid{{"z-source", 2.0}, {"field", "-30,30,-20,25"}, {"size", "301,203"}};
  const Image whole = maps(mixedModel(), {"magnification"}, grid).image("magnification");
  Parameters boxed = grid;
  boxed["box"] = "61,67,258,131";
  const Image part = maps(mixedModel(), {"magnification"}, boxed).image("magnification");
  const Image expected = cropped(executor(), whole, {{61, 67, 0}, {197, 64, 1}});
  EXPECT_EQ(valuesOf(part), valuesOf(expected));
  EXPECT_EQ(gridMismatch(part.info(), expected.info()), std::nullopt);

  using Picture = itk::Image<float, 2>;
  const auto source = ItkSource<Picture>::New("lensing.maps", "magnification");
  source->SetInputData("model", mixedModel());
  source->SetDevice(GetParam());
  std::ranges::for_each(grid, [&](const auto& parameter) { source->SetParameter(parameter.first, parameter.second); });
  const auto streamer = itk::StreamingImageFilter<Picture, Picture>::New();
  streamer->SetInput(source->GetOutput());
  streamer->SetNumberOfStreamDivisions(5);
  streamer->Update();
  EXPECT_EQ(valuesOf(ItkImageAccessTo<Picture>::get().borrow(*streamer->GetOutput())), valuesOf(whole));
  EXPECT_LT(source->GetOutput()->GetBufferedRegion().GetSize(1), 50);
}

TEST_P(LensValues, EachProfilesFieldsAreDerivativesOfItsPotential) {
  std::vector<Halo> halos = dataAs<Model>(mixedModel())->halos;
  halos.resize(7);
  for (const auto [core, cut] : {std::array{149.2, 149.82}, {5.0, 5.0}, {30.0, 3.0}, {0.0, 8.0}}) {
    halos.push_back({"", Profile::Dpie, 1, 2, 0.93, 50, core, cut, 900, 0, 0.4});
  }
  constexpr double h = 1e-4;
  for (const Halo& halo : halos) {
    for (const auto [dx, dy] : {std::array{0.4, -0.3}, {-7.0, 3.0}, {24.9, 1.0}, {0.0, 4.0}, {180.0, -260.0}}) {
      const double x = halo.x + dx;
      const double y = halo.y + dy;
      const Table values = evaluate(modelOf({halo}), {x, x + h, x - h, x, x}, {y, y, y, y + h, y - h});
      for (const auto& [derivative, of, axis] : {std::tuple{"alpha_x", "psi", 0},
                                                 {"alpha_y", "psi", 1},
                                                 {"psi_xx", "alpha_x", 0},
                                                 {"psi_xy", "alpha_x", 1},
                                                 {"psi_xy", "alpha_y", 0},
                                                 {"psi_yy", "alpha_y", 1}}) {
        const double expected = (values.numbers(of)[1 + 2 * axis] - values.numbers(of)[2 + 2 * axis]) / (2 * h);
        EXPECT_NEAR(values.numbers(derivative)[0], expected, 1e-6 * (1 + std::abs(expected)))
            << halo.name << halo.core << derivative << dx;
      }
    }
  }
}

TEST_P(LensValues, FloatServesHalosThatTheUsualFormulasLose) {
  const std::vector<Halo> halos{{"gas", Profile::Dpie, 0, 0, 0.4, 50, 149.2, 149.82, 700, 0, 0.4},
                                {"equal", Profile::Dpie, 0, 0, 0.4, 50, 5, 5, 700, 0, 0.4},
                                {"flat", Profile::Dpie, 0, 0, 0.95, 0, 3, 30, 900, 0, 0.4},
                                {"uncut", Profile::Piemd, 0, 0, 1e-12, 0, 2, 0, 900, 0, 0.4},
                                {"nfw", Profile::Nfw, 0, 0, 0, 0, 3, 0, 900, 0, 0.4}};
  for (const Halo& halo : halos) {
    for (const char* field : {"-4,4,-4,4", "-300,300,-300,300", "0.001,0.01,0.001,0.01"}) {
      const auto in = [&](const char* precision) {
        return maps(modelOf({halo}), fields(),
                    {{"field", field}, {"size", "100"}, {"precision", precision}, {"tolerance", 0.0}});
      };
      const Ports exact = in("double");
      for (const auto& [port, data] : in("float")) {
        const Numbers expected = valuesOf(exact.image(port));
        EXPECT_LE(largestDifference(valuesOf(*dataAs<Image>(data)), expected), 1e-5 * (1 + largestOf(expected)))
            << halo.name << field << port;
      }
    }
  }
}

TEST_P(LensValues, FloatHoldsTheDeflectionOfTheHeaviestNfwHalos) {
  const DataPtr model = modelOf({{"", Profile::Nfw, 0, 0, 0.1, 20, 100, 0, 2200, 0, 0.18}});
  const auto in = [&](const char* precision) {
    return map(model, "deflection-y", {{"field", "-200,200,-200,200"}, {"size", "500"}, {"precision", precision}});
  };
  EXPECT_GT(largestOf(in("double")), 50);
  EXPECT_LT(largestDifference(in("float"), in("double")), 1.2e-4);
}

TEST_P(LensValues, CentresAndRoundHalosAreFinite) {
  for (const Profile kind : {Profile::Dpie, Profile::Piemd, Profile::Isothermal, Profile::Point, Profile::Nfw}) {
    for (const char* precision : {"float", "double"}) {
      const DataPtr model = modelOf({{"", kind, 1.5, -2.25, 0.3, 33, kind == Profile::Nfw ? 3.0 : 0, 30, 800, 2, 0.4}});
      PortNames wanted = fields();
      wanted.insert("time-delay");
      const Ports all =
          maps(model, wanted, {{"field", "-0.6,3.6,-4.35,-0.15"}, {"size", "7"}, {"precision", precision}});
      for (const auto& [port, data] : all) {
        EXPECT_TRUE(std::isfinite(largestOf(valuesOf(*dataAs<Image>(data))))) << port;
      }
      EXPECT_EQ(valuesOf(all.image("deflection-x"))[24], 0) << static_cast<int>(kind);
    }
  }
  const auto round = [&](double ellipticity) {
    return evaluate(modelOf({{"", Profile::Piemd, 0, 0, ellipticity, 0, 3, 0, 900, 0, 0.4}}), {4}, {0})
        .numbers("alpha_x")[0];
  };
  for (const double ellipticity : {0.0, 1e-12, 1e-6}) {
    EXPECT_NEAR(round(ellipticity), 6 * 7.20997e-6 * 900 * 900 * (5 - 3) / 4, 1e-9);
  }
  const DataPtr nfw = modelOf({{"", Profile::Nfw, 0, 0, 0, 0, 3, 0, 900, 0, 0.4}});
  EXPECT_NEAR(evaluate(nfw, {3}, {0}).numbers("alpha_x")[0], 6 * 7.20997e-6 * 900 * 900 * (1 - std::numbers::ln2),
              1e-9);
}

// The figures are astropy's.
TEST_P(LensValues, DistancesHoldInCurvedAndEvolvingUniverses) {
  for (const auto& [cosmology, near, far] :
       {std::tuple<lensing::Cosmology, double, double>{{65, 0.25, 0.4}, 0.664107997809, 0.804004206045},
        {{72, 0.5, 0.8}, 0.710229954305, 0.967274158610},
        {{68, 0.31, 0.69, -0.9, 0.3}, 0.693249463991, 0.885168284730}}) {  // NOLINT(modernize-use-std-numbers)
    const Halo halo{.profile = Profile::Isothermal, .dispersion = 500, .redshift = 0.4};
    EXPECT_NEAR(evaluate(modelOf({halo}, cosmology), {1}, {1}, {{"z-source", 2.0}}).numbers("dls_ds")[0], near, 1e-9);
    EXPECT_NEAR(evaluate(modelOf({halo}, cosmology), {1}, {1}, {{"z-source", 1100.0}}).numbers("dls_ds")[0], far, 1e-9);
    // An empty plane before it must change nothing.
    const Table traced = evaluate(modelOf({halo,
                                           {.profile = Profile::Isothermal, .redshift = 0.2},
                                           {.profile = Profile::Isothermal, .redshift = 0.9}},
                                          cosmology),
                                  {1}, {0}, {{"z-source", 2.0}});
    EXPECT_NEAR(traced.numbers("alpha_x")[0], near * 4 * 7.20997e-6 * 500 * 500, 1e-8);
  }
}

// The figures are lenstronomy's, whose Hessian is a finite difference and whose constants are newer.
TEST_P(LensValues, SeveralPlanesAreTracedOrOnRequestSummed) {
  const std::vector<Numbers> rows{
      {15, 9, 17.180061392, 8.239353728, 0.274962, -0.367520, -0.334875, 0.927993, -8853.986},
      {-12, -5, -12.697561691, -10.076570711, 1.298178, 0.012251, -0.247324, 0.839751, -7333.313},
      {3, -20, 2.025294471, -18.252566550, 0.781255, 0.251674, 0.074876, 1.032567, -13618.364}};
  const Table values = evaluate(threePlanes(), columnOf(rows, 0), columnOf(rows, 1), {{"z-source", 2.5}});
  EXPECT_THAT(recorder.warnings, HasSubstr("3 redshifts"));
  EXPECT_THAT(values.numbers("planes"), testing::Each(3));
  for (std::size_t column = 2; const char* name : {"alpha_x", "alpha_y", "psi_xx", "psi_xy", "psi_yx", "psi_yy"}) {
    EXPECT_LE(largestDifference(values.numbers(name), columnOf(rows, column)), column < 4 ? 1e-7 : 2e-6) << name;
    ++column;
  }
  for (std::size_t row = 0; row < rows.size(); ++row) {
    for (const char* precision : {"float", "double"}) {
      const Parameters node{{"z-source", 2.5},
                            {"size", "1"},
                            {"field", Numbers{rows[row][0], 99, rows[row][1], 99}},
                            {"precision", precision}};
      EXPECT_NEAR(map(threePlanes(), "time-delay", node)[0] / rows[row][8], 1, 2e-5);
      EXPECT_NEAR(map(threePlanes(), "magnification", node)[0] / values.numbers("magnification")[row], 1, 1e-4);
    }
  }
  double sum = 0;
  const DataPtr model = threePlanes();
  for (const Halo& halo : dataAs<Model>(model)->halos) {
    sum += evaluate(modelOf({halo}), {15}, {9}, {{"z-source", 1.0}}).numbers("alpha_x")[0];
  }
  EXPECT_NEAR(evaluate(model, {15}, {9}, {{"z-source", 1.0}, {"planes", "summed"}}).numbers("alpha_x")[0], sum, 1e-12);
  EXPECT_ERROR(evaluate(model, {15}, {9}), "Set 'z-source'");
  EXPECT_ERROR(map(model, "potential", {}), "no 'potential'");
}

TEST_P(LensValues, MassAndBothDelaysFollowFromAnIsothermalSphere) {
  const DataPtr model = modelOf({{.profile = Profile::Isothermal, .dispersion = 800, .redshift = 0.4}});
  const Parameters node{{"field", "3,9,4,9"}, {"step", 0.5}, {"size", "1"}, {"source", "1,0"}, {"precision", "double"}};
  constexpr double einstein = 0.70046573 * 4 * 7.20997e-6 * 800 * 800;
  EXPECT_NEAR(map(model, "time-delay", node)[0], 62.0211434 * (einstein * einstein / 2 - 5 * einstein), 1e-3);
  EXPECT_NEAR(map(model, "arrival-time", node)[0], 62.0211434 * (10 - 5 * einstein), 1e-3);
  EXPECT_NEAR(map(model, "shear", node)[0], einstein / 10, 1e-7);
  // sigma² / (2 G R), over a pixel of 0.25 square arcseconds.
  constexpr double kpc = 5.37293518;
  for (const double source : {2.0, 0.2}) {
    Parameters parameters = node;
    parameters["z-source"] = source;
    EXPECT_NEAR(map(model, "mass", parameters)[0] / (800 * 800 / (2 * 4.30091e-6 * 5 * kpc) * 0.25 * kpc * kpc / 1e12),
                1, 1e-3);
  }
  EXPECT_THAT(map(model, "magnification", {{"z-source", 0.2}, {"size", "3"}}), testing::Each(1));
  EXPECT_THAT(recorder.warnings, HasSubstr("not lensed"));
  EXPECT_ERROR(run("lensing.maps", {{"model", model}}, {}, {"mass"}), "'z-source' is not set");
  EXPECT_ERROR(map(model, "mass", {{"field", "1,0,0,1"}}), "xmin,xmax,ymin,ymax");
  EXPECT_ERROR(map(model, "mass", {{"size", "100000"}}), "limit of 2^30");
}

// The search for images is complete only if these hold.
TEST_P(LensValues, NoRayStraysFurtherThanItsBoundsSay) {
  using namespace lensing;
  const auto spread = [](int index, double prime) { return std::fmod(index * std::sqrt(prime), 1.0); };
  for (int trial = 1; trial <= 300; ++trial) {
    const double squash = 0.9 * spread(trial, 2) * (trial % 4 == 3 ? 0 : 1);
    const Clump clump{static_cast<Law>(trial % 4),
                      0,
                      0,
                      6 * spread(trial, 3),
                      1,
                      squash,
                      std::pow(10, 3 * spread(trial, 5) - 2),
                      std::pow(10, 3 * spread(trial, 7) - 1),
                      {1 - squash, 1 + squash}};
    Clump behind = clump;
    behind.x = 0.5;
    const Tracer tracer(
        executor(), trial % 5 == 0 ? Lens{{clump, behind}, {{0, 1, 1, 0.4}, {1, 2, 1, 0.6}}} : Lens{{clump}, {{0, 1}}},
        [] {});
    std::vector<Probe> probes;
    for (int i = 1; i <= 200; ++i) {
      const double distance = std::pow(10, 5 * spread(i, 11) - 3);
      const Probe centre{{distance * std::cos(i), distance * std::sin(i)},
                         distance * std::pow(10, 3 * spread(i, 13) - 2.5)};
      probes.insert(
          probes.end(),
          {centre,
           {{centre.place[0] + centre.radius * std::cos(i * i), centre.place[1] + centre.radius * std::sin(i * i)}}});
    }
    const std::vector<Ray<double>> rays = tracer(probes, Extra::Bounds);
    for (std::size_t i = 0; i < rays.size(); i += 2) {
      const Ray<double>& a = rays[i];
      const Ray<double>& b = rays[i + 1];
      const double dx = probes[i + 1].place[0] - probes[i].place[0];
      const double dy = probes[i + 1].place[1] - probes[i].place[1];
      ASSERT_LE(std::hypot(
                    b.deflection[0] - a.deflection[0] - (a.convergence + a.shear1) * dx - (a.shear2 - a.rotation) * dy,
                    b.deflection[1] - a.deflection[1] - (a.shear2 + a.rotation) * dx - (a.convergence - a.shear1) * dy),
                a.drift)
          << trial << " " << i;
      ASSERT_LE(std::hypot(b.convergence - a.convergence, b.rotation - a.rotation) +
                    std::hypot(b.shear1 - a.shear1, b.shear2 - a.shear2),
                a.variation)
          << trial << " " << i;
    }
  }
}

}  // namespace
}  // namespace voxloom::test
