#include "annotated_work.h"

#include <nvtx3/nvToolsExt.h>
#include <nvtx3/nvToolsExtCudaRt.h>
#include <unistd.h>

#include <thread>

#if __has_include(<nvtx3/nvtx3.hpp>)
#include <nvtx3/nvtx3.hpp>
#endif

#include "kernels.h"

namespace {

#ifdef NVTX3_CPP_VERSION_MAJOR
struct Solver {
  static constexpr const char* name = "solver";  // NOLINT(readability-identifier-naming): NVTX's
};

void step(cudaStream_t stream) {
  static const nvtx3::registered_string_in<Solver> name("step");
  const nvtx3::scoped_range_in<Solver> range(name);
  launch_inside(stream);
}
#else
// The first CUDA 12 toolkits lack the C++ header.
void step(cudaStream_t stream) {
  static nvtxDomainHandle_t solver = nvtxDomainCreateA("solver");
  nvtxEventAttributes_t attributes{.version = NVTX_VERSION,
                                   .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
                                   .messageType = NVTX_MESSAGE_TYPE_ASCII,
                                   .message = {"step"}};
  nvtxDomainRangePushEx(solver, &attributes);
  launch_inside(stream);
  nvtxDomainRangePop(solver);
}
#endif

}  // namespace

void annotated_work() {
  nvtxNameOsThreadA(static_cast<std::uint32_t>(getpid()), "main thread");
  nvtxNameCudaDeviceA(0, "the card");
  nvtxRangePushA("whole");
  cudaStream_t stream = nullptr;
  cudaStreamCreate(&stream);
  nvtxNameCudaStreamA(stream, "compute");
  nvtxNameCudaStreamA(nullptr, "default");
  for (int turn = 0; turn < 3; ++turn) step(stream);

  const nvtxRangeId_t handed_over = nvtxRangeStartW(L"handed \u00f6ver");
  launch_tick();
  std::thread(nvtxRangeEnd, handed_over).join();
  nvtxMarkA("checkpoint");
  nvtxRangePop();
  launch_outside();
  cudaDeviceSynchronize();
}
