#include "launcher/process/paths.h"

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <optional>

#include "base/environment.h"
#include "base/io.h"
#include "base/words.h"
#include "launcher/failure.h"

namespace gprof_lite::launcher {
namespace {

namespace fs = std::filesystem;

std::optional<std::string> why_not_runnable(const std::string& path) {
  if (std::error_code unknown; fs::is_directory(path, unknown)) return "it is a folder.";
  if (faccessat(AT_FDCWD, path.c_str(), X_OK, AT_EACCESS) == 0) return std::nullopt;
  if (path.ends_with(".py")) return fmt::format("it is not executable. Try python {}", path);
  if (path.ends_with(".cu")) return "it is source code. Compile it with nvcc first.";
  return "it is not executable. If it is a program, run chmod +x on it.";
}

Failure cannot_run(const std::string& path, const std::string& reason) {
  return {Status::not_executable, fmt::format("cannot run {}: {}", path, reason)};
}

std::string search_path(const std::string& word) {
  std::optional<Failure> first_failure;
  for (const std::string& folder :
       split(environment_variable("PATH").value_or("/bin:/usr/bin"), ":")) {
    std::string path = (folder.empty() ? "." : folder) + '/' + word;
    if (std::error_code unknown; !fs::is_regular_file(path, unknown)) continue;
    const std::optional<std::string> reason = why_not_runnable(path);
    if (!reason) return path;
    if (!first_failure) first_failure = cannot_run(path, *reason);
  }
  if (first_failure) throw Failure(*first_failure);
  const std::string here = word.ends_with(".py") ? "python " + word : "./" + word;
  throw Failure(Status::not_found,
                fmt::format("application not found: no \"{}\" on PATH.{}", word,
                            path_exists(word) ? " For the one in this folder, write " + here : ""));
}

}  // namespace

std::string find_program(const std::string& word) {
  if (word.find('/') == std::string::npos) return search_path(word);
  if (!path_exists(word)) {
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
    const std::string path = path_exists(word) ? word : find_program(word);
    // Some mounts mark every file executable, so the mode is no guide.
    std::string start(4, '\0');
    if (fs::is_regular_file(path, unknown)) std::ifstream(path).read(start.data(), 4);
    return start == "\177ELF" || start.starts_with("#!");
  } catch (const Failure&) {
    return false;
  }
}

bool path_exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

std::string real_path(const std::string& path) {
  std::error_code error;
  const fs::path real = fs::canonical(path, error);
  return error ? path : real.string();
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
  // A wheel's libraries are in libexec, since "pip install --target" leaves out lib. uv may link to
  // the program in its cache, where the wheel is only unpacked.
  std::string path;
  for (const char* folder : {"libexec/gprof-lite", "data/libexec/gprof-lite", "lib"}) {
    path = prefix / folder / name;
    if (path_exists(path)) break;
  }
  if (access(path.c_str(), R_OK) != 0) throw system_failure("read the injection library " + path);
  return path;
}

}  // namespace gprof_lite::launcher
