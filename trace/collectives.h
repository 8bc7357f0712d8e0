#pragma once

#include <string_view>

namespace gprof_lite::trace {

// The name may be mangled or not.
inline bool is_nccl(std::string_view name) { return name.find("nccl") != std::string_view::npos; }

// Whether this is a kernel of NCCL or NVSHMEM, which runs until its peers on other GPUs join in.
inline bool is_collective(std::string_view symbol) {
  return is_nccl(symbol) || symbol.find("nvshmem") != std::string_view::npos;
}

}  // namespace gprof_lite::trace
