#include "launcher/process/program_path.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <optional>
#include <sstream>

#include "base/io.h"
#include "launcher/failure.h"

namespace gprof_lite::launcher {
namespace {

namespace fs = std::filesystem;

bool exists(const std::string& path) { return faccessat(AT_FDCWD, path.c_str(), F_OK, 0) == 0; }

std::optional<std::string> why_not_runnable(const std::string& path) {
  if (std::error_code unknown; fs::is_directory(path, unknown)) return "it is a folder.";
  if (faccessat(AT_FDCWD, path.c_str(), X_OK, AT_EACCESS) == 0) return std::nullopt;
  if (path.ends_with(".py")) return fmt::format("it is not executable. Try python {}", path);
  if (path.ends_with(".cu")) return "it is source code. Compile it with nvcc first.";
  return "it is not executable. If it is a program, chmod +x makes it so.";
}

Failure cannot_run(const std::string& path, const std::string& reason) {
  return {Status::not_executable, fmt::format("cannot run {}: {}", path, reason)};
}

std::string search_path(const std::string& word) {
  const char* variable = std::getenv("PATH");
  std::istringstream folders(std::string(variable != nullptr ? variable : "/bin:/usr/bin") + ':');
  std::optional<Failure> refusal;
  for (std::string folder; std::getline(folders, folder, ':');) {
    std::string path = (folder.empty() ? "." : folder) + '/' + word;
    if (std::error_code unknown; !fs::is_regular_file(path, unknown)) continue;
    const std::optional<std::string> reason = why_not_runnable(path);
    if (!reason) return path;
    if (!refusal) refusal = cannot_run(path, *reason);
  }
  if (refusal) throw Failure(*refusal);
  const std::string here = word.ends_with(".py") ? "python " + word : "./" + word;
  throw Failure(Status::not_found,
                fmt::format("application not found: no \"{}\" on PATH.{}", word,
                            exists(word) ? " For the one in this folder, write " + here : ""));
}

}  // namespace

std::string find_program(const std::string& word) {
  if (word.find('/') == std::string::npos) return search_path(word);
  if (!exists(word)) {
    const int error = errno;
    if (error == EACCES) throw cannot_run(word, error_text(error) + '.');
    throw Failure(Status::not_found,
                  fmt::format("application not found: {}: {}.", word, error_text(error)));
  }
  if (const auto reason = why_not_runnable(word)) throw cannot_run(word, *reason);
  return word;
}

bool is_program(const std::string& word) {
  std::error_code unknown;
  try {
    const std::string path = exists(word) ? word : find_program(word);
    // Some mounts mark every file executable, so that says nothing.
    std::string start(4, '\0');
    if (fs::is_regular_file(path, unknown)) std::ifstream(path).read(start.data(), 4);
    return start == "\177ELF" || start.starts_with("#!");
  } catch (const Failure&) {
    return false;
  }
}

bool same_path(const std::string& left, const std::string& right) {
  std::error_code unknown;
  const fs::path resolved = fs::weakly_canonical(fs::absolute(left, unknown), unknown);
  return fs::equivalent(left, right, unknown) ||
         (!resolved.empty() &&
          resolved == fs::weakly_canonical(fs::absolute(right, unknown), unknown));
}

std::string find_library(std::string_view name) {
  const fs::path prefix = fs::read_symlink("/proc/self/exe").parent_path().parent_path();
  // A wheel's are in libexec, since "pip install --target" leaves out lib. uv may link to the
  // program in its cache, where the wheel is only unpacked.
  std::string path;
  for (const char* folder : {"libexec/gprof-lite", "data/libexec/gprof-lite", "lib"}) {
    path = prefix / folder / name;
    if (exists(path)) break;
  }
  if (access(path.c_str(), R_OK) != 0) throw system_failure("read the injection library " + path);
  return path;
}

}  // namespace gprof_lite::launcher
