#pragma once

#include <unistd.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace gprof_lite::injector {

// Zeroed blocks of one size, which any thread can take with no lock or allocation.
//
// The blocks are one reservation of address space. A block is made accessible, by a system call,
// only when none is free. So only as many become resident as were ever in use at once, even in a
// program that calls mlockall.
class BlockPool {
 public:
  // `block_bytes` is a multiple of 4096. Throws std::system_error if mmap fails.
  BlockPool(std::size_t block_bytes, std::uint32_t blocks);
  BlockPool(const BlockPool&) = delete;
  BlockPool& operator=(const BlockPool&) = delete;
  ~BlockPool();

  // Null when every block is in use.
  std::byte* take() noexcept;

  [[nodiscard]] bool owns(const void* block) const noexcept {
    return reinterpret_cast<std::uintptr_t>(block) - reinterpret_cast<std::uintptr_t>(memory_) <
           block_bytes_ * next_.size();
  }

  // Zeroes the block, on the calling thread.
  void release(std::byte* block) noexcept;

 private:
  std::byte* take_unused() noexcept;

  std::size_t block_bytes_;
  std::size_t page_bytes_ = static_cast<std::size_t>(getpagesize());
  std::byte* memory_;
  // A stack of free blocks: next_[i] lies below block i, and next_.size() ends it.
  std::vector<std::atomic<std::uint32_t>> next_;
  // The top block's index in the low half. The high half counts changes, to prevent ABA.
  std::atomic<std::uint64_t> top_;
  std::atomic<std::uint32_t> first_unused_{0};
};

}  // namespace gprof_lite::injector
