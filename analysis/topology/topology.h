// How the GPUs are connected: to each other by NVLink, and to the host by PCIe.
#pragma once

#include <cstdint>
#include <string_view>
#include <utility>

#include "trace/events.h"

namespace gprof_lite::analysis::topology {

inline constexpr std::string_view kNvLinks = "nvlink_topology";
inline constexpr std::string_view kPci = "pci_topology";

// What a link can carry, by nvprof's names and in its order.
inline constexpr std::pair<std::uint32_t, std::string_view> kAccessKinds[] = {
    {trace::NvLink::kHostAccess, "Sysmem Access"},
    {trace::NvLink::kHostAtomics, "Sysmem Atomic Access"},
    {trace::NvLink::kPeerAccess, "Peer Access"},
    {trace::NvLink::kPeerAtomics, "Peer Atomic Access"},
};

}  // namespace gprof_lite::analysis::topology
