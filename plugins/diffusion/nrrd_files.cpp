// Gradients in a NRRD header, by the convention of NA-MIC and 3D Slicer. The vectors' squared lengths scale one
// b-value.

#include <NrrdIO.h>

#include <Eigen/Eigenvalues>
#include <cmath>
#include <cstdlib>
#include <fstream>

#include "framework/data/text.h"
#include "plugins/diffusion/exports.h"
#include "plugins/diffusion/filters.h"

namespace voxloom::diffusion {
namespace {

namespace fs = std::filesystem;

template <class T, auto Release>
using Owned = std::unique_ptr<T, std::integral_constant<decltype(Release), Release>>;
using Text = std::unique_ptr<char, decltype([](char* text) { std::free(text); })>;

void check(int status) {
  if (status != 0) {
    const Text reasons(biffGetDone(NRRD));
    throw Error(std::string(split(reasons.get(), "\n").back()));
  }
}

class Header {
 public:
  explicit Header(const fs::path& path) : nrrd_(nrrdNew()) {
    const Owned<NrrdIoState, nrrdIoStateNix> state(nrrdIoStateNew());
    check(nrrdIoStateSet(state.get(), nrrdIoStateSkipData, 1));
    check(nrrdLoad(nrrd_.get(), path.c_str(), state.get()));
    for (unsigned index = 0; index < nrrdKeyValueSize(nrrd_.get()); ++index) {
      fields_[std::string(trim(nrrd_->kvp[std::size_t{2} * index]))] = nrrd_->kvp[std::size_t{2} * index + 1];
    }
  }

  [[nodiscard]] bool has(const std::string& key) const { return fields_.contains(key); }

  [[nodiscard]] std::vector<double> numbers(const std::string& key, std::size_t count) const {
    std::vector<double> values;
    for (const std::string_view field : split(fields_.at(key), " \t\r")) {
      values.push_back(parseNumber(field).value_or(INFINITY));
    }
    if (values.size() != count || std::ranges::any_of(values, [](double value) { return std::isinf(value); })) {
      throw Error(std::format("{} is '{}', but must be {} number(s)", key, trim(fields_.at(key)).substr(0, 80), count));
    }
    return values;
  }

  /// The length of the one axis that is not in space.
  [[nodiscard]] std::size_t volumes() const {
    std::array<unsigned, NRRD_DIM_MAX> axes{};
    if (nrrd_->dim != 4 || nrrdRangeAxesGet(nrrd_.get(), axes.data()) != 1) {
      throw Error("a diffusion scan has three axes of the kind 'space' and one of the kind 'list' or 'vector'");
    }
    return nrrd_->axis[axes[0]].size;
  }

  /// The measurement frame's vectors are the columns of a matrix into the header's space.
  [[nodiscard]] Vector3<double> inWorld(const Vector3<double>& measured) const {
    Vector3<double> vector = measured;
    for (int axis = 0; axis < 3 && std::isfinite(nrrd_->measurementFrame[0][0]); ++axis) {
      const auto& frame = nrrd_->measurementFrame;
      vector[axis] = dot({frame[0][axis], frame[1][axis], frame[2][axis]}, measured);
    }
    if (nrrd_->space == nrrdSpaceLeftAnteriorSuperior) {
      vector[1] = -vector[1];
    }
    return normalised(nrrd_->space == nrrdSpaceRightAnteriorSuperior ? betweenLpsAndRas(vector) : vector);
  }

 private:
  Owned<Nrrd, nrrdNuke> nrrd_;
  std::map<std::string, std::string> fields_;
};

/// Its b is relative. Nothing if the volume has no entry of its own.
std::optional<Measurement> entryOf(const Header& header, std::size_t volume) {
  if (const std::string key = std::format("DWMRI_gradient_{:04}", volume); header.has(key)) {
    const std::vector<double> g = header.numbers(key, 3);
    const double square = g[0] * g[0] + g[1] * g[1] + g[2] * g[2];
    return Measurement{.b = square > 0 ? square : 0, .direction = header.inWorld({g[0], g[1], g[2]})};
  }
  if (const std::string key = std::format("DWMRI_B-matrix_{:04}", volume); header.has(key)) {
    const std::vector<double> m = header.numbers(key, 6);
    const Eigen::Matrix3d matrix{{m[0], m[1], m[2]}, {m[1], m[3], m[4]}, {m[2], m[4], m[5]}};
    const Eigen::Vector3d axis =
        Eigen::SelfAdjointEigenSolver<Eigen::Matrix3d>().computeDirect(matrix).eigenvectors().col(2);
    return matrix.norm() > 0
               ? Measurement{.b = matrix.norm(), .direction = header.inWorld({axis.x(), axis.y(), axis.z()})}
               : Measurement{};
  }
  return std::nullopt;
}

std::vector<Measurement> measurementsIn(const fs::path& path) {
  // The library passes over such a line in silence, and it may be the measurement frame.
  if (std::ifstream file(path, std::ios::binary);
      lowerCase(path.extension().string()) == ".nhdr" && file.seekg(-1, std::ios::end).get() != '\n') {
    throw Error(
        std::format("the last line of {} lacks the line break that NRRD needs; add one", path.filename().string()));
  }
  const Header header(path);
  if (!header.has("DWMRI_b-value")) {
    throw Error("its header has no DWMRI_b-value, so it holds no gradients");
  }
  std::vector<Measurement> measurements;
  while (measurements.size() < header.volumes()) {
    const std::size_t volume = measurements.size();
    const std::optional<Measurement> entry = entryOf(header, volume);
    if (!entry) {
      throw Error(std::format("it has {} volumes, but no DWMRI_gradient_{:04}", header.volumes(), volume));
    }
    const std::string key = std::format("DWMRI_NEX_{:04}", volume);
    const double repeats = header.has(key) ? header.numbers(key, 1).front() : 1;
    if (!(repeats >= 1 && repeats <= static_cast<double>(header.volumes() - volume))) {
      throw Error(std::format("{} is {}, but {} volume(s) are left", key, repeats, header.volumes() - volume));
    }
    measurements.insert(measurements.end(), static_cast<std::size_t>(repeats), *entry);
  }
  if (entryOf(header, measurements.size())) {
    throw Error(std::format("it has more gradients than its {} volumes", measurements.size()));
  }
  const double largest = std::ranges::max(measurements, {}, &Measurement::b).b;
  const double scale = largest > 0 ? header.numbers("DWMRI_b-value", 1).front() / largest : 0;
  for (Measurement& measurement : measurements) {
    measurement.b = std::round(measurement.b * scale * 1e6) / 1e6;  // squares of roots are a little off
  }
  return measurements;
}

DataPtr readBValues(const fs::path& path, const Warn& /*warn*/) {
  BValues values({});
  std::ranges::transform(measurementsIn(path), std::back_inserter(values.values), &Measurement::b);
  return share(values);
}

DataPtr readBVectors(const fs::path& path, const Warn& /*warn*/) {
  BVectors vectors({}, BVectors::Frame::World);
  std::ranges::transform(measurementsIn(path), std::back_inserter(vectors.vectors), &Measurement::direction);
  return share(vectors);
}

void addGradients(Nrrd& nrrd, const std::vector<Measurement>& measurements) {
  const double largest = std::ranges::max(measurements, {}, &Measurement::b).b;
  check(nrrdKeyValueAdd(&nrrd, "modality", "DWMRI"));
  check(nrrdKeyValueAdd(&nrrd, "DWMRI_b-value", numberText(largest).c_str()));
  for (const auto& [volume, b, direction, confounds] : measurements) {
    if (b > unweighted && direction == Vector3<double>{}) {
      throw Error(
          std::format("volume {} has a b of {} and a zero vector, which NRRD would make a b0. Remove it", volume, b));
    }
    const double length = b > 0 ? std::sqrt(b / largest) : 0;
    const std::string vector =
        join(direction, " ", [&](double value) { return std::format("{}", value * length + 0.0); });
    check(nrrdKeyValueAdd(&nrrd, std::format("DWMRI_gradient_{:04}", volume).c_str(), vector.c_str()));
  }
}

void writeScan(const Data& data, const fs::path& path, const Warn& /*warn*/) {
  /// In the order of PixelType.
  constexpr std::array types{nrrdTypeUChar, nrrdTypeChar,   nrrdTypeUShort, nrrdTypeShort, nrrdTypeUInt,
                             nrrdTypeInt,   nrrdTypeULLong, nrrdTypeLLong,  nrrdTypeFloat, nrrdTypeDouble};
  const auto& scan = static_cast<const Scan&>(data);
  const ImageInfo& info = scan.image.info();
  std::array<std::size_t, 4> size{};
  std::ranges::copy(info.size, size.begin());
  const Owned<Nrrd, nrrdNix> nrrd(nrrdNew());
  check(nrrdWrap_nva(nrrd.get(), const_cast<void*>(scan.image.readOnHost().data),
                     types.at(static_cast<std::size_t>(info.type)), 4, size.data()));
  check(nrrdSpaceSet(nrrd.get(), nrrdSpaceLeftPosteriorSuperior));
  for (int axis = 0; axis < 3; ++axis) {
    nrrd->axis[axis].kind = nrrdKindSpace;
    nrrd->spaceOrigin[axis] = info.geometry.worldOf(info.start)[axis];
    for (int row = 0; row < 3; ++row) {
      nrrd->axis[axis].spaceDirection[row] = info.geometry.direction[row][axis] * info.geometry.spacing[axis];
      nrrd->measurementFrame[axis][row] = axis == row ? 1 : 0;
    }
  }
  nrrd->axis[3].kind = nrrdKindList;
  addGradients(*nrrd, scan.measurements);
  check(nrrdSave(path.c_str(), nrrd.get(), nullptr));
}

FileFormat formatOf(std::string_view type, decltype(FileFormat::read) read) {
  return {.name = std::format("NRRD {}", type),
          .type = std::string(type),
          .endings = {".nrrd", ".nhdr"},
          .read = std::move(read),
          .placesBeside = [](const fs::path& image, const fs::path& /*stem*/) {
            const std::string ending = lowerCase(image.extension().string());
            const bool isScan = (ending == ".nrrd" || ending == ".nhdr") && Header(image).has("DWMRI_b-value");
            return isScan ? std::vector{image} : std::vector<fs::path>();
          }};
}

}  // namespace

std::vector<FileFormat> nrrdFormats() {
  return {
      formatOf(BValues::typeName, readBValues),
      formatOf(BVectors::typeName, readBVectors),
      {.name = "NRRD scan", .type = std::string(Scan::typeName), .endings = {".nrrd", ".nhdr"}, .write = writeScan}};
}

}  // namespace voxloom::diffusion
