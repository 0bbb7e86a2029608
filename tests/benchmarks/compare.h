#pragma once

// Times the filters that stock ITK also has beside ITK's, on the CPU, both through ITK's interface.

#include <chrono>
#include <format>
#include <iostream>

#include "framework/itk/filter.h"

namespace voxloom {

using Volume = itk::Image<float, 3>;
using Mask = itk::Image<std::uint8_t, 3>;

/// The best of three.
inline double millisecondsOf(const std::function<void()>& work) {
  double best = std::numeric_limits<double>::max();
  for (int run = 0; run < 3; ++run) {
    const auto start = std::chrono::steady_clock::now();
    work();
    best = std::min(best, std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
  }
  return best;
}

template <class Filter>
double millisecondsOf(Filter& filter, const Volume* input) {
  filter.SetInput(input);
  return millisecondsOf([&] {
    filter.Modified();
    filter.Update();
  });
}

inline void report(const char* name, double ours, double theirs) {
  std::cout << std::format("{:<32}{:>9.1f} ms   ITK {:>8.1f} ms {:>7.1f}x\n", name, ours, theirs, theirs / ours)
            << std::flush;
}

template <class Stock>
void compare(const char* name, Stock& stock, const char* id, const Parameters& parameters, const Volume* input) {
  const auto filter = ItkFilter<Volume, typename Stock::OutputImageType>::New(id);
  filter->SetDevice("cpu");
  for (const auto& [parameter, value] : parameters) {
    filter->SetParameter(parameter, value);
  }
  report(name, millisecondsOf(*filter, input), millisecondsOf(stock, input));
}

void compareOverhead();
void compareFiles();
void compareToolbox(const Volume* input);
void compareVolumeFilters(const Volume* input);

}  // namespace voxloom
