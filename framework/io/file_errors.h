#pragma once

#include <cerrno>
#include <filesystem>
#include <format>

#include "framework/data/data.h"
#include "framework/io/staging.h"
#include "kernels/core/error.h"

namespace voxloom {

/// Runs the action, and puts "cannot VERB PATH" before its errors.
template <class Action>
auto naming(std::string_view verb, const std::filesystem::path& path, const Action& action) {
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
