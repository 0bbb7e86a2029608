#include "kernels/image/arithmetic.h"

#include <limits>
#include <utility>

#include "kernels/core/pointwise.h"
#include "kernels/core/random.h"
#include "kernels/image/exact_math.h"

namespace voxloom::image {
namespace {

/// Calls `use(std::integral_constant)` with a value from the first to `Last`.
template <auto Last, class Use>
void withConstant(decltype(Last) value, const Use& use) {
  if (value == Last) {
    use(std::integral_constant<decltype(Last), Last>());
  } else if constexpr (static_cast<int>(Last) > 0) {
    withConstant<static_cast<decltype(Last)>(static_cast<int>(Last) - 1)>(value, use);
  }
}

template <Operator Operation>
struct Combine {
  template <class First, class Second, class T>
  VOXLOOM_KERNEL void operator()(First first, Second second, T& result) const {
    const auto a = static_cast<T>(first);
    const auto b = static_cast<T>(second);
    if constexpr (Operation == Operator::Add) {
      result = a + b;
    } else if constexpr (Operation == Operator::Subtract) {
      result = a - b;
    } else if constexpr (Operation == Operator::Multiply) {
      result = a * b;
    } else if constexpr (Operation == Operator::Divide) {
      result = a / b;
    } else if constexpr (Operation == Operator::Energy) {
      result = lanes::sqrt(lanes::fma(a, a, b * b));
    } else {
      result = Operation == Operator::Minimum ? lanes::min(a, b) : lanes::max(a, b);
      if constexpr (std::is_floating_point_v<T>) {
        result = std::isnan(b) ? b : result;
      }
    }
  }
};

VOXLOOM_KERNEL double logOfAny(double x) {
  using Limits = std::numeric_limits<double>;
  const bool isDenormal = x < Limits::min();
  const double ordinary = exactLog(x * (isDenormal ? 0x1p64 : 1)) - (isDenormal ? 64 * std::numbers::ln2 : 0);
  const double ofPositive = x > Limits::max() ? x : ordinary;
  const double ofOthers = x == 0 ? -Limits::infinity() : Limits::quiet_NaN();
  return x > 0 ? ofPositive : ofOthers;
}

template <Function Which>
struct Apply {
  template <class From, class T>
  VOXLOOM_KERNEL void operator()(From from, T& result) const {
    const auto value = static_cast<T>(from);
    if constexpr (Which == Function::Abs) {
      result = lanes::abs(value);
    } else if constexpr (Which == Function::Square) {
      result = value * value;
    } else if constexpr (Which == Function::Sqrt) {
      result = lanes::sqrt(value);
    } else if constexpr (Which == Function::Rectify) {
      result = lanes::max(value, 0);
    } else {
      result = static_cast<T>(logOfAny(value) * (Which == Function::Decibels ? 10 / std::numbers::ln10 : 1));
    }
  }
};

template <class T>
struct Limit {
  T lower;
  T upper;

  VOXLOOM_KERNEL void operator()(T value, T& result) const { result = lanes::min(lanes::max(value, lower), upper); }
};

template <class T>
T boundIn(double bound) {
  if (std::is_integral_v<T> && std::isinf(bound)) {
    return bound < 0 ? std::numeric_limits<T>::lowest() : std::numeric_limits<T>::max();
  }
  return static_cast<T>(bound);
}

template <class T>
struct Rescale {
  T lower;
  T upper;

  template <class From>
  VOXLOOM_KERNEL void operator()(From value, double minimum, double maximum, T& result) const {
    const T span = static_cast<T>(maximum) - static_cast<T>(minimum);
    // Written so that the minimum and the maximum land exactly on the bounds.
    const T share =
        (static_cast<T>(value) - static_cast<T>(minimum)) / (span == 0 ? std::numeric_limits<T>::infinity() : span);
    const T mixed = lanes::fma(share, upper, lanes::fma(-share, lower, lower));
    result = lanes::abs(share) == std::numeric_limits<T>::infinity() ? share * (upper - lower) : mixed;
  }
};

/// One draw serves four neighbouring values.
template <class From>
struct Noisy {
  using T = ExactReal<From>;
  static constexpr int together = 4;

  AddNoise job;

  VOXLOOM_KERNEL void operator()(Index group, const std::array<From, together>& values,
                                 std::array<T, together>& results) const {
    const auto draws = RandomStream{job.seed, static_cast<std::uint64_t>(group)}.uniforms(job.stream, 1);
    VOXLOOM_UNROLL_ALL
    for (int i = 0; i < together; ++i) {
      results[i] = lanes::fma(static_cast<T>(draws[i]), static_cast<T>(job.amplitude), static_cast<T>(values[i]));
    }
  }

  /// For the values after the last whole group.
  VOXLOOM_KERNEL void operator()(Index lane) const {
    const Index group = job.count / together;
    std::array<From, together> values{};
    std::array<T, together> results{};
    values[lane] = static_cast<const From*>(job.input.data)[group * together + lane];
    (*this)(group, values, results);
    static_cast<T*>(job.output)[group * together + lane] = results[lane];
  }
};

}  // namespace

void CombineImages::operator()(Backend& executor) const {
  visitCommon(input, [&]<class T>(const T* values) {
    withConstant<Operator::Maximum>(operation, [&]<class Which>(Which) {
      using Result = std::conditional_t<picks(Which::value), T, ExactReal<T>>;
      forEachValue(executor, count, Combine<Which::value>{}, values, static_cast<const T*>(operand),
                   static_cast<Result*>(output));
    });
  });
}

void CombineWithNumber::operator()(Backend& executor) const {
  visitCommon(input, [&]<class T>(const T* values) {
    withConstant<Operator::Maximum>(operation, [&]<class Which>(Which) {
      forEachValue(executor, count, Combine<Which::value>{}, values, operand, static_cast<ExactReal<T>*>(output));
    });
  });
}

void ApplyFunction::operator()(Backend& executor) const {
  visitCommon(input, [&]<class T>(const T* values) {
    withConstant<Function::Decibels>(function, [&]<class Which>(Which) {
      forEachValue(executor, count, Apply<Which::value>{}, values, static_cast<ExactReal<T>*>(output));
    });
  });
}

void Clamp::operator()(Backend& executor) const {
  input.visit([&]<class T>(const T* values) {
    forEachValue(executor, count, Limit<T>{boundIn<T>(lower), boundIn<T>(upper)}, values, static_cast<T*>(output));
  });
}

void Stretch::operator()(Backend& executor) const {
  visitCommon(input, [&]<class From>(const From* values) {
    using T = ExactReal<From>;
    forEachValue(executor, count, Rescale<T>{static_cast<T>(lower), static_cast<T>(upper)}, values, minimum, maximum,
                 static_cast<T*>(output));
  });
}

void AddNoise::operator()(Backend& executor) const {
  visitCommon(input, [&]<class T>(const T*) {
    constexpr int together = Noisy<T>::together;
    forEachValue(executor, count / together, Noisy<T>{*this}, Indices{},
                 static_cast<const std::array<T, together>*>(input.data),
                 static_cast<std::array<ExactReal<T>, together>*>(output));
    forEach(executor, count % together, Noisy<T>{*this});
  });
}

}  // namespace voxloom::image
