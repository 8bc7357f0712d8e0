// Where each version of CPython keeps what a stack needs, in bytes from the start of its structure.
// The offsets are those of the standard 64-bit build, from its headers. A version's patch releases
// do not change them.
#pragma once

#include <cstdint>

namespace gprof_lite::injector::stacks {

struct PythonLayout {
  int minor_version;
  struct {
    std::uint16_t handle;  // thread_id
    std::uint16_t frame;   // in 3.11 and 3.12, cframe
    std::int16_t cframe;   // _PyCFrame's current_frame, or -1
  } thread;
  struct {
    std::uint16_t caller;       // f_back or previous
    std::uint16_t code;         // f_code or f_executable
    std::uint16_t instruction;  // f_lasti, prev_instr or instr_ptr
    std::uint16_t owner;        // 0 where every frame is of Python code
    std::uint16_t bytes;        // that hold all of these
  } frame;
  struct {
    std::uint16_t file;
    std::uint16_t name;  // co_qualname, where it exists
    std::uint16_t first_line;
    std::uint16_t line_table;
    std::uint16_t instructions;  // co_code_adaptive, or 0
    std::uint16_t version;       // co_version, which no other code object has had; or 0
  } code;
  struct {
    std::uint16_t ascii;  // the characters of a compact string, if they are all ASCII
    std::uint16_t other;
  } string;
};

inline constexpr PythonLayout kPythonLayouts[] = {
    {9, {176, 24, -1}, {24, 32, 104, 0, 108}, {104, 112, 40, 120, 0, 0}, {48, 72}},
    {10, {176, 24, -1}, {24, 32, 96, 0, 100}, {104, 112, 40, 120, 0, 0}, {48, 72}},
    {11, {152, 56, 8}, {48, 32, 56, 0, 64}, {112, 128, 72, 136, 184, 0}, {48, 72}},
    {12, {136, 56, 0}, {8, 0, 56, 70, 71}, {112, 128, 68, 136, 192, 92}, {40, 56}},
    {13, {152, 72, -1}, {8, 0, 56, 70, 71}, {112, 128, 68, 136, 200, 92}, {40, 56}},
    {14, {152, 72, -1}, {8, 0, 56, 74, 75}, {112, 128, 68, 136, 208, 92}, {40, 56}},
};

// These are the same in all of them.
namespace python_object {
inline constexpr std::uint16_t kType = 8;
inline constexpr std::uint16_t kLength = 16;  // of a string or of bytes
inline constexpr std::uint16_t kBytes = 32;
inline constexpr std::uint16_t kStringState = 32;
inline constexpr std::uint8_t kCompact = 0x20;  // in that state, whose bits 2 to 4 are the width
inline constexpr std::uint8_t kAscii = 0x40;
inline constexpr std::uint8_t kFirstInternalOwner =
    3;  // from this on, a frame is the interpreter's
inline constexpr std::uint16_t kMaxFrameBytes = 112;
}  // namespace python_object

}  // namespace gprof_lite::injector::stacks
