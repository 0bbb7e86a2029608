#include "plugins/video/ffmpeg/ffmpeg.h"

#include <format>

#include "kernels/core/cpu_executor.h"

namespace voxloom::video {

int check(int status, std::string_view problem) {
  if (status < 0) {
    std::array<char, AV_ERROR_MAX_STRING_SIZE> reason{};
    av_strerror(status, reason.data(), reason.size());
    throw Error(std::format("{} ({})", problem, reason.data()));
  }
  return status;
}

Frame frameOver(const ImageInfo& info, const void* pixels) {
  constexpr std::array narrow{AV_PIX_FMT_GRAY8, AV_PIX_FMT_YA8, AV_PIX_FMT_RGB24, AV_PIX_FMT_RGBA};
  constexpr std::array wide{AV_PIX_FMT_GRAY16, AV_PIX_FMT_YA16, AV_PIX_FMT_RGB48, AV_PIX_FMT_RGBA64};
  Frame frame(av_frame_alloc());
  frame->format = (info.type == PixelType::UInt8 ? narrow : wide).at(info.components - 1);
  frame->width = static_cast<int>(info.size[0]);
  frame->height = static_cast<int>(info.size[1]);
  frame->color_range = AVCOL_RANGE_JPEG;
  frame->data[0] = static_cast<std::uint8_t*>(const_cast<void*>(pixels));
  frame->linesize[0] = static_cast<int>(info.size[0] * info.components * sizeOf(info.type));
  return frame;
}

Scaler makeScaler() {
  Scaler scaler(sws_alloc_context());
  scaler->flags = SWS_BILINEAR | SWS_ACCURATE_RND | SWS_BITEXACT | SWS_FULL_CHR_H_INT;
  scaler->threads = CpuExecutor().threads();
  return scaler;
}

}  // namespace voxloom::video

extern "C" [[gnu::visibility("default")]] void voxloomCompleteFormat(voxloom::FileFormat& format) {
  using namespace voxloom;
  av_log_set_level(AV_LOG_QUIET);  // what matters is thrown
  format.read = [](const std::filesystem::path& path, const Warn&) { return share(video::readVideo(path)); };
  format.write = video::writeVideo;
}
