#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "launcher/doctor/print.h"
#include "reporters/text/messages.h"

namespace gprof_lite::launcher::doctor {
namespace {

constexpr std::size_t kTitleWidth = 10;
constexpr std::size_t kGradeWidth = 9;
constexpr std::size_t kMargin = kTitleWidth + kGradeWidth;
constexpr std::size_t kMinRoom = 30;

// Breaks lines at spaces only, so that a path can be copied whole.
void add_paragraph(std::string& out, std::string_view label, std::string_view paragraph,
                   std::size_t room) {
  const std::string text = printable(paragraph);
  for (std::string_view rest = text; !rest.empty(); label = "") {
    std::size_t end = rest.size() <= room ? rest.size() : rest.rfind(' ', room);
    if (end == std::string_view::npos) end = std::min(rest.find(' '), rest.size());
    out += fmt::format("{:{}}{}\n", label, kMargin, rest.substr(0, end));
    rest.remove_prefix(std::min(end + 1, rest.size()));
  }
}

void add_check(std::string& out, const Check& check, std::size_t room) {
  const Verdict& verdict = check.verdict;
  const std::string label =
      fmt::format("{:{}}{}", check.title, kTitleWidth,
                  verdict.grade == Grade::failed ? "FAILED" : grade_name(verdict.grade));
  add_paragraph(out, label, verdict.summary, room);
  for (const std::string& detail : verdict.details) add_paragraph(out, "", detail, room);
  if (!verdict.fix.empty()) add_paragraph(out, "", "Fix: " + verdict.fix, room);
}

bool has_failed(const Check& check) { return check.verdict.grade == Grade::failed; }

std::string_view conclusion(const Diagnosis& diagnosis) {
  if (!diagnosis.cuda_works) return "CUDA does not work here.";
  if (!diagnosis.tracing_works) return "CUDA works, but gprof-lite cannot trace it.";
  return std::ranges::any_of(diagnosis.checks, has_failed)
             ? "CUDA works and gprof-lite can trace it, but this nvcc does not suit the machine."
             : "CUDA works, and gprof-lite can trace it.";
}

}  // namespace

std::string to_text(const Diagnosis& diagnosis, bool failures_only,
                    std::optional<std::size_t> width) {
  const std::size_t room =
      width ? std::max(*width, kMargin + kMinRoom) - kMargin : std::string::npos;
  std::string out;
  for (const Check& check : diagnosis.checks) {
    if (!failures_only || has_failed(check)) add_check(out, check, room);
  }
  if (!failures_only) out += fmt::format("\n{}\n", conclusion(diagnosis));
  return out;
}

}  // namespace gprof_lite::launcher::doctor
