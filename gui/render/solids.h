#pragma once

#include <vtkProp3D.h>
#include <vtkSmartPointer.h>

#include "gui/render/shown.h"

namespace voxloom::gui {

/// A layer as VTK draws it, placed about the middle of the stack's grid so that floats keep their precision.
vtkSmartPointer<vtkProp3D> propOf(const Shown& shown, const ImageInfo& grid, Index frame);

/// Applies the parts of a layer's style that need no new voxels.
void restyle(vtkProp3D& prop, const Shown& shown, const ImageInfo& grid);

}  // namespace voxloom::gui
