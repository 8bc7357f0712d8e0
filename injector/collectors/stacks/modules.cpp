#include "injector/collectors/stacks/modules.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "base/clock.h"

namespace gprof_lite::injector::stacks {
namespace {

// Calls visit(module) until that returns false. The loader's lock is held, so it must not throw.
template <class Visit>
void for_each_module(Visit visit) {
  const auto call = [](dl_phdr_info* module, std::size_t /*size*/, void* given) {
    return (*static_cast<Visit*>(given))(*module) ? 0 : 1;
  };
  dl_iterate_phdr(call, &visit);
}

Modules::Range range_in_memory(const dl_phdr_info& module) {
  Modules::Range range{UINTPTR_MAX, 0};
  for (const auto& segment : std::span(module.dlpi_phdr, module.dlpi_phnum)) {
    if (segment.p_type != PT_LOAD) continue;
    range.start = std::min(range.start, module.dlpi_addr + (segment.p_vaddr & -segment.p_align));
    range.end = std::max(range.end, module.dlpi_addr + segment.p_vaddr + segment.p_memsz);
  }
  return range;
}

}  // namespace

std::optional<dl_phdr_info> find_module(std::string_view part) {
  std::optional<dl_phdr_info> found;
  for_each_module([&](const dl_phdr_info& module) {
    if (std::string_view(module.dlpi_name).find(part) != std::string_view::npos) found = module;
    return !found;
  });
  return found;
}

std::uint64_t Modules::loads_and_unloads() {
  std::uint64_t count = 0;
  for_each_module([&count](const dl_phdr_info& module) {
    count = module.dlpi_adds + module.dlpi_subs;
    return false;
  });
  return count;
}

std::uint64_t Modules::unloads() {
  std::uint64_t count = 0;
  for_each_module([&count](const dl_phdr_info& module) {
    count = module.dlpi_subs;
    return false;
  });
  return count;
}

Modules::Range Modules::range_of(Address address) {
  for (const Loaded& module : list_loaded()) {
    if (module.range.contains(address)) return module.range;
  }
  return {};
}

void Modules::update() {
  Digest unused;
  update({}, unused);
}

void Modules::update(std::span<const Address> addresses, Digest& contents) {
  // The loader's lock is not taken under ours, since its holder may be about to call CUDA.
  const std::uint64_t changes = loads_and_unloads();
  std::unique_lock lock(mutex_);
  if (changes > changes_) {
    lock.unlock();
    std::vector<Loaded> modules = list_loaded();
    find_files(modules);
    lock.lock();
    if (changes > changes_) {
      changes_ = changes;
      loaded_ = modules;
      has_torch_ = std::ranges::any_of(
          modules, [](const Loaded& each) { return each.path.ends_with("/libtorch_cpu.so"); });
      stacks_.send_first([this, modules = std::move(modules)](EventQueue& events) {
        for (const Loaded& each : modules) {
          events.add_essential(
              trace::Module{each.range.start, each.range.end, each.file_bytes, each.file_modified,
                            events.intern_unless_empty(each.path),
                            each.range.contains(in_interpreter_), &each == &modules.back()});
        }
      });
    }
  }
  for (const Address address : addresses) {
    const auto module = std::ranges::upper_bound(loaded_, address, {},
                                                 [](const Loaded& each) { return each.range.end; });
    contents.add(address);
    if (module != loaded_.end()) contents.add(module->path).add(module->file_modified);
  }
}

std::vector<Modules::Loaded> Modules::list_loaded() {
  std::vector<Loaded> modules;
  for (std::size_t count = 1; count > modules.size();) {
    modules.clear();
    modules.reserve(2 * count);
    count = 0;
    for_each_module([&](const dl_phdr_info& module) {
      if (++count <= modules.capacity()) modules.push_back({range_in_memory(module)});
      return true;
    });
  }
  std::ranges::sort(modules, {}, [](const Loaded& module) { return module.range.start; });
  return modules;
}

// The loader's names may be relative to a folder that the program has left. The kernel's are not,
// and end in " (deleted)" once the file is gone or has been replaced.
void Modules::find_files(std::vector<Loaded>& modules) {
  constexpr std::string_view kDeleted = " (deleted)";
  const std::string maps = read_own_proc_file("/proc/self/maps");
  auto module = modules.begin();
  for (std::string_view rest = maps; !rest.empty() && module != modules.end();) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(rest.size(), line.size() + 1));
    Address start = 0;
    std::from_chars(line.data(), line.data() + line.size(), start, 16);
    while (module != modules.end() && module->range.end <= start) ++module;
    const std::size_t path = line.find_first_of("/[");
    if (module == modules.end() || !module->range.contains(start) || path == line.npos) continue;
    module->path = line.substr(path);
    if (struct stat file{}; line.ends_with(kDeleted)) {
      module->path.resize(module->path.size() - kDeleted.size());
    } else if (stat(module->path.c_str(), &file) == 0) {
      module->file_bytes = static_cast<std::uint64_t>(file.st_size);
      module->file_modified = nanoseconds_of(file.st_mtim);
    }
    ++module;
  }
}

std::string read_own_proc_file(const std::string& path) {
  const long file = syscall(SYS_openat, AT_FDCWD, path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return {};
  std::string text;
  std::array<char, 2048> block{};
  for (long size = 0; (size = syscall(SYS_read, file, block.data(), block.size())) > 0;)
    text.append(block.data(), static_cast<std::size_t>(size));
  syscall(SYS_close, file);
  return text;
}

}  // namespace gprof_lite::injector::stacks
