#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>

#include "trace/stream.h"

namespace gprof_lite::trace::profile {

// The reader's warnings about a file, as one Problem for each cause. A file cannot make them many,
// since only a few quote it.
class Findings {
 public:
  void damaged(std::string text, std::uint64_t count = 1) {
    counts_[{ProblemKind::damaged_profile, std::move(text)}] += count;
  }
  void not_shown(std::string text, std::uint64_t count) {
    counts_[{ProblemKind::not_shown, std::move(text)}] += count;
  }
  void unfinished() { counts_[{ProblemKind::unfinished_profile, ""}] = 1; }

  void report(EventSink& sink) const {
    for (const auto& [cause, count] : counts_) sink.add(Problem{count, cause.second, cause.first});
  }

 private:
  std::map<std::pair<ProblemKind, std::string>, std::uint64_t> counts_;
};

}  // namespace gprof_lite::trace::profile
