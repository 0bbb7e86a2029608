#pragma once

#include <span>

#include "plugins/lensing/par.h"

namespace voxloom::lensing {

struct Reading {
  const ParFile& file;
  const ParOptions& options;
  const Warn& warn;

  void warnAt(const Line& line, const std::string& message) const;
  /// An error, unless unknown keys are to be ignored.
  void doubt(const Line& line, const std::string& message) const;
};

struct Block {
  enum class Kind : std::uint8_t { Halo, Potfile, Grid, Cosmology, Field, Runmode, Image, Limit, Other };

  Kind kind;
  const Line* head;
  std::vector<const Line*> lines;
};

std::vector<Block> blocksOf(const Reading& reading);

/// A block's lines by their keys. Of two lines with one key the last counts, as in Lenstool.
class Keys {
 public:
  /// `known` has the keys with blanks between, and each one's other spellings behind it after slashes. An unknown key
  /// is doubted if it `matters`, and else warned of.
  Keys(const Block& block, std::string_view known, const Reading& reading, bool matters);

  /// By its first spelling. Null if it is absent.
  [[nodiscard]] const Line* find(std::string_view key) const;
  /// Throws if it is absent.
  [[nodiscard]] const Line& at(std::string_view key) const;
  /// For a key that takes one number.
  [[nodiscard]] double valueOr(std::string_view key, double otherwise) const;

 private:
  const Line& head_;
  std::map<std::string, const Line*, std::less<>> lines_;
};

/// The model must have its cosmology and reference already.
Halo haloOf(const Block& block, const Model& model, const Reading& reading);
std::vector<Halo> halosOfPotfile(const Block& block, const Model& model, const Reading& reading);

}  // namespace voxloom::lensing
