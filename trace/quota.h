// Bounds the memory that one process's events can cost their consumers. Statistics grow with each
// distinct name, device and problem, so a bad stream or file could otherwise exhaust memory.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <utility>

#include "trace/event_types.h"

namespace gprof_lite::trace {

// Far above what a real run has. Tests and fuzzers lower them.
struct Limits {
  std::size_t names = std::size_t{1} << 20;
  std::size_t text_bytes = std::size_t{1} << 30;  // of names, names of objects and problems
  std::size_t devices = 4096;
  std::size_t problems = 4096;
  std::size_t named_objects = std::size_t{1} << 18;  // of each kind
};

class Quota {
 public:
  // Must throw. The cause reads like "more than 4096 devices".
  using Refuse = void (*)(const std::string& cause);

  Quota(const Limits& limits, Refuse refuse) : limits_(limits), refuse_(refuse) {}

  [[nodiscard]] const Limits& limits() const { return limits_; }

  // Each refuses an event that exceeds a limit.
  void count(const Name& name);
  void count(const Problem& problem);
  void count(const auto& event) {
    for_each_device(event, [this](std::uint32_t device) { count_device(device); });
  }

  // Like count(), but a correct program may name any number of threads or streams. So an ObjectName
  // past the limit is not refused: this returns false, and the caller drops it.
  [[nodiscard]] bool admit(const ObjectName& name);
  [[nodiscard]] bool admit(const auto& event) {
    count(event);
    return true;
  }

  void count_text(std::size_t bytes);
  void count_device(std::uint32_t device) {
    if (device != last_device_) count_other_device(device);
  }

 private:
  static constexpr std::size_t kObjectKinds = static_cast<std::size_t>(last_of(ObjectKind{})) + 1;

  void count_other_device(std::uint32_t device);
  void check(std::size_t count, std::size_t limit, const char* what) const;

  Limits limits_;
  Refuse refuse_;
  std::size_t names_ = 0;
  std::size_t text_bytes_ = 0;
  std::uint64_t last_device_ = UINT64_MAX;
  std::set<std::uint32_t> devices_;
  std::set<std::pair<ProblemKind, std::size_t>> problems_;  // with the hash of the text
  // The length of each object's longest name so far.
  std::array<std::map<std::array<std::uint32_t, 3>, std::size_t>, kObjectKinds> objects_;
};

}  // namespace gprof_lite::trace
