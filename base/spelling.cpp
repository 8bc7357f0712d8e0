#include "base/spelling.h"

#include <algorithm>
#include <cctype>
#include <numeric>
#include <vector>

namespace gprof_lite {
namespace {

// The letters to add, drop or change. Capitals in `from` count as small letters.
std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t at = 1; at < row.size(); ++at) {
      const bool same = std::tolower(static_cast<unsigned char>(letter)) == to[at - 1];
      const std::size_t best = std::min({diagonal + (same ? 0 : 1), row[at] + 1, row[at - 1] + 1});
      diagonal = row[at];
      row[at] = best;
    }
  }
  return row.back();
}

}  // namespace

void NearestName::consider(std::string_view name) {
  std::size_t distance = edit_distance(word_, name);
  // An abbreviation, or a name with its first words left out.
  if (name.starts_with(word_) || name.ends_with(word_)) {
    distance = std::min<std::size_t>(distance, 2);
  }
  if (distance < best_distance_) {
    best_distance_ = distance;
    best_ = name;
  }
}

}  // namespace gprof_lite
