#pragma once

#include <link.h>

#include <atomic>
#include <cstdint>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "injector/collectors/stacks/memory.h"
#include "injector/collectors/stacks/raw_stacks.h"

namespace gprof_lite::injector::stacks {

// The first whose path contains this text.
std::optional<dl_phdr_info> find_module(std::string_view part);

// Tells the launcher which program and libraries are in memory, so that it can name addresses. From
// any thread.
class Modules {
 public:
  struct Range {
    Address start = 0;
    Address end = 0;

    [[nodiscard]] bool contains(Address address) const { return address >= start && address < end; }
  };

  Modules(RawStacks& stacks, Address in_interpreter)
      : stacks_(stacks), in_interpreter_(in_interpreter) {}

  // How many libraries have been unloaded. After each, an address may be another's.
  static std::uint64_t unloads();
  // The same of loads and unloads together.
  static std::uint64_t loads_and_unloads();
  // That of the module with this address. Empty if there is none.
  static Range range_of(Address address);

  // Sends the list, if it has changed, ahead of the next stack.
  void update();
  // The same, and adds the addresses and the files that they are in.
  void update(std::span<const Address> addresses, Digest& contents);

  [[nodiscard]] bool has_torch() const { return has_torch_.load(std::memory_order_relaxed); }

 private:
  struct Loaded {
    Range range;
    std::string path;
    std::uint64_t file_bytes = 0;
    trace::Nanoseconds file_modified = 0;
  };

  static std::vector<Loaded> list_loaded();
  static void find_files(std::vector<Loaded>& modules);

  RawStacks& stacks_;
  Address in_interpreter_;
  std::atomic<bool> has_torch_{false};
  std::mutex mutex_;
  std::uint64_t changes_ = 0;
  std::vector<Loaded> loaded_;  // by address
};

// All of a file in /proc. It bypasses the preload library, which watches for the number of a
// descriptor that the sampler's thread, with its own table, may reuse.
std::string read_own_proc_file(const std::string& path);

}  // namespace gprof_lite::injector::stacks
