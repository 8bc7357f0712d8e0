#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace gprof_lite::injector {

// Zeroed blocks of one size, which any thread can take with no lock, allocation or system call.
//
// The blocks are one reservation of address space. The block given back last is taken first, so
// only as many become resident as were ever in use at once.
class BlockPool {
 public:
  // `block_bytes` is a multiple of 4096. Throws std::system_error if mmap fails.
  BlockPool(std::size_t block_bytes, std::uint32_t blocks);
  BlockPool(const BlockPool&) = delete;
  BlockPool& operator=(const BlockPool&) = delete;
  ~BlockPool();

  // Null when every block is in use.
  std::byte* take() noexcept;

  // Zeroes the block, on the calling thread.
  void release(std::byte* block) noexcept;

 private:
  std::size_t block_bytes_;
  std::byte* memory_;
  // A stack of free blocks: next_[i] lies below block i, and next_.size() ends it.
  std::vector<std::atomic<std::uint32_t>> next_;
  // The top block's index in the low half. The high half counts changes, to prevent ABA.
  std::atomic<std::uint64_t> top_{0};
};

}  // namespace gprof_lite::injector
