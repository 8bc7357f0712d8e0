// The driver's calls that allocate and free. An address is in megabytes, as is a size.

#include "stand_in_steps.h"

namespace stand_in {
namespace {

constexpr std::size_t kMb = 1 << 20;
constexpr std::size_t kUnusedAddress = 1 << 20;

void call(const std::string& names, const auto& parameters, std::uint32_t result = 0) {
  cuda.call(nested(names), {}, {.result = result, .parameters = &parameters});
}

// take OUTER/INNER ADDRESS SIZE. Address 0 is a refusal.
void take(Words& words) {
  const auto names = next<std::string>(words);
  CUdeviceptr address = next(words) * kMb;
  const CUmemAllocationProp on_gpu{.location = {CU_MEM_LOCATION_TYPE_DEVICE}};
  call(names, cuMemCreate_params{&address, next(words) * kMb, &on_gpu},
       address == 0 ? CUDA_ERROR_OUT_OF_MEMORY : CUDA_SUCCESS);
}

// give OUTER/INNER ADDRESS [SIZE]
void give(Words& words) {
  const auto names = next<std::string>(words);
  const CUdeviceptr address = next(words) * kMb;
  call(names, cuMemUnmap_params{address, names == "cuMemUnmap" ? next(words) * kMb : 0});
}

// give-wrongly OUTER/INNER ADDRESS
void give_wrongly(Words& words) {
  const auto names = next<std::string>(words);
  call(names, CUdeviceptr{next(words) * kMb}, CUDA_ERROR_INVALID_VALUE);
}

// map ADDRESS HANDLE
void map(Words& words) {
  const CUdeviceptr address = next(words) * kMb;
  call("cuMemMap", cuMemMap_params{.ptr = address, .handle = next(words) * kMb});
}

// take-array WIDTH HEIGHT DEPTH FORMAT LEVELS
void take_array(Words& words) {
  static std::uintptr_t handle = 0;
  ++handle;
  const CUDA_ARRAY3D_DESCRIPTOR shape{next(words), next(words), next(words),
                                      static_cast<CUarray_format>(next(words)), 4};
  call("cuMipmappedArrayCreate",
       cuMipmappedArrayCreate_params{reinterpret_cast<CUmipmappedArray*>(&handle), &shape,
                                     next<unsigned>(words)});
}

// churn COUNT LIVE: each block is freed once that many later ones have been allocated
void churn(Words& words) {
  const std::uint64_t count = next(words);
  const std::uint64_t live = next(words);
  const std::vector<Function> allocate = nested("cuMemAllocAsync");
  const std::vector<Function> free = nested("cuMemFreeAsync");
  for (std::uint64_t index = 0; index < count; ++index) {
    CUdeviceptr address = (kUnusedAddress + (index % live)) * kMb;
    if (index >= live) cuda.call(free, {}, {.parameters = &address});
    const cuMemAlloc_v2_params request{&address, 1024};
    cuda.call(allocate, {}, {.parameters = &request});
  }
}

}  // namespace

Steps memory_steps() {
  return {{"take", take},
          {"give", give},
          {"give-wrongly", give_wrongly},
          {"map", map},
          {"take-array", take_array},
          {"churn", churn},

          {"tick", [](Words&) { cuda.tick(); }}};
}

}  // namespace stand_in
