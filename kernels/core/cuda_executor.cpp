#include "kernels/core/cuda_executor.h"

#include <algorithm>
#include <cstdint>
#include <format>
#include <limits>
#include <map>

#include "kernels/core/error.h"

namespace voxloom {
namespace {

GpuSurvey findGpus() {
  int count = 0;
  if (const cudaError_t status = cudaGetDeviceCount(&count); status != cudaSuccess) {
    int driver = 0;
    cudaDriverGetVersion(&driver);
    return {.gpus = {}, .whyNone = driver == 0 ? "no NVIDIA driver is installed" : cudaGetErrorString(status)};
  }
  GpuSurvey survey;
  for (int index = 0; index < count; ++index) {
    cudaDeviceProp properties{};
    checkCuda(cudaGetDeviceProperties(&properties, index), "reading a GPU's properties");
    survey.gpus.push_back({.name = std::data(properties.name),
                           .memoryBytes = properties.totalGlobalMem,
                           .major = properties.major,
                           .minor = properties.minor});
  }
  return survey;
}

struct StartedExecutors {
  std::mutex mutex;
  std::map<int, CudaExecutor> byIndex;
};

/// Never destroyed: images may outlive main, and by then the CUDA runtime may be gone.
StartedExecutors& started() {
  static auto* const executors = new StartedExecutors;
  return *executors;
}

/// The pools keep what is freed, but loading a kernel needs memory outside them.
class Pools {
 public:
  static Pools& all() {
    static auto* const pools = new Pools;
    return *pools;
  }

  void add(cudaMemPool_t pool, cudaStream_t stream) {
    const std::scoped_lock lock(mutex_);
    streams_[pool] = stream;
  }

  void releaseUnused() {
    const std::scoped_lock lock(mutex_);
    for (const auto& [pool, stream] : streams_) {
      cudaStreamSynchronize(stream);
      cudaMemPoolTrimTo(pool, 0);
    }
  }

 private:
  std::mutex mutex_;
  std::map<cudaMemPool_t, cudaStream_t> streams_;
};

}  // namespace

void checkCuda(cudaError_t status, std::string_view doing) {
  if (status == cudaErrorMemoryAllocation) {
    Pools::all().releaseUnused();
    cudaGetLastError();
    throw OutOfMemory(std::format("the GPU ran out of memory while {}", doing));
  }
  if (status != cudaSuccess) {
    cudaGetLastError();  // or the next launch would be blamed for it
    throw Error(std::format("CUDA failed while {}: {}", doing, cudaGetErrorString(status)));
  }
}

const GpuSurvey& surveyGpus() {
  static const GpuSurvey survey = findGpus();
  return survey;
}

Executor& Executor::cuda(int index) {
  const GpuSurvey& survey = surveyGpus();
  if (survey.gpus.empty()) {
    throw Error(std::format("there is no GPU to use: {}. Use --device cpu or auto", survey.whyNone));
  }
  if (index < 0 || index >= std::ssize(survey.gpus)) {
    throw Error(std::format("there is no cuda:{}; the last GPU is cuda:{}", index, survey.gpus.size() - 1));
  }
  const std::scoped_lock lock(started().mutex);
  return started().byIndex.try_emplace(index, index).first->second;
}

bool Executor::cudaIsStarted(int index) {
  const std::scoped_lock lock(started().mutex);
  return started().byIndex.contains(index);
}

CudaExecutor& Executor::asCuda() {
  auto& executor = dynamic_cast<CudaExecutor&>(*this);
  executor.makeCurrent();
  return executor;
}

CudaExecutor::CudaExecutor(int index) : index_(index) {
  const std::string doing = std::format("starting cuda:{}", index);
  checkCuda(cudaSetDevice(index), doing);
  checkCuda(cudaDeviceGetAttribute(&multiprocessors_, cudaDevAttrMultiProcessorCount, index), doing);
  checkCuda(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), doing);

  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {.type = cudaMemLocationTypeDevice, .id = index};
  checkCuda(cudaMemPoolCreate(&pool_, &properties), doing);
  std::uint64_t keepEverything = std::numeric_limits<std::uint64_t>::max();
  checkCuda(cudaMemPoolSetAttribute(pool_, cudaMemPoolAttrReleaseThreshold, &keepEverything), doing);
  Pools::all().add(pool_, stream_);
}

void CudaExecutor::makeCurrent() const { checkCuda(cudaSetDevice(index_), "selecting the GPU"); }

std::shared_ptr<void> CudaExecutor::allocateUncounted(std::size_t bytes) {
  makeCurrent();
  void* memory = nullptr;
  const cudaError_t status = cudaMallocFromPoolAsync(&memory, std::max<std::size_t>(bytes, 1), pool_, stream_);
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    throw OutOfMemory(std::format("{} is out of memory: {} more were needed", device().name(), bytesText(bytes)));
  }
  checkCuda(status, "allocating memory");
  return {memory, [stream = stream_](void* released) { cudaFreeAsync(released, stream); }};
}

void CudaExecutor::zeroBytes(void* memory, std::size_t bytes) {
  makeCurrent();
  checkCuda(cudaMemsetAsync(memory, 0, bytes, stream_), "clearing memory");
}

void CudaExecutor::copyBytes(void* to, const void* from, std::size_t bytes) {
  makeCurrent();
  checkCuda(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, stream_), "copying on the GPU");
}

CudaExecutor::Stage& CudaExecutor::waitForStage(std::size_t chunk) {
  Stage& stage = ring_.at(chunk % ring_.size());
  if (stage.idle == nullptr) {
    checkCuda(cudaMallocHost(&stage.pinned, stageBytes), "pinning memory");
    checkCuda(cudaEventCreateWithFlags(&stage.idle, cudaEventDisableTiming), "creating an event");
  }
  checkCuda(cudaEventSynchronize(stage.idle), "waiting for a transfer");
  return stage;
}

void CudaExecutor::uploadBytes(void* memory, const void* host, std::size_t bytes) {
  constexpr std::string_view doing = "copying to the GPU";
  makeCurrent();
  if (bytes < smallestStaged) {
    checkCuda(cudaMemcpyAsync(memory, host, bytes, cudaMemcpyHostToDevice, stream_), doing);
    return;
  }
  const std::scoped_lock lock(ringMutex_);
  for (std::size_t offset = 0; offset < bytes; offset += stageBytes) {
    const std::size_t length = std::min(stageBytes, bytes - offset);
    const Stage& stage = waitForStage(offset / stageBytes);
    copiers_.copyBytes(stage.pinned, static_cast<const std::byte*>(host) + offset, length);
    std::byte* to = static_cast<std::byte*>(memory) + offset;
    checkCuda(cudaMemcpyAsync(to, stage.pinned, length, cudaMemcpyHostToDevice, stream_), doing);
    checkCuda(cudaEventRecord(stage.idle, stream_), doing);
  }
}

void CudaExecutor::downloadBytes(void* host, const void* memory, std::size_t bytes) {
  constexpr std::string_view doing = "copying from the GPU";
  makeCurrent();
  if (bytes < smallestStaged) {
    checkCuda(cudaMemcpyAsync(host, memory, bytes, cudaMemcpyDeviceToHost, stream_), doing);
    synchronize();
    return;
  }
  const std::scoped_lock lock(ringMutex_);
  const std::size_t chunks = divideUp(bytes, stageBytes);
  const auto length = [&](std::size_t chunk) { return std::min(stageBytes, bytes - chunk * stageBytes); };
  std::size_t requested = 0;
  for (std::size_t chunk = 0; chunk < chunks; ++chunk) {
    for (; requested < std::min(chunks, chunk + ring_.size()); ++requested) {
      const Stage& stage = waitForStage(requested);
      const std::byte* from = static_cast<const std::byte*>(memory) + requested * stageBytes;
      checkCuda(cudaMemcpyAsync(stage.pinned, from, length(requested), cudaMemcpyDeviceToHost, stream_), doing);
      checkCuda(cudaEventRecord(stage.idle, stream_), doing);
    }
    copiers_.copyBytes(static_cast<std::byte*>(host) + chunk * stageBytes, waitForStage(chunk).pinned, length(chunk));
  }
}

void CudaExecutor::synchronize() { checkCuda(cudaStreamSynchronize(stream_), "running on the GPU"); }

}  // namespace voxloom
