#include <format>

#include "framework/data/image_ops.h"
#include "framework/data/text.h"
#include "framework/filter/execute.h"
#include "framework/io/files.h"
#include "framework/io/resumable.h"
#include "framework/plugin/sdk_version.h"
#include "kernels/core/cpu_executor.h"
#include "plugins/diffusion/bedpostx_files.h"
#include "plugins/diffusion/filters.h"
#include "plugins/diffusion/fsl_flags.h"
#include "plugins/diffusion/fsl_images.h"
#include "plugins/diffusion/gradients.h"
#include "plugins/diffusion/inner_observer.h"
#include "plugins/diffusion/measurements.h"
#include "plugins/diffusion/subject.h"
#include "plugins/diffusion/work_folder.h"

namespace voxloom::diffusion {
namespace {

namespace fs = std::filesystem;

/// A flag that sets a parameter of diffusion.sample: to its own value or, if it is a switch, to `choice`.
struct Setting {
  Flag flag;
  std::string parameter;
  std::string choice;
};

std::vector<Setting> settings() {
  return {
      {{{"-n", "--nf", "--nfibres"}, "N", "Fibres in each voxel; by default 3"}, "fibres"},
      {{{"-model", "--model"}, "N", "1: sticks, 2: with a range of diffusivities (default), 3: zeppelins"}, "model"},
      {{{"-w", "--fudge"}, "X", "The weight of ARD; by default 1"}, "ard-weight"},
      {{{"-b", "--bi", "--burnin"}, "N", "Jumps of burn-in; by default 1000"}, "burn-in"},
      {{{"-j", "--nj", "--njumps"}, "N", "Jumps while sampling; by default 1250"}, "jumps"},
      {{{"-s", "--se", "--sampleevery"}, "N", "Jumps between samples; by default 25"}, "sample-every"},
      {{{"--upe", "--updateproposalevery"}, "N", "Jumps between adjustments of the steps; by default 40"},
       "adapt-every"},
      {{{"--noard"}, "", "No ARD on any fibre"}, "ard", "none"},
      {{{"--allard"}, "", "ARD on the first fibre too"}, "ard", "all"},
      {{{"--rician"}, "", "Rician noise"}, "noise", "rician"},
      {{{"--f0"}, "", "Add a fraction that does not decay"}, "f0", "flat"},
      {{{"--Rmean"}, "X", "Model 3: the prior's mean of R; by default 0.13"}, "r-mean"},
      {{{"--Rstd"}, "X", "Model 3: its deviation; by default 0.03"}, "r-deviation"},
      {{{"--Rfudge"}, "X", "Model 3: the weight of ARD on R in free water; by default 0"}, "r-ard-weight"}};
}

std::vector<Flag> flags() {
  std::vector<Flag> all;
  std::ranges::transform(settings(), std::back_inserter(all), &Setting::flag);
  all.insert(all.end(), {{{"--ardf0"}, "", "With --f0, put ARD on it"},
                         {{"--nonlinear"}, "", "Model 1: start from the unconstrained fit"},
                         {{"--cnonlinear"}, "", "Model 1: start from the constrained fit (default)"},
                         {{"-g"}, "", "Correct for the gradients' non-linearity, from DIR/grad_dev"},
                         {{"--gradnonlin"}, "IMAGE", "The same, from another image"},
                         {{"--residuals"}, "", "Also write the images predicted and residuals, which FSL has not"},
                         {{"--bn", "--burnin_noard"}, "N", "Has no effect, as in FSL"},
                         {{"-V", "--verbose"}, "", "Has no effect"},
                         {{"-Q"}, "QUEUE", "Ignored"},
                         {{"-NJOBS"}, "N", "Ignored"},
                         {{"-c"}, "", "Ignored; --device cpu keeps off the GPU"}});
  return all;
}

Parameters parametersOf(const GivenFlags& given, const FilterSpec& filter) {
  if (given.has("--noard") && given.has("--allard")) {
    throw UsageError("--noard and --allard contradict each other");
  }
  Parameters parameters;
  for (const auto& [flag, name, choice] : settings()) {
    try {
      if (const auto found = given.values.find(flag.names.front()); found != given.values.end()) {
        parameters[name] = filter.parameter(name).checked(choice.empty() ? found->second : choice);
      }
    } catch (const UsageError& error) {
      throw UsageError(std::format("{}: {}", flag.names.front(), error.what()));
    }
  }
  if (given.has("--f0") && given.has("--ardf0")) {
    parameters["f0"] = "ard";
  }
  parameters = filter.resolve(parameters);
  const auto whole = [&](const char* name) { return std::get<std::int64_t>(parameters.at(name)); };
  if (whole("jumps") < whole("sample-every") ||
      whole("jumps") / whole("sample-every") > std::numeric_limits<short>::max()) {
    throw UsageError(std::format("-j {} and -s {} give {} samples, but a file holds 1 to 32767", whole("jumps"),
                                 whole("sample-every"), whole("jumps") / whole("sample-every")));
  }
  parameters["start"] = whole("model") == 1 && !given.has("--nonlinear") ? "constrained" : "single";
  return parameters;
}

void noteIgnored(const GivenFlags& given, CommandObserver& observer) {
  for (const char* flag : {"-Q", "-NJOBS", "-c"}) {
    if (given.has(flag)) {
      observer.onNote(
          std::format("{} is ignored: this one process does all the work, on the device that --device names", flag));
    }
  }
  if (given.has("--ardf0") && !given.has("--f0")) {
    observer.onWarning("--ardf0 has no effect without --f0");
  }
}

fs::path subjectFolder(const GivenFlags& given) {
  if (given.words.size() != 1 || given.words.front().empty()) {
    throw UsageError(
        std::format("name one subject's folder, not {}: voxloom bedpostx DIR [FLAGS]", given.words.size()));
  }
  const fs::path folder = fs::absolute(given.words.front()).lexically_normal();
  if (!fs::is_directory(folder)) {
    throw Error(std::format("there is no folder {}", given.words.front()));
  }
  return folder.has_filename() ? folder : folder.parent_path();
}

SubjectFiles filesIn(const fs::path& folder, const GivenFlags& given) {
  const auto text = [&](const std::string& name) {
    return fs::exists(folder / name) || !fs::exists(folder / (name + ".txt")) ? folder / name
                                                                              : folder / (name + ".txt");
  };
  SubjectFiles files{.dwi = imageNamed(folder / "data"),
                     .mask = imageNamed(folder / "nodif_brain_mask"),
                     .bvals = text("bvals"),
                     .bvecs = text("bvecs")};
  if (given.has("-g") || given.has("--gradnonlin")) {
    files.deviations =
        imageNamed(given.has("--gradnonlin") ? fs::path(given.values.at("--gradnonlin")) : folder / "grad_dev");
  }
  return files;
}

Checkpoints checkpointsIn(const WorkFolder& work, const Ports& inputs, const CommandCall& call) {
  std::string identity = stampOf(call.registry.loaded("diffusion")->file);
  for (const auto& [volume, b, g, confounds] : allMeasurements(inputs)) {
    identity += std::format("\n{} {} {} {}", b, g[0], g[1], g[2]);
  }
  return {.folder = work.batches(), .identity = identity, .onEarlierRun = [&call](Index voxels) {
            call.observer.onNote(voxels > 0
                                     ? std::format("going on after the {} voxels of an earlier run", voxels)
                                     : "starting afresh: an earlier run had other inputs, settings, device or version");
          }};
}

/// As they are, unless they were not in FSL's form.
void copyGradients(const fs::path& folder, const SubjectFiles& files, const Ports& inputs, const CommandCall& call) {
  if (inputs.get<BVectors>("bvecs").frame == BVectors::Frame::Fsl) {
    fs::copy_file(files.bvals, folder / "bvals");
    fs::copy_file(files.bvecs, folder / "bvecs");
    return;
  }
  BVectors vectors({});
  std::ranges::transform(allMeasurements(inputs), std::back_inserter(vectors.vectors), &Measurement::direction);
  writeTogether(call.registry, {{folder / "bvals", inputs.at("bvals")}, {folder / "bvecs", share(vectors)}}, false,
                call.observer);
}

void writeRecords(const fs::path& folder, const CommandCall& call, const std::string& log) {
  const auto quoted = [](const std::string& word) {
    return word.find(' ') == std::string::npos ? word : "'" + word + "'";
  };
  writeTextFile(folder / "commands.txt", std::format("voxloom bedpostx {}\n", join(call.arguments, " ", quoted)));
  fs::create_directory(folder / "logs");
  writeTextFile(folder / "logs/voxloom.log", log);
  writeTextFile(folder / "monitor", "#!/bin/sh\necho \"Subject processed\"\n");
  fs::permissions(folder / "monitor", fs::perms::owner_exec | fs::perms::group_exec, fs::perm_options::add);
  fs::create_directory(folder / "xfms");
  writeTextFile(folder / "xfms/eye.mat", "1 0 0 0\n0 1 0 0\n0 0 1 0\n0 0 0 1\n");
}

void run(const CommandCall& call) {
  const GivenFlags given = parseFlags(flags(), call.arguments);
  const FilterSpec& filter = call.registry.filter("diffusion.sample");
  const Parameters parameters = parametersOf(given, filter);
  PortNames wanted = portsToSave(parameters);
  if (given.has("--residuals")) {
    wanted.insert({"predicted", "residuals"});
  }
  const std::string ending = outputEnding();
  const fs::path folder = subjectFolder(given);
  const fs::path output = fs::weakly_canonical(folder.string() + ".bedpostX");
  const SubjectFiles files = filesIn(folder, given);
  const std::optional<fs::path> nodif = findImage(folder / "nodif");
  WorkFolder work(output, call.force, nodif.has_value());
  noteIgnored(given, call.observer);

  Subject subject(call, files, true);
  std::map<std::string, Image> images{{"nodif_brain_mask", subject.mask()}};
  if (nodif) {
    CpuExecutor cpu;
    images.emplace("nodif_brain", converted(cpu, subject.read(*nodif), PixelType::Float32));
  }
  work.open();
  std::string log = std::format(
      "voxloom {}\nseed: {}\n{}", sdkVersion, call.seed,
      join(parameters, "", [](const auto& each) { return std::format("{}: {}\n", each.first, toText(each.second)); }));
  const Ports maps = subject.compute(filter, parameters, [&](const Context& context) {
    // The check also gives, once and for all voxels, the warnings that each batch of the sampler would.
    InnerObserver observer(call.observer);
    CpuExecutor cpu(call.threads);  // it needs the whole subject at once, which a budget may not allow
    execute(call.registry.filter("diffusion.check"), subject.inputs(), {}, {"corrected"},
            {.executor = call.resources.memory > 0 ? cpu : context.executor, .observer = observer});
    log +=
        std::format("device: {}\n{}", context.executor.device().name(),
                    join(observer.warnings(), "", [](const std::string& text) { return "warning: " + text + "\n"; }));
    return executeResumably(filter, subject.inputs(), parameters, wanted, context,
                            checkpointsIn(work, subject.inputs(), call));
  });

  call.observer.onStageStart("wrote " + output.string());
  images.merge(bedpostxImages(maps));
  std::map<fs::path, DataPtr> named;
  for (const auto& [name, image] : images) {
    named[work.results() / (name + ending)] = share(image);
  }
  writeTogether(call.registry, named, false, call.observer);
  copyGradients(work.results(), files, subject.inputs(), call);
  writeRecords(work.results(), call, log);
  work.swapIn();
  call.observer.onStageDone();
}

}  // namespace

Command declareBedpostx() {
  return {
      .name = "bedpostx",
      .arguments = "DIR [FLAGS]",
      .title = "sample fibres, with the flags and files of FSL's bedpostx",
      .help =
          "DIR holds data, nodif_brain_mask, bvals and bvecs, and the results go to DIR.bedpostX, as FSLOUTPUTTYPE\n"
          "says. If a run is interrupted, the same command goes on from its last finished batch.\n\n" +
          helpOf(flags()),
      .run = run};
}

}  // namespace voxloom::diffusion
