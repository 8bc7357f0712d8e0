#pragma once

#include <cstdint>
#include <string_view>

namespace gprof_lite::injector::stacks {

struct FoundLine {
  std::uint32_t line;      // 0 if the instruction has none
  std::size_t bytes_used;  // the rest of the table makes no difference to it
};

// The line of the instruction at this offset in bytes, by a code object's co_lnotab or
// co_linetable. CPython describes the formats in Objects/lnotab_notes.txt and
// InternalDocs/code_objects.md.
FoundLine find_line(int minor_version, std::string_view table, int first_line, std::int64_t offset);

}  // namespace gprof_lite::injector::stacks
