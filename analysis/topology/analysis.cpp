#include "analysis/analysis.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstring>

#include "analysis/names.h"
#include "analysis/sections/section_of.h"
#include "analysis/topology/topology.h"

namespace gprof_lite::analysis::topology {
namespace {

constexpr std::size_t kMaxRecords = 4096;
// CUPTI overwrote the start of a PCIe record's UUID in some releases.
constexpr std::size_t kUnreliableUuidBytes = 4;

struct LinkRow {
  std::string from;
  std::string from_ports;
  std::string to;
  std::string to_ports;
  std::uint64_t bytes_per_second;
  std::uint64_t links;
  std::string access;
};

constexpr Column<LinkRow> kLinkColumns[] = {
    {"from", "From", Unit::text, &LinkRow::from, Merge::key},
    {"from_ports", "From ports", Unit::text, &LinkRow::from_ports, Merge::key},
    {"to", "To", Unit::text, &LinkRow::to, Merge::key},
    {"to_ports", "To ports", Unit::text, &LinkRow::to_ports},
    {"bytes_per_second", "Bandwidth", Unit::bytes_per_second,
     +[](const LinkRow& row) { return count_or_null(row.bytes_per_second); }},
    {"links", "Links", Unit::count, &LinkRow::links},
    {"access", "Access", Unit::text, &LinkRow::access},
};
constexpr SectionInfo kLinkInfo{.key = kNvLinks,
                                .title = "NVLink topology",
                                .on_request = true,
                                .keeps_all_rows = true,
                                .merges = false};

struct PciRow {
  std::string gpu;
  std::string path;
};

constexpr Column<PciRow> kPciColumns[] = {
    {"gpu", "GPU", Unit::text, &PciRow::gpu, Merge::key},
    {"path", "Path", Unit::text, &PciRow::path},
};
constexpr SectionInfo kPciInfo{.key = kPci,
                               .title = "PCIE topology",
                               .on_request = true,
                               .keeps_all_rows = true,
                               .merges = false};

std::string port_list(const trace::NvLink& link, std::size_t end) {
  if (link.types[end] != trace::LinkEnd::gpu) return "";
  const auto& ports = link.ports[end];
  const auto* last = std::ranges::find(ports, trace::NvLink::kNoPort);
  return fmt::format("{}", fmt::join(ports.begin(), last, ", "));
}

std::string access_list(std::uint32_t flags) {
  std::vector<std::string_view> kinds;
  for (const auto& [bit, name] : kAccessKinds) {
    if ((flags & bit) != 0) kinds.push_back(name);
  }
  return fmt::format("{}", fmt::join(kinds, ", "));
}

class Topology final : public Analysis {
 public:
  explicit Topology(const Request& request) : wanted_(request.sections) {}

  [[nodiscard]] bool takes_kernels_and_calls() const override { return false; }

  using Analysis::add;
  void add(const trace::Device& device) override { devices_[device.id] = device; }
  void add(const trace::NvLink& link) override { keep(link, links_); }
  void add(const trace::PcieDevice& device) override { keep(device, pci_); }
  void add(const trace::Problem& problem) override {
    has_problem_ = has_problem_ || problem.kind == trace::ProblemKind::topology_unavailable;
  }

  void report(const NameTable& names, ProcessReport& process) const override {
    const auto warn = [&](std::string text) {
      process.warnings.push_back({"topology_unavailable", std::move(text), false});
    };
    if (is_cut_) warn(fmt::format("The topology is cut after {} records.", kMaxRecords));
    if (links_.empty() && pci_.empty()) {
      if (!has_problem_ && process.traced)
        warn("The profile has no topology. To save one, give a topology flag together with -o.");
      return;
    }
    if (wanted_.contains(kNvLinks)) process.sections.push_back(link_section(names));
    if (wanted_.contains(kPci)) process.sections.push_back(pci_section());
  }

 private:
  template <class Record>
  void keep(const Record& record, std::vector<Record>& records) {
    is_cut_ = is_cut_ || records.size() == kMaxRecords;
    if (records.size() < kMaxRecords) records.push_back(record);
  }

  // Null if CUDA did not show the process that GPU.
  [[nodiscard]] const trace::Device* find_device(const trace::Uuid& uuid) const {
    for (const auto& [id, device] : devices_) {
      if (std::equal(uuid.begin() + kUnreliableUuidBytes, uuid.end(),
                     device.uuid.begin() + kUnreliableUuidBytes))
        return &device;
    }
    return nullptr;
  }

  // As nvidia-smi -L begins it.
  static std::string hidden_gpu(const trace::Uuid& uuid) {
    const std::string full = gpu_uuid(uuid);
    return full.empty() ? "Another GPU" : full.substr(0, full.find('-', 4));
  }

  [[nodiscard]] std::string end_name(const trace::NvLink& link, std::size_t end,
                                     const NameTable& names) const {
    if (link.types[end] == trace::LinkEnd::other)
      return link.has_switch != 0 ? "NVSwitch" : "Unknown";
    if (link.types[end] == trace::LinkEnd::cpu) return fmt::format("CPU {}", link.ids[end][0]);
    const trace::Device* device = find_device(link.ids[end]);
    return device != nullptr ? fmt::format("{} {}", names.text(device->name), device->id)
                             : hidden_gpu(link.ids[end]);
  }

  [[nodiscard]] std::shared_ptr<Section> link_section(const NameTable& names) const {
    auto section = std::make_shared<SectionOf<LinkRow>>(kLinkInfo, kLinkColumns);
    for (const trace::NvLink& link : links_) {
      section->add({end_name(link, 0, names), port_list(link, 0), end_name(link, 1, names),
                    port_list(link, 1),
                    whole(1000 * static_cast<double>(link.kilobytes_per_second)), link.count,
                    access_list(link.flags)});
    }
    return section;
  }

  // As in nvprof, bridges are numbered as they first appear.
  [[nodiscard]] std::shared_ptr<Section> pci_section() const {
    using Bus = std::pair<std::uint32_t, std::uint16_t>;  // with its domain
    std::map<Bus, std::uint16_t> upstream;
    for (const trace::PcieDevice& bridge : pci_) {
      std::uint16_t secondary = 0;
      std::memcpy(&secondary, bridge.details.data(), sizeof secondary);
      // Buses are numbered away from the host, which also rules out a cycle.
      if (bridge.is_bridge != 0 && bridge.upstream_bus < secondary)
        upstream[{bridge.pci_domain, secondary}] = bridge.upstream_bus;
    }
    auto section = std::make_shared<SectionOf<PciRow>>(kPciInfo, kPciColumns);
    std::map<Bus, std::size_t> numbers;
    for (const trace::PcieDevice& gpu : pci_) {
      if (gpu.is_bridge != 0) continue;
      std::string path;
      for (Bus bus{gpu.pci_domain, gpu.upstream_bus}; upstream.contains(bus);
           bus.second = upstream[bus])
        path += fmt::format("Bridge {} -- ",
                            numbers.try_emplace(bus, numbers.size() + 1).first->second);
      const trace::Device* device = find_device(gpu.details);
      section->add({device != nullptr ? fmt::format("GPU {}", device->id) : hidden_gpu(gpu.details),
                    path + "Host Bridge"});
    }
    return section;
  }

  std::set<std::string_view> wanted_;
  std::map<std::uint32_t, trace::Device> devices_;
  std::vector<trace::NvLink> links_;
  std::vector<trace::PcieDevice> pci_;
  bool is_cut_ = false;
  bool has_problem_ = false;
};

}  // namespace

std::unique_ptr<Analysis> make_analysis(const Request& request) {
  if (!request.sections.contains(kNvLinks) && !request.sections.contains(kPci)) return nullptr;
  return std::make_unique<Topology>(request);
}

}  // namespace gprof_lite::analysis::topology
