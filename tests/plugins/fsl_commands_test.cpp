#include <nifti1.h>
#include <zlib.h>

#include <cmath>
#include <cstring>
#include <format>

#include "framework/data/image_ops.h"
#include "tests/plugins/diffusion_reference.h"

namespace voxloom::test {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::Not;

/// By plain zlib, which also checks the stream.
std::string inflated(const fs::path& path) {
  gzFile file = gzopen(path.c_str(), "rb");
  std::string bytes;
  std::array<char, 65536> buffer{};
  int count = 0;
  while ((count = gzread(file, buffer.data(), buffer.size())) > 0) {
    bytes.append(buffer.data(), count);
  }
  EXPECT_EQ(count, 0) << path;
  EXPECT_EQ(gzclose(file), Z_OK) << path;
  return bytes;
}

/// The qform, the sform and the spacing, with the qform's sign.
std::string placementOf(const fs::path& path) {
  const std::string bytes = inflated(path);
  constexpr std::size_t begin = offsetof(nifti_1_header, qform_code);
  return bytes.substr(begin, offsetof(nifti_1_header, intent_name) - begin) +
         bytes.substr(offsetof(nifti_1_header, pixdim), 16);
}

std::map<std::string, std::string> filesIn(const fs::path& folder) {
  std::map<std::string, std::string> files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file()) {
      files[entry.path().lexically_relative(folder).string()] = contentsOf(entry.path());
    }
  }
  return files;
}

class FslCommands : public DeviceTest {
 protected:
  static constexpr std::string_view quick = " -b 50 -j 25 -s 25";

  /// A line whose last command is `voxloom`.
  [[nodiscard]] Finished attempt(const std::string& line) const {
    return shell(folder.path(), line + " --device " + GetParam());
  }

  std::string succeed(const std::string& line) const {  // NOLINT(modernize-use-nodiscard)
    const Finished finished = attempt(line);
    EXPECT_EQ(finished.status, 0) << line << '\n' << finished.error;
    return finished.error;
  }

  void expectRefusal(const std::string& line, int status, const std::string& text) const {
    const std::vector<std::string> before = folder.names();
    const Finished finished = attempt(line);
    EXPECT_EQ(finished.status, status) << line;
    EXPECT_THAT(finished.error, HasSubstr(text)) << line;
    EXPECT_EQ(folder.names(), before) << line;
  }

  void copyScan(const std::string& scan, const std::string& name) const {
    fs::create_directory(folder / name);
    for (const char* file : {"data.nii.gz", "nodif_brain_mask.nii.gz", "bvals", "bvecs"}) {
      folder.write(fs::path(name) / file, contentsOf(scanFolder(scan) / file));
    }
  }

  void makeSubject(const std::string& size = "9,8,3") const {
    succeed(
        "voxloom diffusion.phantom --dwi s/data.nii.gz --mask s/nodif_brain_mask.nii.gz --bvals s/bvals --bvecs "
        "s/bvecs --size " +
        size);
  }

  [[nodiscard]] std::vector<double> values(const std::string& name) const {
    return valuesOf(loadImage(folder / (name + ".nii.gz")));
  }

  TemporaryFolder folder;
};
ON_EACH_DEVICE(FslCommands);

TEST_P(FslCommands, BedpostxWritesEveryFileAndMatchesFsl) {
  REQUIRE_DATA();
  copyScan("multi102", "my subject");
  save(volumesOf(loadImage(folder / "my subject/data.nii.gz"), 0, 1), folder / "my subject/nodif.nii");
  EXPECT_THAT(succeed("voxloom bedpostx 'my subject/' -Q long.q -NJOBS 4 -c"), HasSubstr("-NJOBS is ignored"));
  const fs::path output = folder / "my subject.bedpostX";
  EXPECT_THAT(folder.names(), testing::UnorderedElementsAre("my subject", "my subject.bedpostX"));

  std::map<std::string, Index> volumes{{"mean_fsumsamples", 1},    {"mean_dsamples", 1},    {"mean_d_stdsamples", 1},
                                       {"mean_S0samples", 1},      {"nodif_brain_mask", 1}, {"nodif_brain", 1},
                                       {"dyads2_thr0.05", 3},      {"dyads3_thr0.05", 3},   {"dyads2_thr0.05_modf2", 3},
                                       {"dyads3_thr0.05_modf3", 3}};
  for (int k = 1; k <= 3; ++k) {
    for (const char* name : {"th", "ph", "f"}) {
      volumes[std::format("merged_{}{}samples", name, k)] = 50;
      volumes[std::format("mean_{}{}samples", name, k)] = 1;
    }
    volumes[std::format("dyads{}", k)] = 3;
    volumes[std::format("dyads{}_dispersion", k)] = 1;
  }
  std::map<std::string, std::string> files = filesIn(output);
  for (const auto& [name, count] : volumes) {
    ASSERT_EQ(files.erase(name + ".nii.gz"), 1) << name;
    EXPECT_EQ(loadImage(output / (name + ".nii.gz")).info().volumes(), count) << name;
    EXPECT_EQ(placementOf(output / (name + ".nii.gz")), placementOf(folder / "my subject/data.nii.gz")) << name;
  }
  EXPECT_THAT(files, testing::ElementsAre(testing::Pair("bvals", contentsOf(folder / "my subject/bvals")),
                                          testing::Key("bvecs"), testing::Key("commands.txt"),
                                          testing::Key("logs/voxloom.log"), testing::Key("monitor"),
                                          testing::Pair("xfms/eye.mat", "1 0 0 0\n0 1 0 0\n0 0 1 0\n0 0 0 1\n")));
  expectFibresOfMulti102(loadImage(output / "nodif_brain_mask.nii.gz"), loadImage(output / "mean_f1samples.nii.gz"),
                         loadImage(output / "dyads1.nii.gz"));
}

TEST_P(FslCommands, BedpostxGivesTheFiltersSamplesAndDerivesTheRestFromThem) {
  makeSubject();
  succeed("voxloom bedpostx s -n 2 -model 1 -b 100 -j 100 -s 20 --seed=7 --residuals");
  const Ports maps = run(
      "diffusion.sample",
      {{"dwi", load(folder / "s/data.nii.gz")},
       {"mask", load(folder / "s/nodif_brain_mask.nii.gz")},
       {"bvals", load(folder / "s/bvals")},
       {"bvecs", load(folder / "s/bvecs")}},
      {{"fibres", 2}, {"model", 1}, {"start", "constrained"}, {"burn-in", 100}, {"jumps", 100}, {"sample-every", 20}},
      {"theta", "phi", "fractions", "residuals"}, 7);
  const auto saved = [&](const std::string& name) {
    return voxelsOf(loadImage(folder / "s.bedpostX" / (name + ".nii.gz")));
  };
  for (const auto& [port, name] : {std::pair{"theta", "th"}, {"phi", "ph"}, {"fractions", "f"}}) {
    const Voxels samples = saved(std::format("merged_{}2samples", name));
    EXPECT_EQ(samples, voxelsOf(volumesOf(maps.image(port), 5, 5)));
    std::vector<double> means(samples.size());
    std::ranges::transform(samples, means.begin(), mean);
    EXPECT_LT(largestDifference(column(saved(std::format("mean_{}2samples", name)), 0), means), 1e-6);
  }
  EXPECT_EQ(saved("residuals"), voxelsOf(maps.image("residuals")));
  const std::vector<double> f1 = column(saved("mean_f1samples"), 0);
  const std::vector<double> f2 = column(saved("mean_f2samples"), 0);
  const std::vector<double> sum = column(saved("mean_fsumsamples"), 0);
  const std::array y{column(saved("dyads2"), 1), column(saved("dyads2_thr0.05"), 1),
                     column(saved("dyads2_thr0.05_modf2"), 1)};
  EXPECT_THAT(f2,
              testing::AllOf(Contains(testing::Gt(0.05)), Contains(testing::AllOf(testing::Gt(0), testing::Lt(0.05)))));
  for (std::size_t voxel = 0; voxel < f1.size(); ++voxel) {
    EXPECT_NEAR(sum[voxel], f1[voxel] + f2[voxel], 1e-6);
    EXPECT_EQ(y[1][voxel], f2[voxel] >= 0.05 ? y[0][voxel] : 0);
    EXPECT_NEAR(y[2][voxel], f2[voxel] >= 0.05 ? y[0][voxel] * f2[voxel] / f1[voxel] : 0, 1e-6);
  }
  EXPECT_FALSE(fs::exists(folder / "s.bedpostX/mean_d_stdsamples.nii.gz"));
}

TEST_P(FslCommands, XfibresFlagsReachTheSampler) {
  makeSubject();
  succeed("voxloom diffusion.phantom --size 9,8,3 --dyads s/grad_dev.nii.gz");
  succeed(
      "FSLOUTPUTTYPE=NIFTI voxloom bedpostx -g --nf=1 --model=3 --fudge=2 --bi=10 --nj 8 --se=4 --upe=5 --bn=3 "
      "--allard "
      "--rician --f0 --ardf0 --Rmean=0.2 --Rstd=0.01 --Rfudge=3 --cnonlinear s");
  const std::string log = contentsOf(folder / "s.bedpostX/logs/voxloom.log");
  for (const char* line : {"fibres: 1", "model: 3", "ard-weight: 2", "burn-in: 10", "jumps: 8", "sample-every: 4",
                           "adapt-every: 5", "ard: all", "noise: rician", "f0: ard", "r-mean: 0.2", "r-deviation: 0.01",
                           "r-ard-weight: 3", "start: single"}) {
    EXPECT_THAT(log, HasSubstr(std::format("\n{}\n", line)));
  }
  for (const char* name : {"mean_Rsamples.nii", "mean_f0samples.nii", "mean_tausamples.nii"}) {
    EXPECT_GT(mean(valuesOf(loadImage(folder / "s.bedpostX" / name))), 0) << name;
  }
}

TEST_P(FslCommands, ABudgetAndASecondGpuChangeNoByte) {
  makeSubject("24,24,4");
  const auto samplesWith = [&](const std::string& options) {
    const Finished finished = shell(folder.path(), std::format("voxloom bedpostx s{} --force {}", quick, options));
    EXPECT_EQ(finished.status, 0) << finished.error;
    return contentsOf(folder / "s.bedpostX/merged_th1samples.nii.gz");
  };
  const std::string whole = samplesWith("--device " + GetParam());
  EXPECT_TRUE(samplesWith("--memory 600K --device " + GetParam()) == whole);
  EXPECT_TRUE(GetParam() == "cpu" || samplesWith("--device cuda:0,cuda:0") == whole);
  EXPECT_THAT(attempt("voxloom bedpostx s --force --memory 1K").error, HasSubstr("even for a small tile it needs"));
}

TEST_P(FslCommands, OneVoxelAndOneSampleAreEnough) {
  makeSubject();
  const ImageInfo grid = loadImage(folder / "s/nodif_brain_mask.nii.gz").info();
  std::vector<double> one(grid.voxels());
  one[112] = 1;
  fs::remove(folder / "s/nodif_brain_mask.nii.gz");
  save(imageOf(grid, one), folder / "s/nodif_brain_mask.nii");
  fs::rename(folder / "s/bvals", folder / "s/bvals.txt");
  succeed("cd s && voxloom bedpostx . -j 25 -s 25");
  const std::vector<double> fractions = values("s.bedpostX/merged_f1samples");
  EXPECT_EQ(std::ranges::count(fractions, 0), grid.voxels() - 1);
  EXPECT_GT(fractions.at(112), 0);
}

TEST_P(FslCommands, ARerunLeavesNothingOfTheOldResultsButKeepsTheUsersFiles) {
  makeSubject();
  succeed(std::format("voxloom bedpostx s{}", quick));
  folder.write("s.bedpostX/xfms/diff2standard.mat", "mine");
  folder.write("s.bedpostX/dyads1_in_mni.nii.gz", "mine too");
  folder.write("s.bedpostX/logs/log0001", "old");
  const std::map<std::string, std::string> before = filesIn(folder / "s.bedpostX");
  expectRefusal("voxloom bedpostx s -n 2", 1, "has results already, such as xfms/eye.mat; --force");
  expectRefusal("voxloom bedpostx s -n 2 -g --force", 1, "grad_dev");
  EXPECT_EQ(filesIn(folder / "s.bedpostX"), before);

  succeed(std::format("FSLOUTPUTTYPE=NIFTI_PAIR_GZ voxloom bedpostx s -n 2 --force{}", quick));
  const std::map<std::string, std::string> after = filesIn(folder / "s.bedpostX");
  EXPECT_THAT(after, Contains(testing::Pair("xfms/diff2standard.mat", "mine")));
  EXPECT_THAT(after, Contains(testing::Key(testing::EndsWith(".nii.gz"))).Times(1));
  EXPECT_THAT(after, Not(Contains(testing::Key(testing::AnyOf(HasSubstr("3"), HasSubstr("log0001"))))));
  EXPECT_EQ(loadImage(folder / "s.bedpostX/dyads2.img.gz").info().volumes(), 3);
  EXPECT_THAT(folder.names(), testing::UnorderedElementsAre("s", "s.bedpostX"));
}

TEST_P(FslCommands, AFolderThatTheUserMadeKeepsItsFilesAndPermissions) {
  makeSubject();
  fs::create_symlink("purged", folder / "s.bedpostX");
  expectRefusal("voxloom bedpostx s", 1, "a link to nothing");
  fs::remove(folder / "s.bedpostX");
  fs::create_directories(folder / "s.bedpostX/xfms");
  fs::create_directories(folder / "s.bedpostX/logs");
  folder.write("s.bedpostX/nodif_brain.nii.gz", "mine");
  folder.write("s.bedpostX/logs/flirt.log", "mine");
  expectRefusal("voxloom bedpostx s", 1, "such as logs");
  fs::remove(folder / "s.bedpostX/logs/flirt.log");
  const fs::perms lab = fs::perms::owner_all | fs::perms::group_all | fs::perms::set_gid;
  for (const char* name : {"s.bedpostX", "s.bedpostX/xfms"}) {
    fs::permissions(folder / name, lab);
  }
  succeed(std::format("voxloom bedpostx s{}", quick));
  EXPECT_EQ(contentsOf(folder / "s.bedpostX/nodif_brain.nii.gz"), "mine");
  EXPECT_EQ(fs::status(folder / "s.bedpostX").permissions(), lab);
  EXPECT_EQ(fs::status(folder / "s.bedpostX/xfms").permissions(), lab);
}

TEST_P(FslCommands, AnInterruptedRunGoesOnAndGivesTheSameBytes) {
  // On either device, enough work for a few batches.
  const std::string size = GetParam() == "cpu" ? "14,14,6" : "64,64,40";
  makeSubject(size);
  const std::string command =
      std::format("voxloom bedpostx s -s 250 --threads 1 -b {}", GetParam() == "cpu" ? 5000 : 33000);
  succeed(command);
  const std::map<std::string, std::string> whole = filesIn(folder / "s.bedpostX");
  fs::remove_all(folder / "s.bedpostX");
  const auto interrupt = [&](const std::string& signal) {
    shell(folder.path(), std::format("{} --device {} & while kill -0 $! && [ ! -e s.bedpostX.partial/batches/0.gz ]; "
                                     "do sleep 0.02; done; kill -{} $!; wait",
                                     command, GetParam(), signal));
    EXPECT_FALSE(fs::exists(folder / "s.bedpostX"));
  };
  interrupt("KILL");
  fs::copy(folder / "s.bedpostX.partial", folder / "kept", fs::copy_options::recursive);
  const auto restore = [&] {
    fs::remove_all(folder / "s.bedpostX");
    fs::copy(folder / "kept", folder / "s.bedpostX.partial", fs::copy_options::recursive);
  };
  EXPECT_THAT(succeed(command), HasSubstr("going on after"));
  EXPECT_TRUE(filesIn(folder / "s.bedpostX") == whole);

  restore();
  fs::resize_file(folder / "s.bedpostX.partial/batches/0.gz", fs::file_size(folder / "kept/batches/0.gz") - 5);
  EXPECT_THAT(succeed(command), Not(HasSubstr("going on after")));
  EXPECT_TRUE(filesIn(folder / "s.bedpostX") == whole);

  restore();
  EXPECT_THAT(succeed(std::format("voxloom bedpostx s{}", quick)), HasSubstr("starting afresh"));
  restore();
  succeed(std::format("voxloom diffusion.phantom --dwi s/data.nii.gz --force --seed 2 --size {}", size));
  EXPECT_THAT(shell(folder.path(), std::format("timeout 3 {} --device {}", command, GetParam())).error,
              HasSubstr("starting afresh"));
}

TEST_P(FslCommands, BadRequestsAreNamedAndLeaveNothing) {
  makeSubject();
  expectRefusal("voxloom bedpostx s --nospat", 2, "the flag '--nospat' is not supported");
  expectRefusal("voxloom bedpostx s -model 4", 2, "-model: ");
  expectRefusal("voxloom bedpostx s -j 10", 2, "give 0 samples");
  expectRefusal("voxloom bedpostx s --noard --allard", 2, "contradict");
  expectRefusal("voxloom bedpostx", 2, "name one subject's folder");
  expectRefusal("voxloom bedpostx t", 1, "there is no folder t");
  expectRefusal("FSLOUTPUTTYPE=ANALYZE voxloom bedpostx s", 2, "FSLOUTPUTTYPE is ANALYZE");
  expectRefusal("voxloom dtifit -k s/data -m s/nodif_brain_mask -r s/bvecs", 2, "-b is missing");
  expectRefusal("voxloom dtifit --kurtdir", 2, "'--kurtdir' is not supported");

  const auto refusedWith = [&](const std::string& name, const std::string& contents, const std::string& text) {
    const std::string kept = contentsOf(folder / "s" / name);
    folder.write("s/" + name, contents);
    expectRefusal("voxloom bedpostx s", 1, text);
    folder.write("s/" + name, kept);
  };
  const auto repeated = [](const std::string& text) {
    std::string all;
    for (int volume = 0; volume < 64; ++volume) {
      all += text;
    }
    return all;
  };
  refusedWith("bvals", "0 1000", "64 volume(s), 'bvals' 2 values");
  refusedWith("bvals", repeated("5 "), "only b0s");
  refusedWith("bvecs", repeated("1 0 0\n"), "fewer than six independent directions");
  refusedWith("data.nii.gz", contentsOf(folder / "s/data.nii.gz").substr(0, 40000), "cut short");
  const ImageInfo grid = loadImage(folder / "s/nodif_brain_mask.nii.gz").info();
  save(imageOf(grid, std::vector<double>(grid.voxels())), folder / "empty.nii.gz");
  refusedWith("nodif_brain_mask.nii.gz", contentsOf(folder / "empty.nii.gz"), "'mask' has no voxel above 0");
  save(noise({.axes = 3, .size = {8, 8, 3, 1}}), folder / "small.nii.gz");
  refusedWith("nodif_brain_mask.nii.gz", contentsOf(folder / "small.nii.gz"), "'mask' is not on the grid");
  folder.write("s/data.nii", "");
  expectRefusal("voxloom bedpostx s", 1, "keep only one");
}

TEST_P(FslCommands, DtifitMatchesFslAndTheReference) {
  REQUIRE_DATA();
  copyScan("tractor13", "s");
  succeed("voxloom dtifit --data=s/data --mask s/nodif_brain_mask.nii --bvecs=s/bvecs --bvals=s/bvals --out=out/dti");
  EXPECT_LT(
      largestDifference(values("out/dti_FA"), valuesOf(loadImage(scanFolder("tractor13") / "ref_fsl/dti_FA.nii.gz"))),
      1e-6);
  EXPECT_EQ(filesIn(folder / "out").size(), 10);

  copyScan("multi102", "m");
  const std::string command = "voxloom dtifit -k m/data -m m/nodif_brain_mask -r m/bvecs -b m/bvals -o d --save_tensor";
  succeed(command);
  for (const auto& [name, tolerance] :
       {std::pair{"FA", 1e-6}, {"MD", 1e-9}, {"MO", 1e-4}, {"S0", 1e-2}, {"tensor", 1e-9}}) {
    EXPECT_LT(
        largestDifference(values(std::format("d_{}", name)),
                          valuesOf(loadImage(scanFolder("multi102") / std::format("ref_spec/dti_{}.nii.gz", name)))),
        tolerance)
        << name;
    EXPECT_EQ(placementOf(folder / std::format("d_{}.nii.gz", name)), placementOf(folder / "m/data.nii.gz"));
  }
  EXPECT_NEAR(mean(values("d_L1")) + mean(values("d_L2")) + mean(values("d_L3")), 3 * mean(values("d_MD")), 1e-9);
  EXPECT_GT(mean(values("d_L1")), mean(values("d_L2")));
  expectRefusal("FSLOUTPUTTYPE=NIFTI_PAIR " + command, 1, "exists already");
  succeed("FSLOUTPUTTYPE=NIFTI_PAIR " + command + " --force");
  EXPECT_THAT(folder.names(), testing::AllOf(Contains("d_FA.hdr"), Contains("d_FA.img"), Not(Contains("d_FA.nii.gz"))));
}

TEST_P(FslCommands, DtifitFindsKurtosisConfoundsAndBentGradients) {
  const Tissue bent{.deviation = {{{0.1, 0.2, 0}, {0, 0, 0}, {0, -0.1, 0.05}}}};
  const Ports inputs = simulate({bent}, 0);
  const Scheme scheme(inputs);
  std::vector<double> signal;
  std::vector<double> weightings;
  std::string confounds;
  for (std::size_t i = 0; i < scheme.b.size(); ++i) {
    const auto [x, y, z] = scheme.g[i];
    const Direction h{1.1 * x + 0.2 * y, y, 1.05 * z - 0.1 * y};
    const double b = weightings.emplace_back(scheme.b[i] * dot(h, h));
    const double drift = static_cast<double>(i) / 100;
    signal.push_back(900 * std::exp(-scheme.b[i] * (0.0012 * h[0] * h[0] + 0.0006 * (h[1] * h[1] + h[2] * h[2])) +
                                    b * b / 6 * 0.0008 * 0.0008 * 0.9 - 0.2 * drift));
    confounds += std::format("{} {}\n", drift, i % 2);
  }
  save(imageOf(inputs.info("dwi"), signal), folder / "data.nii");
  save(imageOf({.size = {1, 1, 1, 1}}, {1}), folder / "mask.nii");
  save(deviationsOf({bent}), folder / "dev.nii");
  save(*inputs.at("bvals"), folder / "bvals");
  save(*inputs.at("bvecs"), folder / "bvecs");
  folder.write("motion.txt", confounds);
  const std::string command = "voxloom dtifit -k data -m mask -r bvecs -b bvals --gradnonlin=dev --sse --force";
  succeed(command + " --kurt --cni=motion.txt --savebvals -w");
  EXPECT_NEAR(values("dti_L1").at(0), 0.0012, 1e-8);
  EXPECT_NEAR(values("dti_kurt").at(0), 0.9, 1e-4);
  EXPECT_LT(largestDifference(values("dti_cnicope"), {0.2, 0}), 1e-5);
  EXPECT_LT(largestDifference(values("dti_bvals"), weightings), 1e-3);
  EXPECT_LT(values("dti_sse").at(0), 1e-9);

  succeed(
      "voxloom diffusion.tensor --dwi data.nii --grad-dev dev.nii --sse sse.nii.gz --predicted p.nii.gz --residuals "
      "r.nii.gz");
  const std::vector<double> predicted = values("p");
  double sse = 0;
  for (std::size_t i = 0; i < signal.size(); ++i) {
    sse += std::pow(std::log(signal[i] / predicted[i]), 2);
  }
  EXPECT_GT(sse, 0.1);
  EXPECT_NEAR(values("sse").at(0), sse, 1e-4);
  EXPECT_NEAR(values("r").at(50), signal[50] - predicted[50], 1e-3);

  folder.write("motion.txt", "1 2\n");
  expectRefusal(command + " --cni=motion.txt", 1, "'confounds' has 1 lines");
  succeed("voxloom diffusion.phantom --size 1,1,1 --shells 1000 --dwi data.nii --bvals bvals --bvecs bvecs --force");
  expectRefusal("voxloom dtifit -k data -m mask -r bvecs -b bvals --kurt --force", 1, "at least two shells");
}

}  // namespace
}  // namespace voxloom::test
