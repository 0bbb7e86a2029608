#include "plugins/fits/cfitsio/placement.h"

#include <wcslib/wcs.h>
#include <wcslib/wcsfix.h>
#include <wcslib/wcshdr.h>

#include <Eigen/Dense>
#include <format>
#include <mutex>

#include "framework/data/sky.h"
#include "framework/data/text.h"
#include "kernels/core/error.h"

namespace voxloom::fits {
namespace {

using Eigen::Affine3d;
using Eigen::Vector3d;

constexpr std::string_view sipKeys = "[AB]_[0-9]* [AB]P_[0-9]* [AB]_ORDER [AB]P_ORDER [AB]_DMAX";
/// Other coordinate systems, which a new grid outdates.
constexpr std::string_view alternativeKeys = "C[TURD]*[0-9][A-Z] P[CVS][0-9]_*[A-Z] WCSAXES? WCSNAME? LTV? LTM?_?";

/// A header's first coordinate system.
class Wcs {
 public:
  explicit Wcs(const Cards& cards) {
    std::string text = cards.text();
    int rejected = 0;
    const std::scoped_lock lock(mutex());
    int status = wcspih(text.data(), static_cast<int>(cards.size()), WCSHDR_all, 0, &rejected, &count_, &all_);
    const std::span systems(all_, count_);
    const auto first = std::ranges::find(systems, ' ', [](const wcsprm& system) { return system.alt[0]; });
    if (status == 0 && first != systems.end() && first->naxis <= mostAxes) {
      std::array<int, NWCSFIX> fixes{};
      wcsfix(7, nullptr, &*first, fixes.data());
      status = wcsset(&*first);
      wcs_ = status == 0 ? &*first : nullptr;
    }
    problem_ = status == 0 ? "" : wcs_errmsg[status];
  }
  Wcs(const Wcs&) = delete;
  Wcs& operator=(const Wcs&) = delete;
  ~Wcs() { wcsvfree(&count_, &all_); }

  [[nodiscard]] const std::string& problem() const { return problem_; }
  [[nodiscard]] bool isCelestial() const { return wcs_ != nullptr && wcs_->lng >= 0 && wcs_->lng + wcs_->lat == 1; }
  [[nodiscard]] const wcsprm& operator*() const { return *wcs_; }

  /// From a pixel, counted from 0, to intermediate coordinates, on that many axes.
  [[nodiscard]] Affine3d linear(int axes) const {
    Affine3d affine = Affine3d::Identity();
    Vector3d centre = Vector3d::Zero();
    axes = wcs_ == nullptr ? 0 : std::min(axes, wcs_->naxis);
    for (int row = 0; row < axes; ++row) {
      centre[row] = wcs_->crpix[row] - 1;
      for (int column = 0; column < axes; ++column) {
        affine(row, column) = wcs_->cdelt[row] * wcs_->pc[row * wcs_->naxis + column];
      }
    }
    return affine * Eigen::Translation3d(-centre);
  }

  [[nodiscard]] SkyPoint pointOf(const Vector3d& pixel) const {
    Coordinates pixels;
    pixels.fill(1);
    pixels[0] += pixel.x();
    pixels[1] += pixel.y();
    Scratch scratch;
    Coordinates world;
    const std::scoped_lock lock(mutex());
    const int status = wcsp2s(wcs_, 1, mostAxes, pixels.data(), scratch.intermediate.data(), &scratch.phi,
                              &scratch.theta, world.data(), &scratch.status);
    return status == 0 ? SkyPoint{world.at(wcs_->lng), world.at(wcs_->lat)} : SkyPoint{NAN, NAN};
  }

  [[nodiscard]] Vector3d pixelOf(SkyPoint point) const {
    Coordinates world{};
    std::copy_n(wcs_->crval, wcs_->naxis, world.begin());
    world.at(wcs_->lng) = point.ra;
    world.at(wcs_->lat) = point.dec;
    Scratch scratch;
    Coordinates pixels;
    const std::scoped_lock lock(mutex());
    const int status = wcss2p(wcs_, 1, mostAxes, world.data(), &scratch.phi, &scratch.theta,
                              scratch.intermediate.data(), pixels.data(), &scratch.status);
    return status == 0 ? Vector3d(pixels[0] - 1, pixels[1] - 1, 0) : Vector3d(NAN, NAN, 0);
  }

 private:
  static constexpr int mostAxes = 8;
  using Coordinates = std::array<double, mostAxes>;

  struct Scratch {
    Coordinates intermediate{};
    double phi = 0;
    double theta = 0;
    int status = 0;
  };

  /// WCSLIB's transforms write to their structure.
  static std::mutex& mutex() {
    static std::mutex shared;
    return shared;
  }

  int count_ = 0;
  wcsprm* all_ = nullptr;
  wcsprm* wcs_ = nullptr;
  std::string problem_;
};

Affine3d affineOf(const Geometry& geometry, const Vector3<Index>& start = {}) {
  Affine3d affine = Affine3d::Identity();
  for (int row = 0; row < 3; ++row) {
    affine(row, 3) = geometry.worldOf(start).at(row);
    for (int column = 0; column < 3; ++column) {
      affine(row, column) = geometry.direction.at(row).at(column) * geometry.spacing.at(column);
    }
  }
  return affine;
}

Geometry geometryOf(const Affine3d& affine, std::string unit) {
  Geometry geometry{.unit = std::move(unit), .located = true};
  for (int column = 0; column < 3; ++column) {
    geometry.origin.at(column) = affine(column, 3);
    geometry.spacing.at(column) = affine.linear().col(column).norm();
    for (int row = 0; row < 3; ++row) {
      geometry.direction.at(row).at(column) = affine(row, column) / geometry.spacing.at(column) + 0.0;
    }
  }
  return geometry;
}

void placeOnSky(const std::shared_ptr<const Wcs>& wcs, Chart& chart) {
  const wcsprm& system = **wcs;
  Affine3d westAndNorth = Affine3d::Identity();
  westAndNorth.linear().topRows<2>().setZero();
  westAndNorth(0, system.lng) = -3600;
  westAndNorth(1, system.lat) = 3600;
  const Affine3d toWorld = westAndNorth * wcs->linear(2);
  chart.cardsGeometry = geometryOf(toWorld, "arcsec");
  const auto pointOf = [wcs, toPixel = toWorld.inverse()](const Vector3<double>& world) {
    return wcs->pointOf(toPixel * Vector3d(world[0], world[1], 0));
  };
  const std::string_view frame = std::data(system.radesys);
  const std::string_view longitude = std::data(system.lngtyp);
  if (longitude != "RA" || !(frame == "ICRS" || (frame == "FK5" && system.equinox == 2000))) {
    const std::string equinox = frame.starts_with("FK") ? std::format(" {}", system.equinox) : "";
    chart.otherFrame = trim(std::format("{}/{} {}{}", longitude, std::data(system.lattyp), frame, equinox));
  }
  chart.toSky = pointOf;
  chart.fromSky = [wcs, toWorld](SkyPoint point) {
    const Vector3d world = toWorld * wcs->pixelOf(point);
    return Vector3<double>{world.x(), world.y(), 0};
  };
  chart.describe = [pointOf, name = chart.otherFrame](const Vector3<double>& world) {
    const SkyPoint point = pointOf(world);
    return name.empty() ? skyText(point) : std::format("{:.6f}, {:.6f} ({})", point.ra, point.dec, name);
  };
}

/// SCAMP writes TPV's polynomial under the name TAN, whose latitude takes no parameters. Beside SIP it says the same.
void nameScampsProjection(Cards& header) {
  const std::string type = header.value("CTYPE1");
  if (Cards(header).take("PV2_[0-9] PV2_[0-9][0-9]").size() == 0 || type.find("-TAN") == std::string::npos) {
    return;
  }
  if (type.ends_with("-SIP")) {
    header.take("PV[12]_*");
    return;
  }
  for (const std::string key : {"CTYPE1", "CTYPE2"}) {
    header.set(key, header.value(key).substr(0, 5) + "TPV");
  }
}

/// Nothing but numbers goes to WCSLIB, which would else change some axes' units.
Geometry linearGeometry(Cards cards, int axes) {
  const std::string unit = cards.value("CUNIT1");
  const Cards numbers = cards.take("CRPIX? CDELT? CD?_? PC?_?");
  Affine3d affine = Wcs(numbers).linear(axes);
  for (int axis = 0; axis < axes; ++axis) {
    affine(axis, 3) += cards.number(std::format("CRVAL{}", axis + 1)).value_or(0);
  }
  Geometry geometry =
      numbers.size() > 0 && std::isnormal(affine.linear().determinant()) ? geometryOf(affine, unit) : Geometry();
  geometry.volumeSpacing = numbers.number("CDELT4").value_or(1);
  return geometry;
}

void setMatrix(Cards& cards, const Affine3d& affine, int axes) {
  const bool isDiagonal = affine.linear().isDiagonal(0);
  for (int row = 0; row < axes; ++row) {
    for (int column = 0; column < axes; ++column) {
      if (!isDiagonal || row == column) {
        cards.set(isDiagonal ? std::format("CDELT{}", row + 1) : std::format("CD{}_{}", row + 1, column + 1),
                  affine(row, column));
      }
    }
  }
}

Cards linearPlacement(const ImageInfo& info, Cards old) {
  Cards cards = old.take("CTYPE? CUNIT? CRPIX4 CRVAL4");
  const Affine3d affine = affineOf(info.geometry, info.start);
  const int axes = std::min(info.axes, 3);
  setMatrix(cards, affine, axes);
  for (int axis = 1; axis <= axes; ++axis) {
    cards.set(std::format("CRPIX{}", axis), 1);
    cards.set(std::format("CRVAL{}", axis), affine(axis - 1, 3));
    if (const std::string key = std::format("CUNIT{}", axis); cards.value(key).empty() && !info.geometry.unit.empty()) {
      cards.set(key, info.geometry.unit);
    }
  }
  if (info.axes > 3) {
    cards.set("CDELT4", info.geometry.volumeSpacing);
  }
  return cards;
}

Cards movedOnSky(const ImageInfo& info, Cards cards, const Warn& warn) {
  const Wcs wcs(cards);
  const Affine3d toOld = affineOf(info.chart->cardsGeometry).inverse() * affineOf(info.geometry, info.start);
  const Affine3d linear = wcs.linear(2) * toOld;
  cards.take(alternativeKeys);
  if (!toOld.linear().topLeftCorner<2, 2>().isIdentity(1e-12)) {
    // A cube's third axis keeps its step, whichever way the matrix is now written.
    const double third =
        cards.number("CD3_3").value_or(cards.number("CDELT3").value_or(1) * cards.number("PC3_3").value_or(1));
    cards.take("CD?_? PC?_? PC00?00? CDELT[123] CROTA?");
    Affine3d matrix = linear;
    matrix(2, 2) = third;
    setMatrix(cards, matrix, std::min(info.axes, 3));
    if (cards.take(sipKeys).size() > 0) {
      warn("its SIP distortion does not hold for the new pixels, and is left out");
    }
    for (int axis = 0; axis < 2; ++axis) {
      const auto key = [&](std::string_view name) { return std::format("{}{}", name, axis + 1); };
      cards.set(key("CTYPE"), cards.value(key("CTYPE")).substr(0, 8));
      cards.set(key("CUNIT"), "deg");
      cards.set(key("CRVAL"), (*wcs).crval[axis]);
    }
  }
  const Vector3d centre = linear.inverse() * Vector3d(0, 0, cards.number("CRPIX3").value_or(0) - 1);
  for (int axis = 0; axis < std::min(info.axes, 3); ++axis) {
    cards.set(std::format("CRPIX{}", axis + 1), centre[axis] + 1);
  }
  for (const std::string key : {"CDELT3", "CD3_3"}) {
    if (const std::optional<double> step = cards.number(key)) {
      cards.set(key, *step * toOld(2, 2));
    }
  }
  return cards;
}

}  // namespace

void readPlacement(Cards& header, ImageInfo& info, const Warn& warn) {
  if (header.take("C[PQ]DIS* C[PQ]ERR* D[PQ][0-9]* D2IM*").size() > 0) {
    warn("its tables of distortion are not applied, so positions may be a fraction of a pixel off");
  }
  nameScampsProjection(header);
  // Drizzled images may still have the SIP terms of their exposures.
  const Cards sip = header.take(sipKeys);
  const bool hasSip = header.value("CTYPE1").ends_with("-SIP");
  const Cards own = header.take(
      "WCSAXES* WCSNAME* CTYPE[0-9]* CUNIT[0-9]* CRVAL[0-9]* CRPIX[0-9]* CDELT[0-9]* CROTA[0-9] CD[0-9]* P[CVS][0-9]* "
      "L[OA][NT]POLE* RADESYS* RADECSYS EQUINOX* EPOCH LTV? LTM?_?");
  const Cards cards(own.text() + (hasSip ? sip.text() : ""));
  Chart chart{.firstRowAtBottom = true, .cards = cards.text()};
  const auto wcs = std::make_shared<const Wcs>(cards);
  if (wcs->isCelestial()) {
    placeOnSky(wcs, chart);
  } else if (wcs->problem().empty()) {
    chart.cardsGeometry = linearGeometry(cards, std::min(info.axes, 3));
  } else {
    warn(std::format("its world coordinates cannot be used. WCSLIB says: {}", wcs->problem()));
  }
  info.geometry = chart.cardsGeometry;
  info.chart = std::make_shared<const Chart>(std::move(chart));
}

Cards placementOf(const ImageInfo& info, const Warn& warn) {
  const Chart chart = info.chart == nullptr ? Chart() : *info.chart;
  Cards cards(chart.cards);
  if (info.geometry == chart.cardsGeometry && info.start == Vector3<Index>{}) {
    return cards;
  }
  if (!Wcs(cards).problem().empty()) {
    warn("its world coordinates cannot follow the new pixels, and are left out");
    return Cards();
  }
  return chart.describe && cards.size() > 0 ? movedOnSky(info, cards, warn) : linearPlacement(info, cards);
}

}  // namespace voxloom::fits
