// Preloaded, this stands in for the CUDA runtime's memory and streams, so that transfers can be tested without a GPU.
// It runs no kernels. The host faults on touching its memory, and a stream does its work only when it is waited for.

#include <cuda_runtime_api.h>

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <vector>

namespace {

constexpr std::uintptr_t deviceBit = 1ULL << 62;

bool isOnDevice(const void* pointer) { return (reinterpret_cast<std::uintptr_t>(pointer) & deviceBit) != 0; }

void* flipped(const void* pointer, std::uintptr_t bits) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return reinterpret_cast<void*>(reinterpret_cast<std::uintptr_t>(pointer) ^ bits);
}

void* reachable(const void* pointer) { return flipped(pointer, isOnDevice(pointer) ? deviceBit : 0); }

struct State {
  std::recursive_mutex mutex;
  std::map<cudaStream_t, std::deque<std::function<void()>>> queues;
  std::map<cudaEvent_t, cudaStream_t> recorded;
  std::map<void*, std::size_t> sizes;
};

State& state() {
  static auto* const all = new State;
  return *all;
}

cudaError_t enqueue(cudaStream_t stream, std::function<void()> work) {
  const std::scoped_lock lock(state().mutex);
  state().queues[stream].push_back(std::move(work));
  return cudaSuccess;
}

cudaError_t drain(cudaStream_t stream) {
  const std::scoped_lock lock(state().mutex);
  for (auto& queue = state().queues[stream]; !queue.empty();) {
    const std::function<void()> work = std::move(queue.front());
    queue.pop_front();
    work();
  }
  return cudaSuccess;
}

cudaStream_t streamOf(cudaEvent_t event) {
  const std::scoped_lock lock(state().mutex);
  return state().recorded[event];
}

template <class Handle>
cudaError_t create(Handle* handle) {
  *handle = static_cast<Handle>(std::malloc(1));
  return cudaSuccess;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

cudaError_t cudaGetDeviceCount(int* count) {
  *count = 1;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int) {
  *properties = {.name = "stand-in", .totalGlobalMem = 1 << 30};
  return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr, int) {
  *value = 1;
  return cudaSuccess;
}

cudaError_t cudaGetDevice(int* index) {
  *index = 0;
  return cudaSuccess;
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  *attributes = {.type = isOnDevice(pointer) ? cudaMemoryTypeDevice : cudaMemoryTypeUnregistered};
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int) { return cudaSuccess; }
cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps*) { return create(pool); }
cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t, cudaMemPoolAttr, void*) { return cudaSuccess; }
cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned) { return create(stream); }
cudaError_t cudaStreamDestroy(cudaStream_t stream) { return drain(stream); }
cudaError_t cudaStreamSynchronize(cudaStream_t stream) { return drain(stream); }
cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned) { return create(event); }
cudaError_t cudaEventDestroy(cudaEvent_t) { return cudaSuccess; }
cudaError_t cudaEventSynchronize(cudaEvent_t event) { return drain(streamOf(event)); }

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  const std::scoped_lock lock(state().mutex);
  state().recorded[event] = stream;
  return cudaSuccess;
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned) {
  return enqueue(stream, [other = streamOf(event)] { drain(other); });
}

cudaError_t cudaDeviceSynchronize() {
  const std::scoped_lock lock(state().mutex);
  for (const auto& [stream, queue] : state().queues) {
    drain(stream);
  }
  return cudaSuccess;
}

cudaError_t cudaMallocHost(void** memory, std::size_t bytes) {
  *memory = std::malloc(bytes);
  return cudaSuccess;
}

cudaError_t cudaMalloc(void** memory, std::size_t bytes) {
  const std::scoped_lock lock(state().mutex);
  *memory = flipped(std::memset(std::malloc(bytes), 0xee, bytes), deviceBit);
  state().sizes[*memory] = bytes;
  return cudaSuccess;
}

cudaError_t cudaMallocFromPoolAsync(void** memory, std::size_t bytes, cudaMemPool_t, cudaStream_t) {
  return cudaMalloc(memory, bytes);
}

/// The memory is spoilt and kept, so that a late reader gets wrong values and not luck.
cudaError_t cudaFreeAsync(void* memory, cudaStream_t stream) {
  enqueue(stream, [memory] { std::memset(reachable(memory), 0xdd, state().sizes.at(memory)); });
  return drain(stream);
}

cudaError_t cudaFree(void* memory) {
  cudaDeviceSynchronize();
  return cudaFreeAsync(memory, nullptr);
}

cudaError_t cudaMemsetAsync(void* memory, int value, std::size_t bytes, cudaStream_t stream) {
  return enqueue(stream, [=] { std::memset(reachable(memory), value, bytes); });
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind, cudaStream_t stream) {
  if (isOnDevice(to) != (kind != cudaMemcpyDeviceToHost) || isOnDevice(from) != (kind != cudaMemcpyHostToDevice)) {
    return cudaErrorInvalidValue;
  }
  if (kind == cudaMemcpyHostToDevice) {
    const auto* first = static_cast<const std::byte*>(from);
    return enqueue(
        stream, [=, staged = std::vector(first, first + bytes)] { std::memcpy(reachable(to), staged.data(), bytes); });
  }
  return enqueue(stream, [=] { std::memcpy(reachable(to), reachable(from), bytes); });
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
