#include "launcher/process/environment.h"

#include <unistd.h>

#include <filesystem>

#include "base/environment.h"
#include "launcher/process/paths.h"
#include "trace/endings.h"
#include "trace/identity.h"
#include "trace/unreachable.h"

namespace gprof_lite::launcher {
namespace {

constexpr const char* kPreload = "libgprof-lite-preload.so";

// Our entry goes last, so that the user's own entries keep their precedence.
void append(const char* name, const std::string& entry, Variables& variables) {
  const std::string old = environment_variable(name).value_or("");
  variables.emplace_back(name, old.empty() ? entry : old + ':' + entry);
}

void add_preload(Variables& variables) {
  const std::filesystem::path library = find_library(kPreload);
  const std::string folder = library.parent_path();
  // LD_PRELOAD cannot quote a space, a colon or a dollar; LD_LIBRARY_PATH allows only the space.
  if (folder.find_first_of(" :$") == std::string::npos) {
    append("LD_PRELOAD", library, variables);
  } else if (folder.find_first_of(":;$") == std::string::npos) {
    append("LD_LIBRARY_PATH", folder, variables);
    append("LD_PRELOAD", kPreload, variables);
  } else {
    return;
  }
  // For a program whose __asan_default_options overrides the preload library's.
  append("ASAN_OPTIONS", trace::kAsanOptions, variables);
}

}  // namespace

Variables profiling_variables(const Options& options, const std::string& socket,
                              const std::string& unreachable, std::uint64_t opens_at) {
  const std::string injector = find_library("libgprof-lite-injector.so");
  trace::Settings settings = options.tracing;
  settings.opens_at = opens_at;
  settings.owner = geteuid();
  Variables variables{{"CUDA_INJECTION64_PATH", injector},
                      {trace::kSocketVariable, socket},
                      {trace::unreachable::kVariable, unreachable},
                      {trace::kHostVariable, trace::host_name()},
                      {trace::kSettingsVariable, to_text(settings)}};
  if (settings.counters) {
    variables.emplace_back(trace::counters::kRequestVariable, to_text(options.counters.request()));
  }
  if (!environment_variable(trace::kProtonVariable))
    variables.emplace_back(trace::kProtonVariable, "1");
  if (options.async_allocator) {
    variables.insert(variables.end(), {{"XLA_PYTHON_CLIENT_ALLOCATOR", "cuda_async"},
                                       {"XLA_PYTHON_CLIENT_PREALLOCATE", "false"},
                                       {"TF_GPU_ALLOCATOR", "cuda_malloc_async"}});
  }
  if (options.nvtx) variables.emplace_back("NVTX_INJECTION64_PATH", injector);
  if (options.preload) add_preload(variables);
  return variables;
}

}  // namespace gprof_lite::launcher
