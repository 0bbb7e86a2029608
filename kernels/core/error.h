#pragma once

#include <stdexcept>

namespace voxloom {

/// A failure whose message is meant for the user: what went wrong, where, and what to do about it.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The request itself is wrong: an unknown name, a missing input, a value out of range.
class UsageError : public Error {
 public:
  using Error::Error;
};

/// A device has too little memory, or its budget is spent.
class OutOfMemory : public Error {
 public:
  using Error::Error;
};

class Cancelled : public Error {
 public:
  Cancelled() : Error("cancelled") {}
};

}  // namespace voxloom
