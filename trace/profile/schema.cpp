#include "trace/profile/schema.h"

#include <stdexcept>

#include "base/words.h"
#include "trace/profile/rows.h"

namespace gprof_lite::trace::profile {
namespace {

// Columns are in order, since nvprof reads them by position. They are integers that are written as
// 0 when no event gives a value; "name=V" is written as V, and "name:N" is a blob of N zeros.
// nvprof silently stops reading at a blob that is longer than it expects.
struct Layout {
  std::string_view kind;
  std::string_view columns;
  std::string_view more_columns;
};

constexpr std::string_view kKernel =
    "cacheConfig:1 sharedMemoryConfig registersPerThread partitionedGlobalCacheRequested "
    "partitionedGlobalCacheExecuted start end completed deviceId contextId streamId gridX gridY "
    "gridZ blockX blockY blockZ staticSharedMemory dynamicSharedMemory localMemoryPerThread "
    "localMemoryTotal correlationId gridId name queued submitted launchType "
    "isSharedMemoryCarveoutRequested sharedMemoryCarveoutRequested sharedMemoryExecuted "
    "graphNodeId shmemLimitConfig graphId pAccessPolicyWindow:8 channelID channelType clusterX "
    "clusterY clusterZ clusterSchedulingPolicy localMemoryTotal_v2 maxPotentialClusterSize "
    "maxActiveClusters";
constexpr std::string_view kApiCall = "cbid start end processId threadId correlationId returnValue";
constexpr std::string_view kOpenAcc =
    "eventKind parentConstruct version implicit deviceType deviceNumber threadId async asyncMap "
    "lineNo endLineNo funcLineNo funcEndLineNo start end cuDeviceId cuContextId cuStreamId "
    "cuProcessId cuThreadId externalId srcFile funcName";

constexpr Layout kActivityLayouts[] = {
    {"BRANCH",
     "sourceLocatorId correlationId functionId pcOffset diverged threadsExecuted executed"},
    {"CDP_KERNEL",
     "cacheConfig:0 sharedMemoryConfig registersPerThread start end deviceId contextId streamId "
     "gridX gridY gridZ blockX blockY blockZ staticSharedMemory dynamicSharedMemory "
     "localMemoryPerThread localMemoryTotal correlationId gridId parentGridId queued submitted "
     "completed parentBlockX parentBlockY parentBlockZ name"},
    {"CONCURRENT_KERNEL", kKernel},
    {"CONFIDENTIAL_COMPUTE_ROTATION",
     "eventType deviceId contextId channelId channelType timestamp"},
    {"CONTEXT",
     "contextId deviceId computeApiKind=1 nullStreamId parentContextId isGreenContext "
     "numMultiprocessors cigMode"},
    {"CUDA_EVENT",
     "correlationId contextId streamId eventId deviceId deviceTimestamp cudaEventSyncId"},
    {"DEVICE",
     "flags globalMemoryBandwidth globalMemorySize constantMemorySize l2CacheSize "
     "numThreadsPerWarp coreClockRate numMemcpyEngines numMultiprocessors maxIPC "
     "maxWarpsPerMultiprocessor maxBlocksPerMultiprocessor maxSharedMemoryPerMultiprocessor "
     "maxRegistersPerMultiprocessor maxRegistersPerBlock maxSharedMemoryPerBlock "
     "maxThreadsPerBlock maxBlockDimX maxBlockDimY maxBlockDimZ maxGridDimX maxGridDimY "
     "maxGridDimZ computeCapabilityMajor computeCapabilityMinor id eccEnabled uuid:16 name "
     "isCudaVisible=1 isMigEnabled gpuInstanceId=-1 computeInstanceId=-1 migUuid:16 isNumaNode "
     "numaId=-1"},
    {"DEVICE_ATTRIBUTE", "flags deviceId attribute:0 value:0"},
    {"DEVICE_GRAPH_TRACE",
     "deviceId start end graphId launcherGraphId deviceLaunchMode contextId streamId"},
    {"DRIVER", kApiCall},
    {"ENVIRONMENT", "deviceId timestamp environmentKind data:0"},
    {"EVENT", "id value domain correlationId"},
    {"EVENT_INSTANCE", "id domain instance value correlationId"},
    {"EXTERNAL_CORRELATION", "externalKind externalId correlationId"},
    {"FUNCTION", "id contextId moduleId functionIndex name"},
    {"GLOBAL_ACCESS",
     "flags sourceLocatorId correlationId functionId executed pcOffset threadsExecuted "
     "l2_transactions theoreticalL2Transactions"},
    {"GRAPH_TRACE",
     "correlationId start end deviceId graphId contextId streamId endDeviceId endContextId"},
    {"INSTANTANEOUS_EVENT", "id value timestamp deviceId"},
    {"INSTANTANEOUS_EVENT_INSTANCE", "id value timestamp deviceId instance"},
    {"INSTANTANEOUS_METRIC", "id value:0 timestamp deviceId flags"},
    {"INSTANTANEOUS_METRIC_INSTANCE", "id value:0 timestamp deviceId flags instance"},
    {"INSTRUCTION_CORRELATION", "flags sourceLocatorId functionId pcOffset"},
    {"INSTRUCTION_EXECUTION",
     "flags sourceLocatorId correlationId functionId pcOffset threadsExecuted "
     "notPredOffThreadsExecuted executed"},
    {"INTERNAL_LAUNCH_API", kApiCall},
    {"JIT",
     "jitEntryType jitOperationType deviceId start end correlationId jitOperationCorrelationId "
     "cacheSize cachePath"},
    {"KERNEL", kKernel},
    {"MARKER", "flags timestamp id objectKind=2 objectId:12 name domain"},
    {"MARKER_DATA", "flags id payloadKind payload:0 color category"},
    {"MEMCPY",
     "copyKind srcKind dstKind flags bytes start end deviceId contextId streamId correlationId "
     "runtimeCorrelationId graphNodeId graphId channelID channelType copyCount=1"},
    {"MEMCPY2",
     "copyKind srcKind dstKind flags bytes start end deviceId contextId streamId srcDeviceId "
     "srcContextId dstDeviceId dstContextId correlationId graphNodeId graphId channelID "
     "channelType"},
    {"MEMORY",
     "memoryKind address bytes start end allocPC freePC processId deviceId contextId name"},
    {"MEMORY2",
     "memoryOperationType memoryKind correlationId address bytes timestamp PC processId deviceId "
     "contextId streamId name isAsync memoryPoolConfig:40 source"},
    {"MEMORY_POOL",
     "memoryPoolOperationType memoryPoolType correlationId processId deviceId minBytesToKeep "
     "address size releaseThreshold timestamp utilizedSize"},
    {"MEMSET",
     "value bytes start end deviceId contextId streamId correlationId flags memoryKind "
     "graphNodeId graphId channelID channelType"},
    {"MEM_DECOMPRESS",
     "deviceId contextId streamId channelID channelType correlationId numberOfOperations "
     "sourceBytes start end"},
    {"METRIC", "id value:0 correlationId flags"},
    {"METRIC_INSTANCE", "id value:0 instance correlationId flags"},
    {"MODULE", "contextId id cubinSize cubin:0"},
    {"NAME", "objectKind objectId:12 name"},
    {"NVLINK",
     "nvlinkVersion typeDev0 typeDev1 idDev0:0 idDev1:0 flag physicalNvLinkCount portDev0:0 "
     "portDev1:0 bandwidth nvswitchConnected"},
    {"OPENACC_DATA", kOpenAcc, "bytes hostPtr devicePtr varName"},
    {"OPENACC_LAUNCH", kOpenAcc, "numGangs numWorkers vectorLength kernelName"},
    {"OPENACC_OTHER", kOpenAcc},
    {"OPENMP", "eventKind version threadId start end cuProcessId cuThreadId"},
    {"OVERHEAD", "overheadKind objectKind objectId:0 start end correlationId overheadData:0"},
    {"PCIE", "type id:0 domain pcieGeneration linkRate linkWidth upstreamBus attr:0"},
    {"PC_SAMPLING",
     "flags sourceLocatorId correlationId functionId latencySamples samples stallReason pcOffset"},
    {"PC_SAMPLING_RECORD_INFO", "correlationId totalSamples droppedSamples samplingPeriodInCycles"},
    {"PREEMPTION", "preemptionKind timestamp gridId blockX blockY blockZ"},
    {"RUNTIME", kApiCall},
    {"SHARED_ACCESS",
     "flags sourceLocatorId correlationId functionId pcOffset threadsExecuted sharedTransactions "
     "theoreticalSharedTransactions executed"},
    {"SOURCE_LOCATOR", "id lineNumber fileName"},
    {"STREAM", "contextId streamId priority flag correlationId"},
    {"SYNCHRONIZATION",
     "type start end correlationId contextId streamId cudaEventId cudaEventSyncId returnValue"},
    {"UNIFIED_MEMORY_COUNTER",
     "counterKind value start end address srcId dstId streamId processId flags processors:40"},
};

Table parse_table(const Layout& layout) {
  Table table{activity_table(layout.kind), {}, 1};
  for (const std::string_view words : {layout.columns, layout.more_columns}) {
    for (const std::string& word : split_words(words)) {
      const std::vector<std::string> parts = split(word, ":=");
      const bool is_blob = word.find(':') != std::string::npos;
      table.columns.push_back({parts[0], is_blob, parts.size() > 1 ? std::stoi(parts[1]) : 0});
    }
  }
  return table;
}

std::vector<Table> list_tables() {
  std::vector<Table> tables;
  for (const Layout& layout : kActivityLayouts) tables.push_back(parse_table(layout));
  const auto add_own = [&](std::string_view kind, int since, const std::vector<ColumnUse>& uses) {
    Table& table = tables.emplace_back(Table{own_table(kind), {}, since});
    for (const ColumnUse& use : uses)
      table.columns.push_back({std::string(use.name), use.is_array, 0, use.is_real});
  };
  add_own("VERSION", 1, columns_of<VersionRow>());
  add_own("PROBLEM", 1, columns_of<ProblemRow>());
  add_own("PLACEHOLDER_DEVICE", 1, columns_of<PlaceholderRow>());
  for_each_event_type([&]<class Event>(EventType<Event> /*type*/) {
    constexpr Storage kStorage = EventType<Event>::kStorage;
    if constexpr (kStorage.place == Storage::Place::own_table && has_all_columns<Event>()) {
      add_own(kStorage.table, kStorage.required_since, columns_of<RowOf<Event>>());
    }
  });
  return tables;
}

}  // namespace

std::span<const Table> all_tables() {
  static const std::vector<Table> tables = list_tables();
  return tables;
}

const Table& table_named(std::string_view name) {
  for (const Table& table : all_tables()) {
    if (table.name == name) return table;
  }
  throw std::logic_error("the schema has no table " + std::string(name));
}

std::vector<Column> columns_in(const Table& table, bool extended) {
  std::vector<Column> columns = table.columns;
  if (extended && (table.name == table_of<ApiCall>() || table.name == activity_table("DRIVER")))
    columns.push_back({"stackId", false, 0});
  return columns;
}

std::string schema_sql(bool extended) {
  std::string sql =
      "CREATE TABLE StringTable(_id_ INTEGER PRIMARY KEY, value TEXT NOT NULL);"
      "CREATE TABLE Version(version INTEGER);";
  for (const Table& table : all_tables()) {
    sql.append("CREATE TABLE ").append(table.name).append("(_id_ INTEGER PRIMARY KEY");
    for (const Column& column : columns_in(table, extended)) {
      sql.append(", ").append(column.name);
      sql.append(column.is_blob ? " BLOB" : column.is_real ? " REAL" : " INT").append(" NOT NULL");
    }
    sql += ");";
  }
  return sql;
}

}  // namespace gprof_lite::trace::profile
