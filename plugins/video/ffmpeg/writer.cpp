#include <algorithm>
#include <format>

#include "framework/data/image_ops.h"
#include "framework/data/text.h"
#include "framework/io/pictures.h"
#include "kernels/core/cpu_executor.h"
#include "plugins/video/ffmpeg/ffmpeg.h"

namespace voxloom::video {
namespace {

namespace fs = std::filesystem;

constexpr double usualFramesPerSecond = 25;

void closeOutput(AVFormatContext** file) {
  avio_closep(&(*file)->pb);
  avformat_free_context(*file);
}

bool isLossless(const fs::path& path) {
  const std::string ending = lowerCase(path.extension().string());
  return ending == ".mkv" || ending == ".avi";
}

class Encoder {
 public:
  /// For frames like that one.
  Encoder(const fs::path& path, const ImageInfo& info, double framesPerSecond) {
    AVFormatContext* made = nullptr;
    check(avformat_alloc_output_context2(&made, nullptr, nullptr, urlOf(path).c_str()), failed);
    file_.reset(made);
    made->flags |= AVFMT_FLAG_BITEXACT;
    openCodec(path, info, av_d2q(framesPerSecond, 65535));
    AVStream* stream = avformat_new_stream(made, nullptr);
    check(avcodec_parameters_from_context(stream->codecpar, codec_.get()), failed);
    stream->time_base = codec_->time_base;
    stream->avg_frame_rate = codec_->framerate;
    check(avio_open(&made->pb, urlOf(path).c_str(), AVIO_FLAG_WRITE), failed);
    check(avformat_write_header(made, nullptr), failed);
  }

  void add(const Image& image) {
    const Frame frame(av_frame_alloc());
    frame->format = codec_->pix_fmt;
    frame->width = codec_->width;
    frame->height = codec_->height;
    frame->colorspace = codec_->colorspace;
    frame->color_range = codec_->color_range;
    check(av_frame_get_buffer(frame.get(), 0), failed);
    check(sws_scale_frame(scaler_.get(), frame.get(), padded(image).get()), failed);
    frame->pts = frames_++;
    frame->duration = 1;
    encode(frame.get());
  }

  void finish() {
    encode(nullptr);
    check(av_write_trailer(file_.get()), failed);
    check(avio_closep(&file_->pb), failed);
  }

 private:
  static constexpr std::string_view failed = "encoding failed";

  void openCodec(const fs::path& path, const ImageInfo& info, AVRational rate) {
    const bool lossless = isLossless(path);
    const char* lossy = lowerCase(path.extension().string()) == ".webm" ? "libvpx-vp9" : "libopenh264";
    const AVCodec* kind = avcodec_find_encoder_by_name(lossless ? "ffv1" : lossy);
    if (kind == nullptr) {
      throw Error(std::format("this FFmpeg has no {} encoder; use .mkv", lossy));
    }
    if (constexpr Index block = 16; kind->id == AV_CODEC_ID_H264 && std::min(info.size[0], info.size[1]) < block - 1) {
      throw Error(
          std::format("H.264 needs sides of at least {} pixels, but a frame is {}; use .mkv", block, info.sizeText()));
    }
    codec_.reset(avcodec_alloc_context3(kind));
    codec_->width = static_cast<int>(lossless ? info.size[0] : roundUp<Index>(info.size[0], 2));
    codec_->height = static_cast<int>(lossless ? info.size[1] : roundUp<Index>(info.size[1], 2));
    codec_->framerate = rate;
    codec_->time_base = av_inv_q(rate);
    codec_->thread_count = std::min(CpuExecutor().threads(), 16);
    codec_->flags |=
        AV_CODEC_FLAG_BITEXACT | ((file_->oformat->flags & AVFMT_GLOBALHEADER) != 0 ? AV_CODEC_FLAG_GLOBAL_HEADER : 0);
    AVDictionary* options = nullptr;
    if (lossless) {
      const std::array grey{AV_PIX_FMT_GRAY8, AV_PIX_FMT_GRAY16};
      const std::array colour{AV_PIX_FMT_BGR0, AV_PIX_FMT_GBRP16};
      codec_->pix_fmt = (info.components < 3 ? grey : colour).at(sizeOf(info.type) - 1);
      codec_->color_range = AVCOL_RANGE_JPEG;
    } else {
      codec_->pix_fmt = AV_PIX_FMT_YUV420P;
      codec_->colorspace = AVCOL_SPC_BT709;
      codec_->color_range = AVCOL_RANGE_MPEG;
      // A fixed, fine quantiser: a bit rate would suit only one size and kind of picture.
      codec_->qmin = codec_->qmax = 18;
      codec_->gop_size = 50;
      av_dict_set(&options, "crf", "18", 0);  // these two are VP9's
      av_dict_set(&options, "cpu-used", "5", 0);
    }
    const int status = avcodec_open2(codec_.get(), kind, &options);
    av_dict_free(&options);
    check(status, std::format("{} cannot encode frames of {}; use .mkv", kind->name, info.sizeText()));
  }

  /// At the codec's size, with the last row and column repeated. Its rows also have the room that the scaler reads.
  [[nodiscard]] Frame padded(const Image& image) const {
    const Frame given = frameOver(image.info(), image.readOnHost().data);
    Frame frame(av_frame_alloc());
    frame->format = given->format;
    frame->width = codec_->width;
    frame->height = codec_->height;
    frame->color_range = given->color_range;
    check(av_frame_get_buffer(frame.get(), 0), failed);
    const int rowBytes = given->linesize[0];
    const int pixelBytes = rowBytes / given->width;
    for (Index y = 0; y < frame->height; ++y) {
      const std::uint8_t* from = given->data[0] + std::min<Index>(y, given->height - 1) * rowBytes;
      std::uint8_t* end = std::copy_n(from, rowBytes, frame->data[0] + y * frame->linesize[0]);
      std::copy_n(end - pixelBytes, (frame->width - given->width) * pixelBytes, end);
    }
    return frame;
  }

  void encode(const AVFrame* frame) {
    check(avcodec_send_frame(codec_.get(), frame), failed);
    const Packet packet(av_packet_alloc());
    int status = 0;
    while ((status = avcodec_receive_packet(codec_.get(), packet.get())) >= 0) {
      packet->duration = 1;
      av_packet_rescale_ts(packet.get(), codec_->time_base, file_->streams[0]->time_base);
      check(av_interleaved_write_frame(file_.get(), packet.get()), failed);
    }
    check(status == AVERROR(EAGAIN) || status == AVERROR_EOF ? 0 : status, failed);
  }

  Owned<AVFormatContext, closeOutput> file_;
  Codec codec_;
  Scaler scaler_ = makeScaler();
  std::int64_t frames_ = 0;
};

Image withColoursTogether(const Image& image) {
  CpuExecutor cpu;
  return image.info().hasColoursAsVolumes() ? volumesAsComponents(cpu, image) : image;
}

Sequence framesOf(const Image& given) {
  const Image image = withColoursTogether(given).onHostOnly();
  ImageInfo stack = image.info();
  if (stack.size[2] > 1 && stack.size[3] > 1) {
    throw Error(std::format("a video cannot hold {} pixels; use .nrrd or .nii.gz", stack.sizeText()));
  }
  stack.size[2] *= std::exchange(stack.size[3], 1);
  stack.start = {};
  return {std::string(Image::typeName),
          {.count = stack.size[2]},
          [slices = image.describedAs(stack)](Index index, Observer&) {
            CpuExecutor cpu;
            return share(cropped(cpu, slices,
                                 {.start = {0, 0, index}, .size = {slices.info().size[0], slices.info().size[1], 1}}));
          }};
}

/// One for all frames, which takes a pass of its own unless the range is declared.
std::array<double, 2> rangeOf(const Sequence& frames, const ImageInfo& first, const Warn& warn) {
  if (first.range) {
    return *first.range;
  }
  CpuExecutor cpu;
  std::array range{std::numeric_limits<double>::infinity(), -std::numeric_limits<double>::infinity()};
  for (Index index = 0; index < frames.layout().count; ++index) {
    const ValueRange found = finiteRange(cpu, *dataAs<Image>(frames.item(index, warn)));
    range = {std::min(range[0], found.lowest), std::max(range[1], found.highest)};
  }
  return range;
}

void warnOfLosses(const ImageInfo& info, const fs::path& path, const Warn& warn) {
  if (!isLossless(path) && (info.size[0] % 2 != 0 || info.size[1] % 2 != 0)) {
    warn("this kind of video needs even sides, so the last row or column is repeated; .mkv keeps the size");
  }
  if (info.components % 2 == 0) {
    warn("a video keeps no alpha");
  }
  if (info.geometry.located) {
    warn("a video keeps no spacing, origin or orientation; .nrrd and .nii.gz do");
  }
}

}  // namespace

void writeVideo(const Data& data, const fs::path& path, const Warn& warn) {
  const Sequence frames = data.type() == Sequence::typeName ? static_cast<const Sequence&>(data)
                                                            : framesOf(static_cast<const Image&>(data));
  const auto frameAt = [&](Index index) { return withColoursTogether(*dataAs<Image>(frames.item(index, warn))); };
  const ImageInfo first = frameAt(0).info();
  if (first.size[2] * first.size[3] > 1 || first.components > 4) {
    throw Error(std::format("a frame cannot have {} pixels of {} component(s)", first.sizeText(), first.components));
  }
  if (first.display == Display::Labels && !isLossless(path)) {
    throw Error("this kind of video would change the labels; use .mkv");
  }
  warnOfLosses(first, path, warn);
  const bool fits = first.type == PixelType::UInt8 || (first.type == PixelType::UInt16 && isLossless(path));
  const std::optional range = fits ? first.range : rangeOf(frames, first, warn);
  const double rate = frames.layout().framesPerSecond;
  Encoder encoder(path, fits ? first : first.withType(PixelType::UInt8), rate > 0 ? rate : usualFramesPerSecond);
  for (Index index = 0; index < frames.layout().count; ++index) {
    const Image frame = frameAt(index);
    const ImageInfo& info = frame.info();
    if (info.size != first.size || info.type != first.type || info.components != first.components) {
      throw Error(
          std::format("'{}' is {} of {} x {}, but a video's frames must all be like the first, {} of {} x {}. "
                      "Put {{}} in a picture's name, for a file for each",
                      frames.layout().labelOf(index), info.sizeText(), info.components, nameOf(info.type),
                      first.sizeText(), first.components, nameOf(first.type)));
    }
    encoder.add(fits ? frame : asEightBit(frame.describedAs(info.shownAs(info.display, range)), warn));
  }
  encoder.finish();
}

}  // namespace voxloom::video
