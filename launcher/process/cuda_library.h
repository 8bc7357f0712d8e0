// Calls into the CUDA driver and CUPTI, neither of which the launcher is linked with.
#pragma once

#include <functional>
#include <stdexcept>
#include <string>
#include <type_traits>

namespace gprof_lite::launcher {

// The name and parameters of a function that returns 0 or an error code.
template <class... Parameters>
struct Function {
  const char* name;
};

inline constexpr const char* kDriverLibrary = "libcuda.so.1";
// In /dev, on Linux, WSL and Jetson.
inline constexpr const char* kGpuDeviceFiles[] = {"nvidiactl", "dxg", "nvmap"};

// From cuda.h.
inline constexpr Function<int, const char**> kGetErrorName{"cuGetErrorName"};
inline constexpr Function<unsigned> kInit{"cuInit"};
inline constexpr Function<int*> kDeviceGetCount{"cuDeviceGetCount"};
inline constexpr Function<int*, int> kDeviceGet{"cuDeviceGet"};

struct CudaError : std::runtime_error {
  explicit CudaError(const std::string& message, int result = 0)
      : std::runtime_error(message), code(result) {}

  int code;  // what the function returned, or 0 if it could not be called
};

// Never unloaded, since both libraries leave threads and exit hooks behind. Throws CudaError.
class CudaLibrary {
 public:
  // `before_call` gets the name of each function, and of the dlopen, before it is called.
  using BeforeCall = std::function<void(const std::string&)>;
  CudaLibrary(
      const std::string& name, Function<int, const char**> error_name,
      BeforeCall before_call = [](const std::string& /*function*/) {});

  template <class... Parameters>
  void call(Function<Parameters...> function, std::type_identity_t<Parameters>... arguments) const {
    check(function.name,
          reinterpret_cast<int (*)(Parameters...)>(prepare(function.name))(arguments...));
  }

  [[nodiscard]] std::string file() const;

 private:
  [[nodiscard]] void* prepare(const char* function) const;
  void check(const char* function, int result) const;

  void* handle_ = nullptr;
  Function<int, const char**> error_name_;
  BeforeCall before_call_;
};

std::string device_name(const CudaLibrary& driver, int device);

}  // namespace gprof_lite::launcher
