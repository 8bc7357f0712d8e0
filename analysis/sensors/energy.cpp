#include "analysis/sensors/energy.h"

#include <fmt/format.h>

#include "analysis/sections/section_of.h"
#include "analysis/steps/steady.h"

namespace gprof_lite::analysis::sensors {
namespace {

struct EnergyRow {
  std::string gpu;
  std::uint64_t device;
  Consumption total;
  std::optional<double> step_joules;

  // Processes that share a GPU have each measured all of it, so their figures are not added.
  void merge(const EnergyRow& other) {
    if (std::tie(other.total.time, other.total.joules) <= std::tie(total.time, total.joules))
      return;
    device = other.device;
    total = other.total;
    step_joules = other.step_joules;
  }
};

SectionCell source_of(const EnergyRow& row) {
  if (!row.total.joules) return {"too short"};
  return {row.total.is_estimate ? "estimate" : "counter"};
}

SectionCell step_millijoules(const EnergyRow& row) {
  return row.step_joules ? SectionCell{*row.step_joules * 1000} : SectionCell{};
}

constexpr Column<EnergyRow> kEnergyColumns[] = {
    {"gpu", "GPU", Unit::text, &EnergyRow::gpu, Merge::key},
    {"device", "ID", Unit::count, &EnergyRow::device, Merge::none, 4},
    {"measured_ns", "Measured", Unit::time,
     +[](const EnergyRow& row) { return SectionCell{row.total.time}; }},
    {"joules", "Energy (J)", Unit::ratio,
     +[](const EnergyRow& row) { return number_or_null(row.total.joules); }},
    {"mean_watts", "Power (W)", Unit::ratio,
     +[](const EnergyRow& row) { return number_or_null(row.total.watts()); }},
    {"step_joules", "", Unit::ratio,
     +[](const EnergyRow& row) { return number_or_null(row.step_joules); }},
    {"", "Step (mJ)", Unit::ratio, step_millijoules},
    {"source", "Source", Unit::text, source_of},
};

constexpr SectionInfo kEnergyInfo{
    .key = kEnergy,
    .title = "Energy",
    .note = "This is the whole GPU's energy in the measured time, other processes included.",
    .on_request = true,  // so that a merge can leave out each process's
    .is_named = true,
    .keeps_all_rows = true};

// Device numbers differ among processes, so a merge goes by the UUID.
std::string gpu_name(const ProcessReport& process, std::uint32_t device,
                     std::span<const std::uint8_t, 16> uuid) {
  const std::string name = gpu_uuid(uuid);
  return name.empty() ? fmt::format("{}:{}", process.host, device) : name;
}

std::shared_ptr<const Section> energy_section(const ProcessReport& process, const EnergyMeter& run,
                                              const EnergyMeter& loop) {
  auto section = std::make_shared<SectionOf<EnergyRow>>(kEnergyInfo, kEnergyColumns);
  std::map<std::uint32_t, Consumption> in_steps = loop.totals();
  for (const auto& [device, total] : run.totals()) {
    EnergyRow row{gpu_name(process, device, total.uuid), device, total};
    // One step is usually far shorter than the time between readings.
    if (const std::optional<double> watts = in_steps[device].watts()) {
      const trace::Nanoseconds mean_step = process.steps->per_step(process.steps->total);
      row.step_joules = *watts * static_cast<double>(mean_step) / 1e9;
    }
    section->add(std::move(row));
  }
  return section;
}

}  // namespace

void add_energy(const EnergyMeter& meter, ProcessReport& process) {
  if (!meter.totals().empty()) process.sections.push_back(energy_section(process, meter, {}));
}

void add_step_energy(ProcessReport& process) {
  const auto section = std::ranges::find(process.sections, kEnergy,
                                         [](const auto& each) { return each->info().key; });
  if (section == process.sections.end() || process.loop() == nullptr) return;
  EnergyMeter run;
  process.events->replay_only(trace::kEventSet<trace::Window, trace::Energy, trace::Environment>,
                              run);
  EnergyMeter loop;
  if (!process.is_steady) steps::only_steady(process.events, *process.steps)->replay(loop);
  *section = energy_section(process, run, process.is_steady ? run : loop);
}

}  // namespace gprof_lite::analysis::sensors
