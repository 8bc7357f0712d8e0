// The two ways to read the process's own memory. Both are safe in a signal handler.
#pragma once

#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cstdint>
#include <cstring>

namespace gprof_lite::injector::stacks {

using Address = std::uintptr_t;

inline void* to_pointer(Address address) {
  return reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
}
inline Address to_address(const void* pointer) { return reinterpret_cast<Address>(pointer); }

// For memory that cannot be freed meanwhile, such as the calling thread's own frames.
struct DirectMemory {
  static bool read(Address from, void* to, std::size_t size) {
    std::memcpy(to, to_pointer(from), size);
    return true;
  }
};

// For memory that may be gone. The kernel copies it, and fails where a load would fault.
struct CheckedMemory {
  // Stops at the first page that cannot be read.
  static std::size_t read_some(Address from, void* to, std::size_t size) {
    const iovec ours{to, size};
    const iovec theirs{to_pointer(from), size};
    const long copied = syscall(SYS_process_vm_readv, getpid(), &ours, 1, &theirs, 1, 0);
    return copied > 0 ? static_cast<std::size_t>(copied) : 0;
  }
  static bool read(Address from, void* to, std::size_t size) {
    return read_some(from, to, size) == size;
  }
  // A sandbox may deny the system call.
  static bool is_allowed() {
    char byte = 0;
    return read(to_address(""), &byte, 1);
  }
};

// 0 if it cannot be read.
template <class Value, class Memory>
Value load(Address from) {
  Value value{};
  return Memory::read(from, &value, sizeof value) ? value : Value{};
}

}  // namespace gprof_lite::injector::stacks
