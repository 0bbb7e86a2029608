#include "framework/itk/bridge.h"

#include <itkMultiThreaderBase.h>
#include <itkOutputWindow.h>
#include <itkSimpleDataObjectDecorator.h>

#include <format>
#include <ranges>

#include "framework/data/image_ops.h"
#include "framework/filter/execute.h"
#include "framework/graph/one_filter.h"
#include "framework/io/files.h"
#include "framework/itk/handover.h"
#include "framework/itk/holding.h"
#include "kernels/core/cpu_executor.h"

namespace voxloom {
namespace {

using Extent = ItkImageAccess::Extent;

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
    const std::string message = error.what();
    throw itk::ExceptionObject(__FILE__, __LINE__, message.starts_with(id) ? message : id + ": " + message, id);
  }
}

class ItkObserver : public RunObserver {
 public:
  explicit ItkObserver(itk::ProcessObject& process) : process_(process) {}

  void onNodeStart(const Step& /*step*/, const DeviceChoice& choice) override { device = choice.device; }
  void onWarning(const std::string& message) override { showWarning(message); }
  [[nodiscard]] bool wantsCancel() const override { return thrown != nullptr || process_.GetAbortGenerateData(); }

  void onProgress(double fraction) override {
    try {
      process_.UpdateProgress(static_cast<float>(fraction));
    } catch (...) {
      thrown = std::current_exception();
    }
  }

  Device device;
  /// By one of ITK's observers. The engine would pass on only its message.
  std::exception_ptr thrown;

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

}  // namespace

ItkBridge::Binding ItkBridge::bind(const Registry& registry, std::string_view id, bool withInput, bool withOutput,
                                   const std::string& output) {
  Binding binding{.registry = &registry};
  asItkErrors(std::string(id), [&] {
    binding.filter = &registry.filter(id);
    binding.input = withInput ? imagePort(binding.filter->inputs, {}, "input") : "";
    binding.output = withOutput ? imagePort(binding.filter->outputs, output, "output") : "";
  });
  return binding;
}

ItkBridge::ItkBridge(itk::ProcessObject& owner, const Binding& binding)
    : owner_(owner), registry_(*binding.registry), filter_(binding.filter) {}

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

Value ItkBridge::GetParameter(const std::string& name) const {
  Value value;
  guarded([&] { value = parameters_.contains(name) ? parameters_.at(name) : filter_->parameter(name).defaultValue; });
  return value;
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

void ItkBridge::SetInputData(const std::string& port, const ItkData* data) {
  guarded([&] {
    if (filter_->input(port).type == Image::typeName) {
      throw UsageError(std::format("the input '{}' is an image; connect it with SetInput", port));
    }
    if (data != nullptr && data->Get() != nullptr) {
      filter_->requireAccepts(port, data->Get()->type());
    }
  });
  connectData(port, const_cast<ItkData*>(data));  // as ITK's own SetInput does
}

void ItkBridge::SetInputData(const std::string& port, const DataPtr& data) {
  SetInputData(port, data == nullptr ? nullptr : ItkData::New(data).GetPointer());
}

void ItkBridge::SetInputFile(const std::string& port, const std::filesystem::path& path) {
  guarded([&] { SetInputData(port, readData(registry_, path, filter_->input(port).type, showWarning)); });
}

ItkData* ItkBridge::GetDataOutput(const std::string& port) {
  guarded([&] {
    if (filter_->output(port).type == Image::typeName) {
      throw UsageError(std::format("the output '{}' is an image; get it with GetNamedOutput", port));
    }
  });
  // Beside images, only those that have been asked for are computed.
  ItkData* const output = dataOutput(port);
  const Links images = outputLinks();
  const bool isNew = askedFor_.insert(port).second;
  if (isNew && !images.empty() && output->Get() == nullptr) {
    const bool isCurrent = images.begin()->second.image->GetUpdateMTime() > owner_.GetMTime();
    owner_.Modified();
    if (isCurrent) {
      owner_.Update();
    }
  }
  return output;
}

DataPtr ItkBridge::GetOutputData(const std::string& port) {
  const DataPtr& data = GetDataOutput(port)->Get();
  if (data == nullptr) {
    guarded([&] { throw UsageError(std::format("the output '{}' is not there before Update", port)); });
  }
  return data;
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
    const auto found = bridge->outputShapes_.find(&image);
    return found == bridge->outputShapes_.end() ? std::filesystem::path() : found->second.source;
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

Ports ItkBridge::withData(Ports images) {
  for (const InputPort& port : filter_->inputs) {
    if (ItkData* data = port.type == Image::typeName ? nullptr : dataInput(port.name)) {
      data->Update();  // the outputs' shapes may depend on it
      images[port.name] = data->Get();
    }
  }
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
  outputShapes_.clear();
  for (const auto& [port, link] : outputLinks()) {
    const ImageInfo info = filter_->output(port).shape(headers_, resolved);
    const ImageInfo holder = link.access->describe(*link.image, Extent::Largest);
    link.access->setInformation(*link.image, asHeldBy(info, holder, link.access->hasVariableComponents(), port));
    outputShapes_[link.image] = info;
  }
}

void ItkBridge::spreadRequest(const itk::DataObject& asked) {
  const Links outputs = outputLinks();
  requested_.reset();
  for (const auto& [port, link] : outputs) {
    if (link.image == &asked && filter_->runsOnTiles()) {
      requested_ = link.access->describe(asked, Extent::Requested).region();
    }
  }
  for (const auto& [port, link] : outputs) {
    link.access->request(*link.image,
                         requested_.value_or(link.access->describe(*link.image, Extent::Largest).region()));
  }
}

bool ItkBridge::isInOtherOrder(const std::string& port) const {
  return filter_->input(port).isMask &&
         AxisOrder::between(headers_.info(port), headers_.info(filter_->inputs.front().name)) != AxisOrder();
}

void ItkBridge::requestInputs() {
  for (const auto& [port, link] : inputLinks()) {
    Region region = headers_.info(port).region();
    if (filter_->halo && requested_ && !isInOtherOrder(port) && !filter_->input(port).staysWhole) {
      region = neededRegion(*filter_, headers_, parameters_, *requested_)
                   .moved(headers_.info(filter_->inputs.front().name).region(), region);
    }
    link.access->request(*link.image, region);
  }
}

Image ItkBridge::requestedPixels(const Link& link) {
  const auto atHand = [&] {
    // An observer may have written to the input.
    const std::optional<Image> offered =
        owner_.HasObserver(itk::StartEvent()) ? std::nullopt : Handover::offered(*link.image);
    return offered ? *offered : link.access->borrow(*link.image);
  };
  requestInputs();
  const Region region = link.access->describe(*link.image, Extent::Requested).region();
  // In a diamond, the other branch may have released it since, or asked for another part.
  if (!atHand().info().region().covers(region)) {
    link.image->PropagateRequestedRegion();
    link.image->UpdateOutputData();
  }
  const Image image = atHand();
  CpuExecutor cpu;
  return cropped(image.gpu() == nullptr ? cpu : *image.gpu(), image, region);
}

Ports ItkBridge::inputPixels() {
  CpuExecutor cpu;
  Ports inputs = headers_;
  for (const auto& [port, link] : inputLinks()) {
    Image image = requestedPixels(link);
    if (image.info().volumes() != headers_.info(port).volumes()) {
      throw Error(std::format("the input '{}' does not hold all of its volumes", port));
    }
    if (filter_->halo && requested_ && isInOtherOrder(port)) {
      const ImageInfo& first = headers_.info(filter_->inputs.front().name);
      image = reorderedLike(cpu, image, first);
      image = cropped(
          cpu, image,
          neededRegion(*filter_, headers_, parameters_, *requested_).moved(first.region(), image.info().region()));
    }
    inputs[port] = share(image);
  }
  return inputs;
}

bool ItkBridge::hasHandedOver(const itk::DataObject* output) {
  const Links outputs = outputLinks();
  return std::ranges::any_of(std::views::values(outputs), [&](const Link& link) {
    const std::optional<Image> offered = link.image == output ? Handover::offered(*output) : std::nullopt;
    return offered && Handover::isUnseen(*output) &&
           offered->info().region().covers(link.access->describe(*output, Extent::Requested).region());
  });
}

Ports ItkBridge::compute(const Ports& inputs, const Ports& targets) {
  const Links outputs = outputLinks();
  FilterRequest request{
      .filter = filter_->id, .inputs = inputs, .parameters = parameters_, .part = requested_, .overwrite = overwrite_};
  for (const OutputPort& port : filter_->outputs) {
    if (port.type == Image::typeName ? outputs.contains(port.name) : outputs.empty() || askedFor_.contains(port.name)) {
      request.wanted.insert(port.name);
    }
    if (targets.contains(port.name) &&
        targets.info(port.name).components == outputShapes_.at(outputs.at(port.name).image).components) {
      request.targets[port.name] = targets.at(port.name);
    }
  }
  const auto threads = std::min(owner_.GetMultiThreader()->GetMaximumNumberOfThreads(), owner_.GetNumberOfWorkUnits());
  ItkObserver observer(owner_);
  try {
    Ports results = runOneFilter(registry_, request,
                                 {.device = device_, .threads = static_cast<int>(threads), .seed = seed_}, observer);
    deviceUsed_ = observer.device;
    return results;
  } catch (...) {
    for (const auto& [port, link] : outputs) {
      link.image->ReleaseData();
    }
    std::rethrow_exception(observer.thrown == nullptr ? std::current_exception() : observer.thrown);
  }
}

void ItkBridge::generateData() {
  const Ports inputs = inputPixels();
  const Links outputs = outputLinks();
  Ports targets;
  for (const auto& [port, link] : outputs) {
    Handover::withdraw(*link.image);
    if (Handover::isUnseen(*link.image)) {
      link.image->Initialize();
    } else {
      targets[port] = share(link.access->allocate(*link.image));
    }
  }
  const Ports results = compute(inputs, targets);
  CpuExecutor cpu;
  for (const auto& [port, data] : results) {
    if (!outputs.contains(port)) {
      dataOutput(port)->Set(data);
      continue;
    }
    const Link& link = outputs.at(port);
    const ImageInfo holder = link.access->describe(*link.image, Extent::Requested);
    const Image& made = results.image(port);
    Image held = asHeldBy(made.gpu() == nullptr ? cpu : *made.gpu(), made, holder).describedAs(holder);
    if (targets.contains(port)) {
      const Image source = std::exchange(held, targets.image(port));
      held.assign(cpu, source);
    }
    Handover::offer(*link.image, held);
  }
}

}  // namespace voxloom
