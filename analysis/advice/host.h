// Follows what the host is doing as time goes on.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <string>
#include <string_view>

#include "analysis/advice/calls.h"

namespace gprof_lite::analysis::advice {

class Host {
 public:
  struct Doing {
    Activity activity;
    std::string_view call;     // for its own code, the last before it
    trace::Nanoseconds until;  // unless another call begins first
  };

  // In the order of their starts.
  void add(const Call& call);
  void add(const trace::Marker& marker);

  // For a time that is no earlier than the last start.
  [[nodiscard]] Doing at(trace::Nanoseconds time) const;
  // The wait that ends last.
  [[nodiscard]] const Call& wait() const;
  // The open NVTX range that began last, or empty.
  [[nodiscard]] std::string_view range() const;

 private:
  struct OpenRange {
    std::uint32_t id;
    std::string name;
  };

  std::array<Call, kActivities> latest_{};  // of each activity, the call that ends last
  std::deque<OpenRange> ranges_;
};

}  // namespace gprof_lite::analysis::advice
