#include "injector/collectors/stacks/interpreter.h"

#include <algorithm>
#include <climits>
#include <string_view>

#include "injector/driver.h"

namespace gprof_lite::injector::stacks {
namespace {

Symbol global_symbol(const char* name) { return {dlsym(RTLD_DEFAULT, name)}; }

// Each of these builds has other layouts, and is the only one to export its symbol.
struct OtherBuild {
  const char* symbol;
  std::string_view name;
  int last_minor_version = INT_MAX;
};
constexpr OtherBuild kOtherBuilds[] = {
    {"_Py_DecRefShared", "a free-threaded build of "},
    {"_Py_ForgetReference", "a build with Py_TRACE_REFS of ", 12},
    {"_Py_StatsOn", "a build with Py_STATS of "},
};

}  // namespace

Interpreter::Interpreter() {
  const char* (*get_version)() = global_symbol("Py_GetVersion");
  if (global_symbol("PyPy_GetVersion").address != nullptr) unknown_ = "PyPy";
  if (get_version == nullptr) return;
  const std::string_view description = get_version();
  const std::string_view version = description.substr(0, description.find(' '));
  unknown_ = "Python " + std::string(version);
  const auto* layout = std::ranges::find_if(kPythonLayouts, [&](const PythonLayout& each) {
    return version.starts_with("3." + std::to_string(each.minor_version) + '.');
  });
  if (layout == std::end(kPythonLayouts)) return;
  for (const OtherBuild& build : kOtherBuilds) {
    if (layout->minor_version > build.last_minor_version ||
        global_symbol(build.symbol).address == nullptr)
      continue;
    unknown_.insert(0, build.name);
    return;
  }
  // The layouts change until the first release candidate.
  const bool is_preview = version.find_first_of("ab") != std::string_view::npos;
  code_type_ = to_address(global_symbol("PyCode_Type").address);
  is_initialized_ = global_symbol("Py_IsInitialized");
  this_thread_ = global_symbol("PyGILState_GetThisThreadState");
  if (is_preview || code_type_ == 0 || is_initialized_ == nullptr || this_thread_ == nullptr) {
    return;
  }
  layout_ = layout;
  unknown_.clear();
}

}  // namespace gprof_lite::injector::stacks
