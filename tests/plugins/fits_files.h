#pragma once

// FITS files, written byte by byte from the standard.

#include <bit>
#include <format>
#include <string>
#include <vector>

#include "framework/data/text.h"

namespace voxloom::test {

/// One header and its data. The cards are KEY=VALUE with blanks between.
template <class T>
std::string fitsUnit(const std::string& cards, const std::vector<T>& values) {
  std::string unit;
  const auto pad = [&](char filler) { unit.resize((unit.size() + 2879) / 2880 * 2880, filler); };
  for (const std::string_view card : split(cards, " ")) {
    const std::string_view value = card.substr(card.find('=') + 1);
    unit += std::format("{:<8}= {:<70}", card.substr(0, card.find('=')),
                        value.starts_with('\'') ? std::string(value) : std::format("{:>20}", value));
  }
  unit += "END";
  pad(' ');
  for (const T value : values) {
    const auto bytes = std::bit_cast<std::array<char, sizeof(T)>>(value);
    unit.append(bytes.rbegin(), bytes.rend());
  }
  pad('\0');
  return unit;
}

/// 40 x 30 pixels of one arcsecond, turned by 30 degrees, far south.
inline constexpr const char* turnedSky =
    "NAXIS=2 NAXIS1=40 NAXIS2=30 CTYPE1='RA---TAN' CTYPE2='DEC--TAN' CRVAL1=110.83 CRVAL2=-73.45 CRPIX1=20.5 "
    "CRPIX2=10. "
    "CD1_1=-2.4E-4 CD1_2=1.4E-4 CD2_1=1.4E-4 CD2_2=2.4E-4";

}  // namespace voxloom::test
