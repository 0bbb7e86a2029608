#include "kernels/image/features.h"

#include <cmath>

#include "kernels/core/pointwise.h"
#include "kernels/image/colour.h"
#include "kernels/image/oriented.h"
#include "kernels/image/surround.h"

namespace voxloom::image {
namespace {

template <class Use>
void withTaps(int taps, const Use& use) {
  if (taps == 3) {
    use(Binomial<3>{});
  } else {
    taps == 5 ? use(Binomial<5>{}) : use(Binomial<9>{});
  }
}

Planes planesOf(const Layout& layout) {
  return {.width = static_cast<int>(layout.size[0]),
          .height = static_cast<int>(layout.size[1]),
          .count = layout.size[2] * layout.size[3]};
}

/// Planes of floats, of which the output keeps every `Step`th pixel.
template <int Step>
struct Tiled {
  explicit Tiled(const Slices& job) : input(planesOf(job.layout)) {
    input.data = static_cast<float*>(const_cast<void*>(job.input.data));
    output = {static_cast<float*>(job.output), std::max(input.width / Step, 1), std::max(input.height / Step, 1),
              input.count};
    tiles = Band<Step>::tilesOf(output);
  }

  [[nodiscard]] VOXLOOM_KERNEL Band<Step> bandOf(float* scratch, int item) const {
    return {scratch, tiles[item % tiles.count()], input.width, input.height};
  }

  Planes input;
  Planes output;
  Tiling tiles;
};

template <int Taps, int Step>
struct LowPassTile {
  Tiled<Step> job;

  template <class Crew>
  VOXLOOM_KERNEL void operator()(const Crew& crew, int item) const {
    const int plane = item / job.tiles.count();
    job.bandOf(crew.scratch(), item)
        .template lowPass<Taps>(crew, Plane(job.input, plane), Plane(job.output, plane).storing());
  }
};

template <int Step>
void lowPass(Backend& executor, const Tiled<Step>& job, int taps) {
  withTaps(taps, [&]<int Taps>(Binomial<Taps>) {
    forEachCrew<tileThreads>(executor, job.tiles.count() * job.output.count, Band<Step>::floats,
                             LowPassTile<Taps, Step>{job});
  });
}

struct OrientTile {
  Tiled<1> job;
  Wave across;
  Wave down;
  float gain;

  template <class Crew>
  VOXLOOM_KERNEL void operator()(const Crew& crew, int item) const {
    const Plane input(job.input, item / job.tiles.count());
    const Plane output(job.output, item / job.tiles.count());
    const Band<1> band = job.bandOf(crew.scratch(), item);
    band.down(crew, 2, [&]<class V>(V lanes, int run, int x) {
      std::array<V, runLength + 2 * widestRadius> column;
      band.forRowsOf<9>(
          run, [&](int row, int y, float inside) { column[row + widestRadius] = input(lanes, y, x) * inside; });
      std::array<V, runLength> even;
      std::array<V, runLength> odd;
      VOXLOOM_UNROLL_ALL
      for (int i = 0; i < runLength; ++i) {
        const Quadrature<V> sums = down.weigh<V>([&](int offset) { return column[i + widestRadius + offset]; });
        even[i] = sums.even;
        odd[i] = sums.odd;
      }
      band.store(0, run, x, even);
      band.store(1, run, x, odd);
    });
    band.across(crew, [&]<class V>(V, int y, int x) {
      const V energy = energyOf(across.weigh<V>(band.along<V>(0, y, x)), across.weigh<V>(band.along<V>(1, y, x)));
      output.store(y, x, energy * band.borderGain<V, 9>(y, x) * gain);
    });
  }
};

/// Sets each value to `rule(line)(value, x)`.
template <class From, class Rule>
struct ByPlace {
  Slices job;
  Rule rule;

  template <class Fill>
  VOXLOOM_KERNEL void operator()(const std::array<Index, 4>& line, const Fill& fill) const {
    const Index components = job.layout.components;
    const From* from = static_cast<const From*>(job.input.data) + job.layout.startOf(line);
    const auto inRow = rule(line);
    fill(static_cast<ExactReal<From>*>(job.output) + job.layout.startOf(line), components,
         [&](Index x) { return inRow(static_cast<ExactReal<From>>(from[x * components]), static_cast<int>(x)); });
  }
};

template <class From, class Rule>
void changeByPlace(Backend& executor, const Slices& job, const Rule& rule) {
  fillLines(executor, job.layout.size[0], job.layout.rows(), ByPlace<From, Rule>{job, rule});
}

struct Fade {
  Attenuation attenuation;

  VOXLOOM_KERNEL auto operator()(const std::array<Index, 4>& line) const {
    return [ramps = attenuation, down = attenuation.down(static_cast<int>(line[1]))](auto value, int x) {
      return value * (ramps.across<float>(x) * down);
    };
  }
};

/// The phase is a sum over the axes, so a table for each spares a cosine for each pixel.
template <class T>
struct Carry {
  struct alignas(2 * sizeof(T)) Turn {
    T cosine;
    T sine;
  };

  const Turn* across;
  const Turn* down;

  VOXLOOM_KERNEL auto operator()(const std::array<Index, 4>& line) const {
    return [columns = across, row = down[line[1]]](T value, int x) {
      const Turn column = columns[x];
      return value * lanes::fma(column.cosine, row.cosine, -column.sine * row.sine);
    };
  }
};

template <class From>
struct Compare {
  const From* surround;
  Layout coarse;
  Covering across;
  Covering down;
  Contrast contrast;
  Fade fade;

  VOXLOOM_KERNEL auto operator()(const std::array<Index, 4>& line) const {
    const From* row = surround + coarse.startOf({line[0], down(static_cast<int>(line[1])), line[2], line[3]});
    return [this, row, faded = fade(line)](ExactReal<From> centre, int x) {
      const auto around = static_cast<ExactReal<From>>(row[across(x) * coarse.components]);
      const ExactReal<From> sign = contrast == Contrast::Off ? -1 : 1;
      return faded(lanes::abs(contrastOf(sign * centre, sign * around, contrast != Contrast::Absolute)), x);
    };
  }
};

struct Oppose {
  Opponents job;

  template <class From, class T>
  VOXLOOM_KERNEL void operator()(const std::array<From, 3>& pixel, T& redGreen, T& blueYellow) const {
    const std::array rgb{static_cast<T>(pixel[0]), static_cast<T>(pixel[1]), static_cast<T>(pixel[2])};
    const float span = job.upper - job.lower;
    const std::array<T, 2> hues = opponentsOf(rgb, job.leastBrightness, span, job.lower / span);
    const bool dark = rgb[0] + rgb[1] + rgb[2] < 3 * job.leastBrightness;
    redGreen = dark ? job.lower : hues[0];
    blueYellow = dark ? job.lower : hues[1];
  }
};

}  // namespace

#ifndef __CUDACC__
std::vector<double> binomialWeights(int taps) {
  std::vector<double> weights;
  withTaps(taps, [&]<class Filter>(Filter) {
    for (int offset = -Filter::radius; offset <= Filter::radius; ++offset) {
      weights.push_back(Filter::at(offset));
    }
  });
  return weights;
}
#endif

void LowPass::operator()(Backend& executor) const {
  halves ? lowPass(executor, Tiled<2>(*this), taps) : lowPass(executor, Tiled<1>(*this), taps);
}

void OrientedEnergy::operator()(Backend& executor) const {
  const Tiled<1> job(*this);
  forEachCrew<tileThreads>(executor, job.tiles.count() * job.output.count, 2 * Band<1>::floats,
                           OrientTile{job, Wave(radiansPerPixel[0]), Wave(radiansPerPixel[1]), gain});
}

void Attenuate::operator()(Backend& executor) const {
  visitCommon(input, [&]<class T>(const T*) { changeByPlace<T>(executor, *this, Fade{{planesOf(layout), border}}); });
}

void Modulate::operator()(Backend& executor) const {
  visitReal(input, [&]<class T>(const T*) {
    std::vector<typename Carry<T>::Turn> turns;
    for (int axis = 0; axis < 2; ++axis) {
      const Index middle = layout.size[axis] / 2;
      const double scale = axis == 0 ? gain : 1;
      for (Index i = 0; i < layout.size[axis]; ++i) {
        const double phase = radiansPerPixel[axis] * static_cast<double>(i - middle);
        const auto c = static_cast<T>(scale * std::cos(phase));
        const auto s = static_cast<T>(scale * std::sin(phase));
        sine&& axis == 0 ? turns.push_back({s, -c}) : turns.push_back({c, s});  // a quarter turn back makes the sine
      }
    }
    const auto there = executor.upload(turns);
    changeByPlace<T>(executor, *this, Carry<T>{there.data(), there.data() + layout.size[0]});
  });
}

void CentreSurround::operator()(Backend& executor) const {
  const Planes fine = planesOf(layout);
  visitCommon(input, [&]<class T>(const T*) {
    changeByPlace<T>(executor, *this,
                     Compare<T>{.surround = static_cast<const T*>(surround),
                                .coarse = coarse,
                                .across = {fine.width, planesOf(coarse).width},
                                .down = {fine.height, planesOf(coarse).height},
                                .contrast = contrast,
                                .fade = {{fine, border}}});
  });
}

void Opponents::operator()(Backend& executor) const {
  visitCommon(input, [&]<class T>(const T*) {
    forEachValue(executor, count, Oppose{*this}, static_cast<const std::array<T, 3>*>(input.data),
                 static_cast<ExactReal<T>*>(redGreen), static_cast<ExactReal<T>*>(blueYellow));
  });
}

}  // namespace voxloom::image
