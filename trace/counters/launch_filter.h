#pragma once

#include <regex.h>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace gprof_lite::trace::counters {

// The value of --kernels: NAME, or CONTEXT:STREAM:NAME:INVOCATION. An empty field matches all.
class LaunchFilter {
 public:
  // A context or a stream.
  struct Place {
    std::uint32_t id;
    std::string name;  // from NVTX, or empty
  };

  // Throws std::invalid_argument with the expected syntax.
  explicit LaunchFilter(std::string_view text);

  [[nodiscard]] bool wants_kernel(const std::string& symbol, const std::string& readable) const;
  [[nodiscard]] bool wants_queue(const Place& context, const Place& stream) const;
  // Counted from 1, among one kernel's launches on the selected contexts and streams.
  [[nodiscard]] bool wants_invocation(std::uint64_t number) const;
  [[nodiscard]] bool names_invocations() const { return !invocation_.is_empty(); }

 private:
  class Field {
   public:
    Field() = default;
    // A kernel's name is accepted even if it is not a valid regular expression.
    explicit Field(std::string_view text, bool is_name = false);

    [[nodiscard]] bool is_empty() const { return text_.empty(); }
    [[nodiscard]] bool matches_part(const std::string& text) const;
    [[nodiscard]] bool matches_number(std::uint64_t number) const;
    [[nodiscard]] bool matches_place(const Place& place) const;

   private:
    std::string text_;
    std::shared_ptr<regex_t> expression_;  // or null
  };

  Field context_;
  Field stream_;
  Field kernel_;
  Field invocation_;
};

}  // namespace gprof_lite::trace::counters
