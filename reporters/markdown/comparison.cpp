// GitHub's and GitLab's Markdown.

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "reporters/comparison.h"
#include "reporters/text/numbers.h"

namespace gprof_lite::reporters {
namespace {

using namespace compare;

// GitHub allows 65,536 characters. The rest is for the totals, the last lines and the user's text.
constexpr std::size_t kMaxCommentBytes = 60'000;
constexpr std::size_t kMaxMarkdownName = 100;
constexpr std::size_t kMaxMarkdownSentence = 500;

// In a code span, nothing is HTML, a mention, a link or an emoji.
std::string as_code(std::string_view text) {
  std::string fence = "`";
  while (text.find(fence) != std::string_view::npos) fence += '`';
  const char* space = fence.size() > 1 ? " " : "";
  return fmt::format("{0}{1}{2}{1}{0}", fence, space, text);
}

// A pipe ends a cell even in code.
std::string as_cell(std::string_view text) {
  std::string cell;
  for (const char byte : as_code(text)) {
    // Renderers disagree on two backslashes before it, so a zero-width space separates them.
    if (byte == '|') cell += cell.back() == '\\' ? "\u200B\\" : "\\";
    cell += byte;
  }
  return cell;
}

// A warning can quote a baseline's text, so any word that could be markup is put in a code span.
std::string as_prose(std::string_view sentence) {
  std::string result;
  while (!sentence.empty()) {
    const std::string_view word = sentence.substr(0, sentence.find(' '));
    const bool is_plain =
        word.substr(0, word.size() - 1).find_first_of(":.") == std::string_view::npos &&
        word.find_first_of("\\`*_[]<>&|~$@#") == std::string_view::npos;
    result.append(result.empty() ? "" : " ").append(is_plain ? std::string(word) : as_code(word));
    sentence.remove_prefix(std::min(word.size() + 1, sentence.size()));
  }
  return result;
}

std::string size_text(std::uint64_t bytes) {
  const Scale& unit = scale_for(bytes, Quantity::size);
  std::string digits;
  text::append_digits(digits, bytes, unit, 6);
  return digits.append(unit.suffix);
}

// "BEFORE → AFTER", or one value if they are equal.
std::string before_and_after(const Entry& row, const auto& text_of) {
  const std::string before = row.base ? text_of(*row.base) : "–";
  const std::string after = row.now ? text_of(*row.now) : "–";
  return before == after ? after : fmt::format("{} → {}", before, after);
}

std::string table_line(const Entry& row, std::string_view type, std::string_view name) {
  const std::string_view verdict = term_for(row.verdict).text;
  const std::optional<double> change = judged_change(row);
  const std::optional<double> noise = judged_noise(row);
  const bool has_bytes = (row.base && row.base->bytes > 0) || (row.now && row.now->bytes > 0);
  return fmt::format(
      "| {} | {} | {} | {} | {} | {} | {} | {} |\n",
      row.regression ? fmt::format("🔴 **{}**", verdict) : std::string(verdict), type, name,
      change ? change_text(*change) : "", noise ? noise_text(*noise) : "",
      before_and_after(row,
                       [](const RowStatistics& side) {
                         return side.calls > 0 ? text::time_text(side.total) : "–";
                       }),
      before_and_after(row,
                       [&row](const RowStatistics& side) {
                         return row.kind != Kind::memory ? std::to_string(side.operations()) : "–";
                       }),
      has_bytes ? before_and_after(row,
                                   [](const RowStatistics& side) {
                                     return side.lacks_bytes ? "?" : size_text(side.bytes);
                                   })
                : "");
}

}  // namespace

std::string to_markdown(const Comparison& comparison, const Style& style) {
  const auto truncated = [](std::string_view text) {
    return printable(first_bytes(text, kMaxMarkdownSentence));
  };
  std::string heading = conclusion(comparison);
  heading.pop_back();
  const bool unreliable =
      comparison.passed() &&
      std::ranges::count(comparison.warnings, "run_incomplete", &Warning::code) > 0;
  if (unreliable) heading += ", but this run failed or is incomplete";
  const bool is_memory_unknown =
      comparison.passed() && comparison.memory && comparison.memory->is_unknown();
  std::string out = fmt::format("### {} gprof-lite: {}\n\nCompared with {}{}. {}\n",
                                unreliable || is_memory_unknown ? "⚠️"
                                : comparison.passed()           ? "✅"
                                                                : "❌",
                                heading, as_code(truncated(comparison.baseline)),
                                baselines_text(comparison), verdict_counts(comparison));
  for (const Warning& warning : comparison.warnings) {
    out += fmt::format("\n> **Warning:** {}\n", as_prose(truncated(warning.message)));
  }

  for (const std::string& note : comparison.notes)
    out += fmt::format("\n> **Note:** {}\n", as_prose(truncated(note)));

  const auto add_lines = [&](std::string_view title, const auto& lines) {
    if (!lines.empty()) out += fmt::format("\n{}:\n\n", title);
    for (const auto& line : lines)
      out += fmt::format("- {}: {}\n", as_code(truncated(line.now.place.label())), line.change());
  };
  add_lines("Lines that took longer", comparison.lines);
  if (comparison.memory)
    add_lines("Lines that hold more memory at the peak", comparison.memory->lines);

  const Listing listing = list_rows(comparison, style.trim, false);
  if (listing.rows.empty() && comparison.totals.empty() && !comparison.memory) return out;
  out +=
      "\n| Verdict | Type | Name | Change | Noise | Time | Calls | Size "
      "|\n|---|---|---|--:|--:|--:|--:|--:|\n";
  const std::vector<std::string> names = display_names(listing.rows, kMaxMarkdownName);
  std::size_t shown = 0;
  for (; shown < names.size() && out.size() < kMaxCommentBytes; ++shown) {
    const Entry& row = *listing.rows[shown];
    out += table_line(row, term_for(row.kind).text, as_cell(names[shown]));
  }
  for (const Entry* row : summary_rows(comparison))
    out += table_line(*row, summary_type(*row), display_names({&row, 1}, std::nullopt).front());
  if (const std::size_t rest = names.size() - shown + listing.left_out; rest > 0) {
    out +=
        fmt::format("\nLeft out {}: {}.\n",
                    shown < names.size() ? "to fit a comment" : "by `--top`", counted(rest, "row"));
  }
  return out;
}

}  // namespace gprof_lite::reporters
