#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace gprof_lite::injector {

// Zeroed blocks of one size, which any thread can take with no lock, allocation or system call.
//
// The blocks are one reservation of address space. The block given back last is taken first, so
// only as many become resident as were ever out at once.
class BlockPool {
 public:
  // `block_bytes` is a multiple of 4096. Throws std::system_error without the address space.
  BlockPool(std::size_t block_bytes, std::uint32_t blocks);
  BlockPool(const BlockPool&) = delete;
  BlockPool& operator=(const BlockPool&) = delete;
  ~BlockPool();

  // Null when every block is out.
  std::byte* take() noexcept;

  // Zeroes the block, on the calling thread.
  void give_back(std::byte* block) noexcept;

  [[nodiscard]] std::size_t block_bytes() const { return block_bytes_; }

 private:
  std::size_t block_bytes_;
  std::byte* memory_;
  // A stack of free blocks: next_[i] lies below block i, and next_.size() ends it.
  std::vector<std::atomic<std::uint32_t>> next_;
  // The top block's index, below a count of changes that makes a stale exchange fail.
  std::atomic<std::uint64_t> top_{0};
};

}  // namespace gprof_lite::injector
