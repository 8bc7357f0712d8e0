#include <cmath>

#include "reporters/comparison.h"
#include "reporters/json/values.h"

namespace gprof_lite::reporters {
namespace {

using namespace compare;

using json::Json;

Json percent_or_null(std::optional<double> fraction) {
  return fraction ? Json(std::round(*fraction * 1e5) / 1e3) : Json();
}

Json side_object(const std::optional<Figures>& side, Kind kind) {
  if (!side) return {};
  return {{"calls", side->calls},
          {"untimed", side->untimed},
          {"total_ns", side->calls > 0 ? Json(side->total) : Json()},
          {"bytes", kind == Kind::copy || kind == Kind::range_work ? Json(side->bytes) : Json()}};
}

Json entry_object(const Entry& row) {
  return {{"kind", term_for(row.kind).key},
          {"name", row.name},
          {"domain", json::text_or_null(row.domain)},
          {"rank", row.rank ? Json(*row.rank) : Json()},
          {"verdict", term_for(row.verdict).key},
          {"regression", row.regression},
          {"change_percent", percent_or_null(row.change())},
          {"noise_percent", percent_or_null(row.noise)},
          {"base", side_object(row.base, row.kind)},
          {"now", side_object(row.now, row.kind)}};
}

}  // namespace

void print_json(const Comparison& comparison, const Style& style, const Write& write) {
  const Listing listing = list_rows(comparison, style.trim, true);
  Json head{{"baseline", comparison.baseline}, {"threshold_percent", comparison.threshold},
            {"passed", comparison.passed()},   {"regressions", comparison.regressions()},
            {"left_out", listing.left_out},    {"totals", Json::array()}};
  for (const Entry& total : comparison.totals) head["totals"].push_back(entry_object(total));
  write(json::unclosed(head, 1) + ",\n    \"rows\": [");
  for (const Entry* row : listing.rows) {
    write((row == listing.rows.front() ? "\n      " : ",\n      ") +
          json::nested(entry_object(*row), 3));
  }
  write(listing.rows.empty() ? "]\n  }" : "\n    ]\n  }");
}

}  // namespace gprof_lite::reporters
