#include "injector/collectors/stacks/interpreter.h"

#include <algorithm>
#include <string_view>

#include "injector/driver.h"

namespace gprof_lite::injector::stacks {
namespace {

Symbol global_symbol(const char* name) { return {dlsym(RTLD_DEFAULT, name)}; }

// Each of these builds has other layouts, and is the only one to export its symbol.
constexpr std::pair<const char*, std::string_view> kOtherBuilds[] = {
    {"_Py_DecRefShared", "a free-threaded build of "},
    {"_Py_ForgetReference", "a build with Py_TRACE_REFS of "},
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
  for (const auto& [symbol, build] : kOtherBuilds) {
    if (global_symbol(symbol).address == nullptr) continue;
    unknown_.insert(0, build);
    return;
  }
  const auto* layout = std::ranges::find_if(kPythonLayouts, [&](const PythonLayout& each) {
    return version.starts_with("3." + std::to_string(each.minor_version) + '.');
  });
  // The layouts change until the first release candidate.
  const bool is_preview = version.find_first_of("ab") != std::string_view::npos;
  code_type_ = to_address(global_symbol("PyCode_Type").address);
  is_initialized_ = global_symbol("Py_IsInitialized");
  this_thread_ = global_symbol("PyGILState_GetThisThreadState");
  if (layout == std::end(kPythonLayouts) || is_preview || code_type_ == 0 ||
      is_initialized_ == nullptr || this_thread_ == nullptr) {
    return;
  }
  layout_ = layout;
  unknown_.clear();
}

}  // namespace gprof_lite::injector::stacks
