// For "did you mean" suggestions after a typo.
#pragma once

#include <cstddef>
#include <string_view>

namespace gprof_lite {

// Keeps the candidate with the smallest edit distance, if that is small enough for a typo.
class NearestName {
 public:
  explicit NearestName(std::string_view word)
      : word_(word.substr(0, kLongest)), best_distance_(3 + (word_.size() / 8)) {}

  // The name must outlive this.
  void consider(std::string_view name);
  // Empty if none was near.
  [[nodiscard]] std::string_view best() const { return best_; }

 private:
  static constexpr std::size_t kLongest = 200;

  std::string_view word_;
  std::size_t best_distance_;
  std::string_view best_;
};

}  // namespace gprof_lite
