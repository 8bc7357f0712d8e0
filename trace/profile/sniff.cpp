#include "trace/profile/sniff.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <filesystem>
#include <string_view>
#include <system_error>

#include "base/io.h"
#include "trace/profile/error.h"
#include "trace/profile/file_format.h"
#include "trace/profile/sqlite.h"

namespace gprof_lite::trace::profile {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kSqliteMagic = "SQLite format 3\0"sv;
constexpr std::size_t kSqliteHeaderBytes = 100;

struct Signature {
  std::string_view start;
  const char* message;
};

constexpr Signature kSignatures[] = {
    {"\x1f\x8b", "it is compressed with gzip. Unpack it first with gunzip."},
    {"PK\x03\x04", "it is a zip archive. Unpack it first with unzip."},
    {"\xfd\x37zXZ", "it is compressed with xz. Unpack it first with unxz."},
    {"\x28\xb5\x2f\xfd", "it is compressed with zstd. Unpack it first with unzstd."},
    {"BZh", "it is compressed with bzip2. Unpack it first with bunzip2."},
    {"NVIDIA Tegra Profiler Report", "it is an Nsight Systems report. Open it with nsys stats."},
    {"NVR\0"sv, "it is an Nsight Compute report. Open it with ncu --import."},
    {"version https://git-lfs",
     "it is a Git LFS pointer, not the profile itself. Fetch that with git lfs pull."},
    {"\177ELF", "it is a program, not a profile. To profile it, leave out -i."},
    {"\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0"sv,
     "it starts with zeros, as a profile does that was never finished. Profile the program again."},
};

// For reports whose first bytes differ between releases.
constexpr Signature kExtensions[] = {
    {".nsys-rep", "it is an Nsight Systems report. Open it with nsys stats."},
    {".qdrep", "it is an Nsight Systems report. Open it with nsys stats."},
    {".qdstrm", "it is an Nsight Systems stream. Convert it with nsys import."},
    {".ncu-rep", "it is an Nsight Compute report. Open it with ncu --import."},
    {".nsight-cuprof-report", "it is an Nsight Compute report. Open it with ncu --import."},
};

[[noreturn]] void fail_to_open(int error) {
  if (error == ENOENT) throw ProfileError("there is no such file.");
  if (error == EACCES) {
    throw ProfileError("permission denied. Check the modes of the file and of its folders.");
  }
  throw ProfileError(error_text(error) + ".");
}

void check_regular(const struct stat& status) {
  if (S_ISDIR(status.st_mode)) throw ProfileError("it is a folder. Name a profile in it.");
  if (S_ISREG(status.st_mode)) return;
  throw ProfileError(
      std::string(S_ISFIFO(status.st_mode) ? "it is a pipe" : "it is a device or a socket") +
      ", and a profile is not read from start to end. Save it to a file first.");
}

// O_NONBLOCK, in case a FIFO has taken the file's place since stat.
Descriptor open_without_waiting(const std::string& path) {
  return Descriptor(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
}

std::string head_of(const Descriptor& file) {
  std::string head(512, '\0');
  const ssize_t got = pread(file.get(), head.data(), head.size(), 0);
  if (got < 0) fail_to_open(errno);
  head.resize(static_cast<std::size_t>(got));
  return head;
}

bool is_text(std::string_view head) {
  return std::ranges::none_of(head, [](unsigned char byte) {
    return byte < ' ' && "\t\n\r\x1b"sv.find(static_cast<char>(byte)) == std::string_view::npos;
  });
}

std::string describe_other(std::string_view path, std::string_view head) {
  for (const auto& [start, message] : kSignatures) {
    if (head.starts_with(start)) return message;
  }
  for (const auto& [extension, message] : kExtensions) {
    if (path.ends_with(extension)) return message;
  }
  std::string what = "it is not an SQLite database, as a profile is.";
  if (head.size() > 262 && head.substr(257, 5) == "ustar") {
    return "it is a tar archive. Unpack it first with tar -xf.";
  }
  if (is_text(head)) {
    if (head.starts_with('{')) {
      what = "it is JSON, such as a report from --json, not a profile.";
    } else if (head.starts_with("==") || head.find("\n==") != std::string_view::npos) {
      what = "it is a text log of nvprof or gprof-lite, not a profile.";
    } else {
      what = "it is text, not a profile.";
    }
  }
  return what + " Save one with -o FILE.";
}

[[noreturn]] void fail_as_truncated(std::uint64_t bytes, const std::string& of) {
  throw ProfileError("it is truncated: it has " + std::to_string(bytes) + of +
                     " bytes. Copy it again, or profile the program again.");
}

// The offsets are those of "The Database Header" in SQLite's file format.
Pages find_pages(int fd, std::string_view head, std::uint64_t bytes) {
  if (head.size() < kSqliteHeaderBytes) fail_as_truncated(bytes, "");
  std::uint64_t page_bytes = read_big_endian<2>(&head[16]);
  if (page_bytes == 1) page_bytes = 65536;
  if (page_bytes < 512 || !std::has_single_bit(page_bytes)) fail_as_corrupt("a bad page size");
  std::uint64_t pages = read_big_endian<4>(&head[28]);
  const bool count_is_current = pages != 0 && head.substr(24, 4) == head.substr(92, 4);
  if (!count_is_current) pages = (bytes + page_bytes - 1) / page_bytes;
  if (bytes < pages * page_bytes) {
    fail_as_truncated(bytes, " of " + std::to_string(pages * page_bytes));
  }
  const std::uint64_t usable_bytes = page_bytes - read_big_endian<1>(&head[20]);
  if (usable_bytes < 480) fail_as_corrupt("a bad page size");
  return {fd, static_cast<std::uint32_t>(page_bytes), static_cast<std::uint32_t>(usable_bytes),
          pages};
}

// Applying either kind of journal would change the file, and ignoring it would misread the file.
void check_no_journal(const std::string& path) {
  std::error_code error;
  const std::string real = std::filesystem::canonical(path, error).string();
  if (error) return;  // it has no name, so nothing is beside it
  for (const char* suffix : {"-journal", "-wal"}) {
    const std::string journal = real + suffix;
    if (!std::filesystem::is_regular_file(journal, error)) continue;
    const Descriptor file = open_without_waiting(journal);
    // SQLite invalidates a journal by emptying it or by zeroing its header.
    if (file && head_of(file).c_str()[0] == '\0') continue;
    throw ProfileError(std::string("the ") + suffix +
                       " file beside it holds unfinished changes. Close the program that is "
                       "writing it, or settle them with: sqlite3 FILE 'PRAGMA quick_check'.");
  }
}

}  // namespace

DatabaseFile open_database_file(const std::string& path) {
  // stat comes before open, because opening a device can have side effects.
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) fail_to_open(errno);
  check_regular(status);
  Descriptor file = open_without_waiting(path);
  if (!file || fstat(file.get(), &status) != 0) fail_to_open(errno);
  check_regular(status);

  const std::string head = head_of(file);
  if (head.empty()) {
    throw ProfileError("it is empty. The run that was to write it may have been killed.");
  }
  if (!head.starts_with(kSqliteMagic) && !kSqliteMagic.starts_with(head)) {
    throw ProfileError(describe_other(path, head));
  }
  check_no_journal(path);
  const Pages pages = find_pages(file.get(), head, static_cast<std::uint64_t>(status.st_size));
  return {std::move(file), pages};
}

}  // namespace gprof_lite::trace::profile
