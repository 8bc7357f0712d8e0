#include "launcher/stacks/own_code.h"

#include <algorithm>
#include <cctype>
#include <span>
#include <string>

#include "launcher/process/paths.h"

namespace gprof_lite::launcher::stacks {
namespace {

constexpr std::string_view kSystemFolders[] = {"/lib/",
                                               "/lib64/",
                                               "/usr/lib",
                                               "/usr/include/",
                                               "/usr/share/",
                                               "/usr/local/lib",
                                               "/usr/local/include/",
                                               "/usr/local/cuda",
                                               "/usr/local/nvidia/",
                                               "/opt/cuda/",
                                               "/opt/nvidia/",
                                               "/nix/store/",
                                               "[vdso]"};

constexpr std::string_view kInstalledParts[] = {"/site-packages/",
                                                "/dist-packages/",
                                                "/lib/python3",
                                                "/lib64/python3",
                                                "/torchinductor_",
                                                "/.triton/",
                                                "/bin/python",
                                                "/bin/pypy",
                                                "/include/c++/",
                                                "-linux/include/",
                                                "/include/cuda_runtime",
                                                "/include/crt/",
                                                "/sysroot/",
                                                "/opt/spack/",
                                                ".cudafe1.",
                                                "/tmpxft_"};

constexpr std::string_view kLibraryNames[] = {
    "libcuda.so", "libcudart",   "libcupti",      "libcublas",   "libcudnn",  "libcufft",
    "libcurand",  "libcusolver", "libcusparse",   "libcutensor", "libnccl",   "libnv",
    "libtorch",   "libc10",      "libpython",     "libgomp",     "libstdc++", "libmpi.",
    "libc.so",    "libc-2.",     "libgprof-lite-"};

constexpr std::string_view kLibraryPrefixes[] = {"__device_stub_",
                                                 "__wrapper__device_stub_",
                                                 "__cuda",
                                                 "cudart::",
                                                 "libcudart_static_",
                                                 "std::",
                                                 "__gnu_cxx::",
                                                 "thrust::",
                                                 "cub::",
                                                 "cuda::",
                                                 "Kokkos::",
                                                 "RAJA::",
                                                 "at::",
                                                 "c10::",
                                                 "torch::",
                                                 "pybind11::",
                                                 "__interceptor_",
                                                 "___interceptor_"};

// Of functions that a static library of NVIDIA's exports, as in cudaMemcpy or cublasSgemm.
constexpr std::string_view kApiPrefixes[] = {"cuda",  "cu",       "cublas",   "cufft", "curand",
                                             "cudnn", "cusparse", "cusolver", "nccl"};

bool starts_with_any(std::string_view text, std::span<const std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [text](auto prefix) { return text.starts_with(prefix); });
}

// A conda environment or a CUDA toolkit may be anywhere. A file below its root gives it away.
bool is_in_installation(std::string_view path) {
  const auto root_has = [path](std::size_t end, const char* file) {
    return end != path.npos && path_exists(std::string(path.substr(0, end)) + file);
  };
  return root_has(path.find("/lib/"), "/conda-meta") ||
         root_has(path.find("/include/"), "/conda-meta") ||
         root_has(path.rfind("/include/"), "/include/crt/host_config.h");
}

}  // namespace

bool is_installed(std::string_view path) {
  return starts_with_any(path, kSystemFolders) ||
         std::ranges::any_of(kInstalledParts,
                             [path](auto part) { return path.find(part) != path.npos; }) ||
         (path.find(".so") != path.npos &&
          starts_with_any(path.substr(path.rfind('/') + 1), kLibraryNames)) ||
         is_in_installation(path);
}

bool is_library_function(std::string_view name, bool has_line) {
  if (name == "_start" || starts_with_any(name, kLibraryPrefixes)) return true;
  return !has_line && std::ranges::any_of(kApiPrefixes, [name](std::string_view prefix) {
    return name.size() > prefix.size() && name.starts_with(prefix) &&
           std::isupper(static_cast<unsigned char>(name[prefix.size()])) != 0;
  });
}

bool is_own_python(std::string_view file, bool caller_is_own) {
  constexpr std::string_view kPrompts[] = {"<stdin", "<python-input", "<ipython-input"};
  if (!file.starts_with('<')) return !file.empty() && !is_installed(file);
  return starts_with_any(file, kPrompts) || (caller_is_own && !file.starts_with("<frozen"));
}

}  // namespace gprof_lite::launcher::stacks
