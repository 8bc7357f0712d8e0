#pragma once

#include <cstdint>
#include <map>
#include <unordered_map>
#include <vector>

namespace gprof_lite::injector::memory {

// What cuMemCreate makes lasts until it is both released and unmapped, in either order.
class VirtualMemory {
 public:
  using Handle = std::uint64_t;
  using Freed = std::vector<Handle>;

  void create(Handle handle) { references_[handle] = 1; }
  // Nothing is kept of a handle that another process made.
  void map(std::uint64_t address, Handle handle) {
    if (retain(handle)) mappings_[address] = handle;
  }
  bool retain(Handle handle) {
    const auto found = references_.find(handle);
    if (found != references_.end()) ++found->second;
    return found != references_.end();
  }

  void release(Handle handle, Freed& freed) {
    const auto found = references_.find(handle);
    if (found == references_.end() || --found->second != 0) return;
    references_.erase(found);
    freed.push_back(handle);
  }
  void unmap(std::uint64_t address, std::uint64_t bytes, Freed& freed) {
    for (auto at = mappings_.lower_bound(address);
         at != mappings_.end() && at->first - address < bytes; at = mappings_.erase(at)) {
      release(at->second, freed);
    }
  }

 private:
  std::unordered_map<Handle, std::uint32_t> references_;
  std::map<std::uint64_t, Handle> mappings_;
};

}  // namespace gprof_lite::injector::memory
