#pragma once

#include <cerrno>
#include <clocale>
#include <filesystem>
#include <format>

#include "framework/data/data.h"
#include "framework/io/staging.h"
#include "kernels/core/error.h"

namespace voxloom {

/// While it lives, this thread's C library takes a point for decimals. NRRD's reader would take 2.5 for 2 in Germany.
class DecimalPoints {
 public:
  DecimalPoints() = default;
  DecimalPoints(const DecimalPoints&) = delete;
  DecimalPoints& operator=(const DecimalPoints&) = delete;
  ~DecimalPoints() {
    uselocale(earlier_);
    freelocale(plain_);
  }

 private:
  locale_t plain_ = newlocale(LC_ALL_MASK, "C", nullptr);
  locale_t earlier_ = uselocale(plain_);
};

/// Runs a format's code, and puts "cannot VERB PATH" before its errors.
template <class Action>
auto naming(std::string_view verb, const std::filesystem::path& path, const Action& action) {
  const DecimalPoints points;
  try {
    return action();
  } catch (const std::filesystem::filesystem_error& error) {
    throw Error(std::format("cannot {} {}: {}", verb, path.string(), error.code().message()));
  } catch (const Cancelled&) {
    throw;
  } catch (const std::exception& error) {
    throw Error(std::format("cannot {} {}: {}", verb, path.string(), withoutStaging(error.what())));
  }
}

/// It refers to both arguments.
inline Warn naming(const std::filesystem::path& path, const Warn& warn) {
  return [&](const std::string& message) { warn(std::format("{}: {}", path.string(), message)); };
}

/// Some libraries take no notice of a failed write, and others none of a failed close.
template <class Action>
void noticingFullDisk(const Action& action) {
  errno = 0;
  action();
  if (errno == ENOSPC || errno == EDQUOT || errno == EFBIG || errno == EIO) {
    throw Error(std::generic_category().message(errno));
  }
}

}  // namespace voxloom
