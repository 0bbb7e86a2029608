#include "kernels/image/channels.h"

#include "kernels/core/pointwise.h"
#include "kernels/image/borders.h"

namespace voxloom::image {
namespace {

template <class T>
using Rgb = std::array<T, 3>;

template <Weighting Weights>
struct Weigh {
  template <class From, class T>
  VOXLOOM_KERNEL void operator()(const Rgb<From>& pixel, T& result) const {
    // Single precision would round some colours the wrong way.
    using Sum = std::conditional_t<Weights == Weighting::NtscRounded, double, T>;
    const Rgb<Sum> rgb{static_cast<Sum>(pixel[0]), static_cast<Sum>(pixel[1]), static_cast<Sum>(pixel[2])};
    if constexpr (Weights == Weighting::Mean) {
      result = (rgb[0] + rgb[1] + rgb[2]) / 3;
    } else if constexpr (Weights == Weighting::Ntsc) {
      result = dot(rgb, {Sum(0.298936), Sum(0.587043), Sum(0.114021)});
    } else {
      result = static_cast<T>(std::round(dot(rgb, {298936, 587043, 114021}) / 1e6));
    }
  }
};

struct Length {
  bool squared;

  template <class From>
  [[nodiscard]] VOXLOOM_KERNEL ExactReal<From> of(const From* vector, Index components) const {
    ExactReal<From> sum = 0;
    for (Index i = 0; i < components; ++i) {
      sum = lanes::fma(static_cast<ExactReal<From>>(vector[i]), vector[i], sum);
    }
    return squared ? sum : lanes::sqrt(sum);
  }

  template <class From, std::size_t Components>
  VOXLOOM_KERNEL void operator()(const std::array<From, Components>& vector, ExactReal<From>& result) const {
    result = of(vector.data(), Components);
  }
};

template <class From>
struct AnyLength {
  VectorLength job;

  VOXLOOM_KERNEL void operator()(Index i, ExactReal<From>& result) const {
    result = Length{job.squared}.of(static_cast<const From*>(job.input.data) + i * job.components, job.components);
  }
};

struct Merge {
  template <class T>
  VOXLOOM_KERNEL void operator()(T red, T green, T blue, Rgb<T>& pixel) const {
    pixel[0] = red;
    pixel[1] = green;
    pixel[2] = blue;
  }
};

/// One value of the output.
template <class T>
struct Gather {
  std::array<const T*, 3> planes;

  VOXLOOM_KERNEL void operator()(Index i, T& value) const {
    const Index channel = i % 3;
    const T* const later = channel == 1 ? planes[1] : planes[2];
    value = (channel == 0 ? planes[0] : later)[i / 3];
  }
};

struct Split {
  template <class T>
  VOXLOOM_KERNEL void operator()(const Rgb<T>& pixel, T& red, T& green, T& blue) const {
    red = pixel[0];
    green = pixel[1];
    blue = pixel[2];
  }
};

/// Calls `use(T{})` with an unsigned type of the same size, for kernels that only move values.
template <class Use>
void withBitsOf(PixelType type, const Use& use) {
  withPixelType(type, [&]<class T>(T) {
    using Whole = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
    use(std::make_unsigned_t<std::conditional_t<std::is_integral_v<T>, T, Whole>>{});
  });
}

/// The columns from `first` on. Only those near an edge need `Mirrors`.
template <class From, bool Mirrors>
struct Demosaic {
  using T = ExactReal<From>;

  Debayer job;
  Index first;

  template <class Fill>
  VOXLOOM_KERNEL void operator()(const std::array<Index, 4>& line, const Fill& fill) const {
    const Layout& layout = job.layout;
    std::array<const From*, 5> rows{};
    VOXLOOM_UNROLL_ALL
    for (int y = -2; y <= 2; ++y) {
      rows[y + 2] = static_cast<const From*>(job.input.data) +
                    layout.startOf({0, mirrored(line[1] + y, layout.size[1]), line[2], line[3]});
    }
    const bool redRow = ((line[1] + job.red[1]) & 1) == 0;
    const auto greenParity = static_cast<int>((first + job.red[0] + (redRow ? 1 : 0)) & 1);
    const auto clamped = [white = static_cast<T>(job.white)](T eighths) {
      return lanes::min(lanes::max(eighths / 8, 0), white);
    };
    fill(static_cast<Rgb<T>*>(job.output) + layout.startOf(line) + first, 1, [&](Index i) {
      const auto at = [&](int x, int y) {
        return static_cast<T>(rows[y + 2][Mirrors ? mirrored(first + i + x, layout.size[0]) : first + i + x]);
      };
      const T centre = at(0, 0);
      const T diagonals = (at(-1, -1) + at(1, -1)) + (at(-1, 1) + at(1, 1));
      const T across1 = at(-1, 0) + at(1, 0);
      const T across2 = at(-2, 0) + at(2, 0);
      const T down1 = at(0, -1) + at(0, 1);
      const T down2 = at(0, -2) + at(0, 2);
      const bool atGreen = (static_cast<int>(i) & 1) == greenParity;
      const T green = atGreen ? 8 * centre : 4 * centre + 2 * (across1 + down1) - across2 - down2;
      const T ofThisRow = atGreen ? 5 * centre + 4 * across1 - diagonals - across2 + down2 / 2 : 8 * centre;
      const T ofNextRow = atGreen ? 5 * centre + 4 * down1 - diagonals - down2 + across2 / 2
                                  : 6 * centre + 2 * diagonals - T(1.5) * (across2 + down2);
      return Rgb<T>{clamped(redRow ? ofThisRow : ofNextRow), clamped(green), clamped(redRow ? ofNextRow : ofThisRow)};
    });
  }
};

}  // namespace

void Luminance::operator()(Backend& executor) const {
  visitCommon(input, [&]<class T>(const T*) {
    const auto launch = [&](const auto& weigh) {
      forEachValue(executor, count, weigh, static_cast<const Rgb<T>*>(input.data), static_cast<ExactReal<T>*>(output));
    };
    if (weighting == Weighting::Mean) {
      launch(Weigh<Weighting::Mean>{});
    } else {
      weighting == Weighting::Ntsc ? launch(Weigh<Weighting::Ntsc>{}) : launch(Weigh<Weighting::NtscRounded>{});
    }
  });
}

void VectorLength::operator()(Backend& executor) const {
  visitCommon(input, [&]<class T>(const T*) {
    auto* lengths = static_cast<ExactReal<T>*>(output);
    if (components == 2) {
      forEachValue(executor, count, Length{squared}, static_cast<const std::array<T, 2>*>(input.data), lengths);
    } else if (components == 3) {
      forEachValue(executor, count, Length{squared}, static_cast<const std::array<T, 3>*>(input.data), lengths);
    } else {
      forEachValue(executor, count, AnyLength<T>{*this}, Indices{}, lengths);
    }
  });
}

void MergeRgb::operator()(Backend& executor) const {
  withBitsOf(type, [&]<class T>(T) {
    const Gather<T> from{
        {static_cast<const T*>(planes[0]), static_cast<const T*>(planes[1]), static_cast<const T*>(planes[2])}};
    // A GPU's stores are slow unless neighbouring threads' lie side by side.
    if constexpr (onGpu && sizeof(T) >= sizeof(float)) {
      forEachValue(executor, 3 * count, from, Indices{}, static_cast<T*>(output));
    } else {
      forEachValue(executor, count, Merge{}, from.planes[0], from.planes[1], from.planes[2],
                   static_cast<Rgb<T>*>(output));
    }
  });
}

void SplitRgb::operator()(Backend& executor) const {
  withBitsOf(input.type, [&]<class T>(T) {
    forEachValue(executor, count, Split{}, static_cast<const Rgb<T>*>(input.data), static_cast<T*>(planes[0]),
                 static_cast<T*>(planes[1]), static_cast<T*>(planes[2]));
  });
}

void Debayer::operator()(Backend& executor) const {
  constexpr Index reach = 2;
  const Index inner = std::max<Index>(layout.size[0] - 2 * reach, 0);
  visitCommon(input, [&]<class T>(const T*) {
    fillLines(executor, reach, layout.rows(), Demosaic<T, true>{*this, 0});
    fillLines(executor, inner, layout.rows(), Demosaic<T, false>{*this, reach});
    fillLines(executor, layout.size[0] - reach - inner, layout.rows(), Demosaic<T, true>{*this, reach + inner});
  });
}

}  // namespace voxloom::image
