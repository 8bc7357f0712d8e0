// Reads a profile's tables into events, checked and in order.
#pragma once

#include <vector>

#include "trace/profile/database_schema.h"
#include "trace/profile/findings.h"
#include "trace/profile/rows.h"
#include "trace/profile/sorted_rows.h"
#include "trace/profile/string_reader.h"

namespace gprof_lite::trace::profile {

// Each event's rows, in the order of replay. Names are NameIds of the StringReader, and texts are
// still in the file.
struct Contents {
  Contents() {
    for_each_event_type([this]<class Event>(EventType<Event> /*type*/) {
      by_tag.emplace_back(scratch, sizeof(RowOf<Event>));
    });
  }

  template <class Event>
  SortedRuns& rows() {
    return by_tag[EventType<Event>::kTag];
  }
  template <class Event>
  void add(std::uint64_t key, const RowOf<Event>& row) {
    rows<Event>().add(key, &row);
  }

  Scratch scratch;
  Findings findings;
  std::vector<SortedRuns> by_tag;
};

void load(const DatabaseSchema& schema, StringReader& strings, Quota& quota, Contents& contents);

}  // namespace gprof_lite::trace::profile
