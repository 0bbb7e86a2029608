#include <thrust/device_vector.h>
#include <thrust/extrema.h>

#include <iostream>

#include "framework/gpu_call.h"

int main() {
  cudaStream_t stream = nullptr;
  cudaStreamCreate(&stream);
  thrust::device_vector<float> spot(640L * 480);
  thrust::device_vector<float> smooth(spot.size());
  thrust::fill_n(thrust::cuda::par_nosync.on(stream), spot.begin() + 640L * 240 + 320, 1, 1000);

  voxloom::GpuCall blur("image.gaussian");
  blur.setInput("input", spot, {.size = {640, 480, 1, 1}});
  blur.setParameter("sigma", 2.0);
  blur.setOutput("output", smooth);
  blur.run(stream);
  std::cout << "The peak is " << *thrust::max_element(smooth.begin(), smooth.end()) << '\n';
}
