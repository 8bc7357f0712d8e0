#include "launcher/stacks/symbols.h"

#include <algorithm>
#include <utility>

#include "launcher/stacks/unwinder.h"

namespace gprof_lite::launcher::stacks {

bool Symbols::set_binaries(std::vector<Binary> binaries) {
  const auto identity = [](const Binary& binary) {
    return std::tie(binary.module.start, binary.module.end, binary.path);
  };
  std::ranges::sort(binaries, {}, [](const Binary& binary) { return binary.module.start; });
  std::vector<std::unique_ptr<Binary>> kept;
  auto old = binaries_.begin();
  std::size_t still_loaded = 0;
  for (Binary& binary : binaries) {
    if (!kept.empty() && binary.module.start < kept.back()->module.end) continue;
    while (old != binaries_.end() && (*old)->module.start < binary.module.start) ++old;
    // One that has been deleted since stays as it was read.
    if (old != binaries_.end() && identity(**old) == identity(binary) &&
        (binary.module.file_bytes == 0 ||
         binary.module.file_modified == (*old)->module.file_modified)) {
      kept.push_back(std::move(*old++));
      ++still_loaded;
    } else {
      kept.push_back(std::make_unique<Binary>(std::move(binary)));
    }
  }
  const bool any_gone = still_loaded < binaries_.size();
  binaries_ = std::move(kept);
  report_binaries();
  return any_gone;
}

Binary* Symbols::binary_at(std::uint64_t address) {
  const auto found = std::ranges::upper_bound(binaries_, address, {},
                                              [](const auto& each) { return each->module.end; });
  return found != binaries_.end() && (*found)->module.start <= address ? found->get() : nullptr;
}

}  // namespace gprof_lite::launcher::stacks

#ifdef GPROF_LITE_LIBDW
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/descriptor.h"
#include "launcher/stacks/debug_info.h"

namespace gprof_lite::launcher::stacks {
namespace {

// Only the very file that the process loaded will do. It is mapped, and holds no descriptor.
int find_elf(Dwfl_Module* /*module*/, void** given, const char* /*name*/, Dwarf_Addr /*base*/,
             char** path, Elf** elf) {
  Binary& binary = *static_cast<Binary*>(*given);
  const auto is_same = [&binary](const struct stat& status) {
    return S_ISREG(status.st_mode) && std::cmp_equal(status.st_size, binary.module.file_bytes) &&
           nanoseconds_of(status.st_mtim) == binary.module.file_modified;
  };
  if (struct stat status{}; stat(binary.path.c_str(), &status) == 0 && is_same(status)) {
    const Descriptor file(open(binary.path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    if (file && fstat(file.get(), &status) == 0 && is_same(status))
      *elf = elf_begin(file.get(), ELF_C_READ_MMAP_PRIVATE, nullptr);
    if (*elf != nullptr) elf_cntl(*elf, ELF_C_FDREAD);
  }
  binary.is_unreadable = *elf == nullptr;
  if (*elf != nullptr) *path = strdup(binary.path.c_str());
  errno = 0;
  return -1;
}

// A system library's debug information takes long to read, for frames that nobody asks about.
int find_debug_file(Dwfl_Module* module, void** given, const char* name, Dwarf_Addr base,
                    const char* path, const char* link, GElf_Word checksum, char** found) {
  if (static_cast<const Binary*>(*given)->is_installed) return -1;
  return dwfl_standard_find_debuginfo(module, given, name, base, path, link, checksum, found);
}

constexpr Dwfl_Callbacks kCallbacks{.find_elf = find_elf, .find_debuginfo = find_debug_file};

std::string_view section_named(Binary& binary, std::string_view wanted) {
  Dwarf_Addr bias = 0;
  Elf* elf = dwfl_module_getelf(binary.handle, &bias);
  std::size_t names = 0;
  if (elf == nullptr || elf_getshdrstrndx(elf, &names) != 0) return {};
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
    GElf_Shdr header{};
    const char* name = gelf_getshdr(section, &header) != nullptr
                           ? elf_strptr(elf, names, header.sh_name)
                           : nullptr;
    const Elf_Data* data =
        name != nullptr && name == wanted ? elf_rawdata(section, nullptr) : nullptr;
    if (data != nullptr && data->d_buf != nullptr)
      return {static_cast<const char*>(data->d_buf), data->d_size};
  }
  return {};
}

// libdw would search all of them for each address.
const std::vector<Binary::Symbol>& symbols_of(Binary& binary) {
  if (binary.symbols) return *binary.symbols;
  std::vector<Binary::Symbol>& symbols = binary.symbols.emplace();
  const int count = dwfl_module_getsymtab(binary.handle);
  for (int index = 1; index < count; ++index) {
    GElf_Sym symbol{};
    GElf_Addr start = 0;
    const char* name =
        dwfl_module_getsym_info(binary.handle, index, &symbol, &start, nullptr, nullptr, nullptr);
    if (name != nullptr && symbol.st_size != 0 && GELF_ST_TYPE(symbol.st_info) == STT_FUNC)
      symbols.push_back({start, start + symbol.st_size, name});
  }
  // Of a function's aliases the last is found, so that is the one that programs call.
  std::ranges::sort(symbols, [](const Binary::Symbol& left, const Binary::Symbol& right) {
    if (left.start != right.start) return left.start < right.start;
    return std::strspn(left.name, "_") > std::strspn(right.name, "_");
  });
  binary.is_stripped = section_named(binary, ".symtab").empty();
  return symbols;
}

}  // namespace

bool Symbols::is_supported() { return true; }

Symbols::Symbols() : session_(dwfl_begin(&kCallbacks)), unwinder_(std::make_unique<Unwinder>()) {
  if (session_ == nullptr) throw std::bad_alloc();
}

Symbols::~Symbols() { dwfl_end(session_); }

// libdw keeps what it has read of a module that is reported again under the same name.
void Symbols::report_binaries() {
  dwfl_report_begin(session_);
  for (const auto& binary : binaries_) {
    const std::string name = fmt::format("{} {}", binary->path, binary->module.file_modified);
    binary->handle =
        dwfl_report_module(session_, name.c_str(), binary->module.start, binary->module.end);
    void** own_data = nullptr;
    if (dwfl_module_info(binary->handle, &own_data, nullptr, nullptr, nullptr, nullptr, nullptr,
                         nullptr) != nullptr) {
      *own_data = binary.get();
    }
  }
  dwfl_report_end(session_, nullptr, nullptr);
}

std::vector<CodeLocation> Symbols::locate(Binary& binary, std::uint64_t address) {
  std::vector<CodeLocation> found;
  if (!binary.is_installed) found = locate_by_debug_info(binary, address);
  if (found.empty()) found.emplace_back();
  const std::vector<Binary::Symbol>& symbols = symbols_of(binary);
  const auto after = std::ranges::upper_bound(symbols, address, {}, &Binary::Symbol::start);
  if (after == symbols.begin() || address >= std::prev(after)->end) return found;
  // The debug information has no mangled name for a static function or a lambda.
  const std::string_view symbol = std::prev(after)->name;
  if (found[0].symbol.empty() || symbol.starts_with("_Z"))
    found[0].symbol = symbol.substr(0, symbol.find_first_of("@."));
  return found;
}

std::uint64_t Symbols::address_in_file(Binary& binary, std::uint64_t address) {
  Dwarf_Addr bias = 0;
  return address -
         (dwfl_module_getelf(binary.handle, &bias) != nullptr ? bias : binary.module.start);
}

const Operators& Symbols::operators_of(Binary& binary) {
  if (!binary.operators) binary.operators.emplace(section_named(binary, ".rodata"));
  return *binary.operators;
}

Symbols::Unwound Symbols::unwind(const trace::RawSample& sample, bool up_to_interpreter) {
  return unwinder_->unwind(*this, sample, up_to_interpreter);
}

}  // namespace gprof_lite::launcher::stacks
#else
namespace gprof_lite::launcher::stacks {

bool Symbols::is_supported() { return false; }
Symbols::Symbols() = default;
Symbols::~Symbols() = default;
void Symbols::report_binaries() {}
std::vector<CodeLocation> Symbols::locate(Binary&, std::uint64_t) { return {{}}; }
std::uint64_t Symbols::address_in_file(Binary& binary, std::uint64_t address) {
  return address - binary.module.start;
}
const Operators& Symbols::operators_of(Binary& binary) { return binary.operators.emplace(""); }
Symbols::Unwound Symbols::unwind(const trace::RawSample& sample, bool) {
  return {{sample.program_counter}};
}

}  // namespace gprof_lite::launcher::stacks
#endif
