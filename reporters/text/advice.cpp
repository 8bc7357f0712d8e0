// Every line has nvprof's prefix, so a script that reads the tables, as text or CSV, skips advice.

#include <fmt/format.h>

#include <algorithm>

#include "analysis/advice/words.h"
#include "reporters/text/advice.h"
#include "reporters/text/messages.h"
#include "reporters/text/numbers.h"

namespace gprof_lite::reporters::text {
namespace {

using namespace advice;

constexpr std::size_t kWidestPage = 110;
constexpr std::size_t kNarrowestText = 20;

class Page {
 public:
  Page(Subject subject, const Style& style)
      : subject_(subject),
        width_(std::min(kWidestPage, style.terminal_width.value_or(kWidestPage))) {}

  // Breaks the words into lines, which after the first are indented as far as the lead.
  void add(std::string lead, std::string_view words) {
    const std::size_t used = message_line(subject_, lead).size();
    const std::size_t room = std::max(width_, used + kNarrowestText) - used;
    do {
      std::size_t end = words.size() <= room ? words.size() : words.rfind(' ', room);
      if (end == std::string_view::npos) end = std::min(words.find(' '), words.size());
      std::string line = lead + std::string(words.substr(0, end));
      line.erase(line.find_last_not_of(' ') + 1);
      text_ += message_line(subject_, line);
      words.remove_prefix(std::min(end + 1, words.size()));
      lead.assign(lead.size(), ' ');
    } while (!words.empty());
  }

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  Subject subject_;
  std::size_t width_;
  std::string text_;
};

double percent_of_wall(trace::Nanoseconds time, const Advice& advice) {
  if (advice.wall_time == 0) return 0;
  return 100 * static_cast<double>(time) / static_cast<double>(advice.wall_time);
}

void add_parts(Page& page, const Advice& advice) {
  page.add("", fmt::format("Where the wall time of {} went:", time_text(advice.wall_time)));
  for (const Part& part : advice.parts) {
    page.add(
        fmt::format("{:7.2f}%  {:>8}  ", percent_of_wall(part.time, advice), time_text(part.time)),
        part.detail.empty() ? std::string(part.label)
                            : fmt::format("{}: {}", part.label, part.detail));
  }
}

void add_findings(Page& page, const Advice& advice) {
  page.add("", advice.findings.empty() ? "Advice: no rule finds much time to save."
                                       : "Advice, by estimated saving:");
  int number = 0;
  for (const Finding& finding : advice.findings) {
    page.add(
        fmt::format("{:2}. ", ++number),
        fmt::format("{}: an estimated {} ({:.1f}%) [{}]", finding.title, time_words(finding.saving),
                    percent_of_wall(finding.saving, advice), finding.rule));
    for (const std::string& evidence : finding.evidence) page.add("    - ", evidence);
    page.add("    Fix: ", finding.fix);
  }
}

}  // namespace

void print_advice(const Advice& advice, std::optional<std::uint32_t> subject, const Style& style,
                  const Write& write) {
  Page page(subject, style);
  add_parts(page, advice);
  add_findings(page, advice);
  for (const std::string& note : advice.notes) page.add("Note: ", note);
  write("\n" + page.text());
}

}  // namespace gprof_lite::reporters::text
