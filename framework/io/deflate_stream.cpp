#include "framework/io/deflate_stream.h"

#include <isa-l/igzip_lib.h>

#include <algorithm>
#include <array>

namespace voxloom {

DeflateStream::DeflateStream(const std::filesystem::path& path)
    : file_(path, std::ios::binary),
      fileBytes_(std::filesystem::file_size(path)),
      state_(std::make_unique<inflate_state>()) {}

DeflateStream::~DeflateStream() = default;

std::span<const std::byte> DeflateStream::peek(std::uint64_t offset, std::size_t count) {
  constexpr std::size_t usualBytes = 1 << 18;
  offset = std::min(offset, fileBytes_);
  count = std::min(count, fileBytes_ - offset);
  if (offset < bufferStart_ || offset + count > bufferStart_ + buffer_.size()) {
    buffer_.resize(std::min(std::max(count, usualBytes), fileBytes_ - offset));
    file_.clear();
    file_.seekg(static_cast<std::streamoff>(offset));
    buffer_.resize(file_.read(reinterpret_cast<char*>(buffer_.data()), std::ssize(buffer_)).gcount());
    bufferStart_ = offset;
  }
  const std::span rest = std::span(buffer_).subspan(offset - bufferStart_);
  return rest.first(std::min(count, rest.size()));
}

bool DeflateStream::feed(std::uint64_t until) {
  if (fed_ >= until || peek(fed_, 1).empty()) {
    return false;
  }
  state_->next_in = forIsal(&buffer_[fed_ - bufferStart_]);
  state_->avail_in = std::min(until, bufferStart_ + buffer_.size()) - fed_;
  fed_ += state_->avail_in;
  return true;
}

bool DeflateStream::startAtMember(std::uint64_t offset) {
  isal_inflate_init(state_.get());
  fed_ = offset;
  isal_gzip_header header{};
  isal_gzip_header_init(&header);
  int status = ISAL_END_INPUT;
  while (status == ISAL_END_INPUT && feed(fileBytes_)) {
    status = isal_read_gzip_header(state_.get(), &header);
  }
  return status == ISAL_DECOMP_OK;
}

void DeflateStream::startAtBlock(std::uint64_t bit) {
  static constexpr std::array<std::byte, windowBytes> zeros{};
  isal_inflate_init(state_.get());
  isal_inflate_set_dict(state_.get(), forIsal(zeros.data()), zeros.size());
  state_->read_in = std::to_integer<unsigned>(peek(bit / 8, 1).front()) >> bit % 8;
  state_->read_in_length = static_cast<int>(8 - bit % 8);
  fed_ = bit / 8 + 1;
  hasFailed_ = false;
}

std::size_t DeflateStream::inflate(std::span<std::byte> bytes, std::uint64_t until) {
  state_->next_out = forIsal(bytes.data());
  state_->avail_out = std::min<std::size_t>(bytes.size(), 1 << 30);
  const std::size_t room = state_->avail_out;
  do {
    hasFailed_ = isal_inflate(state_.get()) < 0;
  } while (!hasFailed_ && !hasEnded() && state_->avail_out > 0 && (state_->avail_in > 0 || feed(until)));
  return room - state_->avail_out;
}

bool DeflateStream::hasEnded() const { return state_->block_state == ISAL_BLOCK_FINISH; }

std::uint64_t DeflateStream::bit() const {
  return 8 * (fed_ - state_->avail_in - state_->tmp_in_size) - state_->read_in_length;
}

bool DeflateStream::isBetweenBlocks() const {
  return state_->block_state == ISAL_BLOCK_NEW_HDR || state_->block_state == ISAL_BLOCK_HDR;
}

}  // namespace voxloom
