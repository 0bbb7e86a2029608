#include "framework/plugin/plugin.h"

#include "heat.h"
#include "range.h"
#include "tones.h"

VOXLOOM_PLUGIN("tutorial", plugin) {
  using namespace tutorial;
  plugin.filters = {declareRange(), declareHeat(), declareLookUp()};
  plugin.formats = {{.name = "Tones", .type = std::string(Tones::typeName), .endings = {".tones"}, .read = readTones}};
}
