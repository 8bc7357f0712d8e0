// A stand-in libcuda that does one thing of the real one's: it loads the injection library.
// STAND_IN_DRIVER_VERSION sets the CUDA version that it claims to support.

#include <cuda.h>
#include <dlfcn.h>

#include <cstdlib>
#include <string>

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
CUresult cuDriverGetVersion(int* version) {
  const char* text = std::getenv("STAND_IN_DRIVER_VERSION");
  *version = text != nullptr ? std::stoi(text) : 13000;
  return CUDA_SUCCESS;
}

CUresult cuInit(unsigned /*flags*/) {
  const char* path = std::getenv("CUDA_INJECTION64_PATH");
  void* library = path != nullptr ? dlopen(path, RTLD_NOW) : nullptr;
  void* entry = library != nullptr ? dlsym(library, "InitializeInjection") : nullptr;
  if (entry != nullptr && reinterpret_cast<int (*)()>(entry)() == 0) return CUDA_ERROR_UNKNOWN;
  return CUDA_SUCCESS;
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
