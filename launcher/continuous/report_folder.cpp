#include "launcher/continuous/report_folder.h"

#include <fnmatch.h>
#include <unistd.h>

#include <array>
#include <ctime>
#include <filesystem>
#include <map>

#include "launcher/cli/name_pattern.h"
#include "launcher/failure.h"
#include "launcher/output/partial_file.h"
#include "trace/identity.h"

namespace gprof_lite::launcher {
namespace {

// One that is being written changes with every sample, so an old one is a killed launcher's.
bool is_prunable(const std::filesystem::directory_entry& file) {
  const auto is_named = [name = file.path().filename()](const std::string& ending) {
    const std::string pattern = "[0-9]???????T??????.???Z-*-@(sampled|trace).nvvp" + ending;
    return fnmatch(pattern.c_str(), name.c_str(), FNM_EXTMATCH) == 0;
  };
  std::error_code gone;
  return is_named("") ||
         (is_named(".partial") && std::filesystem::file_time_type::clock::now() >
                                      file.last_write_time(gone) + std::chrono::hours(1));
}

}  // namespace

ReportFolder::ReportFolder(const ContinuousOptions& options)
    : max_files_(options.rolling_count), max_bytes_(std::uint64_t{options.rolling_mb} << 20) {
  const auto pid = static_cast<std::uint32_t>(getpid());
  path_ = NamePattern(options.rolling_folder.value_or(""), "--rolling").for_pid(pid);
  std::error_code error;
  std::filesystem::create_directories(path_, error);
  if (error) throw system_failure("make the folder " + path_, error.value());
  if (PartialFile(path_ + "/test", pid, PidBefore::last_extension).fd() < 0)
    throw system_failure("write in " + path_);
}

std::string ReportFolder::name_for(trace::Nanoseconds time, std::uint32_t pid, Kind kind) const {
  const auto seconds = static_cast<std::time_t>(time / 1'000'000'000);
  std::tm parts{};
  std::array<char, 32> date{};
  std::strftime(date.data(), date.size(), "%Y%m%dT%H%M%S", gmtime_r(&seconds, &parts));
  return fmt::format("{}/{}.{:03}Z-{}-{}-{}.nvvp", path_, date.data(), time / 1'000'000 % 1000,
                     trace::host_name(), pid, kind == Kind::sampled ? "sampled" : "trace");
}

// Other launchers may be removing the same files, so errors are ignored.
void ReportFolder::prune(const std::string& latest) const {
  namespace fs = std::filesystem;
  std::error_code ignored;
  std::map<std::string, std::uint64_t> sizes;
  std::uint64_t bytes = 0;
  for (fs::directory_iterator file(path_, ignored), end; file != end; file.increment(ignored)) {
    std::error_code gone;
    const std::uint64_t size = file->file_size(gone);
    if (!gone && is_prunable(*file)) bytes += sizes[file->path().filename()] = size;
  }
  std::size_t count = sizes.size();
  for (const auto& [name, size] : sizes) {
    if (count <= max_files_ && bytes <= max_bytes_) break;
    if (name == fs::path(latest).filename()) continue;
    fs::remove(fs::path(path_) / name, ignored);
    --count;
    bytes -= size;
  }
}

}  // namespace gprof_lite::launcher
