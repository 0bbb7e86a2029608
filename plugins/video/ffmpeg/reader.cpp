#include <algorithm>
#include <cmath>
#include <format>

#include "kernels/core/cpu_executor.h"
#include "kernels/core/pixel_kernels.h"
#include "plugins/video/ffmpeg/ffmpeg.h"

namespace voxloom::video {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view damaged = "it is cut short or damaged";

/// Decodes one file's frames in turn.
class Decoder {
 public:
  explicit Decoder(const fs::path& path) {
    // Playlists and the like would have FFmpeg open other files, or addresses.
    AVDictionary* options = nullptr;
    av_dict_set(&options, "protocol_whitelist", "file", 0);
    av_dict_set(&options, "format_whitelist", "mov,matroska,avi,mpeg,mpegvideo,mpegts,asf,ogg,yuv4mpegpipe,gif", 0);
    AVFormatContext* opened = nullptr;
    const int status = avformat_open_input(&opened, urlOf(path).c_str(), nullptr, &options);
    av_dict_free(&options);
    file_.reset(opened);
    check(status, "it is cut short, or is no video of a known kind");
    check(avformat_find_stream_info(opened, nullptr), damaged);
    const AVCodec* kind = nullptr;
    stream_ = opened->streams[check(av_find_best_stream(opened, AVMEDIA_TYPE_VIDEO, -1, -1, &kind, 0),
                                    "it has no pictures that can be decoded")];
    codec_.reset(avcodec_alloc_context3(kind));
    check(avcodec_parameters_to_context(codec_.get(), stream_->codecpar), damaged);
    codec_->thread_count = std::min(CpuExecutor().threads(), 16);
    check(avcodec_open2(codec_.get(), kind, nullptr), "its decoder does not start");
  }

  [[nodiscard]] AVFormatContext& file() const { return *file_; }
  [[nodiscard]] AVStream& stream() const { return *stream_; }

  /// Of any stream; null at the end.
  AVPacket* nextPacket() {
    av_packet_unref(packet_.get());
    const int status = av_read_frame(file_.get(), packet_.get());
    return status == AVERROR_EOF || check(status, damaged) < 0 ? nullptr : packet_.get();
  }

  /// Null at the end.
  Frame nextFrame() {
    Frame frame(av_frame_alloc());
    int status = 0;
    while ((status = avcodec_receive_frame(codec_.get(), frame.get())) == AVERROR(EAGAIN)) {
      if (const AVPacket* packet = nextPacket(); packet == nullptr || packet->stream_index == stream_->index) {
        check(avcodec_send_packet(codec_.get(), packet), damaged);
      }
    }
    if (status == AVERROR_EOF) {
      return nullptr;
    }
    check(frame->decode_error_flags != 0 ? AVERROR_INVALIDDATA : status, damaged);
    return frame;
  }

  /// To a key frame, which in some containers may lie after that time.
  bool seek(std::int64_t time) {
    avcodec_flush_buffers(codec_.get());
    return av_seek_frame(file_.get(), stream_->index, time, AVSEEK_FLAG_BACKWARD) >= 0;
  }

 private:
  Owned<AVFormatContext, avformat_close_input> file_;
  AVStream* stream_ = nullptr;
  Codec codec_;
  Packet packet_{av_packet_alloc()};
};

/// 0 if the header does not say.
double promisedSeconds(const AVFormatContext& file, const AVStream& stream) {
  // FFmpeg shortens an AVI's duration to what is there, but not its count, which is in ticks.
  if (std::string_view(file.iformat->name) == "avi") {
    return static_cast<double>(stream.nb_frames) * av_q2d(stream.time_base);
  }
  return file.duration_estimation_method == AVFMT_DURATION_FROM_STREAM
             ? static_cast<double>(file.duration) / AV_TIME_BASE
             : 0;
}

/// From one pass over the packets, since headers often lack the number of frames.
struct Timeline {
  Index frames = 0;
  /// Both in rising order. They are empty if times do not tell the frames apart, which must then be counted.
  std::vector<std::int64_t> times;
  std::vector<std::int64_t> keyTimes;

  explicit Timeline(const fs::path& path) {
    Decoder decoder(path);
    const AVFormatContext& file = decoder.file();
    double end = 0;
    while (const AVPacket* packet = decoder.nextPacket()) {
      const std::int64_t time = packet->pts == AV_NOPTS_VALUE ? packet->dts : packet->pts;
      end = std::max(
          end, static_cast<double>(time + packet->duration) * av_q2d(file.streams[packet->stream_index]->time_base));
      if (packet->stream_index == decoder.stream().index) {
        add(*packet);
      }
    }
    constexpr double slack = 0.5;
    if (const double promised = promisedSeconds(file, decoder.stream()); end + slack < promised) {
      throw Error(std::format("it is cut short: it ends after {:.1f} of {:.1f} seconds", end, promised));
    }
    std::ranges::sort(times);
    frames = std::ssize(times);
    if (keyTimes.empty() || times.empty() || times.front() == AV_NOPTS_VALUE || !std::ranges::is_sorted(keyTimes) ||
        std::ranges::adjacent_find(times) != times.end()) {
      times = keyTimes = {};
      frames = 0;
      for (Decoder counter(path); counter.nextFrame() != nullptr;) {
        ++frames;
      }
    }
    if (frames == 0) {
      throw Error("it has no frames");
    }
  }

  void add(const AVPacket& packet) {
    if ((packet.flags & AV_PKT_FLAG_KEY) != 0) {
      keyTimes.push_back(packet.pts);
    }
    // What comes before the first key frame cannot be decoded, and an edit list hides more.
    if ((packet.flags & AV_PKT_FLAG_DISCARD) == 0 && !keyTimes.empty() &&
        (packet.pts >= keyTimes.front() || packet.pts == AV_NOPTS_VALUE)) {
      times.push_back(packet.pts);
    }
  }
};

/// Phones store their frames as the sensor lies, with a matrix that turns or mirrors them.
Image upright(const Image& image, const AVStream& stream) {
  const AVPacketSideData* side = av_packet_side_data_get(
      stream.codecpar->coded_side_data, stream.codecpar->nb_coded_side_data, AV_PKT_DATA_DISPLAYMATRIX);
  if (side == nullptr) {
    return image;
  }
  // A pixel (p, q) is shown at (ap + cq, bp + dq).
  const auto* matrix = reinterpret_cast<const std::int32_t*>(side->data);
  const bool swaps = std::abs(matrix[1]) > std::abs(matrix[0]);
  const ImageInfo& from = image.info();
  ImageInfo to = from;
  const CopyBlock::Axes strides{1, from.components, from.components * from.size[0], 0, 0};
  CopyBlock::Axes turned = strides;
  Index first = 0;
  for (int axis = 0; axis < 2; ++axis) {
    const int source = swaps ? 1 - axis : axis;
    const bool reverses = matrix[3 * source + axis] < 0;
    to.size.at(axis) = from.size.at(source);
    turned.at(1 + axis) = strides.at(1 + source) * (reverses ? -1 : 1);
    first += reverses ? strides.at(1 + source) * (from.size.at(source) - 1) : 0;
  }
  if (turned == strides) {
    return image;
  }
  Image result(to);
  CpuExecutor().run(CopyBlock{.input = static_cast<const std::byte*>(image.readOnHost().data) + first * sizeOf(to.type),
                              .inputStrides = turned,
                              .output = result.writeOnHost(),
                              .outputStrides = {1, to.components, to.components * to.size[0], 0, 0},
                              .size = {to.components, to.size[0], to.size[1], 1, 1},
                              .type = to.type});
  return result;
}

class Reader {
 public:
  explicit Reader(fs::path path) : path_(std::move(path)), timeline_(path_) {}

  [[nodiscard]] Sequence::Layout layout() const {
    const AVRational rate = av_guess_frame_rate(&decoder_->file(), &decoder_->stream(), nullptr);
    return {.count = timeline_.frames, .framesPerSecond = rate.num > 0 && rate.den > 0 ? av_q2d(rate) : 25};
  }

  Image frame(Index index, const Observer& observer) {
    try {
      if (index < position_ || keyBefore(index) > keyBefore(std::max<Index>(position_, 0)) + 1) {
        goBackTo(index);
      }
      while (position_ < index) {
        if (observer.wantsCancel()) {
          throw Cancelled();
        }
        advance();
      }
      return upright(imageOf(*current_), decoder_->stream());
    } catch (const Cancelled&) {
      throw;
    } catch (const Error& error) {
      position_ = timeline_.frames;
      throw Error(std::format("cannot read frame {} of {}: {}", index, path_.string(), error.what()));
    }
  }

 private:
  /// Its place among the key frames.
  [[nodiscard]] Index keyBefore(Index index) const {
    const auto& keys = timeline_.keyTimes;
    return keys.empty() ? 0 : std::ranges::upper_bound(keys, timeline_.times[index]) - keys.begin() - 1;
  }

  void goBackTo(Index index) {
    for (Index key = keyBefore(index); key > 0 && key + 2 > keyBefore(index); --key) {
      try {
        if (decoder_->seek(timeline_.keyTimes[key]) && advance() <= index &&
            (current_->flags & AV_FRAME_FLAG_KEY) != 0) {
          return;
        }
      } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it landed between key frames, so start earlier
      }
    }
    decoder_ = std::make_unique<Decoder>(path_);
    position_ = -1;
  }

  Index advance() {
    current_ = decoder_->nextFrame();
    if (current_ == nullptr) {
      throw Error(std::string(damaged));
    }
    const auto& times = timeline_.times;
    position_ = times.empty() ? position_ + 1 : std::ranges::upper_bound(times, current_->pts) - times.begin() - 1;
    return position_;
  }

  Image imageOf(const AVFrame& frame) {
    const AVPixFmtDescriptor& layout = *av_pix_fmt_desc_get(static_cast<AVPixelFormat>(frame.format));
    const bool grey = layout.nb_components <= 2 && (layout.flags & AV_PIX_FMT_FLAG_PAL) == 0;
    const bool deep = layout.comp[0].depth > 8;
    const ImageInfo info{.type = deep ? PixelType::UInt16 : PixelType::UInt8,
                         .components = grey ? 1 : 3,
                         .size = {frame.width, frame.height, 1, 1},
                         .display = grey ? Display::Intensity : Display::Colour,
                         .range = {{0, deep ? 65535.0 : 255.0}}};
    // The scaler may write a little beyond each row, so it gets a frame of its own.
    const Frame wanted = frameOver(info, nullptr);
    const int rowBytes = std::exchange(wanted->linesize[0], 0);
    check(sws_scale_frame(scaler_.get(), wanted.get(), &frame), "its colours cannot be converted");
    Image image(info);
    av_image_copy_plane(static_cast<std::uint8_t*>(image.writeOnHost()), rowBytes, wanted->data[0], wanted->linesize[0],
                        rowBytes, frame.height);
    return image;
  }

  fs::path path_;
  Timeline timeline_;
  std::unique_ptr<Decoder> decoder_ = std::make_unique<Decoder>(path_);
  Scaler scaler_ = makeScaler();
  Frame current_;
  Index position_ = -1;
};

}  // namespace

Sequence readVideo(const fs::path& path) {
  const auto reader = std::make_shared<Reader>(path);
  return {std::string(Image::typeName), reader->layout(),
          [reader](Index index, Observer& observer) { return share(reader->frame(index, observer)); }};
}

}  // namespace voxloom::video
