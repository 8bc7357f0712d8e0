#include "launcher/kernel_lines/line_resolver.h"

#include <cstring>
#include <utility>

#include "trace/wire.h"

namespace gprof_lite::launcher::kernel_lines {
namespace {

using trace::Stall;

// Lines without code are kept too, if they are this near to the next line that has some.
constexpr std::uint32_t kMaxLinesBetween = 8;
// Past this, a kernel's annotated source has only its lines with code.
constexpr std::size_t kMaxLinesWithContext = 500;

}  // namespace

void LineResolver::add(const trace::CubinPart& part) {
  bytes_ += part.text.size();
  if (bytes_ > trace::CubinPart::kMaxBytes) throw trace::WireError("too much GPU code");
  parts_ += part.text;
  if (part.is_last == 0) return;
  std::string image = std::exchange(parts_, {});
  if (modules_.contains(part.crc)) return;
  if (modules_.empty() && !GpuModule::is_supported()) {
    out_.add(trace::Problem{1, "this gprof-lite was built without libdw",
                            trace::ProblemKind::lines_limited});
  }
  Loaded& loaded = modules_.try_emplace(part.crc, std::move(image)).first->second;
  for (const auto& [name, function] : loaded.module.functions()) latest_[name] = &loaded;
}

void LineResolver::on_counted(trace::NameId kernel) {
  if (const auto found = latest_.find(names_.text(kernel)); found != latest_.end())
    describe(*found->second, kernel);
}

const GpuModule::Function* LineResolver::describe(Loaded& loaded, trace::NameId kernel) {
  const auto found = loaded.module.functions().find(names_.text(kernel));
  if (found == loaded.module.functions().end()) return nullptr;
  const GpuModule::Function& function = found->second;
  if (!described_.insert(&function).second) return &function;
  std::map<SourcePlace, std::uint32_t> accesses;
  for (std::size_t index = 0; index < function.code.size(); ++index) {
    if (const SourcePlace place = loaded.module.place_of(function, index); !place.file.empty())
      accesses[place] |= trace::bit_of(function.code.access(index));
  }
  SourcePlace last;
  for (const auto& [place, mask] : accesses) {
    const bool fills = place.file == last.file && place.line - last.line <= kMaxLinesBetween &&
                       accesses.size() <= kMaxLinesWithContext;
    const std::string file(place.file);
    for (std::uint32_t line = fills ? last.line + 1 : place.line; line <= place.line; ++line) {
      const std::string_view source =
          place.is_edited ? "" : sources_.indented_line(file, line, loaded.time);
      out_.add(trace::KernelLine{kernel, names_.add(file), line, names_.add(source),
                                 line == place.line ? mask : 0});
    }
    last = place;
  }
  return &function;
}

void LineResolver::add(const trace::PcSamples& samples) {
  using Entry = trace::PcSamples::Entry;
  if (samples.text.size() % sizeof(Entry) != 0)
    throw trace::WireError("PC samples of the wrong size");
  const auto found = modules_.find(samples.crc);
  const GpuModule::Function* function =
      found != modules_.end() ? describe(found->second, samples.function) : nullptr;
  const MachineCode code = function != nullptr ? function->code : MachineCode();

  using Key = std::tuple<SourcePlace, Stall, trace::Access, std::uint8_t, bool>;
  std::map<Key, std::pair<std::uint64_t, std::uint64_t>> totals;
  for (std::size_t at = 0; at < samples.text.size(); at += sizeof(Entry)) {
    Entry entry{};
    std::memcpy(&entry, &samples.text[at], sizeof entry);
    if (entry.stall > last_of(entry.stall) || entry.count > UINT64_MAX >> 20 ||
        entry.not_issued > UINT64_MAX >> 20)
      throw trace::WireError("a PC sample out of range");
    const std::size_t sampled = entry.offset / MachineCode::kInstructionBytes;
    const bool awaits =
        entry.stall == Stall::long_scoreboard || entry.stall == Stall::short_scoreboard;
    std::vector<std::size_t> causes = code.causes(sampled, entry.stall);
    const bool at_use = awaits && causes.empty();
    if (causes.empty()) causes = {sampled};
    // Equal parts, with nothing lost to rounding.
    const auto part = [&](std::uint64_t whole, std::size_t index) {
      return (whole + index) / causes.size();
    };
    for (std::size_t index = 0; index < causes.size(); ++index) {
      const std::size_t cause = causes[index];
      const SourcePlace place =
          function != nullptr ? found->second.module.place_of(*function, cause) : SourcePlace{};
      const auto access = at_use ? trace::Access::none : code.access(cause);
      auto& [count, not_issued] =
          totals[{place, entry.stall, access, at_use ? 0 : code.width(cause), at_use}];
      count += part(entry.count, index);
      not_issued += part(entry.not_issued, index);
    }
  }
  for (const auto& [key, counts] : totals) {
    const auto& [place, stall, access, bytes, at_use] = key;
    out_.add(trace::LineSamples{counts.first, counts.second, samples.function,
                                names_.add(place.file), place.line, samples.period, stall, access,
                                bytes, at_use});
  }
}

}  // namespace gprof_lite::launcher::kernel_lines
