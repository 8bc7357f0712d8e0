// nvprof's tables of counters, METRIC and EVENT.
#pragma once

#include <cstdint>
#include <map>
#include <string_view>

#include "trace/profile/inserter.h"
#include "trace/profile/loader.h"

namespace gprof_lite::trace::profile {

// Saves a copy of the counters that nvprof knows, so that it prints them.
class NvprofCounterWriter {
 public:
  explicit NvprofCounterWriter(DatabaseBuilder& database);

  // Any name may turn out to be a counter's.
  void note_name(NameId id, std::string_view text);
  void add(const Counter& counter) { known_[counter.id] = counter; }
  void add(const CounterValue& value);

 private:
  Inserter metrics_;
  Inserter events_;
  std::map<std::pair<CounterKind, NameId>, std::uint32_t> nvprof_ids_;
  std::map<std::uint32_t, Counter> known_;
};

// The kernels must be loaded already.
void load_nvprof_counters(const DatabaseSchema& schema, StringReader& strings, Contents& contents);

}  // namespace gprof_lite::trace::profile
