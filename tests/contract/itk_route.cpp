#include "framework/itk/filter.h"
#include "tests/contract/routes.h"

namespace voxloom::test {
namespace {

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

template <class Pixel>
Ports Case::throughItk(Device device) const {
  using Result = itk::VectorImage<Pixel, 4>;  // it can hold any output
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
  for (const std::string& port : wanted) {
    if (filter_.output(port).type == Image::typeName) {
      images[port] = adapter->GetNamedOutput<Result>(port);
    } else {
      adapter->GetDataOutput(port);
    }
  }
  adapter->Update();
  Ports outputs;
  for (const std::string& port : wanted) {
    outputs[port] = images.contains(port) ? share(ItkImageAccessTo<Result>::get().borrow(*images[port]))
                                          : adapter->GetOutputData(port);
  }
  return withFilesWritten(outputs);
}

template Ports Case::throughItk<float>(Device) const;
template Ports Case::throughItk<double>(Device) const;

}  // namespace voxloom::test
