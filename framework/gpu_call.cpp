#include "framework/gpu_call.h"

#include <format>
#include <iostream>

#include "framework/data/image_ops.h"

namespace voxloom {
namespace {

class WarningPrinter : public RunObserver {
 public:
  void onWarning(const std::string& message) override { std::cerr << "voxloom: warning: " << message << '\n'; }
};

}  // namespace

GpuCall::GpuCall(std::string_view id, const Registry& registry)
    : registry_(registry), filter_(registry.filter(id)), request_{.filter = filter_.id} {}

void GpuCall::setInput(const std::string& port, DataPtr data) {
  filter_.requireAccepts(port, data == nullptr ? "nothing" : data->type());
  inputs_.erase(port);
  request_.inputs[port] = std::move(data);
}

GpuCall::View GpuCall::viewOf(const void* pixels, const ImageInfo& info) {
  gpuHolding(pixels);
  View view{.pixels = const_cast<void*>(pixels), .info = info};  // no filter writes to an input
  view.info.axes = std::max({info.axes, info.size[2] > 1 ? 3 : 2, info.size[3] > 1 ? 4 : 2});
  return view;
}

Image GpuCall::View::on(Executor& gpu) const {
  if (&gpuHolding(pixels) != &gpu) {
    throw UsageError("the images of one call must be on one GPU");
  }
  return {info, std::shared_ptr<void>(pixels, [](void*) {}), gpu};
}

void GpuCall::requireValues(const std::string& port, Index values, const ImageInfo& info) {
  if (values != info.values()) {
    throw UsageError(std::format("the memory for '{}' holds {} values, but {} with {} component(s) has {}", port,
                                 values, info.sizeText(), info.components, info.values()));
  }
}

Executor& GpuCall::gpu() const {
  const std::map<std::string, View>& views = inputs_.empty() ? outputs_ : inputs_;
  return views.empty() ? Executor::cuda() : gpuHolding(views.begin()->second.pixels);
}

void GpuCall::run(CUstream_st* stream) {
  if (request_.wanted.empty() && !filter_.outputs.empty()) {
    throw UsageError("no output has been asked for; call setOutput or want");
  }
  const CurrentGpuKeeper keeper;
  results_.clear();
  Executor& executor = *(ranOn_ = &gpu());
  orderAfter(executor, stream);
  FilterRequest request = request_;
  for (const auto& [port, view] : inputs_) {
    request.inputs[port] = share(aligned(executor, view.on(executor)));
  }
  for (const auto& [port, view] : outputs_) {
    if (isAlignedForGpu(view.pixels)) {
      request.targets[port] = share(view.on(executor));
    }
  }
  WarningPrinter observer;
  Ports results = runOneFilter(registry_, request, {.device = executor.device(), .seed = seed_}, observer);
  for (const auto& [port, view] : outputs_) {
    requireValues(port, view.info.values(), results.info(port));
    const Image result = converted(executor, results.image(port), view.info.type);
    Image target = view.on(executor).describedAs(result.info());
    target.assign(executor, result);
    results[port] = share(target);
  }
  executor.synchronize();
  results_ = std::move(results);
}

std::shared_ptr<void> GpuCall::lend(const std::string& port, PixelType type) const {
  const Image& result = results_.image(port);
  const CurrentGpuKeeper keeper;
  const auto owner = std::make_shared<Image>(converted(*ranOn_, result, type).onlyOn(*ranOn_));
  return lentOut(*ranOn_, {owner, owner->write(*ranOn_)});
}

}  // namespace voxloom
