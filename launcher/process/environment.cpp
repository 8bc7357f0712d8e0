#include "launcher/process/environment.h"

#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "launcher/process/program_path.h"
#include "trace/endings.h"
#include "trace/identity.h"

namespace gprof_lite::launcher {
namespace {

constexpr const char* kPreload = "libgprof-lite-preload.so";

// Ours comes last, so that the user's own entries mean what they did.
void append(const char* name, const std::string& entry, Variables& variables) {
  const char* old = std::getenv(name);
  variables.emplace_back(name, old != nullptr && *old != '\0' ? old + (':' + entry) : entry);
}

void add_preload(Variables& variables) {
  const std::filesystem::path library = find_library(kPreload);
  const std::string folder = library.parent_path();
  // LD_PRELOAD cannot quote a space, a colon or a dollar, and LD_LIBRARY_PATH takes only the first.
  if (folder.find_first_of(" :$") == std::string::npos) {
    append("LD_PRELOAD", library, variables);
  } else if (folder.find_first_of(":;$") == std::string::npos) {
    append("LD_LIBRARY_PATH", folder, variables);
    append("LD_PRELOAD", kPreload, variables);
  } else {
    return;
  }
  // For a program whose own defaults take the place of the library's.
  append("ASAN_OPTIONS", trace::kAsanOptions, variables);
}

}  // namespace

Variables profiling_variables(const Options& options, const std::string& socket,
                              std::uint64_t opens_at) {
  const std::string injector = find_library("libgprof-lite-injector.so");
  trace::Settings settings = options.tracing;
  settings.opens_at = opens_at;
  settings.owner = geteuid();
  Variables variables{{"CUDA_INJECTION64_PATH", injector},
                      {trace::kSocketVariable, socket},
                      {trace::kHostVariable, trace::host_name()},
                      {trace::kSettingsVariable, to_text(settings)}};
  if (settings.counters) {
    variables.emplace_back(trace::counters::kRequestVariable, to_text(options.counters.request()));
  }
  if (options.nvtx) variables.emplace_back("NVTX_INJECTION64_PATH", injector);
  if (options.preload) add_preload(variables);
  return variables;
}

}  // namespace gprof_lite::launcher
