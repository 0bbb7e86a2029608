#include "framework/plugin/plugin.h"

#include "framework/plugin/loader.h"

VOXLOOM_PLUGIN("video", plugin) {
  using namespace voxloom;
  const auto format = [](const std::string& name, const std::vector<std::string>& endings) {
    static const int inThisPlugin = 0;
    return loadedOnFirstUse(
        {.name = name, .type = std::string(Image::typeName), .endings = endings, .holdsSequences = true}, &inThisPlugin,
        "video/ffmpeg.so");
  };
  plugin.formats = {format("Video", {".mp4", ".mov", ".m4v", ".mkv", ".avi", ".webm"}),
                    format("Other video", {".mpg", ".mpeg", ".ts", ".mts", ".wmv", ".ogv", ".y4m", ".gif"})};
  plugin.formats.back().write = nullptr;
}
