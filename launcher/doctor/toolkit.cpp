#include "launcher/doctor/toolkit.h"

#include <unistd.h>

#include <cstdlib>
#include <sstream>
#include <vector>

#include "launcher/doctor/findings.h"
#include "launcher/doctor/subprocess.h"
#include "launcher/doctor/system.h"
#include "launcher/failure.h"
#include "launcher/process/program_path.h"

namespace gprof_lite::launcher::doctor {
namespace {

std::optional<Toolkit> find_beyond_path() {
  std::vector<std::filesystem::path> homes;
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) {
    if (const char* home = std::getenv(variable); home != nullptr && *home == '/') {
      homes.emplace_back(home);
    }
  }
  for (const char* home : {"usr/local/cuda", "opt/cuda"}) homes.push_back(system_root() / home);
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
    return find_beyond_path();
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
  std::istringstream words(text);
  for (std::string word; words >> word;) {
    if (int number = 0; word.starts_with("sm_") && std::istringstream(word.substr(3)) >> number) {
      architectures.insert(number);
    }
  }
  return architectures;
}

}  // namespace

std::optional<Toolkit> inspect_toolkit(std::chrono::seconds patience) {
  std::optional<Toolkit> toolkit = find_nvcc();
  if (!toolkit) return toolkit;
  const auto ask = [&nvcc = toolkit->nvcc, patience](const char* option) {
    return capture({.path = nvcc, .arguments = {nvcc, option}}, patience);
  };
  const Captured version = ask("--version");
  if (!version.succeeded()) {
    const std::string said = last_other_line(version.err);
    toolkit->failure = describe_ending(version, patience) + (said.empty() ? "" : ": " + said);
    return toolkit;
  }
  toolkit->cuda_version = parse_version(version.out);
  if (toolkit->cuda_version == 0) {
    toolkit->failure = "names no release";
  } else if (const Captured list = ask("--list-gpu-code"); list.succeeded()) {
    toolkit->architectures = parse_architectures(list.out);
  }
  return toolkit;
}

}  // namespace gprof_lite::launcher::doctor
