#include "framework/cli/desktop.h"

#include <dlfcn.h>

#include <format>

#include "framework/cli/commands.h"
#include "framework/cli/console.h"
#include "framework/plugin/loader.h"

namespace voxloom::cli {
namespace {

const Desktop& desktop() {
  void* module = dlopen((installFolder() / "lib/libvoxloom_gui.so").c_str(), RTLD_LAZY);
  const void* entry = module == nullptr ? nullptr : dlsym(module, "voxloomDesktop");
  if (entry == nullptr) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): glibc keeps the message for each thread
    throw Error(std::format("the desktop application is not installed, or cannot load: {}", dlerror()));
  }
  return *static_cast<const Desktop*>(entry);
}

}  // namespace

void showWindow(const Registry& registry, const std::vector<std::string>& files, const Options& options) {
  desktop().showWindow(registry, {files.begin(), files.end()}, options);
}

void render(const Registry& registry, const std::string& file, const std::string& picture,
            const std::map<std::string, std::string>& given, const Options& options) {
  const ParameterSpec size{.name = "--size",
                           .kind = ParameterSpec::Kind::List,
                           .limits = {.minimum = 64, .maximum = 8192, .fewest = 2, .most = 2, .wholeNumbers = true}};
  const auto pixels =
      std::get<std::vector<double>>(size.checked(given.contains("size") ? given.at("size") : "1200,800"));
  Console console(options.quiet);
  desktop().render(registry,
                   {.source = file,
                    .picture = picture,
                    .size = {static_cast<int>(pixels[0]), static_cast<int>(pixels[1])},
                    .view = given.contains("view") ? std::optional(given.at("view")) : std::nullopt},
                   options, console);
}

}  // namespace voxloom::cli
