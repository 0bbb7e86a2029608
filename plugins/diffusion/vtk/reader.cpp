#include <vtkCallbackCommand.h>
#include <vtkCellArray.h>
#include <vtkExecutive.h>
#include <vtkFieldData.h>
#include <vtkPolyData.h>
#include <vtkStringArray.h>
#include <vtkXMLPolyDataReader.h>

#include "kernels/core/error.h"
#include "plugins/diffusion/lines.h"

namespace voxloom::diffusion {
namespace {

vtkSmartPointer<vtkPolyData> polyDataIn(const std::filesystem::path& path) {
  bool hasFailed = false;
  const vtkNew<vtkCallbackCommand> onError;
  onError->SetClientData(&hasFailed);
  onError->SetCallback([](vtkObject*, unsigned long, void* flag, void*) { *static_cast<bool*>(flag) = true; });
  const vtkNew<vtkXMLPolyDataReader> reader;
  reader->AddObserver(vtkCommand::ErrorEvent, onError);
  reader->GetExecutive()->AddObserver(vtkCommand::ErrorEvent, onError);
  reader->SetParserErrorObserver(onError);
  reader->SetFileName(path.c_str());
  reader->Update();
  if (hasFailed) {
    throw Error("it is cut short, or is not VTK's PolyData");
  }
  return reader->GetOutput();
}

DataPtr read(const std::filesystem::path& path, const Warn& /*warn*/) {
  const vtkSmartPointer<vtkPolyData> data = polyDataIn(path);
  if (data->GetNumberOfLines() < data->GetNumberOfCells()) {
    throw Error("it holds a surface or points, and only lines are read");
  }
  auto* space = vtkStringArray::SafeDownCast(data->GetFieldData()->GetAbstractArray("SPACE"));
  const double sign = space != nullptr && space->GetNumberOfValues() > 0 && space->GetValue(0) == "RAS" ? -1 : 1;
  Lines lines;
  lines.reserve(data->GetNumberOfPoints());
  const vtkNew<vtkIdList> ids;
  for (vtkIdType line = 0; line < data->GetNumberOfLines(); ++line) {
    data->GetLines()->GetCellAtId(line, ids);
    for (const vtkIdType id : *ids) {
      if (id < 0 || id >= data->GetNumberOfPoints()) {
        throw Error("a line has a point that the file lacks");
      }
      Vector3<double> point{};
      data->GetPoint(id, point.data());
      lines.add({sign * point[0], sign * point[1], point[2]});
    }
    lines.endLine();
  }
  return share(std::move(lines).table());
}

}  // namespace
}  // namespace voxloom::diffusion

extern "C" [[gnu::visibility("default")]] void voxloomCompleteFormat(voxloom::FileFormat& format) {
  format.read = voxloom::diffusion::read;
}
