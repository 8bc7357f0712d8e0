#include "injector/collectors/counters/selector.h"

#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <set>

namespace gprof_lite::injector::counters {
namespace {

std::string demangle(const std::string& symbol) {
  if (!symbol.starts_with("_Z")) return symbol;
  const std::unique_ptr<char, void (*)(void*)> name(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
  return name ? name.get() : symbol;
}

}  // namespace

Selector::Selector(const trace::counters::Request& request) {
  for (const trace::counters::Scope& given : request) {
    Scope& scope =
        scopes_.emplace_back(Scope{given.devices, trace::counters::LaunchFilter(given.kernels)});
    for (const trace::counters::Wanted& wanted : given.counters) {
      const auto known = std::ranges::find(counters_, wanted, &Description::wanted);
      const auto id = static_cast<std::uint32_t>(known - counters_.begin());
      if (known == counters_.end()) counters_.push_back(describe(id, wanted));
      scope.counters.push_back(id);
    }
  }
}

void Selector::set_name(trace::ObjectKind kind, std::uint32_t id, std::string_view name) {
  const std::scoped_lock lock(mutex_);
  names_[{kind, id}] = name;
}

Selector::CounterIds Selector::choose(const std::string& symbol, const trace::Queue& queue) {
  const std::scoped_lock lock(mutex_);
  std::set<std::uint32_t> chosen;
  for (auto& [scope, invocations, was_chosen] : matches_of(symbol)) {
    if (covers(*scope, queue) && scope->filter.wants_invocation(++invocations)) {
      was_chosen = true;
      chosen.insert(scope->counters.begin(), scope->counters.end());
    }
  }
  return {chosen.begin(), chosen.end()};
}

bool Selector::may_choose(const std::string& symbol, const trace::Queue& queue) {
  const std::scoped_lock lock(mutex_);
  return std::ranges::any_of(matches_of(symbol), [&](const Match& match) {
    return covers(*match.scope, queue) &&
           !(match.was_chosen && match.scope->filter.names_invocations());
  });
}

std::vector<Selector::Match>& Selector::matches_of(const std::string& symbol) {
  const auto [entry, is_new] = matches_.try_emplace(symbol);
  if (is_new) {
    const std::string demangled = demangle(symbol);
    for (const Scope& scope : scopes_) {
      if (scope.filter.wants_kernel(symbol, demangled)) entry->second.push_back({&scope, 0, false});
    }
  }
  return entry->second;
}

bool Selector::covers(const Scope& scope, const trace::Queue& queue) const {
  const auto place = [this](trace::ObjectKind kind, std::uint32_t id) {
    const auto named = names_.find({kind, id});
    return trace::counters::LaunchFilter::Place{id, named != names_.end() ? named->second : ""};
  };
  return (scope.devices.empty() || std::ranges::count(scope.devices, queue.device) > 0) &&
         scope.filter.wants_queue(place(trace::ObjectKind::context, queue.context),
                                  place(trace::ObjectKind::stream, queue.stream));
}

}  // namespace gprof_lite::injector::counters
