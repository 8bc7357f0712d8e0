#include "injector/transport/block_pool.h"

#include <sys/mman.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <system_error>

namespace gprof_lite::injector {
namespace {

constexpr std::array<std::byte, 4096> kZeroPage{};

std::uint64_t with_index(std::uint64_t top, std::uint32_t index) {
  return (((top >> 32) + 1) << 32) | index;
}

}  // namespace

BlockPool::BlockPool(std::size_t block_bytes, std::uint32_t blocks)
    : block_bytes_(block_bytes), next_(blocks), top_(blocks) {
  void* memory = mmap(nullptr, block_bytes * blocks, PROT_NONE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) {
    throw std::system_error(errno, std::generic_category(), "cannot reserve trace buffers");
  }
  memory_ = static_cast<std::byte*>(memory);
}

BlockPool::~BlockPool() { munmap(memory_, block_bytes_ * next_.size()); }

std::byte* BlockPool::take() noexcept {
  std::uint64_t top = top_.load();
  for (;;) {
    const auto index = static_cast<std::uint32_t>(top);
    if (index == next_.size()) return take_unused();
    if (top_.compare_exchange_weak(top, with_index(top, next_[index]))) {
      return memory_ + (index * block_bytes_);
    }
  }
}

std::byte* BlockPool::take_unused() noexcept {
  std::uint32_t index = first_unused_.load();
  do {
    if (index == next_.size()) return nullptr;
  } while (!first_unused_.compare_exchange_weak(index, index + 1));
  std::byte* block = memory_ + (index * block_bytes_);
  // A block may be smaller than a page.
  const std::size_t offset = reinterpret_cast<std::uintptr_t>(block) % page_bytes_;
  const int programs_errno = errno;
  const bool accessible =
      mprotect(block - offset, offset + block_bytes_, PROT_READ | PROT_WRITE) == 0;
  errno = programs_errno;
  return accessible ? block : nullptr;
}

void BlockPool::release(std::byte* block) noexcept {
  // Comparing first keeps the pages that were never written from becoming resident.
  for (std::byte* page = block; page < block + block_bytes_; page += kZeroPage.size()) {
    if (std::memcmp(page, kZeroPage.data(), kZeroPage.size()) != 0) {
      std::memset(page, 0, kZeroPage.size());
    }
  }
  const auto index =
      static_cast<std::uint32_t>(static_cast<std::size_t>(block - memory_) / block_bytes_);
  std::uint64_t top = top_.load();
  do {
    next_[index] = static_cast<std::uint32_t>(top);
  } while (!top_.compare_exchange_weak(top, with_index(top, index)));
}

}  // namespace gprof_lite::injector
