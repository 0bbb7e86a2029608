#pragma once

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libavutil/display.h>
#include <libavutil/imgutils.h>
#include <libavutil/pixdesc.h>
#include <libswscale/swscale.h>
}

#include "framework/data/image.h"
#include "framework/data/sequence.h"
#include "kernels/core/error.h"

namespace voxloom::video {

template <class T, void (*Free)(T**)>
struct Freer {
  void operator()(T* owned) const { Free(&owned); }
};

template <class T, void (*Free)(T**)>
using Owned = std::unique_ptr<T, Freer<T, Free>>;

using Codec = Owned<AVCodecContext, avcodec_free_context>;
using Frame = Owned<AVFrame, av_frame_free>;
using Packet = Owned<AVPacket, av_packet_free>;
using Scaler = Owned<SwsContext, sws_free_context>;

/// Throws if FFmpeg's status is an error, and else returns it.
int check(int status, std::string_view problem);

/// A path that FFmpeg cannot take for an address.
inline std::string urlOf(const std::filesystem::path& path) {
  return "file:" + std::filesystem::absolute(path).string();
}

/// A frame over the pixels of a grey, RGB or RGBA image of 8 or 16 bits, which must outlive it.
Frame frameOver(const ImageInfo& info, const void* pixels);
Scaler makeScaler();

Sequence readVideo(const std::filesystem::path& path);
/// Of a Sequence, or of an image's slices or volumes.
void writeVideo(const Data& data, const std::filesystem::path& path, const Warn& warn);

}  // namespace voxloom::video
