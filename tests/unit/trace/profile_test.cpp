#include <gtest/gtest.h>
#include <sqlite3.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <functional>
#include <map>
#include <random>
#include <sstream>

#include "random_run.h"
#include "trace/profile/reader.h"
#include "trace/profile/sorted_rows.h"
#include "trace/profile/writer.h"
#include "transcript.h"

namespace gprof_lite::trace {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;
using Script = std::function<void(EventSink&)>;

void small_run(EventSink& sink) {
  for (const char* text : {"./app", "H100", "saxpy"}) sink.add(Name{text});
  sink.add(ProcessStart{50, 42, 3, kNoName, 1});
  sink.add(DriverReady{0});
  sink.add(Device{0, 2});
  sink.add(Window{50, 1});
  sink.add(Marker{90, "step", 1, 0xfffffff0, kNoName, MarkerKind::range_start});
  for (std::uint32_t i = 1; i <= 3; ++i) {
    const Nanoseconds time = Nanoseconds{100} * i;
    sink.add(ApiCall{{time, time + 5}, {211, ApiLayer::runtime}, 0xfffffff0, i, 0});
    sink.add(Kernel{{time + 10, time + 20}, {0, 1, 7}, i, 3});
    sink.add(Copy{{time + 30, time + 40},
                  {0, 1, 7},
                  10 + i,
                  64,
                  CopyKind::host_to_device,
                  MemoryKind::pinned,
                  MemoryKind::device});
  }
  sink.add(Marker{400, {}, 1, 0xfffffff0, kNoName, MarkerKind::range_end});
  sink.add(UnifiedMemory{{410, 420}, 4096, 0, 0, 0, 0, UnifiedMemoryKind::host_to_device});
  sink.add(Allocation{430, {0, 1, 0}, 0, 4096, 64, MemoryKind::device, 0});
  sink.add(Allocation{440, {0, 1, 0}, 0, 4096, 64, MemoryKind::device, 1});
  sink.add(ProcessEnd{500});
}

testing::AssertionResult has(const std::string& text, const std::string& part) {
  if (text.find(part) != std::string::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << '"' << text << "\" lacks \"" << part << '"';
}

std::string big_endian(std::size_t value, std::size_t bytes) {
  std::string text;
  while (bytes-- > 0) text += static_cast<char>(value >> (8 * bytes));
  return text;
}

// SQL that makes the table n(i), of the numbers from 1.
std::string numbers(int count) {
  return "CREATE TEMP TABLE n AS WITH RECURSIVE r(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM r "
         "LIMIT " +
         std::to_string(count) + ") SELECT i FROM r;";
}

class Profiles : public testing::Test {
 protected:
  void SetUp() override {
    std::string name = testing::TempDir() + "profile-test-XXXXXX";
    ASSERT_NE(mkdtemp(name.data()), nullptr);
    folder = name;
    path = folder / "run.nvvp";
  }
  void TearDown() override { fs::remove_all(folder); }

  void put(const std::string& bytes) const { std::ofstream(path, std::ios::binary) << bytes; }
  [[nodiscard]] std::string bytes() const {
    std::ostringstream all;
    all << std::ifstream(path, std::ios::binary).rdbuf();
    return all.str();
  }

  void save(const Script& script = small_run) const {
    put("");
    const std::unique_ptr<ProfileWriter> writer = start_profile(path, true);
    script(*writer);
    writer->finish();
  }

  // In `statements`, @ stands for CUPTI_ACTIVITY_KIND_. Each row's cells are joined by spaces.
  Lines sql(const std::string& statements) const {
    std::string expanded = "PRAGMA synchronous = OFF;";
    for (const char letter : statements)
      expanded += letter == '@' ? "CUPTI_ACTIVITY_KIND_"s : std::string(1, letter);
    const auto collect = [](void* rows, int count, char** cells, char** /*names*/) {
      std::string& row = static_cast<Lines*>(rows)->emplace_back();
      for (int i = 0; i < count; ++i)
        row.append(i == 0 ? "" : " ").append(cells[i] != nullptr ? cells[i] : "NULL");
      return 0;
    };
    Lines rows;
    sqlite3* database = nullptr;
    sqlite3_open(path.c_str(), &database);
    EXPECT_EQ(sqlite3_exec(database, expanded.c_str(), collect, &rows, nullptr), SQLITE_OK)
        << sqlite3_errmsg(database);
    sqlite3_close(database);
    return rows;
  }

  void save_as_nvprof() const {
    save();
    std::string drops;
    for (const std::string& drop :
         sql("SELECT 'DROP TABLE ' || name || ';' FROM sqlite_master WHERE name LIKE 'GPROF%'"))
      drops += drop;
    sql(drops);
  }

  [[nodiscard]] Transcript replay(const Limits& limits = {}) const {
    Transcript transcript;
    open_profile(path, limits)->replay(transcript);
    return transcript;
  }

  [[nodiscard]] std::string refusal(const Limits& limits = {}) const {
    try {
      return "it was read, with " + std::to_string(replay(limits).lines().size()) + " events";
    } catch (const ProfileError& error) {
      EXPECT_TRUE(std::string_view(error.what()).ends_with('.')) << error.what();
      return error.what();
    }
  }

  [[nodiscard]] std::size_t root_page(const std::string& table) const {
    return std::stoul(sql("SELECT rootpage FROM sqlite_master WHERE name = '" + table + "'").at(0));
  }

  // Puts levels of pages over a table whose every pointer leads to the next level, so that its rows
  // come 50^8 times. The file then claims to hold 64 GB. Its pages must be of 512 bytes.
  void repeat_rows_for_ever(std::size_t root) const {
    constexpr std::size_t kPage = 512;
    constexpr std::size_t kCells = 49;
    const auto branch_to = [](std::size_t child, std::size_t header) {
      std::string page = "\5\0\0"s + big_endian(kCells, 2) + big_endian(kPage - 8, 2) + '\0' +
                         big_endian(child, 4);
      for (std::size_t cell = 0; cell < kCells; ++cell) page += big_endian(kPage - 8, 2);
      page.resize(kPage - 8 - header);
      return page + big_endian(child, 4) + "\1\0\0\0"s;
    };
    std::string file = bytes();
    const std::size_t header = root == 1 ? 100 : 0;
    const std::size_t start = (root - 1) * kPage;
    // A copy of the root, with its cells where they were.
    std::string old_root = file.substr(start, kPage);
    old_root.replace(0, 64, old_root.substr(header, 64));
    file += header == 0 ? file.substr(start, kPage) : old_root;
    for (int level = 1; level < 8; ++level) file += branch_to(file.size() / kPage, 0);
    file.replace(start + header, kPage - header, branch_to(file.size() / kPage, header));
    put_sparse(file);
  }

  void put_sparse(std::string file) const {
    put(file.replace(28, 4, 4, '\0'));  // without a count of pages, the file's size gives it
    fs::resize_file(path, std::uintmax_t{64} << 30);
  }

  fs::path folder;
  fs::path path;
};

TEST_F(Profiles, ReplayHasEveryFieldOfEveryEventInOrder) {
  for (unsigned seed = 0; seed < 40; ++seed) {
    const RandomRun run(seed, static_cast<int>(seed * seed),
                        seed % 4 == 0 ? RandomRun::Values::few : RandomRun::Values::any);
    Transcript live;
    Script{run}(live);
    save(run);
    ASSERT_EQ(replay().lines(), live.lines_in_replay_order()) << "seed " << seed;
    ASSERT_EQ(sql("PRAGMA integrity_check"), Lines{"ok"});
  }
}

TEST_F(Profiles, EqualTimesAreReplayedInNvprofsOrder) {
  save([](EventSink& sink) {
    const Span time{10, 20};
    sink.add(Allocation{10});
    sink.add(UnifiedMemory{time});
    sink.add(Marker{10});
    sink.add(ApiCall{time});
    sink.add(Kernel{time});
    sink.add(PeerCopy{{time}});
    sink.add(Memset{time});
    sink.add(Copy{time});
    sink.add(Window{10});
  });
  std::string kinds;
  for (const std::string& line : replay().lines()) kinds += line.substr(0, line.find(' ') + 1);
  EXPECT_EQ(kinds,
            "ProcessStart Window Copy Memset PeerCopy DetailedKernel ApiCall Marker UnifiedMemory "
            "Allocation ");
}

// Released readers depend on these. A later table may be added beside them.
TEST_F(Profiles, Format3KeepsItsNumberAndItsColumns) {
  save();
  EXPECT_EQ(sql("SELECT version FROM GPROF_LITE_VERSION"), Lines{"3"});
  const std::pair<const char*, const char*> tables[] = {
      {"PROCESS_START", "timestamp processId rank host command"},
      {"JOB", "ranks"},
      {"PROCESS_END", "timestamp"},
      {"RUN_END", "origin exitCode signal"},
      {"DRIVER_READY", "tracesUnifiedMemory"},
      {"WINDOW", "timestamp isOpen"},
      {"API_NAME", "layer cbid name"},
      {"API_MUTED", "layer cbid"},
      {"FAILED_CALL", "timestamp count layer cbid returnValue kernel"},
      {"COUNTER", "id name label dimension kind unit"},
      {"COUNTER_VALUE",
       "deviceId contextId streamId correlationId kernel counter duration value reason"},
      {"UNCOUNTED", "count deviceId kernel kind detail"},
      {"PROBLEM", "kind count text"},
      {"PLACEHOLDER_DEVICE", "id"},
  };
  for (const auto& [table, columns] : tables) {
    const Lines found =
        sql("SELECT group_concat(name, ' ') FROM pragma_table_info('GPROF_LITE_"s + table + "')");
    EXPECT_TRUE(found.at(0).starts_with("_id_ "s + columns)) << found.at(0);
  }
}

TEST_F(Profiles, EveryProblemAndStateKeepsItsStoredNumber) {
  const Script run = [](EventSink& sink) {
    using enum ProblemKind;
    using enum StateKind;
    for (const ProblemKind kind :
         {cupti_missing, cupti_failed, unified_memory_unavailable, records_dropped, flush_timed_out,
          cut_off, still_running, bad_data, window_overrun, damaged_profile, not_shown,
          cupti_mismatch, profiler_conflict, no_gpu_records, kernels_missing, graph_lower_bound}) {
      sink.add(Problem{1, "", kind});
    }
    for (const StateKind kind : {bystander, within_delay, after_duration, replayed}) {
      sink.add(ProcessState{kind});
    }
    sink.add(Problem{1, "", slow_replay});
  };
  save(run);
  EXPECT_EQ(sql("SELECT group_concat(kind, ' ') FROM GPROF_LITE_PROBLEM"),
            Lines{"0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20"});
  Transcript live;
  run(live);
  Lines read = replay().lines();
  read.erase(read.begin());  // the ProcessStart that every replay has
  EXPECT_EQ(read, live.lines_in_replay_order());
}

TEST_F(Profiles, AnUnknownTableOfOursIsSkippedWithAWarningIfItHasRows) {
  save();
  Lines expected = replay().lines();
  sql("CREATE TABLE GPROF_LITE_EMPTY(x); CREATE TABLE notes AS SELECT 1;"
      "CREATE VIEW GPROF_LITE_VIEW AS SELECT 1; ALTER TABLE GPROF_LITE_WINDOW ADD COLUMN later");
  EXPECT_EQ(replay().lines(), expected);
  sql("CREATE TABLE GPROF_LITE_LATER(x PRIMARY KEY) WITHOUT ROWID; INSERT INTO GPROF_LITE_LATER "
      "VALUES(1)");
  expected.insert(expected.end() - 1,
                  "unshown kind=10 count=1 text='this gprof-lite does not know the table "
                  "GPROF_LITE_LATER. Upgrade gprof-lite to read it'");
  EXPECT_EQ(replay().lines(), expected);
}

TEST_F(Profiles, WarningsAboutUnknownTablesAreFewShortAndPrintable) {
  save();
  std::string tables;
  for (int i = 0; i < 100; ++i) {
    tables += "CREATE TABLE \"gprof_lite_" + std::to_string(i) + "\x1b[2J\n\xff);'" +
              std::string(5000, 'x') + "\" AS SELECT 1;";
  }
  sql(tables);
  const Transcript read = replay();
  EXPECT_EQ(read.lines_of("unshown").size(), 9U);
  EXPECT_EQ(read.lines_of("unshown", "?[2J?\?);'xxx").size(), 8U);
  EXPECT_EQ(read.lines_of("unshown", "count=92 text='it has still more tables").size(), 1U);
  for (const std::string& line : read.lines_of("unshown")) EXPECT_LT(line.size(), 200U);
  EXPECT_EQ(read.lines_of("damage"), Lines{});
}

TEST_F(Profiles, ATableOfOursMayBeMissingUnlessTheFormatRequiresIt) {
  std::map<std::string, int> required_since;
  for_each_event_type([&](auto type) {
    if (type.kStorage.place != Storage::Place::own_table) return;
    required_since["GPROF_LITE_" + std::string(type.kStorage.table)] = type.kStorage.required_since;
  });
  for (const auto& [table, since] : required_since) {
    save();
    sql("DROP TABLE " + table);
    for (const int format : {1, 2, 3}) {
      sql("UPDATE GPROF_LITE_VERSION SET version = " + std::to_string(format));
      EXPECT_EQ(replay().lines_of("damage").size(), since != 0 && format >= since ? 1U : 0U)
          << table << " in format " << format;
    }
  }
}

TEST_F(Profiles, EveryReplayIsTheSame) {
  save(RandomRun(1, 300));
  sql("DELETE FROM StringTable WHERE value = '123'");
  const std::unique_ptr<EventSource> source = open_profile(path);
  Transcript first;
  Transcript second;
  source->replay(first);
  source->replay(second);
  EXPECT_FALSE(first.lines_of("damage").empty());
  EXPECT_EQ(first.lines(), second.lines());
}

TEST_F(Profiles, PagesOfAnySizeAndRowsLongerThanAPageAreRead) {
  save(RandomRun(2, 3000));
  const Lines expected = replay().lines();
  sql("ALTER TABLE @MEMCPY RENAME TO old;"
      "CREATE TABLE @MEMCPY AS SELECT zeroblob(_id_ * 37) AS extra, * FROM old; DROP TABLE old");
  for (const char* size : {"512", "1024", "65536"}) {
    sql("PRAGMA page_size = "s + size + "; PRAGMA auto_vacuum = FULL; VACUUM");
    EXPECT_EQ(replay().lines(), expected) << size;
  }
}

TEST_F(Profiles, ClientsOfNvprofFindWhatTheyQuery) {
  save();
  EXPECT_EQ(sql("SELECT * FROM Version"), Lines{"26"});
  EXPECT_EQ(sql("SELECT value FROM StringTable WHERE _id_ = 0"), Lines{"-- null --"});
  EXPECT_EQ(sql("SELECT count(*) FROM sqlite_master WHERE name LIKE 'CUPTI%'"), Lines{"55"});
  EXPECT_EQ(sql("SELECT flags, name != 0, objectKind, hex(objectId) FROM @MARKER"),
            (Lines{"2 1 2 2A000000F0FFFFFF00000000", "4 0 2 2A000000F0FFFFFF00000000"}));
  EXPECT_EQ(sql("SELECT DISTINCT cbid, processId, threadId, value FROM @RUNTIME JOIN "
                "@CONCURRENT_KERNEL USING (correlationId) JOIN StringTable s ON s._id_ = name"),
            Lines{"211 42 -16 saxpy"});
  EXPECT_EQ(sql("SELECT objectKind, value FROM @NAME JOIN StringTable s ON s._id_ = name"),
            Lines{"1 ./app"});
  EXPECT_EQ(sql("SELECT address, start, end FROM @MEMORY"), Lines{"4096 430 440"});
}

TEST_F(Profiles, AllocationsArePairedByTimeWhateverTheirOrder) {
  save([](EventSink& sink) {
    // Two threads' buffers: the later block's allocation and the earlier one's release come first.
    for (const Nanoseconds time : {30U, 20U, 10U, 40U})
      sink.add(Allocation{.time = time, .address = 64, .freed = time % 20 == 0});
  });
  EXPECT_EQ(sql("SELECT start, end FROM @MEMORY"), (Lines{"10 20", "30 40"}));
}

TEST_F(Profiles, NothingIsWrittenThatCrashesNvprof) {
  save([](EventSink& sink) {
    sink.add(Kernel{{1, 2}, {3, 1, 7}, 1, kNoName});
    sink.add(UnifiedMemory{{1, 2}, 0, 0, 5, 0, 0, UnifiedMemoryKind::throttle});
  });
  EXPECT_EQ(sql("SELECT id, name != 0 FROM @DEVICE"), (Lines{"3 1", "5 1"}));
  EXPECT_EQ(sql("SELECT name != 0 FROM @CONCURRENT_KERNEL"), Lines{"1"});
  EXPECT_EQ(replay().lines_of("Device"), Lines{});
  EXPECT_EQ(replay().lines_of("damage"), Lines{});
  save([](EventSink& /*sink*/) {});
  EXPECT_EQ(sql("SELECT id FROM @DEVICE"), Lines{"0"});
}

TEST_F(Profiles, RenamedProcessKeepsItsCommand) {
  save([](EventSink& sink) {
    small_run(sink);
    sink.add(ObjectName{"rank 3", {42, 0, 0}, ObjectKind::process});
  });
  EXPECT_EQ(sql("SELECT value FROM @NAME JOIN StringTable s ON s._id_ = name"), Lines{"rank 3"});
  EXPECT_EQ(replay().lines_of("ProcessStart"),
            Lines{"ProcessStart timestamp=50 processId=42 rank=3 host='' command='./app'"});
  EXPECT_EQ(replay().lines_of("ObjectName"),
            Lines{"ObjectName objectKind=1 objectId=42,0,0 name='rank 3'"});
}

TEST_F(Profiles, MarkerTextsAreStoredOnceAndAreNotNames) {
  constexpr std::uint32_t kTexts = 30'000;  // more than the writer remembers
  const Script run = [](EventSink& sink) {
    for (std::uint32_t i = 0; i < 2 * kTexts; ++i) {
      sink.add(Marker{1 + i, "op " + std::to_string(i % kTexts), i, 1, kNoName, MarkerKind::mark});
    }
  };
  Transcript live;
  run(live);
  save(run);
  EXPECT_EQ(sql("SELECT count(*) FROM StringTable WHERE value LIKE 'op %'"),
            Lines{std::to_string(kTexts)});
  const Transcript saved = replay();
  EXPECT_TRUE(saved.lines_of("Marker") == live.lines());
  EXPECT_LE(saved.names(), 1U);
}

TEST_F(Profiles, AnUnfinishedFileHasWhatCameBeforeItsLastCheckpointAndSaysSo) {
  put("");
  std::unique_ptr<ProfileWriter> writer = start_profile(path);
  small_run(*writer);
  writer->checkpoint();
  for (int count = 0; count < 10'000; ++count) writer->add(Kernel{{1, 2}});
  EXPECT_TRUE(has(refusal(), "still being written"));
  writer.reset();
  EXPECT_EQ(replay().lines_of("DetailedKernel").size(), 3U);
  const auto source = open_profile(path);
  struct : EventSink {
    using EventSink::add;
    void add(const Problem& problem) override { kinds.push_back(problem.kind); }
    std::vector<ProblemKind> kinds;
  } problems;
  source->replay(problems);
  EXPECT_EQ(problems.kinds, std::vector{ProblemKind::unfinished_profile});
}

TEST_F(Profiles, FullDiskIsAnError) {
  const auto failure = [](const std::string& file) -> std::string {
    try {
      const std::unique_ptr<ProfileWriter> writer = start_profile(file);
      RandomRun(1, 2000)(*writer);
      writer->finish();
      return "it was written";
    } catch (const ProfileError& error) {
      return error.what();
    }
  };
  EXPECT_TRUE(has(failure("/dev/full"), "the disk is full"));

  put("");
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit small{100'000, before.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  const std::string message = failure(path);
  setrlimit(RLIMIT_FSIZE, &before);
  std::signal(SIGXFSZ, handler);
  EXPECT_TRUE(has(message, "File too large"));
}

TEST_F(Profiles, AnyNameWorksAndNothingIsMadeBesideIt) {
  const fs::path before = fs::current_path();
  const fs::path deep =
      folder / std::string(250, 'a') / std::string(250, 'b') / std::string(250, 'c');
  fs::create_directories(deep);
  fs::current_path(deep);
  for (const char* name : {":memory:", "file:x", "a?mode=rw", "a#b", "%41", "\xff\n'"}) {
    path = name;
    save();
    const std::string saved = bytes();
    EXPECT_EQ(replay().lines_of("DetailedKernel").size(), 3U) << name;
    EXPECT_EQ(bytes(), saved);
    EXPECT_EQ(std::distance(fs::directory_iterator(deep), {}), 1);
    fs::remove(path);
  }
  fs::current_path(before);
}

TEST_F(Profiles, NvprofsOwnReadsAsACompleteRun) {
  save_as_nvprof();
  sql("UPDATE @NAME SET objectId = x'07000000ffffffffffffffff';"
      "INSERT INTO @NAME VALUES(NULL, 2, x'0700000009000000ffffffff', 3);"
      "DROP TABLE @MEMSET; DROP TABLE @CONTEXT; DROP TABLE @MEMORY2");
  const Transcript read = replay();
  EXPECT_EQ(read.lines_of("ProcessStart"),
            Lines{"ProcessStart timestamp=90 processId=7 rank=4294967295 host='' command='./app'"});
  EXPECT_EQ(read.lines_of("DriverReady"), Lines{"DriverReady tracesUnifiedMemory=1"});
  EXPECT_EQ(read.lines_of("Window"), Lines{"Window timestamp=90 isOpen=1"});
  EXPECT_EQ(read.lines_of("ProcessEnd"), Lines{"ProcessEnd timestamp=440"});
  EXPECT_EQ(read.lines_of("ObjectName"),
            Lines{"ObjectName objectKind=2 objectId=7,9,0 name='saxpy'"});
  const std::string block = "Allocation memoryKind=3 correlationId=0 address=4096 bytes=64 ";
  EXPECT_EQ(read.lines_of("Allocation"),
            (Lines{block + "timestamp=430 deviceId=0 contextId=1 streamId=0 freed=0",
                   block + "timestamp=440 deviceId=0 contextId=1 streamId=0 freed=1"}));
  EXPECT_EQ(read.lines_of("damage"), Lines{});
  sql("DROP TABLE @NAME");
  EXPECT_EQ(replay().lines_of("ProcessStart"),
            Lines{"ProcessStart timestamp=90 processId=42 rank=4294967295 host='' command=''"});
}

TEST_F(Profiles, OldVersionsMayLackNewerColumns) {
  save_as_nvprof();
  const Lines expected = replay().lines();
  sql("UPDATE Version SET version = 8; ALTER TABLE @MARKER DROP COLUMN domain;"
      "ALTER TABLE @CONCURRENT_KERNEL DROP COLUMN queued; ALTER TABLE @MEMCPY DROP COLUMN graphId;"
      "ALTER TABLE @MEMCPY2 DROP COLUMN srcContextId;"
      "ALTER TABLE @UNIFIED_MEMORY_COUNTER DROP COLUMN flags");
  EXPECT_EQ(replay().lines(), expected);
}

TEST_F(Profiles, LastRowOfADeviceNamesItAsInNvprof) {
  save_as_nvprof();
  sql("CREATE TEMP TABLE d AS SELECT * FROM @DEVICE;"
      "UPDATE d SET _id_ = 2, name = 3, isCudaVisible = 0; INSERT INTO @DEVICE SELECT * FROM d");
  const Lines devices = replay().lines_of("Device");
  ASSERT_EQ(devices.size(), 1U);
  EXPECT_TRUE(has(devices[0], "name='saxpy'"));
}

TEST_F(Profiles, HarmlessEditsChangeNothing) {
  for (const char* edit : {
           "ALTER TABLE StringTable RENAME TO s; CREATE TABLE StringTable AS SELECT * FROM s ORDER "
           "BY value",
           "ALTER TABLE StringTable RENAME TO s; CREATE TABLE StringTable(_id_ INTEGER PRIMARY "
           "KEY, value) WITHOUT ROWID; INSERT INTO StringTable SELECT * FROM s",
           "ALTER TABLE @MARKER RENAME TO m; CREATE TABLE cupti_activity_kind_marker(x AS (id + "
           "1), DOMAIN, name, objectId, id, timestamp INTEGER PRIMARY KEY, flags); INSERT INTO "
           "@MARKER SELECT domain, name, objectId, id, timestamp, flags FROM m",
           "ALTER TABLE @RUNTIME DROP COLUMN cbid; ALTER TABLE @RUNTIME ADD COLUMN cbid DEFAULT "
           "211",
           "ALTER TABLE @RUNTIME DROP COLUMN cbid; ALTER TABLE @RUNTIME ADD cbid DEFAULT +211",
           "ALTER TABLE @RUNTIME DROP COLUMN cbid; ALTER TABLE @RUNTIME ADD cbid INT DEFAULT '211'",
           "ALTER TABLE @RUNTIME DROP COLUMN cbid; ALTER TABLE @RUNTIME ADD cbid DEFAULT (0xD3)",
           "CREATE INDEX odd ON @RUNTIME(start DESC, abs(end)) WHERE cbid > 0; ANALYZE",
           "CREATE TRIGGER t AFTER UPDATE ON Version BEGIN DELETE FROM @RUNTIME; END",
           "PRAGMA journal_mode = WAL",
           "PRAGMA journal_mode = PERSIST; UPDATE Version SET version = 28",
       }) {
    save();
    const Lines expected = replay().lines();
    sql(edit);
    EXPECT_EQ(replay().lines(), expected) << edit;
  }
}

TEST_F(Profiles, EachCauseOfDamageIsOneProblemWithACount) {
  struct Case {
    const char* edit;
    int count;
    const char* text;
    const char* kind;  // of event, of which this many are left
    std::size_t left;
    const char* with = "";  // counting only the lines with this
  };
  const Case cases[] = {
      {"UPDATE @MEMCPY SET copyKind = 11", 3, "MEMCPY.copyKind is out of range", "Copy", 3,
       "copyKind=0"},
      {"UPDATE @MEMCPY SET srcKind = 8 WHERE _id_ > 1", 2, "srcKind is out", "Copy", 2,
       "copyKind=1 srcKind=0"},
      {"UPDATE @MEMCPY SET bytes = -1 WHERE _id_ = 1", 1, "bytes is out of range", "Copy", 2},
      {"UPDATE @MEMCPY SET start = 'x', end = 1.5", 3, "start is NULL or of the wrong", "Copy", 0},
      {"UPDATE @MEMCPY SET streamId = 1 << 32", 3, "streamId is out of range", "Copy", 0},
      {"UPDATE @RUNTIME SET cbid = 65536 WHERE _id_ = 2", 1, "cbid is out of range", "ApiCall", 2},
      {"UPDATE @RUNTIME SET cbid = -1", 3, "cbid is out of range", "ApiCall", 0},
      {"UPDATE @UNIFIED_MEMORY_COUNTER SET counterKind = 9", 1, "counterKind is", "UnifiedMemory",
       1, "counterKind=0"},
      {"UPDATE @MARKER SET flags = 8", 2, "flags is out of range", "Marker", 0},
      {"UPDATE @MARKER SET objectId = x'2a00'", 2, "objectId is too short", "Marker", 2},
      {"UPDATE @MARKER SET objectId = 7", 2, "objectId is NULL or", "Marker", 0},
      {"UPDATE @MARKER SET name = 99 WHERE name", 1, "MARKER.name refers to", "Marker", 2,
       "name=''"},
      {"UPDATE @MEMORY2 SET memoryOperationType = 3 WHERE _id_ = 1", 1, "Type is", "Allocation", 1},
      {"DELETE FROM StringTable WHERE value = 'saxpy'", 3, "KERNEL.name refers", "DetailedKernel",
       3, "name=''"},
      {"UPDATE @CONCURRENT_KERNEL SET name = 0", 3, "name is 0", "DetailedKernel", 3, "name=''"},
      {"ALTER TABLE @RUNTIME DROP COLUMN end", 1, "lacks the column end", "ApiCall", 0},
      {"ALTER TABLE @RUNTIME DROP COLUMN end; ALTER TABLE @RUNTIME ADD COLUMN end", 3,
       "end is NULL", "ApiCall", 0},
      {"ALTER TABLE @RUNTIME DROP COLUMN end; ALTER TABLE @RUNTIME ADD COLUMN end AS (start + 1)",
       1, "lacks the column end", "ApiCall", 0},
      {"ALTER TABLE @RUNTIME DROP COLUMN end; ALTER TABLE @RUNTIME ADD end DEFAULT 'abc'", 3,
       "end is", "ApiCall", 0},
      {"ALTER TABLE @MEMCPY DROP COLUMN graphId", 1, "lacks the column graphId", "Copy", 3},
      {"DELETE FROM @DEVICE", 6, "lacks the device", "DetailedKernel", 3},
      {"DROP TABLE @DEVICE", 1, "DEVICE is missing", "DetailedKernel", 3},
      {"DROP TABLE @MEMCPY", 1, "MEMCPY is missing", "DetailedKernel", 3},
      {"DROP TABLE GPROF_LITE_DRIVER_READY", 1, "DRIVER_READY is missing", "DriverReady", 1},
      {"INSERT INTO GPROF_LITE_PROBLEM VALUES(1, 99, 1, 0)", 1, "kind is out", "Problem", 0},
      {"INSERT INTO GPROF_LITE_RUN_END VALUES(1, 1, 0, 128)", 1, "signal is out", "RunEnd", 0},
      {"INSERT INTO GPROF_LITE_COUNTER VALUES(1, 16384, 0, 0, 0, 0, 0)", 1, "id is out", "Counter",
       0},
      {"DROP TABLE GPROF_LITE_UNCOUNTED", 1, "UNCOUNTED is missing", "Copy", 3},
      {"DROP TABLE @MEMCPY; CREATE TABLE @MEMCPY(start PRIMARY KEY) WITHOUT ROWID", 1,
       "WITHOUT ROWID", "Copy", 0},
      {"DROP TABLE @MEMCPY; CREATE VIEW @MEMCPY AS WITH RECURSIVE n(start) AS (SELECT 1 UNION ALL "
       "SELECT start FROM n) SELECT * FROM n",
       1, "is a view", "Copy", 0},
      {"DROP TABLE @MEMCPY; PRAGMA writable_schema = ON; INSERT INTO sqlite_master VALUES('table', "
       "'@MEMCPY', '@MEMCPY', 0, 'CREATE VIRTUAL TABLE @MEMCPY USING dbstat')",
       1, "virtual table", "Copy", 0},
  };
  for (const Case& test : cases) {
    SCOPED_TRACE(test.edit);
    save();
    sql(test.edit);
    const Transcript read = replay();
    const Lines damage = read.lines_of("damage");
    ASSERT_EQ(damage.size(), 1U);
    EXPECT_TRUE(has(damage[0], " count=" + std::to_string(test.count) + " text="));
    EXPECT_TRUE(has(damage[0], test.text));
    EXPECT_EQ(read.lines_of(test.kind, test.with).size(), test.left);
  }
}

TEST_F(Profiles, TablesThatNvprofsOwnCannotDoWithoutAreNamed) {
  save_as_nvprof();
  sql("DROP TABLE @DEVICE");
  EXPECT_TRUE(has(replay().lines_of("damage").at(0), "DEVICE is missing"));
  std::string drops;
  for (const std::string& drop :
       sql("SELECT 'DROP TABLE ' || name || ';' FROM sqlite_master WHERE name LIKE 'CUPTI%'"))
    drops += drop;
  sql(drops);
  EXPECT_TRUE(has(replay().lines_of("damage").at(0), "every table of kernels"));
}

TEST_F(Profiles, RecordsThatOnlyNvprofPrintsAreNamed) {
  save();
  sql("INSERT INTO @EXTERNAL_CORRELATION VALUES(1, 1, 1, 1);"
      "INSERT INTO @INSTANTANEOUS_EVENT VALUES(1, 1, 1, 1, 0), (2, 1, 1, 2, 0)");
  const Lines unshown = replay().lines_of("unshown");
  ASSERT_EQ(unshown.size(), 1U);
  EXPECT_TRUE(
      has(unshown[0], "count=2 text='the table CUPTI_ACTIVITY_KIND_INSTANTANEOUS_EVENT holds"));
}

TEST_F(Profiles, OtherFilesAreToldApart) {
  const std::pair<std::string, const char*> cases[] = {
      {"", "empty"},
      {"SQLite f", "truncated"},
      {"\x1f\x8b\x08", "gzip"},
      {"PK\x03\x04", "zip archive"},
      {"\xfd\x37zXZ", "xz"},
      {"\x28\xb5\x2f\xfd", "zstd"},
      {"BZh9", "bzip2"},
      {std::string(257, '\1') + "ustar  ", "tar archive"},
      {"NVIDIA Tegra Profiler Report 2024", "Nsight Systems"},
      {"NVR\0"s, "Nsight Compute"},
      {"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"},
      {"hello\n==12== NVPROF is profiling process 12\n", "text log"},
      {"{\"schema\": 1}", "JSON"},
      {"a,b\n", "it is text"},
      {"\177ELF\2", "leave out -i"},
      {std::string(4096, '\0'), "never finished"},
      {"\1\2\3", "not an SQLite database"},
  };
  for (const auto& [content, cause] : cases) {
    put(content);
    EXPECT_TRUE(has(refusal(), cause));
  }
  path = folder / "run.qdrep";
  EXPECT_TRUE(has(refusal(), "no such file"));
  put("\1\2\3");
  EXPECT_TRUE(has(refusal(), "Nsight Systems"));
  path = folder / "pipe";
  ASSERT_EQ(mkfifo(path.c_str(), 0600), 0);
  EXPECT_TRUE(has(refusal(), "it is a pipe"));
  path = "/dev/zero";
  EXPECT_TRUE(has(refusal(), "it is a device"));
  path = folder;
  EXPECT_TRUE(has(refusal(), "it is a folder"));
}

TEST_F(Profiles, OtherDatabasesAndVersionsAreRefused) {
  sql("CREATE TABLE Version(version); INSERT INTO Version VALUES(9)");
  EXPECT_TRUE(has(refusal(), "not a profile"));
  sql("CREATE TABLE StringIds(id, value); CREATE TABLE @RUNTIME(start)");
  EXPECT_TRUE(has(refusal(), "Nsight Systems"));
  const std::pair<const char*, const char*> cases[] = {
      {"UPDATE Version SET version = 7", "7, is too old"},
      {"UPDATE Version SET version = 29", "29, is too new"},
      {"UPDATE GPROF_LITE_VERSION SET version = 4", "Upgrade gprof-lite"},
      {"DELETE FROM Version", "holds no version"},
      {"DROP TABLE Version", "Version is missing"},
      {"DROP TABLE StringTable", "StringTable is missing"},
      {"DROP TABLE Version; CREATE VIEW Version AS SELECT 26 AS version", "is a view"},
  };
  for (const auto& [edit, cause] : cases) {
    save();
    sql(edit);
    EXPECT_TRUE(has(refusal(), cause));
  }
}

TEST_F(Profiles, AnyCutIsNoticed) {
  save();
  const std::size_t size = bytes().size();
  for (const std::size_t kept :
       {size - 1, size - 4096, size / 2, std::size_t{100}, std::size_t{20}}) {
    fs::resize_file(path, kept);
    EXPECT_TRUE(has(refusal(), "truncated")) << kept;
  }
}

TEST_F(Profiles, JournalWithChangesIsNotIgnored) {
  save();
  for (const char* suffix : {"-journal", "-wal"}) {
    const std::string journal = path.string() + suffix;
    std::ofstream(journal) << "\xd9\xd5\x05\xf9";
    EXPECT_TRUE(has(refusal(), suffix));
    fs::resize_file(journal, 0);
    EXPECT_TRUE(has(refusal(), "it was read"));
  }
}

TEST_F(Profiles, PagesThatAreLostRepeatedOrInALoopAreNoticed) {
  save([](EventSink& sink) {
    for (std::uint32_t i = 1; i < 2000; ++i) sink.add(ApiCall{{i, i + 1}, {3, ApiLayer::driver}});
  });
  constexpr std::size_t kPageBytes = 4096;
  const std::size_t root = root_page("@DRIVER");
  const std::string whole = bytes();
  const std::size_t start = (root - 1) * kPageBytes;
  const auto byte_at = [&](std::size_t at) -> std::size_t {
    return static_cast<std::uint8_t>(whole[at]);
  };
  const std::string first_child =
      whole.substr(start + byte_at(start + 12) * 256 + byte_at(start + 13), 4);
  const std::string itself = {0, 0, 0, static_cast<char>(root)};
  for (const std::string& last_child : {first_child, itself, "\0\0\0\0"s, "\x7f\0\0\0"s}) {
    put(std::string(whole).replace(start + 8, 4, last_child));
    EXPECT_TRUE(has(refusal(), "a page of CUPTI_ACTIVITY_KIND_DRIVER is malformed"));
  }
}

TEST_F(Profiles, WhatIsPastALimitIsRefusedAndWhatIsAtItIsRead) {
  struct Case {
    std::string edit;
    std::size_t Limits::* limit;
    std::size_t needed;
    const char* what;
  };
  const std::string long_text = "INSERT INTO StringTable VALUES(99, hex(zeroblob(10000)));";
  const Case cases[] = {
      {"", &Limits::names, 3, "names"},
      {"", &Limits::text_bytes, 14, "bytes of names"},
      {long_text + "UPDATE @MARKER SET flags = 1, name = 99", &Limits::text_bytes, 40'014, "bytes"},
      {"UPDATE @CONCURRENT_KERNEL SET deviceId = _id_", &Limits::devices, 4, "devices"},
      {"UPDATE @MEMCPY SET deviceId = _id_", &Limits::devices, 4, "devices"},
      {"UPDATE @DEVICE SET id = 7", &Limits::devices, 2, "devices"},
      {"UPDATE @UNIFIED_MEMORY_COUNTER SET srcId = 8, dstId = 9", &Limits::devices, 2, "devices"},
      {numbers(9) + "INSERT INTO GPROF_LITE_PLACEHOLDER_DEVICE SELECT i, i FROM n",
       &Limits::devices, 10, "devices"},
      {numbers(9) + "INSERT INTO GPROF_LITE_PROBLEM SELECT i, 1, 1, 1 + i % 3 FROM n",
       &Limits::problems, 3, "different problems"},
  };
  for (const Case& test : cases) {
    SCOPED_TRACE(test.edit);
    save();
    sql(test.edit);
    Limits limits;
    limits.*test.limit = test.needed;
    EXPECT_TRUE(has(refusal(limits), "it was read"));
    limits.*test.limit = test.needed - 1;
    EXPECT_TRUE(has(refusal(limits),
                    "it has more than " + std::to_string(test.needed - 1) + ' ' + test.what));
  }
}

TEST_F(Profiles, NamesOfObjectsPastTheLimitAreLeftOutWithAWarning) {
  save([](EventSink& sink) {
    for (const std::uint32_t thread : {1U, 2U, 3U, 1U}) {
      sink.add(ObjectName{"t", {0, thread, 0}, ObjectKind::thread});
    }
  });
  const Transcript read = replay({.named_objects = 2});
  EXPECT_EQ(read.lines_of("ObjectName"),
            (Lines{"ObjectName objectKind=2 objectId=0,1,0 name='t'",
                   "ObjectName objectKind=2 objectId=0,2,0 name='t'",
                   "ObjectName objectKind=2 objectId=0,1,0 name='t'"}));
  EXPECT_TRUE(has(read.lines_of("unshown").at(0), "more than 2 objects"));
}

TEST_F(Profiles, AHugeSchemaOrStringIsRefused) {
  const auto add_views = [&](const std::string& count, const std::string& text) {
    save();
    sql(numbers(20'000) +
        "PRAGMA writable_schema = ON; INSERT INTO sqlite_master SELECT 'view', 'v' || i, 'v' || i, "
        "0, 'CREATE VIEW v' || i || ' AS SELECT " +
        text + "' FROM n LIMIT " + count);
    return refusal();
  };
  const std::string room = "4096 - (SELECT count(*) FROM sqlite_master)";
  EXPECT_TRUE(has(add_views(room, "1"), "it was read"));
  EXPECT_TRUE(has(add_views("1 + " + room, "1"), "more than 4096 tables"));
  EXPECT_TRUE(has(add_views("20000", "1"), "more than 4096 tables"));
  EXPECT_TRUE(has(add_views("1", std::string(70'000, '1')), "a text of more than 65536 bytes"));

  save();
  sql("UPDATE StringTable SET value = zeroblob((16 << 20) + 1) WHERE value = 'saxpy'");
  EXPECT_TRUE(has(refusal(), "a text of more than 16777216 bytes"));
}

TEST_F(Profiles, RowsThatRepeatWithoutEndInASparseFileAreRefused) {
  const std::string small_pages = "PRAGMA page_size = 512; VACUUM";
  sql("PRAGMA page_size = 512; CREATE TABLE t(x); PRAGMA writable_schema = ON;"
      "UPDATE sqlite_master SET sql = 'CREATE TABLE IF NOT EXISTS t(x)'");
  repeat_rows_for_ever(1);
  EXPECT_TRUE(has(refusal(), "more than 4096 tables"));

  const std::array<std::string, 3> cases[] = {
      {"", "@RUNTIME", "RUNTIME is malformed"},
      {"ALTER TABLE StringTable RENAME TO s; CREATE TABLE StringTable AS SELECT * FROM s;",
       "StringTable", "rows of StringTable repeat"},
      {"ANALYZE;", "sqlite_stat1", "it was read"},  // SQLite does without them
  };
  for (const auto& [edit, table, outcome] : cases) {
    save();
    sql(edit + small_pages);
    repeat_rows_for_ever(root_page(table));
    EXPECT_TRUE(has(refusal({.names = 1000}), outcome)) << table;
  }
}

TEST_F(Profiles, ALongRowWhosePagesLoopIsRefused) {
  save();
  sql("ALTER TABLE @RUNTIME ADD COLUMN filler;"
      "UPDATE @RUNTIME SET filler = replace(hex(zeroblob(20000)), 0, '~') WHERE _id_ = 1");
  constexpr std::size_t kPage = 4096;
  std::string file = bytes();
  const std::size_t page = file.find(std::string(kPage - 4, '~')) / kPage;
  put_sparse(file.replace(page * kPage, 4, big_endian(page + 1, 4)));
  EXPECT_TRUE(has(refusal(), "a page of CUPTI_ACTIVITY_KIND_RUNTIME is malformed"));
}

TEST_F(Profiles, CorruptionGivesAnErrorOrAValidReplay) {
  save(RandomRun(3, 1500));
  sql("PRAGMA page_size = 512; VACUUM");  // for deep trees, and few bytes that do not matter
  const std::string whole = bytes();
  std::map<bool, int> outcomes;
  for (unsigned seed = 0; seed < 400; ++seed) {
    std::mt19937 random(seed);
    std::string damaged = whole;
    for (auto edits = 1 + random() % 6; edits > 0; --edits) {
      const std::size_t page = random() % (whole.size() / 512) * 512;
      damaged[page + random() % (seed % 2 == 0 ? 24 : 512)] = static_cast<char>(random());
    }
    put(damaged);
    // The transcript throws on a name that has not come before its use.
    ++outcomes[refusal().starts_with("it was read")];
  }
  EXPECT_GT(outcomes[true], 0);
  EXPECT_GT(outcomes[false], 0);
}

TEST(SortedRows, StayStableBeyondWhatMemoryHolds) {
  struct Row {
    std::uint64_t key;
    std::size_t number;
    std::array<char, 500> filler;
  };
  constexpr std::size_t kRows = profile::Scratch::kBytesInMemory / sizeof(Row) * 5 / 4;
  profile::Scratch scratch;
  profile::SortedRows<Row> rows(scratch);
  std::vector<std::pair<std::uint64_t, std::size_t>> expected;
  for (std::size_t number = 0; number < kRows; ++number) {
    const std::uint64_t key = number * 7919 % 1000;
    rows.add(key, {key, number, {}});
    expected.emplace_back(key, number);
  }
  rows.seal();
  std::ranges::sort(expected);
  decltype(expected) sorted;
  rows.for_each([&](const Row& row) { sorted.emplace_back(row.key, row.number); });
  EXPECT_TRUE(sorted == expected);
}

}  // namespace
}  // namespace gprof_lite::trace
