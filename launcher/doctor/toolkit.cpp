#include <unistd.h>

#include <filesystem>
#include <sstream>
#include <vector>

#include "base/environment.h"
#include "base/words.h"
#include "launcher/doctor/facts.h"
#include "launcher/doctor/subprocess.h"
#include "launcher/failure.h"
#include "launcher/process/paths.h"
#include "trace/gpu_support.h"

namespace gprof_lite::launcher::doctor {
namespace {

std::optional<Toolkit> find_outside_path() {
  std::vector<std::filesystem::path> homes;
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) {
    const std::string home = environment_variable(variable).value_or("");
    if (home.starts_with('/')) homes.emplace_back(home);
  }
  for (const char* home : {"usr/local/cuda", "opt/cuda"})
    homes.push_back(std::filesystem::path(trace::system_root()) / home);
  for (const std::filesystem::path& home : homes) {
    if (const auto nvcc = home / "bin/nvcc"; access(nvcc.c_str(), X_OK) == 0) {
      return Toolkit{.nvcc = nvcc};
    }
  }
  return std::nullopt;
}

std::optional<Toolkit> find_nvcc() {
  try {
    return Toolkit{.nvcc = find_program("nvcc"), .on_path = true};
  } catch (const Failure&) {
    return find_outside_path();
  }
}

// From "Cuda compilation tools, release 12.8, V12.8.93".
int parse_version(const std::string& text) {
  constexpr std::string_view kKey = ", release ";
  const std::size_t start = text.find(kKey);
  if (start == std::string::npos) return 0;
  std::istringstream rest(text.substr(start + kKey.size()));
  short major = 0;
  short minor = 0;
  char dot = 0;
  return rest >> major >> dot >> minor && dot == '.' ? (major * 1000) + (minor * 10) : 0;
}

// From "sm_75 sm_80".
std::set<int> parse_architectures(const std::string& text) {
  std::set<int> architectures;
  for (const std::string& word : split_words(text)) {
    if (int number = 0; word.starts_with("sm_") && std::istringstream(word.substr(3)) >> number) {
      architectures.insert(number);
    }
  }
  return architectures;
}

}  // namespace

std::optional<Toolkit> inspect_toolkit(std::chrono::seconds timeout) {
  std::optional<Toolkit> toolkit = find_nvcc();
  if (!toolkit) return toolkit;
  const auto ask = [&nvcc = toolkit->nvcc, timeout](const char* option) {
    return capture({.path = nvcc, .arguments = {nvcc, option}}, timeout);
  };
  const CommandResult version = ask("--version");
  if (!version.succeeded()) {
    const std::string output = last_other_line(version.err);
    toolkit->failure = describe_exit(version, timeout) + (output.empty() ? "" : ": " + output);
    return toolkit;
  }
  toolkit->cuda_version = parse_version(version.out);
  if (toolkit->cuda_version == 0) {
    toolkit->failure = "printed no release number";
  } else if (const CommandResult list = ask("--list-gpu-code"); list.succeeded()) {
    toolkit->architectures = parse_architectures(list.out);
  }
  return toolkit;
}

}  // namespace gprof_lite::launcher::doctor
