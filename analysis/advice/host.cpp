#include "analysis/advice/host.h"

namespace gprof_lite::analysis::advice {
namespace {

struct CallPattern {
  std::string_view substring;
  Activity activity;
};

// The first that matches counts.
constexpr CallPattern kCallPatterns[] = {
    {"Synchronize", Activity::waiting},
    {"GraphLaunch", Activity::launching},
    {"Graph", Activity::other_call},  // such as cudaGraphAddMemcpyNode
    {"LaunchHostFunc", Activity::other_call},
    {"Launch", Activity::launching},
    {"Memset", Activity::launching},
    {"Memcpy", Activity::copying},
    {"Malloc", Activity::allocating},
    {"MemAlloc", Activity::allocating},
    {"HostAlloc", Activity::allocating},
    {"HostRegister", Activity::allocating},
    {"MemCreate", Activity::allocating},
    {"Free", Activity::freeing},
    {"HostUnregister", Activity::freeing},
    {"MemRelease", Activity::freeing},
    {"ModuleLoad", Activity::loading},
    {"LibraryLoad", Activity::loading},
    {"ModuleGet", Activity::loading},
    {"LibraryGet", Activity::loading},
    {"KernelGet", Activity::loading},
    {"FuncGetAttribute", Activity::loading},
    {"FuncSetAttribute", Activity::loading},
    {"Occupancy", Activity::loading},
    {"cuLink", Activity::loading},
};

}  // namespace

Activity activity_of(std::string_view function) {
  for (const CallPattern& pattern : kCallPatterns) {
    if (function.find(pattern.substring) != std::string_view::npos) return pattern.activity;
  }
  return Activity::other_call;
}

void Host::add(const Call& call) {
  Call& latest = latest_[static_cast<std::size_t>(call.activity)];
  if (call.time.end >= latest.time.end) latest = call;
}

Host::State Host::at(trace::Nanoseconds time) const {
  const Call* last = latest_.data();
  for (std::size_t index = kActivities; index-- > 0;) {
    const Call& call = latest_[index];
    if (call.time.end > time) return {call.activity, call.name, call.time.end, call.stack};
    // A getter would say little about where the program is.
    if (call.activity != Activity::other_call && call.time.end > last->time.end) last = &call;
  }
  return {Activity::own_code, last->name, UINT64_MAX};
}

}  // namespace gprof_lite::analysis::advice
