#include "framework/itk/bridge.h"

#include <itkMultiThreaderBase.h>
#include <itkOutputWindow.h>
#include <itkSimpleDataObjectDecorator.h>

#include <format>

#include "framework/data/image_ops.h"
#include "framework/filter/execute.h"
#include "framework/io/files.h"
#include "kernels/core/cpu_executor.h"

namespace voxloom {
namespace {

using Extent = ItkImageAccess::Extent;

/// What Voxloom filters have made during this thread's current Update, with any copies on the GPU.
struct CurrentUpdate {
  int depth = 0;
  std::map<const itk::DataObject*, Image> fresh;
};

CurrentUpdate& currentUpdate() {
  thread_local CurrentUpdate update;
  return update;
}

void showWarning(const std::string& message) {
  if (itk::Object::GetGlobalWarningDisplay()) {
    itk::OutputWindowDisplayWarningText(std::format("WARNING: Voxloom: {}\n", message).c_str());
  }
}

void asItkErrors(const std::string& id, const std::function<void()>& action) {
  try {
    action();
  } catch (const itk::ExceptionObject&) {
    throw;
  } catch (const Cancelled&) {
    throw itk::ProcessAborted(__FILE__, __LINE__);
  } catch (const std::exception& error) {
    throw itk::ExceptionObject(__FILE__, __LINE__, std::format("{}: {}", id, error.what()), id);
  }
}

class ItkObserver : public Observer {
 public:
  explicit ItkObserver(itk::ProcessObject& process) : process_(process) {}

  void onProgress(double fraction) override { process_.UpdateProgress(static_cast<float>(fraction)); }
  void onWarning(const std::string& message) override { showWarning(message); }
  [[nodiscard]] bool wantsCancel() const override { return process_.GetAbortGenerateData(); }

 private:
  itk::ProcessObject& process_;
};

template <class Port>
std::string imagePort(const std::vector<Port>& ports, const std::string& name, std::string_view kind) {
  for (const Port& port : ports) {
    if (port.type == Image::typeName && (name.empty() || port.name == name)) {
      return port.name;
    }
  }
  throw UsageError(std::format("there is no image {}{}", kind, name.empty() ? "" : " '" + name + "'"));
}

/// How the ITK type holds an image: volumes become components if it has no fourth axis, and the reverse if it has
/// one but only one component.
ImageInfo asHeldBy(ImageInfo info, const ImageInfo& holder, bool variableComponents, const std::string& port) {
  const Index perVoxel = info.components * info.volumes();
  const std::string description = std::format("{} with {} component(s)", info.sizeText(), info.components);
  if (holder.axes < 4) {
    info.components = static_cast<int>(perVoxel);
    info.size[3] = 1;
  } else if (!variableComponents && holder.components == 1) {
    info.components = 1;
    info.size[3] = perVoxel;
  }
  if ((holder.axes == 2 && info.size[2] > 1) || (!variableComponents && info.components != holder.components)) {
    throw UsageError(
        std::format("the output '{}' is {}, which a {}-D image of {} component(s) cannot hold; use an "
                    "itk::VectorImage or more axes",
                    port, description, holder.axes, holder.components));
  }
  return info.withType(holder.type);
}

Image asHeldBy(Executor& executor, Image image, const ImageInfo& holder) {
  if (image.info().components != holder.components) {
    image = holder.axes < 4 ? volumesAsComponents(executor, image) : componentsAsVolumes(executor, image);
  }
  return converted(executor, image, holder.type);
}

}  // namespace

ItkBridge::UpdateScope::UpdateScope() { ++currentUpdate().depth; }

ItkBridge::UpdateScope::~UpdateScope() {
  if (--currentUpdate().depth == 0) {
    currentUpdate().fresh.clear();
  }
}

ItkBridge::Binding ItkBridge::bind(const Registry& registry, std::string_view id, bool withInput,
                                   const std::string& output) {
  Binding binding;
  asItkErrors(std::string(id), [&] {
    binding.filter = &registry.filter(id);
    binding.input = withInput ? imagePort(binding.filter->inputs, {}, "input") : "";
    binding.output = imagePort(binding.filter->outputs, output, "output");
  });
  return binding;
}

ItkBridge::ItkBridge(itk::ProcessObject& owner, const Registry& registry, const FilterSpec& filter)
    : owner_(owner), registry_(registry), filter_(&filter) {}

ItkBridge::~ItkBridge() = default;

void ItkBridge::guarded(const std::function<void()>& action) const { asItkErrors(filter_->id, action); }

void ItkBridge::SetParameter(const std::string& name, const Value& value) {
  guarded([&] {
    const Value checked = filter_->parameter(name).checked(value);
    if (std::exchange(parameters_[name], checked) != checked) {
      owner_.Modified();
    }
  });
}

void ItkBridge::SetDevice(std::string_view device) {
  guarded([&] {
    if (const DeviceRequest request = parseDevice(device); std::exchange(device_, request) != request) {
      owner_.Modified();
    }
  });
}

void ItkBridge::SetSeed(std::uint64_t seed) {
  if (std::exchange(seed_, seed) != seed) {
    owner_.Modified();
  }
}

void ItkBridge::SetInputData(const std::string& port, DataPtr data) {
  guarded([&] {
    filter_->requireAccepts(port, data == nullptr ? "nothing" : data->type());
    if (filter_->input(port).type == Image::typeName) {
      throw UsageError(std::format("the input '{}' is an image; connect it with SetInput", port));
    }
  });
  givenData_[port] = std::move(data);
  owner_.Modified();
}

void ItkBridge::SetInputFile(const std::string& port, const std::filesystem::path& path) {
  guarded([&] { SetInputData(port, readData(registry_, path, filter_->input(port).type, showWarning)); });
}

DataPtr ItkBridge::GetOutputData(const std::string& port) const {
  guarded([&] {
    if (!outputData_.contains(filter_->output(port).name)) {
      throw UsageError(std::format("the output '{}' is an image, or Update has not been called", port));
    }
  });
  return outputData_.at(port);
}

std::string ItkBridge::imageInput(const std::string& port) const {
  std::string name;
  guarded([&] { name = imagePort(filter_->inputs, port, "input"); });
  return name;
}

std::string ItkBridge::imageOutput(const std::string& port) const {
  std::string name;
  guarded([&] { name = imagePort(filter_->outputs, port, "output"); });
  return name;
}

/// Known only straight from a reader or through Voxloom filters: a stock filter may have reordered the axes.
std::filesystem::path ItkBridge::sourceOf(const itk::DataObject& image) {
  const itk::ProcessObject::Pointer producer = image.GetSource();
  if (const auto* bridge = dynamic_cast<const ItkBridge*>(producer.GetPointer())) {
    const auto found = bridge->outputSources_.find(&image);
    return found == bridge->outputSources_.end() ? std::filesystem::path() : found->second;
  }
  if (producer != nullptr && std::string_view(producer->GetNameOfClass()) == "ImageFileReader") {
    // The file's name is a reader's only input, and the one way to it without knowing the reader's type.
    for (const itk::DataObject::Pointer& input : producer->GetInputs()) {
      if (const auto* name = dynamic_cast<const itk::SimpleDataObjectDecorator<std::string>*>(input.GetPointer())) {
        return name->Get();
      }
    }
  }
  return {};
}

Ports ItkBridge::withData(Ports images) const {
  images.insert(givenData_.begin(), givenData_.end());
  for (const InputPort& port : filter_->inputs) {
    if (!port.beside.empty() && !images.contains(port.name)) {
      if (const std::optional<std::filesystem::path> path = findBeside(registry_, port, images)) {
        images[port.name] = readData(registry_, *path, port.type, showWarning);
      }
    }
  }
  return images;
}

void ItkBridge::generateInformation() {
  Ports images;
  for (const auto& [port, link] : inputLinks()) {
    ImageInfo info = link.access->describe(*link.image, Extent::Largest);
    info.source = sourceOf(*link.image);
    images[port] = share(Image(info));
  }
  headers_ = withData(images);
  checkInputs(*filter_, headers_);
  const Parameters resolved = filter_->resolve(parameters_);
  outputSources_.clear();
  for (const auto& [port, link] : outputLinks()) {
    const ImageInfo info = filter_->output(port).shape(headers_, resolved);
    const ImageInfo holder = link.access->describe(*link.image, Extent::Largest);
    link.access->setInformation(*link.image, asHeldBy(info, holder, link.access->hasVariableComponents(), port));
    outputSources_[link.image] = info.source;
  }
}

void ItkBridge::spreadRequest(const itk::DataObject& asked) {
  const Links outputs = outputLinks();
  for (const auto& [port, link] : outputs) {
    if (link.image == &asked) {
      requested_ = link.access->describe(asked, Extent::Requested).region();
    }
  }
  for (const auto& [port, link] : outputs) {
    link.access->request(*link.image, filter_->runsOnTiles()
                                          ? requested_
                                          : link.access->describe(*link.image, Extent::Largest).region());
  }
}

bool ItkBridge::isInOtherOrder(const std::string& port) const {
  return filter_->input(port).isMask &&
         AxisOrder::between(headers_.info(port), headers_.info(filter_->inputs.front().name)) != AxisOrder();
}

void ItkBridge::requestInputs() {
  for (const auto& [port, link] : inputLinks()) {
    Region region = headers_.info(port).region();
    if (filter_->halo && !isInOtherOrder(port)) {
      region = neededRegion(*filter_, headers_, parameters_, requested_)
                   .moved(headers_.info(filter_->inputs.front().name).region(), region);
    }
    link.access->request(*link.image, region);
  }
}

Ports ItkBridge::inputPixels() {
  CpuExecutor cpu;
  Ports inputs = headers_;
  for (const auto& [port, link] : inputLinks()) {
    Image image = link.access->borrow(*link.image);
    // An in-place stock filter may have taken the buffer since.
    const auto fresh = currentUpdate().fresh.find(link.image);
    const bool buffered = image.info().values() > 0;
    if (buffered && fresh != currentUpdate().fresh.end() &&
        fresh->second.readOnHost().data == image.readOnHost().data) {
      image = fresh->second.describedAs(image.info());
    }
    if (image.info().volumes() != headers_.info(port).volumes()) {
      throw Error(std::format("the input '{}' does not hold all of its volumes", port));
    }
    image = cropped(cpu, image, link.access->describe(*link.image, Extent::Requested).region());
    if (filter_->halo && isInOtherOrder(port)) {
      const ImageInfo& first = headers_.info(filter_->inputs.front().name);
      image = reorderedLike(cpu, image, first);
      image = cropped(
          cpu, image,
          neededRegion(*filter_, headers_, parameters_, requested_).moved(first.region(), image.info().region()));
    }
    inputs[port] = share(image);
  }
  return inputs;
}

void ItkBridge::generateData() {
  const Links outputs = outputLinks();
  PortNames wanted;
  for (const OutputPort& port : filter_->outputs) {
    if (port.type != Image::typeName || outputs.contains(port.name)) {
      wanted.insert(port.name);
    }
  }
  const Ports inputs = inputPixels();
  CpuExecutor cpu(static_cast<int>(
      std::min(owner_.GetMultiThreader()->GetMaximumNumberOfThreads(), owner_.GetNumberOfWorkUnits())));
  deviceUsed_ = chooseDevice(device_, *filter_, inputs, [&] {
                  return expectedSeconds(*filter_, inputs, parameters_) / cpu.threads();
                }).device;
  ItkObserver observer(owner_);
  const Context context{
      .executor = deviceUsed_.isCuda() ? Executor::cuda(deviceUsed_.index) : cpu, .observer = observer, .seed = seed_};
  Ports results = filter_->runsOnTiles() ? executeRegion(*filter_, inputs, parameters_, wanted, context, requested_)
                                         : execute(*filter_, inputs, parameters_, wanted, context);
  for (const auto& [port, link] : outputs) {
    const Image held =
        asHeldBy(context.executor, results.image(port), link.access->describe(*link.image, Extent::Largest));
    link.access->adopt(*link.image, held);
    if (deviceUsed_.isCuda()) {
      currentUpdate().fresh.insert_or_assign(link.image, held);
    }
    results.erase(port);
  }
  outputData_ = results;
}

}  // namespace voxloom
