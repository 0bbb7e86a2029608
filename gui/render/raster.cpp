#include "gui/render/raster.h"

#include <algorithm>
#include <cmath>

#include "gui/render/shader.h"
#include "kernels/core/cpu_executor.h"

namespace voxloom::gui {
namespace {

/// Under this many pixels a voxel, a fibre fills its voxel with its colour.
constexpr double smallestGlyph = 6;

/// Draws one layer into rows of the view. Each thread has a copy.
class RowPainter {
 public:
  RowPainter(const Plane& plane, const Shown& shown, Index frame, double ratio, int width)
      : shown_(shown),
        shader_(shown, frame),
        toIndex_(plane.screenTo(shown.picture->info()) * Eigen::Scaling(1 / ratio, 1 / ratio, 1.0) *
                 Eigen::Translation3d(0.5, 0.5, 0)),
        weight_(static_cast<unsigned>(std::lround(256 * shown.opacity()))),
        voxels_(width),
        colours_(width),
        below_(width) {
    const Eigen::Matrix3d steps = toIndex_.linear();
    const double voxelsPerPixel = std::min(steps.col(0).head<2>().norm(), steps.col(1).head<2>().norm());
    if (voxelsPerPixel > 1 && (shown.hasColourMap() || shown.display() == Display::Colour)) {
      level_ = std::min(static_cast<int>(std::log2(voxelsPerPixel) + 0.3), shown.picture->levels() - 1);
    }
    pixelsPerVoxel_ = 1 / std::max(steps.col(0).norm(), steps.col(1).norm());
    asGlyphs_ = shown.display() == Display::FibreDirections && pixelsPerVoxel_ >= smallestGlyph * ratio;
    indexToPixels_ = steps.inverse().topRows<2>();
    worldToPixels_ = indexToPixels_ * indexToWorld(shown.picture->info()).linear().inverse();
    worldToPixels_.rowwise().normalize();
  }

  void paint(int y, std::span<QRgb> row) {
    if (asGlyphs_) {
      paintFibres(y, row);
    } else if (shown_.isRegions()) {
      paintRegions(y, row);
    } else {
      shadeRow(y, colours_);
      const bool fades = shown_.display() == Display::Heat;
      for (std::size_t x = 0; x < row.size(); ++x) {
        const unsigned weight = fades ? weight_ * std::min(90 + qAlpha(colours_[x]), 210) / 256 : weight_;
        row[x] = blend(row[x], colours_[x], colours_[x] == 0 ? 0 : weight);
      }
    }
  }

 private:
  void locateRow(int y) {
    const auto [width, height, depth, volumes] = shown_.picture->info().size;
    const Index levelWidth = shown_.picture->info(level_).size[0];
    const Index levelHeight = shown_.picture->info(level_).size[1];
    // Fixed point, with half a voxel added so that a shift rounds.
    constexpr int fractionBits = 28;
    const auto fixed = [](const Point& point) {
      return Eigen::Vector3<Index>((point * (1 << fractionBits)).cast<Index>());
    };
    Eigen::Vector3<Index> at = fixed((toIndex_ * Point(0, y, 0)).array() + 0.5);
    const Eigen::Vector3<Index> step = fixed(toIndex_.linear().col(0));
    for (Index& voxel : voxels_) {
      const Index i = at.x() >> fractionBits;
      const Index j = at.y() >> fractionBits;
      const Index k = at.z() >> fractionBits;
      const bool inside = (i | j | k) >= 0 && i < width && j < height && k < depth;
      voxel = inside ? (k * levelHeight + (j >> level_)) * levelWidth + (i >> level_) : -1;
      at += step;
    }
  }

  void shadeRow(int y, std::span<QRgb> colours) {
    locateRow(y);
    shader_.shade(level_, voxels_, colours);
  }

  /// A tint, with a firm line where the region changes.
  void paintRegions(int y, std::span<QRgb> row) {
    if (rowBelow_ == y) {
      colours_.swap(below_);
    } else {
      shadeRow(y, colours_);
    }
    shadeRow(y + 1, below_);
    rowBelow_ = y + 1;
    for (std::size_t x = 0; x < row.size(); ++x) {
      const QRgb right = colours_[std::min(x + 1, row.size() - 1)];
      if (colours_[x] != right || colours_[x] != below_[x]) {
        row[x] = blend(row[x], std::max({colours_[x], right, below_[x]}), std::min(256U, 3 * weight_));
      } else if (colours_[x] != 0) {
        row[x] = blend(row[x], colours_[x], weight_);
      }
    }
  }

  /// Each pixel measures its distance to its own voxel's lines, which is far faster than stroking them.
  void paintFibres(int y, std::span<QRgb> row) {
    locateRow(y);
    const double halfWidth = std::clamp(pixelsPerVoxel_ / 14, 0.55, 2.5);
    for (std::size_t first = 0, end = 0; first < row.size(); first = end) {
      end = std::find_if(voxels_.begin() + static_cast<Index>(first), voxels_.end(),
                         [&](Index voxel) { return voxel != voxels_[first]; }) -
            voxels_.begin();
      const Point index = toIndex_ * Point(static_cast<double>(first), y, 0);
      const Eigen::Vector2d fromCentre = indexToPixels_ * (index - rounded(index));
      for (Index which = shader_.fibres() - 1; which >= 0 && voxels_[first] >= 0; --which) {
        if (const Shader::Fibre fibre = shader_.fibre(voxels_[first], which); fibre.strength > 0) {
          const double reach = std::sqrt(fibre.strength) * (pixelsPerVoxel_ / 2 - halfWidth / 2);
          paintLine(row.subspan(first, end - first), fromCentre, worldToPixels_ * fibre.direction * reach, halfWidth,
                    directionColour(fibre.direction));
        }
      }
    }
  }

  void paintLine(std::span<QRgb> run, Eigen::Vector2d at, const Eigen::Vector2d& tip, double halfWidth,
                 QRgb colour) const {
    const double perSquare = 1 / std::max(tip.squaredNorm(), 1e-12);
    for (QRgb& pixel : run) {
      const double distance = (at - tip * std::clamp(at.dot(tip) * perSquare, -1.0, 1.0)).norm();
      pixel = blend(pixel, colour, static_cast<unsigned>(weight_ * std::clamp(halfWidth + 0.5 - distance, 0.0, 1.0)));
      at.x() += 1;
    }
  }

  const Shown& shown_;
  Shader shader_;
  Affine toIndex_;
  unsigned weight_;
  int level_ = 0;
  double pixelsPerVoxel_ = 1;
  bool asGlyphs_ = false;
  Eigen::Matrix<double, 2, 3> indexToPixels_;
  Eigen::Matrix<double, 2, 3> worldToPixels_;
  std::vector<Index> voxels_;
  std::vector<QRgb> colours_;
  std::vector<QRgb> below_;
  int rowBelow_ = -1;
};

bool hidesAllBelow(const Shown& shown, const ImageInfo& grid) {
  return (shown.hasColourMap() || shown.display() == Display::Colour) && shown.opacity() == 1 &&
         shown.display() != Display::Heat && !shown.layer.hideLowest && !gridMismatch(shown.picture->info(), grid);
}

}  // namespace

QImage rasterise(const Plane& plane, std::span<const Shown> layers, Index frame, double ratio) {
  QImage image((plane.size() * ratio).toSize().expandedTo({1, 1}), QImage::Format_RGB32);
  image.setDevicePixelRatio(ratio);
  std::vector<const Shown*> drawn;
  for (const Shown& shown : layers) {
    if (shown.picture != nullptr && shown.display() != Display::Vectors) {
      drawn.resize(hidesAllBelow(shown, plane.grid()) ? 0 : drawn.size());
      drawn.push_back(&shown);
    }
  }
  std::vector<RowPainter> painters;
  painters.reserve(drawn.size());
  for (const Shown* shown : drawn) {
    painters.emplace_back(plane, *shown, frame, ratio, image.width());
  }
  const std::span pixels(reinterpret_cast<QRgb*>(image.bits()), image.sizeInBytes() / sizeof(QRgb));
  thread_local CpuExecutor cpu;
  cpu.parallelFor(image.height(), 32, [&](Index begin, Index end) {
    std::vector<RowPainter> own = painters;
    for (Index y = begin; y < end; ++y) {
      const std::span<QRgb> row = pixels.subspan(y * image.width(), image.width());
      std::ranges::fill(row, qRgb(0, 0, 0));
      std::ranges::for_each(own, [&](RowPainter& painter) { painter.paint(static_cast<int>(y), row); });
    }
  });
  return image;
}

}  // namespace voxloom::gui
