#include "injector/collectors/topology/topology_collector.h"

#include <algorithm>
#include <climits>
#include <cstdio>
#include <cstring>

#include "base/words.h"
#include "injector/nvml.h"

namespace gprof_lite::injector::topology {
namespace {

// The bridges above the GPU, from the nearest. They are its parent folders in sysfs, which a
// container may lack.
std::optional<std::vector<trace::PcieDevice>> bridges_above(const Nvml::Pci& gpu) {
  std::array<char, 64> link{};
  std::snprintf(link.data(), link.size(), "/sys/bus/pci/devices/%04x:%02x:%02x.0/..", gpu.domain,
                gpu.bus, gpu.device);
  std::array<char, PATH_MAX> path{};
  if (realpath(link.data(), path.data()) == nullptr) return {};
  std::vector<trace::PcieDevice> bridges;
  auto below = static_cast<std::uint16_t>(gpu.bus);
  const std::vector<std::string> folders = split(path.data(), "/");
  for (const std::string& folder : folders | std::views::reverse) {
    unsigned domain = 0;
    std::uint16_t bus = 0;
    // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): the kernel names them
    if (std::sscanf(folder.c_str(), "%x:%hx:", &domain, &bus) != 2) break;
    trace::PcieDevice& bridge = bridges.emplace_back(
        trace::PcieDevice{.pci_domain = domain, .upstream_bus = bus, .is_bridge = 1});
    std::memcpy(bridge.details.data(), &below, sizeof below);
    below = bus;
  }
  return bridges;
}

// A link between two GPUs is reported from the end with the lower UUID.
std::vector<trace::NvLink> links_of(const Nvml& nvml, Nvml::Device gpu) {
  const trace::Uuid uuid = nvml.uuid_of(gpu);
  std::vector<trace::NvLink> links;
  for (const Nvml::Link& port : nvml.active_links(gpu)) {
    const Nvml::Device peer =
        port.end == trace::LinkEnd::gpu ? nvml.find_device(port.bus_id) : nullptr;
    const trace::Uuid other = nvml.uuid_of(peer);
    if (peer != nullptr && other < uuid) continue;
    auto link = std::ranges::find_if(links, [&](const trace::NvLink& each) {
      return each.types[1] == port.end && each.ids[1] == other;
    });
    if (link == links.end()) {
      link = links.insert(link, {.ids = {uuid, other},
                                 .flags = port.flags,
                                 .version = port.version,
                                 .types = {trace::LinkEnd::gpu, port.end},
                                 .has_switch = port.is_switch});
      for (trace::NvLink::Ports& ports : link->ports) ports.fill(trace::NvLink::kNoPort);
      std::size_t count = 0;
      for (const Nvml::Link& back : nvml.active_links(peer)) {
        if (nvml.find_device(back.bus_id) == gpu && count < link->ports[1].size())
          link->ports[1][count++] = back.port;
      }
    }
    if (link->count < link->ports[0].size()) link->ports[0][link->count] = port.port;
    ++link->count;
    link->kilobytes_per_second += std::uint64_t{2000} * port.megabytes_per_second;
  }
  return links;
}

}  // namespace

void TopologyCollector::start() {
  const auto report = [this](const std::string& cause) {
    sender_.report(trace::ProblemKind::topology_unavailable, 1, cause);
  };
  const Nvml nvml;
  if (!nvml.failure().empty()) return report(nvml.failure());
  for (const Nvml::Device gpu : nvml.devices()) {
    for (const trace::NvLink& link : links_of(nvml, gpu)) sender_.post_event(link);
    const std::optional<Nvml::Pci> pci = nvml.pci_of(gpu);
    const auto bridges = pci ? bridges_above(*pci) : std::nullopt;
    if (!pci || !bridges) {
      report(pci ? std::string("/sys/bus/pci does not list the GPU at ") + pci->bus_id.data()
                 : "NVML does not give a GPU's PCI address");
      continue;
    }
    sender_.post_event(trace::PcieDevice{.details = nvml.uuid_of(gpu),
                                         .pci_domain = pci->domain,
                                         .upstream_bus = static_cast<std::uint16_t>(pci->bus)});
    for (const trace::PcieDevice& bridge : *bridges) sender_.post_event(bridge);
  }
}

}  // namespace gprof_lite::injector::topology
