#ifdef GPROF_LITE_LIBDW
#include "launcher/stacks/debug_info.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>

#include <algorithm>
#include <filesystem>

namespace gprof_lite::launcher::stacks {
namespace {

// A damaged file may nest its entries without end.
constexpr int kMaxNesting = 512;

void for_each_child(Dwarf_Die& parent, const auto& visit) {
  Dwarf_Die child;
  for (int result = dwarf_child(&parent, &child); result == 0;
       result = dwarf_siblingof(&child, &child))
    visit(child);
}

void for_each_range(Dwarf_Die& entry, const auto& visit) {
  Dwarf_Addr base = 0;
  Dwarf_Addr start = 0;
  Dwarf_Addr end = 0;
  for (ptrdiff_t at = 0; (at = dwarf_ranges(&entry, at, &base, &start, &end)) > 0;) {
    if (start != 0) visit(start, end);  // the linker gives 0 to the copies that it discards
  }
}

// Functions may be defined inside namespaces, classes, Fortran's modules and other functions.
void list_functions(Dwarf_Die& parent, std::vector<Binary::Function>& functions, int depth = 0) {
  if (depth == kMaxNesting) return;
  for_each_child(parent, [&](Dwarf_Die& child) {
    const int tag = dwarf_tag(&child);
    if (tag == DW_TAG_subprogram) {
      for_each_range(child, [&](Dwarf_Addr start, Dwarf_Addr end) {
        functions.push_back({start, end, dwarf_dieoffset(&child)});
      });
    }
    if (tag != DW_TAG_inlined_subroutine) list_functions(child, functions, depth + 1);
  });
}

const Binary::Function* function_in(const std::vector<Binary::Function>& functions,
                                    Dwarf_Addr address) {
  const auto after = std::ranges::upper_bound(functions, address, {}, &Binary::Function::start);
  return after != functions.begin() && address < std::prev(after)->end ? &*std::prev(after)
                                                                       : nullptr;
}

// Clang writes no index of the units' addresses, and a large program has too many to read them all.
bool find_function(Dwarf* dwarf, Binary& binary, Dwarf_Addr address, Dwarf_Die& found) {
  if (binary.units.empty()) {
    Dwarf_Die unit;
    for (Dwarf_CU* at = nullptr;
         dwarf_get_units(dwarf, at, &at, nullptr, nullptr, &unit, nullptr) == 0;) {
      for_each_range(unit, [&](Dwarf_Addr start, Dwarf_Addr end) {
        binary.units.push_back({start, end, dwarf_dieoffset(&unit)});
      });
    }
    std::ranges::sort(binary.units, {}, &Binary::Function::start);
  }
  const Binary::Function* unit = function_in(binary.units, address);
  if (unit == nullptr || dwarf_offdie(dwarf, unit->entry, &found) == nullptr) return false;
  const auto [functions, is_new] = binary.functions.try_emplace(unit->entry);
  if (is_new) {
    list_functions(found, functions->second);
    std::ranges::sort(functions->second, {}, &Binary::Function::start);
  }
  // With split DWARF only the unit is there, and it has the lines.
  const Binary::Function* function = function_in(functions->second, address);
  return function == nullptr || dwarf_offdie(dwarf, function->entry, &found) != nullptr;
}

std::vector<Dwarf_Die> with_inlined(Dwarf_Die scope, Dwarf_Addr address) {
  std::vector<Dwarf_Die> chain{scope};
  for (int depth = 0, found = 1; found != 0 && depth < kMaxNesting; ++depth) {
    found = 0;
    Dwarf_Die parent = scope;
    for_each_child(parent, [&](Dwarf_Die& child) {
      const int tag = dwarf_tag(&child);
      if (found != 0 || tag == DW_TAG_subprogram || dwarf_haspc(&child, address) != 1) return;
      found = 1;
      scope = child;
      if (tag == DW_TAG_inlined_subroutine) chain.push_back(child);
    });
  }
  return chain;
}

std::string_view text_of(Dwarf_Die& entry, unsigned name) {
  Dwarf_Attribute attribute;
  const char* text = dwarf_formstring(dwarf_attr_integrate(&entry, name, &attribute));
  return text != nullptr ? text : "";
}

Dwarf_Word number_of(Dwarf_Die& entry, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  dwarf_formudata(dwarf_attr(&entry, name, &attribute), &number);
  return number;
}

std::string symbol_of(Dwarf_Die& function) {
  if (dwarf_tag(&function) != DW_TAG_subprogram &&
      dwarf_tag(&function) != DW_TAG_inlined_subroutine)
    return {};
  const std::string_view mangled = text_of(function, DW_AT_linkage_name);
  return std::string(mangled.starts_with("_Z") ? mangled : text_of(function, DW_AT_name));
}

}  // namespace

std::vector<CodeLocation> locate_by_debug_info(Binary& binary, std::uint64_t address) {
  Dwarf_Addr bias = 0;
  Dwarf* dwarf = dwfl_module_getdwarf(binary.handle, &bias);
  Dwarf_Die function;
  Dwarf_Die unit;
  if (dwarf == nullptr || !find_function(dwarf, binary, address - bias, function) ||
      dwarf_diecu(&function, &unit, nullptr, nullptr) == nullptr) {
    return {};
  }
  const auto full_path = [&unit](const char* file) {
    if (file == nullptr) return std::string();
    return (std::filesystem::path(text_of(unit, DW_AT_comp_dir)) / file)
        .lexically_normal()
        .string();
  };
  Dwarf_Files* files = nullptr;
  dwarf_getsrcfiles(&unit, &files, nullptr);
  std::vector<CodeLocation> locations;
  for (Dwarf_Die& each : with_inlined(function, address - bias)) {
    // An inlined function says where its caller called it.
    if (!locations.empty()) {
      locations.back().file =
          full_path(dwarf_filesrc(files, number_of(each, DW_AT_call_file), nullptr, nullptr));
      locations.back().line = static_cast<std::uint32_t>(number_of(each, DW_AT_call_line));
    }
    locations.push_back({symbol_of(each)});
  }
  int number = 0;
  if (Dwarf_Line* line = dwarf_getsrc_die(&unit, address - bias);
      dwarf_lineno(line, &number) == 0) {
    locations.back().file = full_path(dwarf_linesrc(line, nullptr, nullptr));
    locations.back().line = static_cast<std::uint32_t>(number);
  }
  return locations;
}

}  // namespace gprof_lite::launcher::stacks
#endif
