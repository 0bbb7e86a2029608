#include "framework/filter/execute.h"
#include "framework/host.h"
#include "tests/plugins/lensing_support.h"

namespace voxloom::test {
namespace {

using testing::HasSubstr;

class ParFiles : public testing::Test {
 protected:
  static constexpr const char* halo =
      "potentiel one\n profil 81\n core_radius 2\n cut_radius 90\n v_disp 800\n z_lens 0.4\n end\n";
  static constexpr const char* cosmology = "cosmologie\n H0 70\n omegaM 0.3\n omegaX 0.7\n end\n";

  Model read(const std::string& text) { return *dataAs<Model>(load(folder.write("a.par", text))); }
  Model withCosmology(const std::string& text) { return read(text + cosmology + "fini\n"); }
  Finished voxloom(const std::string& arguments) {
    return shell(folder.path(), "voxloom --quiet --force " + arguments);
  }

  static Table halosOf(const DataPtr& model) {
    Observer silent;
    return execute(defaultRegistry().filter("lensing.halos"), {{"model", model}}, {}, {"halos"},
                   {executorOf("cpu"), silent})
        .get<Table>("halos");
  }

  static std::string changed(std::string text, const std::string& from, const std::string& to) {
    return text.replace(text.find(from), from.size(), to);
  }

  TemporaryFolder folder;
};

TEST_F(ParFiles, RealFilesGiveLenstoolsHalos) {
  REQUIRE_DATA();
  for (const fs::path name : {"smacs0723/best", "smacs0723/input", "a2744/best", "a2744/A2744_SLspec", "as1063/best",
                              "as1063/SMACS2248_HFF_NE"}) {
    const Table halos = halosOf(load(lensData() / (name.string() + ".par")));
    const std::vector<Numbers> expected =
        rowsOf(lensData() / name.parent_path() / "ref" / (name.filename().string() + ".halos.txt"));
    ASSERT_EQ(halos.rows(), expected.size()) << name;
    for (const auto& [column, index] : {std::pair{"profile", 0},
                                        {"x", 1},
                                        {"y", 2},
                                        {"ellipticity", 3},
                                        {"angle_pos", 5},
                                        {"core_radius", 6},
                                        {"cut_radius", 7},
                                        {"v_disp", 8},
                                        {"b0", 9},
                                        {"z_lens", 10}}) {
      for (std::size_t row = 0; row < expected.size(); ++row) {
        if (expected[row][0] != 14 || index != 9) {
          EXPECT_NEAR(halos.numbers(column)[row], expected[row][index], 1e-9 * (1 + std::abs(expected[row][index])))
              << name << column << row;
        }
      }
    }
  }
  EXPECT_THAT(voxloom(std::format("info '{}'", (lensData() / "smacs0723/input.par").string())).error,
              testing::AllOf(HasSubstr("galcat.cat has 7 columns"), HasSubstr("start values")));
}

TEST_F(ParFiles, AModelSurvivesAParFileAndATable) {
  Model model = *dataAs<Model>(mixedModel());
  model.cosmology = {67.4, 0.25, 0.6, -0.9, 0.1};
  model.field = {-3, 40, -50, 6};
  model.sourceRedshifts = {{"4.0", 2.17}};
  model.halos[0].name = "BCG 1";
  save(model, folder / "a.par");
  EXPECT_EQ(voxloom("lensing.halos --model a.par --halos a.csv").error, "");
  EXPECT_EQ(voxloom("lensing.model --halos a.csv --like a.par --output b.par").error, "");
  const Model back = *dataAs<Model>(load(folder / "b.par"));
  EXPECT_TRUE(back.halos == model.halos && back.cosmology == model.cosmology);
  EXPECT_EQ(std::tuple(back.field, back.sourceRedshifts, back.reference.value_or(SkyPoint()).ra),
            std::tuple(model.field, model.sourceRedshifts, model.reference.value_or(SkyPoint{1, 1}).ra));

  EXPECT_EQ(
      voxloom("lensing.edit --model a.par --halo c --v-disp 111 --scale 9 --x -3 --shift-x -1 --output c.par").error,
      "");
  model.halos[2].dispersion = 333;
  model.halos[2].x = -4;
  EXPECT_TRUE(dataAs<Model>(load(folder / "c.par"))->halos == model.halos);
  folder.write("typo.csv", "x,y,z_lens,v_disp,cut_radius,elipticity\n0,0,0.4,800,50,0.3\n");
  EXPECT_THAT(voxloom("lensing.model --halos typo.csv --output d.par").error, HasSubstr("none named 'ellipticity'"));
}

TEST_F(ParFiles, TheyAreReadAsPeopleWriteThem) {
  const Model model = read(
      "\xEF\xBB\xBF# made by hand\r\n  potential main clump # indented\r\n\tprofile\t81.0\r\n ellip_pot .2\r\n "
      "x_centre_wcs 359.999\r\n"
      " y_centre_wcs -0.5\r\n core_radius 9\r\n core_radius_kpc 53.7293518\r\n cut_radius_kpc 0\r\n cut_radius 1e2\r\n"
      " v_disp 1000.\r\n z_lens +0.4\r\n end\r\nlimit 1\r\n v_disp 1 5 6\r\n end\r\nrunmode\r\n reference 1 00:00:00.0 "
      "-00:30:00\r\n"
      " end\r\ncosmology\r\n H0 70\r\n omega 0.3\r\n omegaK 0\r\n end\r\nfield\r\n dmax 7\r\n xmax 9\r\n "
      "end\r\nfinish\r\nleft over");
  ASSERT_EQ(model.halos.size(), 1);
  const Halo& one = model.halos[0];
  EXPECT_EQ(one.name, "main clump");
  EXPECT_THAT((Numbers{one.x, one.y, one.ellipticity, one.core, one.cut, one.dispersion}),
              testing::Pointwise(testing::DoubleNear(1e-6), {3.5998629, 0.0, 0.4 / 1.04, 10.0, 100.0, 1000.0}));
  EXPECT_THAT(model.field, testing::ElementsAre(-7, 9, -7, 7));
}

TEST_F(ParFiles, WhatWouldChangeTheResultIsAnErrorWithFileAndLine) {
  for (const auto& [from, to, message] :
       {std::tuple{"profil 81", "profil 13", "a.par: line 2: profile 13 is not supported"},
        {"profil 81", "profil 5", "line 2: Lenstool's profile 5"},
        {"core_radius", "core_raduis", "line 3: 'potentiel' has no key 'core_raduis'. Did you mean 'core_radius'?"},
        {"potentiel", "potnetiel", "line 1: 'potnetiel' starts no known block"},
        {"0.4", "0,4", "line 6: '0,4' is not a number; write decimals with a point"},
        {"800", "1 200 900", "line 5: 'v_disp' takes one number"},
        {"800", "nan", "line 5: 'nan' is not a number"},
        {" v_disp 800\n", "", "line 1: 'potentiel one' needs the key 'v_disp'"},
        {" cut_radius 90\n", "", "line 1: its cut radius is 0"},
        {"core_radius 2", "ellipticity 1", "line 1: its ellipticity is 1"},
        {"profil 81", "profil 14\n kappa 0.1", "line 3: a shear with a 'kappa'"},
        {"profil 81", "profil 14", "line 1: a shear needs the key 'gamma'"},
        {"profil 81", "profil 14\n gamma 0.1\n ellipticity 0", "line 4: in a shear, this is another name"},
        {"profil 81", "profil 12\n alpha 1.5", "line 3: an NFW halo with another inner slope"},
        {" end\n", "", "line 1: the block 'potentiel' has no 'end'"}}) {
    EXPECT_ERROR(withCosmology(changed(halo, from, to)), message);
  }
  EXPECT_ERROR(withCosmology("potfile\n filein 0 none.cat\n zlens 0.4\n type 81\n mag0 18\n corekpc 0.15\n sigma 1 150 "
                             "250\n cutkpc 1 30 60\n end\n"),
               "it gives no halos");
  EXPECT_ERROR(read(halo + changed(cosmology, "omegaX", "omegax")), "line 11: 'cosmologie' has no key 'omegax'");
  EXPECT_ERROR(read(halo + changed(cosmology, " end", " model 2\n end")), "line 12: only the cosmological model 1");
  EXPECT_ERROR(read(halo + changed(cosmology, " omegaX 0.7\n", "")), "with H0, omegaM and omegaX");
  EXPECT_ERROR(read(""), "no 'potential'");
}

TEST_F(ParFiles, EachDoubtHasAnOverride) {
  const auto overridden = [&](const std::string& text, const std::string& option) {
    EXPECT_ERROR(read(text), "lensing.read " + option.substr(0, option.find(' ')));
    EXPECT_EQ(voxloom("lensing.read --file a.par --output b.par " + option).status, 0);
    return *dataAs<Model>(load(folder / "b.par"));
  };
  EXPECT_EQ(overridden(changed(halo, "core_radius", "core") + cosmology, "--ignore-unknown-keys").halos[0].core, 0);
  EXPECT_EQ(overridden(changed(halo, "81", "5") + cosmology, "--dialect hpc").halos[0].profile, Profile::Isothermal);
  EXPECT_EQ(overridden(halo, "--cosmology concordance").cosmology.hubble, 70);
  EXPECT_EQ(overridden(halo, "--cosmology lenstool").cosmology.matter, 1);
  const std::string two = std::string(halo) + halo + cosmology + "grille\n nlentille 1\n end\n";
  EXPECT_EQ(overridden(two, "--nlens keep").halos.size(), 2);
  EXPECT_EQ(overridden(two, "--nlens drop").halos.size(), 1);
}

TEST_F(ParFiles, PotfilesScaleTheirGalaxies) {
  const std::string potfile =
      "runmode\n reference 3 10 60\n end\npotfile\n filein 1 g.cat\n zlens 0.4\n mag0 20\n sigma 1 100 300\n cut 0 8\n "
      "core 0.1\n slope 0 2\n end\n";
  folder.write("g.cat", "#REFERENCE 3 10.001 60\nshort 1 2\nbright 1 2 2 1 30 17.5 0");
  const Halo galaxy = withCosmology(potfile).halos.at(0);
  EXPECT_THAT((Numbers{galaxy.x, galaxy.y, galaxy.ellipticity, galaxy.core, galaxy.cut, galaxy.dispersion}),
              testing::Pointwise(testing::DoubleNear(1e-6),
                                 {-0.8, 2.0, 0.6, 0.1 * std::sqrt(10), 80.0, 100 * std::pow(10, 0.25)}));
  folder.write("g.cat", "#REFERENCE: 3 10.001 60\ntall 1 2 1 2 30 17.5 0");
  const Halo tall = withCosmology(potfile).halos.at(0);
  EXPECT_THAT((Numbers{tall.x, tall.ellipticity, tall.angle}),
              testing::Pointwise(testing::DoubleNear(1e-6), {-0.8, 0.6, 120.0}));
  EXPECT_ERROR(withCosmology(changed(potfile, "cut 0 8", "")), "needs the key 'cut'");
  folder.write("g.cat", "a 10.002 60.001 2 1 30 17.5 0\n");
  EXPECT_ERROR(withCosmology(potfile), "its positions are RA and Dec");
  folder.write("g.cat", "81 1 2 0.3 40 5.37293518 53.7293518 200 0.4\n");
  EXPECT_NEAR(withCosmology(changed(potfile, "filein 1", "filein 2")).halos.at(0).cut, 10, 1e-6);
  folder.write("g.cat", "a 1 2 2 1 30 17.5 0\n");
  EXPECT_ERROR(withCosmology(changed(potfile, "filein 1", "filein 3")),
               "g.cat: line 1: RA 1 and Dec 2 are over a degree");
  EXPECT_ERROR(withCosmology(changed(potfile, "mag0 20", "vdscatter 1 2 3")), "line 7: a random scatter");
  EXPECT_ERROR(withCosmology(changed(potfile, "g.cat", "lost.cat")), "line 5: there is no file lost.cat");
}

TEST_F(ParFiles, TablesKeepTheirIdsAndHaveNoColumnPassedOverUnderAnotherName) {
  withCosmology(halo);
  folder.write("s.csv", "id,x,y,z\n1.1,90,0,2\n1.10,0,90,2\n");
  ASSERT_EQ(voxloom("lensing.images --model a.par --sources s.csv --images i.csv").status, 0);
  EXPECT_THAT(std::get<Table::Texts>(dataAs<Table>(load(folder / "i.csv"))->find("id")->cells),
              testing::ElementsAre("1.1", "1.10"));
  folder.write("h.csv", "x,y,rcore,cut_radius,v_disp,z_lens\n0,0,1,9,200,0.4\n");
  EXPECT_THAT(voxloom("lensing.model --halos h.csv --output b.par").error, testing::HasSubstr("'core_radius'"));
  const std::string trace = "lensing.trace --model a.par --z-source 1 --image t.fits --galaxies ";
  folder.write("g.csv", "x,y,Re\n0,0,1\n");
  EXPECT_THAT(voxloom(trace + "g.csv").error, testing::HasSubstr("'radius'"));
  EXPECT_THAT(voxloom(trace + "s.csv").error, testing::HasSubstr("its column 'z' says otherwise"));
}

}  // namespace
}  // namespace voxloom::test
