#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "base/words.h"
#include "launcher/doctor/print.h"

namespace gprof_lite::launcher::doctor {
namespace {

constexpr std::size_t kTitleWidth = 10;
constexpr std::size_t kStatusWidth = 9;
constexpr std::size_t kMargin = kTitleWidth + kStatusWidth;
constexpr std::size_t kMinTextWidth = 30;

void add_paragraph(std::string& out, std::string_view label, std::string_view paragraph,
                   std::size_t text_width) {
  const std::string text = printable(paragraph);
  for (std::string_view rest = text; !rest.empty(); label = "") {
    out += fmt::format("{:{}}{}\n", label, kMargin, take_wrapped_line(rest, text_width));
  }
}

void add_check(std::string& out, const Check& check, std::size_t text_width) {
  const CheckResult& result = check.result;
  const std::string label =
      fmt::format("{:{}}{}", check.title, kTitleWidth,
                  result.status == CheckStatus::failed ? "FAILED" : status_name(result.status));
  add_paragraph(out, label, result.summary, text_width);
  for (const std::string& detail : result.details) add_paragraph(out, "", detail, text_width);
  if (!result.fix.empty()) add_paragraph(out, "", "Fix: " + result.fix, text_width);
}

bool has_failed(const Check& check) { return check.result.status == CheckStatus::failed; }

std::string_view conclusion(const Diagnosis& diagnosis) {
  if (!diagnosis.cuda_works) return "CUDA does not work here.";
  if (!diagnosis.tracing_works) return "CUDA works, but gprof-lite cannot trace it.";
  return std::ranges::any_of(diagnosis.checks, has_failed)
             ? "CUDA works and gprof-lite can trace it, but this nvcc does not match the driver or "
               "the GPU."
             : "CUDA works, and gprof-lite can trace it.";
}

}  // namespace

std::string to_text(const Diagnosis& diagnosis, bool failures_only,
                    std::optional<std::size_t> width) {
  const std::size_t text_width =
      width ? std::max(*width, kMargin + kMinTextWidth) - kMargin : std::string::npos;
  std::string out;
  for (const Check& check : diagnosis.checks) {
    if (!failures_only || has_failed(check)) add_check(out, check, text_width);
  }
  if (!failures_only) out += fmt::format("\n{}\n", conclusion(diagnosis));
  return out;
}

}  // namespace gprof_lite::launcher::doctor
