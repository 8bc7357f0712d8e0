#include "analysis/advice/calls.h"

namespace gprof_lite::analysis::advice {
namespace {

struct Family {
  std::string_view part_of_name;
  Activity activity;
};

// The first that matches counts.
constexpr Family kFamilies[] = {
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
  for (const Family& family : kFamilies) {
    if (function.find(family.part_of_name) != std::string_view::npos) return family.activity;
  }
  return Activity::other_call;
}

}  // namespace gprof_lite::analysis::advice
