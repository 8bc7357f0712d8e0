#include "analysis/compare/listing.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "analysis/names.h"
#include "base/text.h"

namespace gprof_lite::analysis::compare {
namespace {

// In the order of their enumerations.
constexpr Term kKindTerms[] = {{"kernel", "Kernel"},       {"copy", "Copy"},
                               {"range", "Range"},         {"step", "Step"},
                               {"range_gpu", "Range GPU"}, {"range_gpu_inferred", "Inferred"},
                               {"memory", "Memory"}};
constexpr Term kVerdictTerms[] = {
    {"more_bytes", "more bytes"},
    {"slower", "slower"},
    {"more_calls", "more calls"},
    {"more_per_step", "more a step"},
    {"new", "new"},
    {"faster", "faster"},
    {"fewer_calls", "fewer calls"},
    {"fewer_bytes", "fewer bytes"},
    {"gone", "gone"},
    {"too_noisy", "too noisy"},
    {"unknown", "unknown"},
    {"unchanged", "unchanged"},
};

bool is_about_counts(const Entry& row) {
  return row.changed() && row.verdict != Verdict::slower && row.verdict != Verdict::faster;
}

bool is_worth_listing(const Entry& row, double threshold) {
  return row.changed() || (row.verdict == Verdict::too_noisy &&
                           std::abs(row.change().value_or(HUGE_VAL)) * 100 > threshold);
}

std::string memory_clause(const Comparison& comparison) {
  if (!comparison.memory) return "";
  const Entry* row = comparison.memory->regression();
  if (row == nullptr)
    return comparison.memory->is_unknown() ? " (peak GPU memory could not be judged)" : "";
  const std::optional<double> change = row->change();
  return fmt::format("{} peak GPU memory{}", comparison.regressions() == 1 ? ":" : ", including",
                     change ? fmt::format(" ({})", change_text(*change)) : "");
}

}  // namespace

Term term_for(Kind kind) { return kKindTerms[static_cast<std::size_t>(kind)]; }

Term term_for(Verdict verdict) { return kVerdictTerms[static_cast<std::size_t>(verdict)]; }

std::vector<std::string> display_names(std::span<const Entry* const> rows,
                                       std::optional<std::size_t> width) {
  std::vector<std::string> names;
  for (const Entry* row : rows) {
    const std::string rank = row->rank ? fmt::format("rank {}: ", *row->rank) : "";
    const std::string domain = row->domain.empty() ? "" : fmt::format(" (Domain: {})", row->domain);
    names.push_back(printable(fmt::format("{}{}{}", rank, row->name, domain)));
  }
  return width ? shorten(names, *width) : names;
}

std::optional<double> judged_change(const Entry& row) {
  const auto of = [&row](auto quantity) -> std::optional<double> {
    if (!row.base || !row.now || std::invoke(quantity, *row.base) == 0) return std::nullopt;
    return (to_double(std::invoke(quantity, *row.now)) /
            to_double(std::invoke(quantity, *row.base))) -
           1;
  };
  if (row.verdict == Verdict::more_bytes || row.verdict == Verdict::fewer_bytes)
    return of(&RowStatistics::bytes);
  return is_about_counts(row) ? of(&RowStatistics::operations) : row.change();
}

std::optional<double> judged_noise(const Entry& row) {
  return is_about_counts(row) ? std::nullopt : row.noise;
}

std::string baselines_text(const Comparison& comparison) {
  const std::size_t others = comparison.baselines.size() - 1;
  return others > 0 ? fmt::format(" and {}", counted(others, "more baseline")) : "";
}

std::string change_text(double fraction) { return fmt::format("{:+.1f}%", fraction * 100); }

std::string noise_text(double fraction) {
  return fraction < 9.99 ? fmt::format("{:.1f}%", fraction * 100) : ">999%";
}

Listing list_rows(const Comparison& comparison, const Trim& trim, bool all) {
  std::vector<Trim::Candidate> candidates;
  Listing listing;
  for (const Entry& row : comparison.rows) {
    const RowStatistics figures = row.now.value_or(row.base.value_or(RowStatistics()));
    const bool wanted = all || is_worth_listing(row, comparison.threshold);
    candidates.push_back(
        {row.name, wanted, figures.operations(), figures.total, figures.min, figures.max});
    if (wanted) ++listing.left_out;
  }
  for (const std::size_t index : trim.choose(candidates))
    listing.rows.push_back(&comparison.rows[index]);
  listing.left_out -= listing.rows.size();
  return listing;
}

std::vector<const Entry*> summary_rows(const Comparison& comparison) {
  std::vector<const Entry*> rows;
  rows.reserve(comparison.totals.size());
  for (const Entry& total : comparison.totals) rows.push_back(&total);
  if (comparison.step) rows.push_back(&*comparison.step);
  if (comparison.memory) rows.push_back(&comparison.memory->highest);
  if (comparison.memory && comparison.memory->lower) rows.push_back(&*comparison.memory->lower);
  return rows;
}

std::string_view summary_type(const Entry& row) {
  return row.kind <= Kind::copy ? "Total" : term_for(row.kind).text;
}

std::string verdict_counts(const Comparison& comparison) {
  const std::vector<Entry>& rows = comparison.rows;
  std::string counts = fmt::format("{} changed", std::ranges::count_if(rows, &Entry::changed));
  for (const auto& [verdict, text] : {std::pair(Verdict::unchanged, "unchanged"),
                                      {Verdict::too_noisy, "with times too noisy to judge"},
                                      {Verdict::unknown, "not in the trimmed baseline"}}) {
    const auto count = std::ranges::count(rows, verdict, &Entry::verdict);
    if (count > 0) counts += fmt::format(", {} {}", count, text);
  }
  const std::string runs =
      comparison.baseline_runs > 1
          ? fmt::format(" The step's noise is from {} runs.", comparison.baseline_runs)
          : "";
  return fmt::format("Of {}: {}.{}", counted(rows.size(), "row"), counts, runs);
}

std::string conclusion(const Comparison& comparison) {
  if (!comparison.comparable) return "No kernel could be compared.";
  const std::size_t count = comparison.regressions();
  return fmt::format("{} above {:g}%{}.",
                     count == 0 ? "No regression" : counted(count, "regression"),
                     comparison.threshold, memory_clause(comparison));
}

}  // namespace gprof_lite::analysis::compare
