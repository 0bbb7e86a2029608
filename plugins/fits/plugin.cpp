#include "framework/plugin/plugin.h"

#include "framework/plugin/loader.h"
#include "plugins/fits/regions.h"

VOXLOOM_PLUGIN("fits", plugin) {
  using namespace voxloom;
  const auto format = [](const std::string& name, const std::vector<std::string>& endings) {
    static const int inThisPlugin = 0;
    return loadedOnFirstUse({.name = name, .type = std::string(Image::typeName), .endings = endings, .hasParts = true},
                            &inThisPlugin, "fits/cfitsio.so");
  };
  plugin.formats = {fits::regionFormat(), format("FITS", {".fits", ".fit", ".fts", ".fits.gz", ".fit.gz"}),
                    format("FITS, tile-compressed", {".fits.fz", ".fz"})};
  plugin.formats.back().write = nullptr;
}
