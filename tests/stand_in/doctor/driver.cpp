// A stand-in libcuda for --doctor's probes, which fails as fault.h says. It is written against
// cuda.h, and so checks the probes' own declarations.
//
//   STAND_IN_DRIVER_VERSION=12080   the CUDA version that it supports
//   STAND_IN_GPUS="90 61"           the architecture of each GPU
//   STAND_IN_GPU_NAME=...           what they are called
//   STAND_IN_SILENT_GPU=1           CUPTI gets no record of the kernel

#include <cuda.h>
#include <dlfcn.h>

#include <array>
#include <atomic>
#include <cstring>
#include <iterator>
#include <sstream>
#include <vector>

#include "../fault.h"
#include "../hooks.h"

namespace {

constexpr std::uint64_t kKernelNanoseconds = 1234;

const stand_in::Hooks* hooks = nullptr;
std::atomic<std::uint32_t> correlation = 0;
std::array<std::uint32_t, 1024> gpu_memory;
std::array<char, 64> kernel_name;

std::string variable(const char* name, const char* otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : otherwise;
}

std::vector<int> architectures() {
  std::istringstream words(variable("STAND_IN_GPUS", "90"));
  return {std::istream_iterator<int>(words), {}};
}

std::uint64_t now() { return stand_in::kFirstTime + (correlation * 10'000ULL); }

void call_back(CUpti_CallbackId id, CUpti_ApiCallbackSite site, CUresult result,
               const void* parameters) {
  if (hooks == nullptr) return;
  CUpti_CallbackData data{};
  data.callbackSite = site;
  data.functionParams = parameters;
  data.functionReturnValue = &result;
  data.symbolName = kernel_name.data();
  data.correlationId = correlation;
  hooks->set_time(now() + (site == CUPTI_API_EXIT ? 5000 : 0));
  hooks->call_back(CUPTI_CB_DOMAIN_DRIVER_API, id, &data);
}

template <class Work>
CUresult serve(const char* function, CUpti_CallbackId id, const Work& work,
               const void* parameters = nullptr) {
  ++correlation;
  call_back(id, CUPTI_API_ENTER, CUDA_SUCCESS, parameters);
  const std::optional<int> fault = stand_in::fault(function);
  if (!fault) work();
  const auto result = static_cast<CUresult>(fault.value_or(0));
  call_back(id, CUPTI_API_EXIT, result, parameters);
  return result;
}

template <class Record>
void record_work(Record record, CUpti_ActivityKind kind, std::uint64_t nanoseconds) {
  record.kind = kind;
  record.start = now();
  record.end = record.start + nanoseconds;
  record.contextId = 1;
  record.streamId = 7;
  record.correlationId = correlation;
  if (hooks != nullptr) hooks->record(std::as_bytes(std::span(&record, 1)), {});
}

void copy(void* to, const void* from, std::size_t bytes, CUpti_ActivityMemcpyKind way) {
  std::memcpy(to, from, bytes);
  CUpti_ActivityMemcpy5 record{};
  record.copyKind = static_cast<std::uint8_t>(way);
  record.bytes = bytes;
  record_work(record, CUPTI_ACTIVITY_KIND_MEMCPY, 500);
}

void load_injection() {
  const char* path = std::getenv("CUDA_INJECTION64_PATH");
  void* library = path != nullptr ? dlopen(path, RTLD_NOW) : nullptr;
  if (library == nullptr) return;
  reinterpret_cast<int (*)()>(dlsym(library, "InitializeInjection"))();
  if (void* cupti = dlopen("libcupti.so.13", RTLD_LAZY | RTLD_NOLOAD)) {
    hooks = static_cast<const stand_in::Hooks*>(dlsym(cupti, stand_in::kHooksSymbol));
  }
  if (hooks == nullptr) return;
  const CUpti_ResourceData resource{};
  hooks->call_back(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CU_INIT_FINISHED, &resource);
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
CUresult cuGetErrorName(CUresult error, const char** name) {
  *name = error == CUDA_ERROR_NO_DEVICE ? "CUDA_ERROR_NO_DEVICE" : nullptr;
  return *name != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuDriverGetVersion(int* version) {
  return serve(__func__, CUPTI_DRIVER_TRACE_CBID_cuDriverGetVersion,
               [&] { *version = std::stoi(variable("STAND_IN_DRIVER_VERSION", "13000")); });
}

CUresult cuInit(unsigned /*flags*/) {
  if (const auto fault = stand_in::fault(__func__)) return static_cast<CUresult>(*fault);
  if (variable("CUDA_VISIBLE_DEVICES", "0").empty()) return CUDA_ERROR_NO_DEVICE;
  load_injection();
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int* count) {
  const cuDeviceGetCount_params parameters{count};
  const auto answer = [&] { *count = static_cast<int>(architectures().size()); };
  return serve(__func__, CUPTI_DRIVER_TRACE_CBID_cuDeviceGetCount, answer, &parameters);
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return serve(__func__, CUPTI_DRIVER_TRACE_CBID_cuDeviceGet, [&] { *device = ordinal; });
}

CUresult cuDeviceGetName(char* name, int size, CUdevice /*device*/) {
  return serve(__func__, CUPTI_DRIVER_TRACE_CBID_cuDeviceGetName, [&] {
    std::snprintf(name, static_cast<std::size_t>(size), "%s",
                  variable("STAND_IN_GPU_NAME", "Stand-in GPU").c_str());
  });
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  return serve(__func__, CUPTI_DRIVER_TRACE_CBID_cuDeviceGetAttribute, [&] {
    const int architecture = architectures().at(static_cast<std::size_t>(device));
    if (attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) *value = architecture / 10;
    if (attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR) *value = architecture % 10;
  });
}

CUresult cuDeviceTotalMem(std::size_t* bytes, CUdevice /*device*/) {
  return serve(__func__, CUPTI_DRIVER_TRACE_CBID_cuDeviceTotalMem_v2, [&] { *bytes = 16UL << 30; });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice /*device*/) {
  return serve(__func__, CUPTI_DRIVER_TRACE_CBID_cuDevicePrimaryCtxRetain, [&] {
    *context = reinterpret_cast<CUcontext>(&gpu_memory);
    const CUpti_ResourceData resource{.context = *context};
    if (hooks != nullptr)
      hooks->call_back(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_CREATED, &resource);
  });
}

CUresult cuCtxSetCurrent(CUcontext /*context*/) {
  return serve(__func__, CUPTI_DRIVER_TRACE_CBID_cuCtxSetCurrent, [] {});
}

CUresult cuCtxSynchronize() {
  return serve(__func__, CUPTI_DRIVER_TRACE_CBID_cuCtxSynchronize, [] {});
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return serve(__func__, CUPTI_DRIVER_TRACE_CBID_cuModuleLoadData,
               [&] { *module = static_cast<CUmodule>(const_cast<void*>(image)); });
}

CUresult cuModuleGetFunction(CUfunction* /*function*/, CUmodule module, const char* name) {
  const std::string entry = std::string(".entry ") + name + '(';
  if (std::strstr(reinterpret_cast<const char*>(module), entry.c_str()) == nullptr) {
    return CUDA_ERROR_NOT_FOUND;
  }
  return serve(__func__, CUPTI_DRIVER_TRACE_CBID_cuModuleGetFunction,
               [&] { std::snprintf(kernel_name.data(), kernel_name.size(), "%s", name); });
}

// There is one allocation, so no call below looks at its address.
CUresult cuMemAlloc(CUdeviceptr* address, std::size_t bytes) {
  if (bytes > sizeof gpu_memory) return CUDA_ERROR_OUT_OF_MEMORY;
  return serve(__func__, CUPTI_DRIVER_TRACE_CBID_cuMemAlloc_v2, [&] { *address = 0x1000; });
}

CUresult cuMemcpyHtoD(CUdeviceptr /*to*/, const void* from, std::size_t bytes) {
  return serve(__func__, CUPTI_DRIVER_TRACE_CBID_cuMemcpyHtoD_v2,
               [&] { copy(gpu_memory.data(), from, bytes, CUPTI_ACTIVITY_MEMCPY_KIND_HTOD); });
}

CUresult cuMemcpyDtoH(void* to, CUdeviceptr /*from*/, std::size_t bytes) {
  return serve(__func__, CUPTI_DRIVER_TRACE_CBID_cuMemcpyDtoH_v2,
               [&] { copy(to, gpu_memory.data(), bytes, CUPTI_ACTIVITY_MEMCPY_KIND_DTOH); });
}

CUresult cuLaunchKernel(CUfunction /*function*/, unsigned /*grid_x*/, unsigned /*grid_y*/,
                        unsigned /*grid_z*/, unsigned threads, unsigned /*block_y*/,
                        unsigned /*block_z*/, unsigned /*shared_bytes*/, CUstream /*stream*/,
                        void** /*parameters*/, void** /*extra*/) {
  return serve(__func__, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, [&] {
    for (unsigned thread = 0; thread < threads; ++thread) {
      std::uint32_t& value = gpu_memory.at(thread);
      value = (value * value) + thread;
    }
    if (std::getenv("STAND_IN_SILENT_GPU") != nullptr) return;
    CUpti_ActivityKernel9 record{};
    record.name = kernel_name.data();
    record_work(record, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, kKernelNanoseconds);
  });
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
