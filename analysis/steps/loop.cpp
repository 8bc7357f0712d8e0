// An anchor is an operation that comes once in each iteration, and a cycle is the work from one of
// its occurrences to the next. Nested loops have anchors with cycles of different lengths.
#include "analysis/steps/loop.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <ranges>
#include <set>

namespace gprof_lite::analysis::steps {
namespace {

constexpr std::size_t kMaxCycleKinds = 1 << 17;

bool is_near(std::size_t length, std::size_t usual) {
  return 4 * length >= 3 * usual && 3 * length <= 4 * usual;
}

// A point in the sequence.
struct Position {
  std::size_t index = 0;
  double busy = 0;  // the sum of the durations before it
};

// Some cycles of one anchor.
struct Cycles {
  std::size_t count = 0;
  double busy = 0;
  double shortest = HUGE_VAL;  // in wall time
  Position first;              // where the first begins, and where the last ends
  Position last;
};

// An operation, or with `after` a pair of them in a row.
struct Pattern {
  std::uint64_t token;
  std::optional<std::uint64_t> after;

  [[nodiscard]] bool is_at(const Sequence& sequence, std::size_t index) const {
    return sequence.items[index].token == token &&
           (!after || (index > 0 && sequence.items[index - 1].token == *after));
  }
};

struct Anchor {
  Pattern pattern;
  std::size_t length = 0;   // of its most common cycle
  std::size_t example = 0;  // where one such begins
  Cycles usual;             // those near that length
  std::size_t unusual = 0;
  bool trains = false;  // it is an optimizer's, and its cycle has more than that
  double wall = 0;      // a lower bound for the usual ones

  // How much of the GPU's work in its loop is in usual cycles.
  [[nodiscard]] double coverage() const {
    return usual.busy / (usual.last.busy - usual.first.busy);
  }
};

// Autotuning and set-up have loops too, but more work follows them.
bool is_a_loop(const Anchor& anchor, double all_busy) {
  const Cycles& usual = anchor.usual;
  if (usual.count < 2 || 2 * usual.count < 3 * anchor.unusual) return false;
  if (anchor.trains) return anchor.coverage() >= 0.1;
  return anchor.coverage() >= 0.4 &&
         4 * usual.busy >= all_busy - (usual.count >= 8 ? usual.first.busy : 0);
}

Anchor anchor_of(Pattern pattern, const std::map<std::size_t, Cycles>& by_length) {
  Anchor anchor{pattern};
  const auto most = std::ranges::max_element(
      by_length, {}, [](const auto& each) { return std::pair(each.second.count, each.first); });
  anchor.length = most->first;
  anchor.example = most->second.last.index - anchor.length;
  Cycles& usual = anchor.usual;
  usual.first = most->second.first;
  for (const auto& [length, cycles] : by_length) {
    if (!is_near(length, anchor.length)) {
      anchor.unusual += cycles.count;
      continue;
    }
    usual.count += cycles.count;
    usual.busy += cycles.busy;
    usual.first = std::ranges::min(usual.first, cycles.first, {}, &Position::index);
    usual.last = std::ranges::max(usual.last, cycles.last, {}, &Position::index);
    anchor.wall += cycles.shortest * static_cast<double>(cycles.count);
  }
  return anchor;
}

std::vector<Anchor> find_anchors(const Sequence& sequence, bool of_pairs) {
  struct Seen {
    Pattern pattern;
    Position position;
    Nanoseconds time;
    std::map<std::size_t, Cycles> by_length;
  };
  std::unordered_map<std::uint64_t, Seen> seen;
  std::size_t cycle_kinds = 0;
  Position now;
  std::uint64_t previous = 0;
  std::size_t after_autotuning = 0;
  for (const Sequence::Item& item : sequence.items) {
    const Pattern pattern{item.token, of_pairs ? std::optional(previous) : std::nullopt};
    const std::uint64_t key = (pattern.after.value_or(0) << 32) | item.token;
    if (sequence.tokens[item.token].is_autotuning) after_autotuning = now.index + 1;
    const auto known = seen.find(key);
    if (known != seen.end() && known->second.position.index < after_autotuning) {
      known->second.position = now;
      known->second.time = item.start;
    } else if (known != seen.end()) {
      Seen& before = known->second;
      const std::size_t length = now.index - before.position.index;
      // Past the limit, cycles of a new length count as unusual ones of no length.
      const bool fits = cycle_kinds < kMaxCycleKinds || before.by_length.contains(length);
      Cycles& cycles = before.by_length[fits ? length : 0];
      if (cycles.count++ == 0) {
        cycles.first = before.position;
        ++cycle_kinds;
      }
      cycles.busy += now.busy - before.position.busy;
      cycles.shortest = std::min(cycles.shortest, static_cast<double>(item.start - before.time));
      cycles.last = before.position = now;
      before.time = item.start;
    } else if (seen.size() < kMaxCycleKinds) {
      seen.emplace(key, Seen{pattern, now, item.start});
    }
    now = {now.index + 1, now.busy + static_cast<double>(item.duration)};
    previous = item.token;
  }
  std::vector<Anchor> anchors;
  for (const auto& [key, each] : seen) {
    if (each.by_length.empty() || !sequence.tokens[each.pattern.token].is_kernel()) continue;
    Anchor anchor = anchor_of(each.pattern, each.by_length);
    anchor.trains = sequence.tokens[each.pattern.token].is_optimizer && anchor.length >= 8;
    if (anchor.length != 0 && is_a_loop(anchor, now.busy)) anchors.push_back(anchor);
  }
  return anchors;
}

// One anchor for each loop in the nest that takes the most time, from the innermost out.
std::vector<Anchor> main_nest(std::vector<Anchor> anchors) {
  // Benchmarks inside a framework repeat one or two kernels, and a program's own loop has more.
  // Training is the main loop even if an evaluation takes longer.
  const auto weight = [](const Anchor& anchor) {
    return std::pair((anchor.trains ? 20 : 1) * anchor.wall *
                         std::sqrt(std::min(static_cast<double>(anchor.length), 50.0)),
                     anchor.usual.last.index);
  };
  const Cycles main = std::ranges::max(anchors, {}, weight).usual;
  std::erase_if(anchors, [&main](const Anchor& anchor) {
    const std::size_t from = std::max(anchor.usual.first.index, main.first.index);
    const std::size_t to = std::min(anchor.usual.last.index, main.last.index);
    return to < from || 2 * (to - from) < main.last.index - main.first.index;
  });
  const auto regularity = [](const Anchor& anchor) {
    return std::pair(static_cast<double>(anchor.usual.count) - static_cast<double>(anchor.unusual),
                     anchor.usual.last.index);
  };
  std::ranges::sort(anchors, {},
                    [](const Anchor& anchor) { return std::pair(anchor.length, anchor.example); });
  std::vector<Anchor> nest;
  std::size_t level = 0;
  for (const Anchor& anchor : anchors) {
    if (nest.empty() || 2 * anchor.length > 3 * level) {
      nest.push_back(anchor);
      level = anchor.length;
    } else if (regularity(anchor) > regularity(nest.back())) {
      nest.back() = anchor;
    }
  }
  return nest;
}

// What one usual cycle holds.
struct Contents {
  Contents(const Sequence& sequence, const Anchor& anchor) {
    for (std::size_t index = anchor.example; index < anchor.example + anchor.length; ++index) {
      const std::uint64_t id = sequence.items[index].token;
      const Sequence::Token& token = sequence.tokens[id];
      if (token.is_kernel()) kernels.insert(id);
      has_input = has_input || token.is_copy(trace::CopyKind::host_to_device);
      has_output = has_output || token.is_copy(trace::CopyKind::device_to_host);
      has_optimizer = has_optimizer || token.is_optimizer;
    }
  }

  std::set<std::uint64_t> kernels;
  bool has_input = false;
  bool has_output = false;
  bool has_optimizer = false;
};

// Whether the outer loop is the step, as with a model's layers inside it. Else it is only something
// that happens every so many steps, such as a check, an evaluation or a new request.
bool is_part_of(const Anchor& inner, const Contents& part, const Anchor& outer,
                const Contents& whole) {
  if (whole.has_optimizer && (!part.has_optimizer || part.kernels.size() < 6)) return true;
  const auto own_kernels = std::ranges::count_if(
      whole.kernels, [&part](std::uint64_t kernel) { return !part.kernels.contains(kernel); });
  const std::size_t repeats = inner.usual.count / outer.usual.count;
  // Two or three unlike phases, as in a solver that reads two products in each iteration. A model
  // has more kernels, and some of them change with the length of its input.
  if (!part.has_optimizer && repeats < 4 && own_kernels > 0 && part.kernels.size() < 12)
    return true;
  const bool talks_to_host = part.has_input || part.has_output;
  if (part.has_optimizer || (talks_to_host && part.kernels.size() >= 4) ||
      (part.kernels.size() >= 32 && inner.coverage() >= 0.8)) {
    return false;
  }
  return own_kernels >= 4 || (whole.has_input && !part.has_input) || repeats < 4 ||
         (own_kernels > 0 && (repeats < 8 || inner.coverage() < 0.6));
}

// As with the layers of a model that is trained for too few steps to make a loop.
bool is_inside_a_step(const Sequence& sequence, const Anchor& anchor, const Contents& contents) {
  if (contents.has_optimizer || contents.has_input || contents.has_output ||
      contents.kernels.size() >= 6)
    return false;
  return std::ranges::any_of(std::views::iota(anchor.usual.first.index, anchor.usual.last.index),
                             [&sequence](std::size_t index) {
                               return sequence.tokens[sequence.items[index].token].is_optimizer;
                             });
}

// How many operations follow the anchor in its iteration: those that do so in the last one too.
std::size_t tail_of(const Sequence& sequence, const Anchor& anchor) {
  const auto& items = sequence.items;
  const std::size_t last = anchor.usual.last.index;
  std::size_t before = last - 1;
  while (before > 0 && !anchor.pattern.is_at(sequence, before)) --before;
  std::size_t tail = 1;
  while (before + tail < last && last + tail < items.size() &&
         items[last + tail].token == items[before + tail].token) {
    ++tail;
  }
  return tail;
}

}  // namespace

Loop find_loop(const Sequence& sequence) {
  std::vector<Anchor> anchors = find_anchors(sequence, false);
  const auto is_optimizer = [&sequence](const Anchor& anchor) {
    return sequence.tokens[anchor.pattern.token].is_optimizer;
  };
  if (anchors.empty()) {
    anchors = find_anchors(sequence, true);
  } else if (std::ranges::none_of(anchors, is_optimizer) &&
             std::ranges::any_of(sequence.tokens, &Sequence::Token::is_optimizer)) {
    // An optimizer may launch its one kernel several times in a row.
    std::ranges::copy_if(find_anchors(sequence, true), std::back_inserter(anchors), is_optimizer);
  }
  if (anchors.empty()) return {};
  const std::vector<Anchor> nest = main_nest(std::move(anchors));
  const Anchor* step = nest.data();
  Contents contents(sequence, *step);
  for (const Anchor& outer : std::span(nest).subspan(1)) {
    Contents whole(sequence, outer);
    if (!is_part_of(*step, contents, outer, whole)) continue;
    step = &outer;
    contents = std::move(whole);
  }

  if (is_inside_a_step(sequence, *step, contents)) return {};
  const std::size_t tail = tail_of(sequence, *step);
  Loop loop{step->length};
  for (std::size_t index = step->usual.first.index; index <= step->usual.last.index; ++index) {
    if (!step->pattern.is_at(sequence, index)) continue;
    const std::size_t cut = index + tail;
    if (loop.cuts.empty()) loop.cuts.push_back(cut - std::min(cut, step->length));
    loop.cuts.push_back(cut);
  }
  return loop;
}

}  // namespace gprof_lite::analysis::steps
