// PyTorch's CUDA allocator reports each block to its own profiler, through two functions of another
// library. We put ours in their places in its table of imports. Their symbols spell out their
// parameters, so a release that changes those is left alone.

#include <sys/mman.h>

#include <span>

#include "injector/collectors/memory/frameworks.h"
#include "injector/collectors/stacks/modules.h"

namespace gprof_lite::injector::memory {
namespace {

using stacks::Address;
using stacks::to_address;
using stacks::to_pointer;

constexpr const char* kUsageSymbol = "_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE";
constexpr const char* kRefusalSymbol = "_ZN3c1027reportOutOfMemoryToProfilerElmmNS_6DeviceE";

struct TorchDevice {
  std::int8_t type;
  std::uint8_t index;
};

struct Torch {
  BlockLog* log;
  void (*report_usage)(void*, std::int64_t, std::size_t, std::size_t, TorchDevice);
  void (*report_refusal)(std::int64_t, std::size_t, std::size_t, TorchDevice);
  // By device. The allocator holds that device's lock while it reports.
  std::array<std::size_t, UINT8_MAX + 1> allocated;
} torch;

// A free has a negative size.
void on_usage(void* address, std::int64_t size, std::size_t allocated, std::size_t reserved,
              TorchDevice device) {
  torch.log->add_tensor(
      {.address = to_address(address),
       .bytes = static_cast<std::uint64_t>(std::abs(size)),
       .device = device.index,
       .change = size < 0 ? trace::BlockChange::freed : trace::BlockChange::allocated,
       .allocator = trace::Allocator::pytorch});
  torch.allocated[device.index] += static_cast<std::size_t>(size);
  if (torch.allocated[device.index] != allocated)
    torch.log->report_limit("PyTorch counts tensors that it did not report");
  torch.report_usage(address, size, allocated, reserved, device);
}

void on_refusal(std::int64_t size, std::size_t allocated, std::size_t reserved,
                TorchDevice device) {
  torch.log->add_tensor({.bytes = static_cast<std::uint64_t>(size),
                         .device = device.index,
                         .change = trace::BlockChange::refused,
                         .allocator = trace::Allocator::pytorch});
  torch.report_refusal(size, allocated, reserved, device);
}

class Imports {
 public:
  explicit Imports(const dl_phdr_info& module) : base_(module.dlpi_addr) {
    for (const auto& segment : std::span(module.dlpi_phdr, module.dlpi_phnum)) {
      const Address start = base_ + segment.p_vaddr;
      if (segment.p_type == PT_DYNAMIC) dynamic_ = static_cast<ElfW(Dyn)*>(to_pointer(start));
      if (segment.p_type == PT_GNU_RELRO)
        read_only_ = {page_of(start), page_of(start + segment.p_memsz)};
    }
  }

  // Where the library keeps the address of that function, or null.
  [[nodiscard]] void** find(std::string_view name) const {
    const auto* symbols = static_cast<const ElfW(Sym)*>(to_pointer(entry(DT_SYMTAB)));
    const auto* names = static_cast<const char*>(to_pointer(entry(DT_STRTAB)));
    for (const auto& [table, size] : {std::pair(DT_JMPREL, DT_PLTRELSZ), {DT_RELA, DT_RELASZ}}) {
      for (const auto& import : std::span(static_cast<const ElfW(Rela)*>(to_pointer(entry(table))),
                                          entry(size) / sizeof(ElfW(Rela)))) {
        if (names + symbols[ELF64_R_SYM(import.r_info)].st_name == name)
          return static_cast<void**>(to_pointer(base_ + import.r_offset));
      }
    }
    return nullptr;
  }

  void replace(void** slot, auto* function) const {
    void* page = to_pointer(page_of(to_address(static_cast<void*>(slot))));
    const bool is_protected = read_only_.contains(to_address(page));
    if (is_protected && mprotect(page, 1, PROT_READ | PROT_WRITE) != 0) return;
    __atomic_store_n(slot, reinterpret_cast<void*>(function), __ATOMIC_RELEASE);
    if (is_protected) mprotect(page, 1, PROT_READ);
  }

 private:
  static Address page_of(Address address) { return address & -static_cast<Address>(getpagesize()); }

  // glibc has relocated those that are addresses.
  [[nodiscard]] Address entry(ElfW(Sxword) tag) const {
    for (const ElfW(Dyn)* each = dynamic_; each->d_tag != DT_NULL; ++each) {
      if (each->d_tag == tag) return each->d_un.d_ptr;
    }
    return 0;
  }

  Address base_;
  const ElfW(Dyn) * dynamic_ = nullptr;
  stacks::Modules::Range read_only_;
};

}  // namespace

bool attach_to_pytorch(BlockLog& log) {
  const std::optional<dl_phdr_info> module = stacks::find_module("/libc10_cuda.so");
  if (!module) return false;
  void* library = dlopen(module->dlpi_name, RTLD_LAZY | RTLD_NOLOAD);
  if (library == nullptr) return false;
  torch = {&log, Symbol{dlsym(library, kUsageSymbol)}, Symbol{dlsym(library, kRefusalSymbol)}};
  const Imports imports(*module);
  void** usage = imports.find(kUsageSymbol);
  void** refusal = imports.find(kRefusalSymbol);
  if (usage != nullptr && refusal != nullptr && torch.report_usage != nullptr &&
      torch.report_refusal != nullptr) {
    imports.replace(usage, on_usage);
    imports.replace(refusal, on_refusal);
  }
  return true;
}

}  // namespace gprof_lite::injector::memory
