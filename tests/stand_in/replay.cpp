#include "replay.h"

#include <fstream>
#include <map>
#include <sstream>
#include <stdexcept>
#include <vector>

namespace stand_in {
namespace {

using Record = std::vector<std::byte>;

struct Callback {
  CUpti_ApiCallbackSite site;
  Function function;
  std::uint32_t correlation;
  std::uint64_t time;
  std::uint32_t result;
  bool makes_node;  // of a graph, just after it
};

struct Recording {
  std::vector<Callback> callbacks;
  std::multimap<std::uint32_t, Record> records;  // by correlation id, which is 0 for some kinds
};

template <class Layout>
Layout& as(Record& record) {
  return *reinterpret_cast<Layout*>(record.data());
}

void read_record(std::istream& words, Recording& recording) {
  std::string hex;
  std::string name;
  std::getline(words >> hex >> std::ws, name);
  Record record;
  for (std::size_t at = 0; at + 1 < hex.size(); at += 2) {
    record.push_back(static_cast<std::byte>(std::stoul(hex.substr(at, 2), nullptr, 16)));
  }
  std::uint32_t correlation = 0;
  switch (as<CUpti_Activity>(record).kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
      as<CUpti_ActivityKernel9>(record).name = lasting(name);
      correlation = as<CUpti_ActivityKernel9>(record).correlationId;
      break;
    case CUPTI_ACTIVITY_KIND_MEMCPY:
      correlation = as<CUpti_ActivityMemcpy5>(record).correlationId;
      break;
    case CUPTI_ACTIVITY_KIND_MEMSET:
      correlation = as<CUpti_ActivityMemset4>(record).correlationId;
      break;
    case CUPTI_ACTIVITY_KIND_DEVICE:
      as<CUpti_ActivityDevice4>(record).name = lasting(name);
      break;
    default:
      break;
  }
  recording.records.emplace(correlation, std::move(record));
}

Callback read_callback(CUpti_ApiCallbackSite site, std::istream& words) {
  Callback callback{.site = site};
  std::string layer;
  words >> layer >> callback.function.id >> callback.correlation >> callback.time;
  if (site == CUPTI_API_EXIT) words >> callback.result;
  if (!words) throw std::runtime_error("a callback in the recording is cut short");
  callback.function.domain =
      layer == "runtime" ? CUPTI_CB_DOMAIN_RUNTIME_API : CUPTI_CB_DOMAIN_DRIVER_API;
  return callback;
}

Recording read_recording(const std::string& path) {
  std::ifstream file(path);
  if (!file) throw std::runtime_error("cannot read " + path);
  Recording recording;
  for (std::string line; std::getline(file, line);) {
    std::istringstream words(line);
    std::string kind;
    words >> kind;
    if (kind == "record") {
      read_record(words, recording);
    } else if (kind == "node" && !recording.callbacks.empty()) {
      recording.callbacks.back().makes_node = true;
    } else if (kind == "enter" || kind == "exit") {
      recording.callbacks.push_back(
          read_callback(kind == "enter" ? CUPTI_API_ENTER : CUPTI_API_EXIT, words));
    }
  }
  return recording;
}

}  // namespace

void replay(const std::string& path, FakeCuda& fake) {
  Recording recording = read_recording(path);
  const auto emit = [&](std::uint32_t correlation) {
    const auto [first, last] = recording.records.equal_range(correlation);
    for (auto record = first; record != last; ++record) fake.record_bytes(record->second);
    recording.records.erase(first, last);
  };
  fake.load();
  fake.finish_start_up();
  // Work is recorded if its kind is enabled when it is queued.
  for (const Callback& callback : recording.callbacks) {
    if (callback.site == CUPTI_API_EXIT) emit(callback.correlation);
    fake.api_callback(callback.function, callback.site, callback.correlation, callback.time,
                      {.result = callback.result});
    if (callback.makes_node) fake.graph_callback(CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED, &recording);
  }
  while (!recording.records.empty()) emit(recording.records.begin()->first);
}

}  // namespace stand_in
