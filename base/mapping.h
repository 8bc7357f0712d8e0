#pragma once

#include <sys/mman.h>

#include <cerrno>
#include <cstddef>
#include <system_error>
#include <utility>

namespace gprof_lite {

// Owns a shared, writable mapping of the start of a file. It needs no descriptor once it is made,
// and a forked child does not inherit it.
class SharedMapping {
 public:
  // Throws std::system_error.
  SharedMapping(int fd, std::size_t bytes)
      : data_(mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)), size_(bytes) {
    if (data_ == MAP_FAILED) {
      throw std::system_error(errno, std::generic_category(), "cannot map shared memory");
    }
    madvise(data_, size_, MADV_DONTFORK);
  }
  SharedMapping(const SharedMapping&) = delete;
  SharedMapping& operator=(const SharedMapping&) = delete;
  ~SharedMapping() { munmap(data_, size_); }

  [[nodiscard]] std::byte* data() const { return static_cast<std::byte*>(data_); }
  [[nodiscard]] std::size_t size() const { return size_; }

  // Maps more or less of the file, perhaps at another address. On failure errno is set.
  bool resize(std::size_t bytes) {
    void* moved = mremap(data_, size_, bytes, MREMAP_MAYMOVE);
    if (moved == MAP_FAILED) return false;
    data_ = moved;
    size_ = bytes;
    return true;
  }

 private:
  void* data_;
  std::size_t size_;
};

}  // namespace gprof_lite
