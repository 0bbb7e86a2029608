#include "framework/gpu_call.h"

#include "kernels/core/cuda_executor.h"
#include "tests/framework/transfers.h"

namespace voxloom::test {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;

class GpuCallTransfers : public TransferTest {
 protected:
  void SetUp() override {
    REQUIRE_GPU();
    checkCuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "a stream");
  }

  void TearDown() override {
    std::ranges::for_each(allocations_, cudaFree);
    if (stream != nullptr) {
      cudaStreamDestroy(stream);
    }
  }

  /// The copy is only queued on the test's stream.
  float* onGpu(const std::vector<float>& values) {
    checkCuda(cudaMalloc(&allocations_.emplace_back(), values.size() * sizeof(float)), "allocating");
    cudaMemcpyAsync(allocations_.back(), values.data(), values.size() * sizeof(float), cudaMemcpyHostToDevice, stream);
    return static_cast<float*>(allocations_.back());
  }

  std::vector<float> onHost(const float* pixels, std::size_t count) const {
    std::vector<float> values(count);
    cudaMemcpyAsync(values.data(), pixels, count * sizeof(float), cudaMemcpyDeviceToHost, stream);
    checkCuda(cudaStreamSynchronize(stream), "downloading");
    return values;
  }

  cudaStream_t stream = nullptr;
  ImageInfo four{.size = {4, 1, 1, 1}};
  GpuCall rotate{"probe.rotate", probes()};

 private:
  std::vector<void*> allocations_;
};

TEST_F(GpuCallTransfers, ItWaitsForTheStreamAndComputesIntoTheCallersMemory) {
  float* input = onGpu({1, 2, 3, 4});
  float* output = onGpu({0, 0, 0, 0});
  rotate.setInput("input", input, four);
  rotate.setOutput("output", output, 4);
  rotate.run(stream);
  EXPECT_THAT(onHost(output, 4), ElementsAre(2, 3, 4, 1));
  EXPECT_EQ(rotate.pixelsOf<float>("output").get(), output);

  cudaMemsetAsync(input, 0, 2 * sizeof(float), stream);
  rotate.run(stream);
  EXPECT_THAT(onHost(output, 4), ElementsAre(0, 3, 4, 0));
  EXPECT_THAT(transfers(), FieldsAre(0, 0));
}

TEST_F(GpuCallTransfers, AResultLastsUntilTheCallersStreamHasReadIt) {
  rotate.setInput("input", onGpu({1, 2, 3, 4}), four);
  float* copy = onGpu({0, 0, 0, 0});
  rotate.want("output");
  rotate.run(stream);
  std::shared_ptr<const float> result = rotate.pixelsOf<float>("output");
  rotate.run(stream);
  cudaMemcpyAsync(copy, result.get(), 4 * sizeof(float), cudaMemcpyDeviceToDevice, stream);
  result.reset();
  EXPECT_THAT(onHost(copy, 4), ElementsAre(2, 3, 4, 1));
  EXPECT_THAT(transfers(), FieldsAre(0, 0));
}

TEST_F(GpuCallTransfers, MemoryMayBeUnalignedAndBothInputAndOutput) {
  for (const int offset : {0, 1}) {
    float* pixels = onGpu({1, 2, 3, 4, 5}) + offset;
    rotate.setInput("input", pixels, four);
    rotate.setOutput("output", pixels, 4);
    rotate.run(stream);
    EXPECT_THAT(onHost(pixels, 4), ElementsAre(2 + offset, 3 + offset, 4 + offset, 1 + offset));
  }
}

TEST_F(GpuCallTransfers, WrongMemoryIsRefused) {
  const std::vector<float> host(4);
  EXPECT_ERROR(rotate.setInput("input", host.data(), four), "not on a GPU");
  rotate.setInput("input", onGpu({1, 2, 3, 4}), four);
  EXPECT_ERROR(rotate.run(stream), "no output");
  float* tooFew = onGpu({7, 7, 7});
  rotate.setOutput("output", tooFew, 3);
  EXPECT_ERROR(rotate.run(stream), "holds 3 values");
  EXPECT_THAT(onHost(tooFew, 3), ElementsAre(7, 7, 7));
}

}  // namespace
}  // namespace voxloom::test
