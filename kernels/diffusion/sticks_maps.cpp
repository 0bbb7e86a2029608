// What follows a fit: the rule for f0, residuals, the information criterion, fanning, and the maps.

#include "kernels/core/launch.h"
#include "kernels/diffusion/signal_model.h"
#include "kernels/diffusion/sticks.h"

namespace voxloom::diffusion {
namespace {

using Model = VoxelModel<double, AtMost<mostFibres>>;

template <class T>
VOXLOOM_KERNEL Model modelOf(const SticksFit<T>& fit, int fibres) {
  const auto ball = Attenuation<double>::withSpread(fit.diffusivity, fit.spread);
  Model model{.s0 = fit.s0,
              .attenuation = ball,
              .response = Response<double>::of(ball, 0),
              .mixture = {.fibres = {fibres}, .f0 = fit.f0, .fractions = {}},
              .orientations = {}};
  for (int k = 0; k < fibres; ++k) {
    model.mixture.fractions[k] = fit.sticks[k].fraction;
    model.orientations[k] = Orientation<double>::of(fit.sticks[k].theta, fit.sticks[k].phi);
  }
  return model;
}

template <class T>
struct Drop {
  SticksFit<T>* fits;

  VOXLOOM_KERNEL void operator()(Index item) const {
    SticksFit<T>& fit = fits[item];
    fit.includesF0 = fit.sticks[0].fraction >= T(0.05) && fit.diffusivity <= T(0.007) && fit.f0 <= T(0.4);
  }
};

template <class T>
struct KeepBetter {
  KeepBetterFit<T> job;

  VOXLOOM_KERNEL void operator()(Index item) const {
    if (job.rivals[item].rss < job.fits[item].rss) {
      job.fits[item] = job.rivals[item];
    }
  }
};

/// The direction, across a fibre, in which the data hold it least: the widest axis of the inverse Hessian of the RSS
/// with respect to the fibre's vector.
template <class T>
struct Fan {
  WriteSticksMaps<T> job;
  ProtocolView<double> protocols;

  /// In the frame (along theta, along phi, along the fibre).
  template <class Team>
  [[nodiscard]] VOXLOOM_KERNEL Matrix3<double> hessian(const Team& team, Index item, const Model& model,
                                                       int fibre) const {
    using V = Team::Lanes;
    const ProtocolView<double> protocol = protocols.of(item);
    const T* signal = job.batch.signals + item * protocol.padded;
    const Orientation<double>& orientation = model.orientations[fibre];
    const Attenuation<double>& attenuation = model.attenuation;
    const double amplitude = model.s0 * model.mixture.fractions[fibre] * attenuation.mean();
    Matrix3<V> sums;
    for (Vector3<V>& row : sums) {
      row = {V(0), V(0), V(0)};
    }
    for (int i = 0; i < protocol.count; i += Team::width) {
      const Vector3<V> gradient = loadGradient(team, protocol.gradient, i);
      const Vector3<V> g{project(gradient, orientation.alongTheta()), project(gradient, orientation.alongPhi()),
                         project(gradient, orientation.vector())};
      const V x = squared(g[2]);
      const V decline = attenuation.decline(x, attenuation(x)) * amplitude;
      const V curvature = attenuation.decline(x, decline) * (attenuation.mean() + attenuation.scale());
      const V residual = team.load(signal + i) - model.signal(team.load(protocol.b + i), gradient);
      const V weight = x * squared(decline) * 4.0 - residual * (x * curvature * 4.0 - decline * 2.0);
      for (int row = 0; row < 3; ++row) {
        for (int column = 0; column < 3; ++column) {
          sums[row][column] += weight * g[row] * g[column];
        }
      }
    }
    Matrix3<double> total;
    for (int row = 0; row < 3; ++row) {
      for (int column = 0; column < 3; ++column) {
        total[row][column] = team.sum(sums[row][column]);
      }
    }
    return total;
  }

  template <class Team>
  VOXLOOM_KERNEL void operator()(const Team& team, Index item) const {
    Model model = modelOf(job.fits[item], job.fibres);
    model.mixture.f0 = 0;
    for (int k = 0; k < job.fibres; ++k) {
      const Matrix3<double> h = hessian(team, item, model, k);
      // Rows of the inverse, up to the determinant's size.
      const double sign = determinant(h) < 0 ? -1 : 1;
      const Vector3<double> first = cross(h[1], h[2]);
      const Vector3<double> second = cross(h[2], h[0]);
      const double fromTheta = std::atan2(sign * 2 * first[1], sign * (first[0] - second[1])) / 2;
      const double angle = fromTheta + std::numbers::pi / 2;  // FSL measures it from the phi axis
      if (team.leads()) {
        job.fanning.set(job.batch.voxels[item], k, std::isfinite(angle) ? angle : 0);
      }
    }
  }
};

template <class T>
struct Judge {
  WriteSticksMaps<T> job;
  ProtocolView<double> protocols;
  T* residuals;

  template <class Team>
  VOXLOOM_KERNEL void operator()(const Team& team, Index item) const {
    using V = Team::Lanes;
    const SticksFit<T>& fit = job.fits[item];
    const Model model = modelOf(fit, job.fibres);
    const ProtocolView<double> protocol = protocols.of(item);
    const Index first = item * protocol.padded;
    V squares(0);
    for (int i = 0; i < protocol.count; i += Team::width) {
      const V predicted = model.signal(team.load(protocol.b + i), loadGradient(team, protocol.gradient, i));
      const V residual = team.load(job.batch.signals + first + i) - predicted * team.load(protocol.used + i);
      team.store(residuals + first + i, residual);
      squares = lanes::fma(residual, residual, squares);
    }
    const double rss = team.sum(squares);
    const double count = protocol.count;
    const int unknowns = 2 + 3 * job.fibres + (job.hasSpread ? 1 : 0) + (fit.includesF0 ? 1 : 0);
    if (team.leads()) {
      const double variance = lanes::max(rss / count, std::numeric_limits<double>::min());
      job.rss.set(job.batch.voxels[item], 0, rss);
      job.bic.set(job.batch.voxels[item], 0, count * std::log(variance) + unknowns * std::log(count));
    }
  }
};

template <class T>
struct Write {
  WriteSticksMaps<T> job;

  VOXLOOM_KERNEL void operator()(Index item) const {
    const Index voxel = job.batch.voxels[item];
    const SticksFit<T>& fit = job.fits[item];
    int volume = 0;
    const auto append = [&](T value) { job.parameters.set(voxel, volume++, value); };
    append(fit.s0);
    append(fit.diffusivity);
    if (job.hasSpread) {
      append(fit.spread);
    }
    for (int k = 0; k < job.fibres; ++k) {
      const Stick<T>& stick = fit.sticks[k];
      append(stick.fraction);
      append(stick.theta);
      append(stick.phi);
      job.fractions.set(voxel, k, stick.fraction);
      job.dyads.setVector(voxel, k, Orientation<double>::of(stick.theta, stick.phi).vector());
    }
    if (job.hasF0) {
      append(fit.f0);
    }
  }
};

}  // namespace

template <class T>
void DropImplausibleF0<T>::operator()(Backend& executor) const {
  forEach(executor, count, Drop<T>{fits});
}

template <class T>
void KeepBetterFit<T>::operator()(Backend& executor) const {
  forEach(executor, count, KeepBetter<T>{*this});
}

template <class T>
void WriteSticksMaps<T>::operator()(Backend& executor) const {
  using Shape = TeamShape<double, 8>;
  const ProtocolView<double> view = protocol->view<double>();
  if (fanning.data != nullptr) {
    forEachTeam<Shape>(executor, batch.count, {}, Fan<T>{*this, view});
  }
  const bool judged =
      predicted.data != nullptr || residuals.data != nullptr || rss.data != nullptr || bic.data != nullptr;
  const Buffer<T> rows = executor.allocate<T>(judged ? batch.count * view.padded : 0);
  if (judged) {
    forEachTeam<Shape>(executor, batch.count, {}, Judge<T>{*this, view, rows.data()});
  }
  WriteResiduals<T>{protocol, batch, rows.data(), predicted, residuals}(executor);
  forEach(executor, batch.count, Write<T>{*this}, 256);
}

template void DropImplausibleF0<float>::operator()(Backend&) const;
template void DropImplausibleF0<double>::operator()(Backend&) const;
template void KeepBetterFit<float>::operator()(Backend&) const;
template void KeepBetterFit<double>::operator()(Backend&) const;
template void WriteSticksMaps<float>::operator()(Backend&) const;
template void WriteSticksMaps<double>::operator()(Backend&) const;

}  // namespace voxloom::diffusion
