#include "gui/render/solids.h"

#include <vtkActor.h>
#include <vtkCellArray.h>
#include <vtkFlyingEdges3D.h>
#include <vtkGPUVolumeRayCastMapper.h>
#include <vtkImageData.h>
#include <vtkMatrix4x4.h>
#include <vtkPiecewiseFunction.h>
#include <vtkPointData.h>
#include <vtkPolyDataMapper.h>
#include <vtkPolyDataNormals.h>
#include <vtkProperty.h>
#include <vtkUnsignedCharArray.h>
#include <vtkVolume.h>
#include <vtkVolumeProperty.h>
#include <vtkWindowedSincPolyDataFilter.h>

#include "gui/render/outlines.h"
#include "gui/render/shader.h"

namespace voxloom::gui {
namespace {

/// Longer axes are thinned, so that any card has the memory.
constexpr Index longestSide = 320;

using Rgba = std::array<unsigned char, 4>;

/// A layer's colours on a right-handed lattice, inside an empty border that closes its surfaces.
struct Lattice {
  Eigen::Vector3i size;
  Point spacing;
  /// A rotation and a shift: VTK's ray caster lights a volume wrongly if its matrix also scales.
  Affine placement;
  std::vector<Rgba> voxels;

  [[nodiscard]] const Rgba& at(const Eigen::Vector3i& index) const {
    return voxels[(Index{index.z()} * size.y() + index.y()) * size.x() + index.x()];
  }

  [[nodiscard]] vtkSmartPointer<vtkImageData> image(int components) const {
    auto data = vtkSmartPointer<vtkImageData>::New();
    data->SetDimensions(size.data());
    data->SetSpacing(spacing.data());
    data->AllocateScalars(VTK_UNSIGNED_CHAR, components);
    auto* next = static_cast<unsigned char*>(data->GetScalarPointer());
    for (const Rgba& voxel : voxels) {
      next = std::copy(voxel.end() - components, voxel.end(), next);
    }
    return data;
  }
};

Affine indexToScene(const ImageInfo& image, const ImageInfo& grid) {
  return Eigen::Translation3d(-(indexToWorld(grid) * boundsOf(grid).center())) * indexToWorld(grid) *
         between(image, grid);
}

Lattice latticeOf(const Shown& shown, const ImageInfo& grid, Index frame) {
  const ImageInfo& info = shown.picture->info();
  const Point stride = (extentOf(info) / longestSide).array().ceil();
  const Point inner = extentOf(info).cwiseQuotient(stride).array().ceil();
  Affine toIndex(Eigen::Scaling(stride) * Eigen::Translation3d(-Point::Ones()));
  if (indexToScene(info, grid).linear().determinant() < 0) {
    toIndex = toIndex * Eigen::Translation3d(inner.x() + 1, 0, 0) * Eigen::Scaling(-1.0, 1.0, 1.0);
  }
  const Affine toScene = indexToScene(info, grid) * toIndex;
  Lattice lattice{.size = inner.cast<int>().array() + 2, .spacing = toScene.linear().colwise().norm()};
  lattice.placement = toScene * Eigen::Scaling(Point(lattice.spacing.cwiseInverse()));
  lattice.voxels.reserve(lattice.size.prod());

  Shader shader(shown, frame);
  std::vector<Index> voxels(lattice.size.x());
  std::vector<QRgb> colours(voxels.size());
  for (int z = 0; z < lattice.size.z(); ++z) {
    for (int y = 0; y < lattice.size.y(); ++y) {
      for (int x = 0; x < lattice.size.x(); ++x) {
        voxels[x] = voxelAt(info, toIndex * Point(x, y, z));
      }
      shader.shade(0, voxels, colours);
      for (const QRgb colour : colours) {
        const auto byte = [&](int shift) { return static_cast<unsigned char>(colour >> shift); };
        lattice.voxels.push_back({byte(16), byte(8), byte(0), byte(24)});
      }
    }
  }
  return lattice;
}

void place(vtkProp3D& prop, const Affine& placement) {
  const Eigen::Matrix<double, 4, 4, Eigen::RowMajor> rows = placement.matrix();
  const vtkNew<vtkMatrix4x4> matrix;
  matrix->DeepCopy(rows.data());
  prop.SetUserMatrix(matrix);
}

vtkSmartPointer<vtkActor> actorOf(vtkPolyData* mesh) {
  const vtkNew<vtkPolyDataMapper> mapper;
  mapper->SetInputData(mesh);
  auto actor = vtkSmartPointer<vtkActor>::New();
  actor->SetMapper(mapper);
  return actor;
}

vtkSmartPointer<vtkProp3D> volumeOf(const Lattice& lattice) {
  const vtkNew<vtkGPUVolumeRayCastMapper> mapper;
  mapper->SetInputData(lattice.image(4));
  mapper->AutoAdjustSampleDistancesOff();
  mapper->SetSampleDistance(static_cast<float>(0.8 * std::cbrt(lattice.spacing.prod())));
  auto volume = vtkSmartPointer<vtkVolume>::New();
  volume->SetMapper(mapper);
  volume->GetProperty()->IndependentComponentsOff();
  volume->GetProperty()->SetInterpolationTypeToLinear();
  return volume;
}

vtkSmartPointer<vtkProp3D> surfaceOf(const Lattice& lattice, double level, bool oneColour) {
  const vtkNew<vtkFlyingEdges3D> contour;
  contour->SetInputData(lattice.image(1));
  contour->SetValue(0, std::clamp(255 * level, 1.5, 254.5));
  contour->ComputeNormalsOff();
  contour->ComputeScalarsOff();
  contour->Update();
  vtkPolyData* mesh = contour->GetOutput();

  // A vertex lies between two voxels, and takes the colour of the inner one.
  const vtkNew<vtkUnsignedCharArray> colours;
  colours->SetNumberOfComponents(3);
  for (vtkIdType i = 0; i < mesh->GetNumberOfPoints() && !oneColour; ++i) {
    const Eigen::Array3d at = Point(mesh->GetPoint(i)).cwiseQuotient(lattice.spacing);
    const Rgba& before = lattice.at((at + 1e-3).floor().cast<int>());
    const Rgba& after = lattice.at((at - 1e-3).ceil().cast<int>());
    colours->InsertNextTypedTuple((before[3] > after[3] ? before : after).data());
  }
  mesh->GetPointData()->SetScalars(oneColour ? nullptr : colours.Get());

  const vtkNew<vtkWindowedSincPolyDataFilter> smooth;
  smooth->SetInputData(mesh);
  smooth->NormalizeCoordinatesOn();
  const vtkNew<vtkPolyDataNormals> normals;
  normals->SetInputConnection(smooth->GetOutputPort());
  normals->SplittingOff();
  normals->Update();
  return actorOf(normals->GetOutput());
}

/// Red for left-right, green for front-back and blue for up-down.
void colourByDirection(const std::vector<Point>& points, vtkUnsignedCharArray& colours) {
  for (std::size_t i = 0; i < points.size(); ++i) {
    const Point along = points[std::min(i + 1, points.size() - 1)] - points[i == 0 ? 0 : i - 1];
    colours.InsertNextTuple(Point(255 * along.normalized().cwiseAbs()).data());
  }
}

bool isColouredByDirection(const Shown& shown) { return worldGridOf(*shown.table) && !shown.layer.colourMap; }

vtkSmartPointer<vtkProp3D> shapesOf(const Shown& shown, const ImageInfo& grid) {
  const ImageInfo& image = shown.grid ? *shown.grid : grid;
  const Affine toScene = indexToScene(image, grid) * Eigen::Translation3d(-pointOf(image.start));
  const Table::Shape shape = shown.table->shape();
  const vtkNew<vtkPoints> points;
  const vtkNew<vtkCellArray> cells;
  const vtkNew<vtkUnsignedCharArray> colours;
  colours->SetNumberOfComponents(3);
  for (const Outline& outline : outlinesOf(*shown.table)) {
    if (isColouredByDirection(shown)) {
      colourByDirection(outline.points, *colours);
    }
    std::vector<vtkIdType> ids;
    ids.reserve(outline.points.size() + 1);
    for (const Point& index : outline.points) {
      ids.push_back(points->InsertNextPoint(Point(toScene * index).data()));
    }
    if (shape == Table::Shape::Polygons) {
      ids.push_back(ids.front());
    }
    cells->InsertNextCell(std::ssize(ids), ids.data());
  }
  const vtkNew<vtkPolyData> mesh;
  mesh->SetPoints(points);
  mesh->GetPointData()->SetScalars(isColouredByDirection(shown) ? colours.Get() : nullptr);
  shape == Table::Shape::Points ? mesh->SetVerts(cells) : mesh->SetLines(cells);
  const vtkSmartPointer<vtkActor> actor = actorOf(mesh);
  actor->GetProperty()->SetPointSize(7);
  actor->GetProperty()->SetLineWidth(worldGridOf(*shown.table) ? 1 : 2);
  actor->GetProperty()->LightingOff();
  return actor;
}

}  // namespace

vtkSmartPointer<vtkProp3D> propOf(const Shown& shown, const ImageInfo& grid, Index frame) {
  if (shown.table != nullptr) {
    return shapesOf(shown, grid);
  }
  const Lattice lattice = latticeOf(shown, grid, frame);
  const double level = shown.isRegions() ? 0.5 : shown.layer.surfaceLevel;
  const vtkSmartPointer<vtkProp3D> prop = shown.solid() == Solid::Volume
                                              ? volumeOf(lattice)
                                              : surfaceOf(lattice, level, shown.display() == Display::Intensity);
  place(*prop, lattice.placement);
  return prop;
}

void restyle(vtkProp3D& prop, const Shown& shown, const ImageInfo& grid) {
  if (auto* actor = vtkActor::SafeDownCast(&prop)) {
    const QRgb colour = colourMap(shown.colourMap()).back();
    actor->GetProperty()->SetColor(qRed(colour) / 255.0, qGreen(colour) / 255.0, qBlue(colour) / 255.0);
    actor->GetProperty()->SetOpacity(shown.layer.opacity.value_or(1));
    actor->GetProperty()->SetAmbient(0.12);
    actor->GetProperty()->SetSpecular(0.15);
    actor->GetProperty()->SetSpecularPower(30);
  } else if (auto* volume = vtkVolume::SafeDownCast(&prop)) {
    const vtkNew<vtkPiecewiseFunction> opacity;
    opacity->AddPoint(0, 0);
    for (const auto& [share, value] : shown.layer.transfer) {
      opacity->AddPoint(1 + 254 * share, value * shown.opacity());
    }
    volume->GetProperty()->SetScalarOpacity(opacity);
    // So that a transfer function looks alike on volumes of any size.
    volume->GetProperty()->SetScalarOpacityUnitDistance((indexToWorld(grid).linear() * extentOf(grid)).norm() / 80);
  }
}

}  // namespace voxloom::gui
