// Reading and writing whole buffers, and temporary files.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "base/descriptor.h"

namespace gprof_lite {

// Takes output in pieces, so that a long report is never all in memory.
using Write = std::function<void(std::string_view)>;

// The message for an errno value.
std::string error_text(int error);

// Each returns false, with errno set, unless all the bytes were transferred.
bool write_all(int fd, std::string_view bytes);
bool read_all_at(int fd, std::span<std::byte> bytes, std::uint64_t offset);
bool write_all_at(int fd, std::span<const std::byte> bytes, std::uint64_t offset);

// $TMPDIR if that is writable, else /tmp.
std::string temporary_folder();
// A file there that has no name, and so cannot be left behind. On failure errno is set.
Descriptor make_unnamed_file();

}  // namespace gprof_lite
