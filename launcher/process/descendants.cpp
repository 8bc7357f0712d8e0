#include "launcher/process/descendants.h"

#include <dirent.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <set>
#include <thread>
#include <utility>

#include "base/proc_file.h"
#include "base/words.h"
#include "trace/settings.h"

namespace gprof_lite::launcher {
namespace {

std::string proc_file(pid_t pid, std::string_view name) {
  return read_proc_file(fmt::format("/proc/{}/{}", pid, name));
}

struct Stat {
  std::string name;
  std::uint64_t start = 0;   // in ticks since boot
  std::uint64_t memory = 0;  // 0 for a kernel thread, or a process that is exiting
};

std::optional<Stat> status_of(pid_t pid) {
  constexpr std::size_t kStartField = 19;  // counted from the one after the name
  const std::string line = proc_file(pid, "stat");
  const std::size_t open = line.find('(');
  const std::size_t close = line.rfind(')');
  if (close == std::string::npos || open > close) return std::nullopt;
  const std::vector<std::string> fields = split_words(line.substr(close + 1));
  const auto number = [&fields](std::size_t index) {
    return index < fields.size() ? parse_number<std::uint64_t>(fields[index]).value_or(0) : 0;
  };
  return Stat{line.substr(open + 1, close - open - 1), number(kStartField),
              number(kStartField + 1)};
}

std::vector<std::pair<pid_t, ino_t>> all_processes() {
  std::vector<std::pair<pid_t, ino_t>> processes;
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir("/proc"), closedir);
  while (const dirent* entry = folder ? readdir(folder.get()) : nullptr) {
    if (auto pid = parse_number<pid_t>(entry->d_name)) processes.emplace_back(*pid, entry->d_ino);
  }
  std::ranges::sort(processes);
  return processes;
}

// In the middle of an exec, a process has no environment for a moment.
std::string environment_of(pid_t pid) {
  constexpr int kAttempts = 20;
  std::string text = proc_file(pid, "environ");
  for (int attempt = 0; text.empty() && attempt < kAttempts; ++attempt) {
    if (access(fmt::format("/proc/{}/environ", pid).c_str(), R_OK) != 0 ||
        status_of(pid).value_or(Stat{}).memory == 0)
      break;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    text = proc_file(pid, "environ");
  }
  return text;
}

}  // namespace

Descendants::Descendants() : preexisting_(all_processes()) {}

std::vector<LiveProcess> Descendants::alive(const std::string& socket) const {
  const std::string variable = fmt::format("{}={}{}", trace::kSocketVariable, socket, '\0');
  const std::uint64_t our_start = status_of(getpid()).value_or(Stat{}).start;
  std::vector<LiveProcess> found;
  // A daemon's parent can fork and exit between the listing of /proc and the read of its files.
  constexpr int kMaxListings = 4;
  std::set<pid_t> seen;
  bool any_exited = true;
  for (int listing = 0; listing < kMaxListings && std::exchange(any_exited, false); ++listing) {
    for (const auto& process : all_processes()) {
      const pid_t pid = process.first;
      if (std::ranges::binary_search(preexisting_, process) || !seen.insert(pid).second) continue;
      // Reading the environment of a process that hangs in the kernel can hang too, so processes
      // older than us are skipped.
      const std::optional<Stat> status = status_of(pid);
      if (status && status->start < our_start) continue;
      const std::string environment = status ? environment_of(pid) : "";
      any_exited = any_exited || environment.empty();
      if (status && environment.find(variable) != std::string::npos)
        found.push_back({pid, status->name});
    }
  }
  return found;
}

}  // namespace gprof_lite::launcher
