// What the files of a process's program and libraries say about its addresses, through libdw. A
// build without libdw knows only each address's file and offset.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "launcher/stacks/operators.h"
#include "trace/events.h"

struct Dwfl;         // NOLINT(readability-identifier-naming): libdw's
struct Dwfl_Module;  // NOLINT(readability-identifier-naming)

namespace gprof_lite::launcher::stacks {

// A function, which may have been inlined, and the line in it. What is unknown is empty.
struct CodeLocation {
  std::string symbol;  // mangled, where it has such a name
  std::string file;
  std::uint32_t line = 0;
};

struct Binary {
  struct Symbol {
    std::uint64_t start;
    std::uint64_t end;
    const char* name;
  };
  struct Function {
    std::uint64_t start;
    std::uint64_t end;
    std::uint64_t entry;  // the offset of its entry in the debug information
  };

  trace::Module module;
  std::string path;
  bool is_installed = false;
  // The rest is filled in as it is needed.
  bool is_unreadable = false;
  bool is_stripped = true;
  Dwfl_Module* handle = nullptr;
  std::optional<std::vector<Symbol>> symbols;  // these three by start
  std::vector<Function> units;
  std::map<std::uint64_t, std::vector<Function>> functions;  // for each unit's entry
  std::optional<Operators> operators;
};

class Symbols {
 public:
  static bool is_supported();

  Symbols();
  Symbols(const Symbols&) = delete;
  Symbols& operator=(const Symbols&) = delete;
  ~Symbols();

  // Takes the whole list. Returns whether any binary has gone.
  bool set_binaries(std::vector<Binary> binaries);
  // Null for an address in none, as in code that was compiled at run time.
  Binary* binary_at(std::uint64_t address);

  // The outermost first; at least one.
  static std::vector<CodeLocation> locate(Binary& binary, std::uint64_t address);
  static std::uint64_t address_in_file(Binary& binary, std::uint64_t address);
  static const Operators& operators_of(Binary& binary);

  struct Unwound {
    // From the innermost on. Each is inside the instruction that its frame was at.
    std::vector<std::uint64_t> addresses;
    bool is_whole = false;
  };
  // With `up_to_interpreter`, its frames and their callers are left out.
  Unwound unwind(const trace::RawSample& sample, bool up_to_interpreter);

 private:
  struct Unwinder;

  void report_binaries();

  Dwfl* session_ = nullptr;
  std::unique_ptr<Unwinder> unwinder_;
  std::vector<std::unique_ptr<Binary>> binaries_;  // by address
};

}  // namespace gprof_lite::launcher::stacks
