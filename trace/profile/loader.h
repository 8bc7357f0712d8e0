// Reads a profile's tables into events, checked and in order.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "trace/profile/catalog.h"
#include "trace/profile/findings.h"
#include "trace/profile/launch_index.h"
#include "trace/profile/rows.h"
#include "trace/profile/sorted_rows.h"
#include "trace/profile/string_reader.h"

namespace gprof_lite::trace::profile {

// An event whose text is still in the file.
template <class Event>
struct WithText {
  Event event;
  StringId text;
};

// Names are NameIds of the StringReader. Rows with a time are sorted by it, and the others are as
// they were recorded.
struct Contents {
  Scratch scratch;
  Findings findings;

  ProcessStart start{};
  std::optional<Job> job;
  std::optional<DriverReady> ready;
  std::map<std::uint32_t, Device> devices;
  SortedRows<Context> contexts{scratch};
  SortedRows<Stream> streams{scratch};
  SortedRows<WithText<ObjectName>> object_names{scratch};
  SortedRows<ApiName> api_names{scratch};
  SortedRows<ApiMuted> muted{scratch};

  SortedRows<Window> windows{scratch};
  SortedRows<Copy> copies{scratch};
  SortedRows<Memset> memsets{scratch};
  SortedRows<PeerCopy> peer_copies{scratch};
  SortedRows<DetailedKernel> kernels{scratch};  // the serialised ones first
  SortedRows<ApiCall> calls{scratch};           // the driver's first
  SortedRows<WithText<Marker>> markers{scratch};
  SortedRows<UnifiedMemory> unified_memory{scratch};
  SortedRows<Allocation> allocations{scratch};

  std::map<std::uint32_t, Counter> counters;
  SortedRows<CounterValue> counter_values{scratch};
  SortedRows<Uncounted> uncounted{scratch};
  SortedRows<FailedCall> failed_calls{scratch};
  SortedRows<WithText<Problem>> problems{scratch};
  std::set<StateKind> states;
  std::optional<ProcessEnd> end;
  std::optional<RunEnd> run_end;

  LaunchIndex launches{scratch};
};

void load(const Catalog& catalog, StringReader& strings, Quota& quota, Contents& contents);

}  // namespace gprof_lite::trace::profile
