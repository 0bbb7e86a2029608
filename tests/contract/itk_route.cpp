#include "framework/itk/filter.h"
#include "tests/contract/routes.h"

namespace voxloom::test {
namespace {

/// It can hold any output.
using Result = itk::VectorImage<double, 4>;
using Adapter = ItkProcess;

template <unsigned Axes>
void connect(Adapter& adapter, const std::string& port, const Image& image) {
  using Input = itk::VectorImage<float, Axes>;
  const auto input = Input::New();
  ItkImageAccessTo<Input>::get().setInformation(*input, image.info());
  ItkImageAccessTo<Input>::get().adopt(*input, image);
  adapter.SetNamedInput(port, input);
}

}  // namespace

Ports Case::throughItk(Device device) const {
  const Adapter::Pointer adapter = Adapter::New(filter_.id);
  adapter->SetOverwrite(true);
  adapter->SetDevice(device.name());
  for (const auto& [name, value] : parameters) {
    adapter->SetParameter(name, value);
  }
  for (const auto& [port, data] : inputs) {
    if (const auto* image = dataAs<Image>(data); filter_.input(port).type == Image::typeName) {
      std::array{connect<2>, connect<3>, connect<4>}.at(image->info().axes - 2)(*adapter, port, *image);
    } else {
      adapter->SetInputData(port, data);
    }
  }
  std::map<std::string, Result*> images;
  for (const OutputPort& port : filter_.outputs) {
    if (port.type == Image::typeName) {
      images[port.name] = adapter->GetNamedOutput<Result>(port.name);
    }
  }
  adapter->Update();
  Ports outputs;
  for (const OutputPort& port : filter_.outputs) {
    outputs[port.name] = images.contains(port.name) ? share(ItkImageAccessTo<Result>::get().borrow(*images[port.name]))
                                                    : adapter->GetOutputData(port.name);
  }
  return withFilesWritten(outputs);
}

}  // namespace voxloom::test
