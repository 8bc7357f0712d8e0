// The roofline: each kernel's arithmetic and memory traffic, against the GPU's peaks.
#pragma once

#include "analysis/counters/values.h"
#include "analysis/sections/section_of.h"

namespace gprof_lite::analysis::counters {

inline constexpr std::string_view kRoofline = "roofline";

// Of all a kernel's counted launches together. The peaks are at the clocks at which it ran.
struct Roofline {
  std::uint64_t launches = 0;
  // All are unknown if a counter that they need has no value.
  std::optional<double> flops_per_second;
  std::optional<double> bytes_per_second;  // to and from the GPU's memory
  std::optional<double> flops_per_byte;
  // Each is known only if the kernel used that part at all. The first is for its mix of
  // arithmetic.
  std::optional<double> peak_flops_per_second;
  std::optional<double> peak_bytes_per_second;
  std::string_view bound;  // "compute", "memory" or "neither"
  std::optional<double> percent_of_roof;
};

struct RooflineRow {
  std::map<std::string_view, Values> inputs;  // by the counter's name
  Reason reason;                              // why an input is missing

  // Keeps the values if the roofline needs that counter. A later one replaces an earlier.
  void add_input(std::string_view counter, const Values& values);
  void merge(const RooflineRow& other);
  [[nodiscard]] Roofline roofline() const;
  [[nodiscard]] bool is_placeholder() const { return roofline().launches == 0; }
};

std::shared_ptr<SectionOf<RooflineRow>> make_roofline_section(bool on_request);

}  // namespace gprof_lite::analysis::counters
