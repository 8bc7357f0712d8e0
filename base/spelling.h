// For suggestions after a slip of the hand.
#pragma once

#include <cstddef>
#include <string_view>

namespace gprof_lite {

// Keeps the nearest of the names that it is shown, if that is near enough to have been meant.
class NearestName {
 public:
  explicit NearestName(std::string_view word)
      : word_(word.substr(0, kLongest)), least_(3 + (word_.size() / 8)) {}

  // The name must last as long as this.
  void consider(std::string_view name);
  // Empty if none was near.
  [[nodiscard]] std::string_view best() const { return best_; }

 private:
  static constexpr std::size_t kLongest = 200;

  std::string_view word_;
  std::size_t least_;
  std::string_view best_;
};

}  // namespace gprof_lite
