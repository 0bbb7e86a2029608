#include <format>

#include "framework/data/image_ops.h"
#include "framework/filter/fitting.h"
#include "framework/io/files.h"
#include "plugins/diffusion/filters.h"
#include "plugins/diffusion/fsl_flags.h"
#include "plugins/diffusion/fsl_images.h"
#include "plugins/diffusion/subject.h"

namespace voxloom::diffusion {
namespace {

std::vector<Flag> flags() {
  return {{{"-k", "--data"}, "IMAGE", "The scan"},
          {{"-m", "--mask"}, "IMAGE", "The voxels to fit"},
          {{"-r", "--bvecs"}, "FILE", "The gradient directions"},
          {{"-b", "--bvals"}, "FILE", "The b-values"},
          {{"-o", "--out"}, "BASE", "Files are named BASE_FA and so on; by default dti"},
          {{"-w", "--wls"}, "", "Weight by the squared signal"},
          {{"--save_tensor"}, "", "Also write BASE_tensor"},
          {{"--sse"}, "", "Also write BASE_sse"},
          {{"--kurt"}, "", "Fit a term in b², and write BASE_kurt"},
          {{"--cni"}, "FILE", "Fit confounds, a line for each volume, and write BASE_cnicope"},
          {{"--gradnonlin"}, "IMAGE", "The gradients' non-linearity"},
          {{"--savebvals"}, "", "Also write each voxel's b-values, BASE_bvals"},
          {{"-V", "--verbose"}, "", "Has no effect"}};
}

struct Output {
  std::string suffix;
  std::string port;
  /// One of the port's volumes, or all.
  std::optional<Index> volume;
  /// The flag that it needs, if any.
  std::string flag;
};

std::vector<Output> outputsFor(const GivenFlags& given) {
  std::vector<Output> outputs{{"FA", "fa"},
                              {"MD", "md"},
                              {"MO", "mode"},
                              {"S0", "s0"},
                              {"L1", "eigenvalues", 0},
                              {"L2", "eigenvalues", 1},
                              {"L3", "eigenvalues", 2},
                              {"V1", "v1"},
                              {"V2", "v2"},
                              {"V3", "v3"},
                              {"tensor", "tensor", {}, "--save_tensor"},
                              {"sse", "sse", {}, "--sse"},
                              {"kurt", "kurtosis", {}, "--kurt"},
                              {"cnicope", "confound-effects", {}, "--cni"},
                              {"bvals", "b-values", {}, "--savebvals"}};
  std::erase_if(outputs, [&](const Output& output) { return !output.flag.empty() && !given.has(output.flag); });
  return outputs;
}

SubjectFiles filesOf(const GivenFlags& given) {
  if (!given.words.empty()) {
    throw UsageError(std::format("'{}' belongs to no flag. See voxloom help dtifit", given.words.front()));
  }
  for (const char* flag : {"-k", "-m", "-r", "-b"}) {
    if (!given.has(flag)) {
      throw UsageError(std::format("{} is missing: voxloom dtifit -k DATA -m MASK -r BVECS -b BVALS -o BASE", flag));
    }
  }
  return {.dwi = imageNamed(given.values.at("-k")),
          .mask = imageNamed(given.values.at("-m")),
          .bvals = given.values.at("-b"),
          .bvecs = given.values.at("-r"),
          .deviations = given.has("--gradnonlin") ? imageNamed(given.values.at("--gradnonlin")) : "",
          .confounds = given.has("--cni") ? given.values.at("--cni") : ""};
}

void run(const CommandCall& call) {
  const GivenFlags given = parseFlags(flags(), call.arguments);
  const SubjectFiles inputs = filesOf(given);
  const std::string base = given.has("-o") ? given.values.at("-o") : "dti";
  const std::string ending = outputEnding();
  const auto stemOf = [&](const Output& output) { return base + "_" + output.suffix; };
  PortNames wanted;
  for (const Output& output : outputsFor(given)) {
    for (const std::filesystem::path& file : filesOfImage(stemOf(output))) {
      checkWritable(call.registry, file, Image::typeName, call.force);
    }
    wanted.insert(output.port);
  }

  Subject subject(call, inputs, false);
  const FilterSpec& filter = call.registry.filter("diffusion.tensor");
  const Parameters parameters{{"method", given.has("-w") ? "wls" : "ols"}, {"fit-kurtosis", given.has("--kurt")}};
  const Ports maps = subject.compute(filter, parameters, [&](const Context& context) {
    return executeFitting(filter, subject.inputs(), parameters, wanted, context);
  });

  call.observer.onStageStart(std::format("wrote {}_*{}", base, ending));
  std::map<std::filesystem::path, DataPtr> files;
  for (const Output& output : outputsFor(given)) {
    files[stemOf(output) + ending] =
        output.volume ? share(volumesOf(maps.image(output.port), *output.volume, 1)) : maps.at(output.port);
  }
  writeTogether(call.registry, files, call.force, call.observer);
  // FSL's programs refuse an image that is there in two formats.
  const std::string pixelsEnding = ending.starts_with(".hdr") ? ".img" + ending.substr(4) : ending;
  for (const Output& output : outputsFor(given)) {
    for (const std::filesystem::path& file : filesOfImage(stemOf(output))) {
      if (call.force && !files.contains(file) && file != stemOf(output) + pixelsEnding) {
        std::filesystem::remove(file);
      }
    }
  }
  call.observer.onStageDone();
}

}  // namespace

Command declareDtifit() {
  return {.name = "dtifit",
          .arguments = "-k DATA -m MASK ...",
          .title = "fit tensors, with the flags and files of FSL's dtifit",
          .help =
              "It writes BASE_FA, MD, MO, S0, L1 to L3 and V1 to V3, as FSLOUTPUTTYPE says. Images may be named\n"
              "without their endings.\n\n" +
              helpOf(flags()),
          .run = run};
}

}  // namespace voxloom::diffusion
