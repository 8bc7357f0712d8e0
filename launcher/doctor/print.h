#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "launcher/doctor/checks.h"

namespace gprof_lite::launcher::doctor {

// Lines are wrapped only if there is a width.
std::string to_text(const Diagnosis& diagnosis, bool failures_only,
                    std::optional<std::size_t> width);

// As docs/doctor.schema.json describes.
std::string to_json(const Facts& facts, const Diagnosis& diagnosis);

inline std::string_view status_name(CheckStatus status) {
  constexpr std::string_view kNames[] = {"ok", "note", "warning", "failed", "skipped"};
  return kNames[static_cast<std::size_t>(status)];
}

}  // namespace gprof_lite::launcher::doctor
