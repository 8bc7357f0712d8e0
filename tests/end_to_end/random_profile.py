"""Writes seeded random profiles in nvprof's format, with values of every magnitude."""

import random
import sqlite3
import struct

KERNEL = """cacheConfig:1 sharedMemoryConfig registersPerThread partitionedGlobalCacheRequested
    partitionedGlobalCacheExecuted start end completed deviceId contextId streamId gridX gridY gridZ
    blockX blockY blockZ staticSharedMemory dynamicSharedMemory localMemoryPerThread
    localMemoryTotal correlationId gridId name queued submitted launchType
    isSharedMemoryCarveoutRequested sharedMemoryCarveoutRequested sharedMemoryExecuted graphNodeId
    shmemLimitConfig graphId pAccessPolicyWindow:8 channelID channelType clusterX clusterY clusterZ
    clusterSchedulingPolicy localMemoryTotal_v2 maxPotentialClusterSize maxActiveClusters"""
CALL = "cbid start end processId threadId correlationId returnValue"
COPY = "copyKind srcKind dstKind flags bytes start end deviceId contextId streamId"
GRAPH = "graphNodeId graphId channelID channelType"
OPENACC = """eventKind parentConstruct version implicit deviceType deviceNumber threadId async
    asyncMap lineNo endLineNo funcLineNo funcEndLineNo start end cuDeviceId cuContextId cuStreamId
    cuProcessId cuThreadId externalId srcFile funcName"""
# The columns of schema 26, in order. NAME:N is a blob of N bytes.
TABLES = {
    "KERNEL": KERNEL,
    "CONCURRENT_KERNEL": KERNEL,
    "RUNTIME": CALL,
    "DRIVER": CALL,
    "MEMCPY": f"{COPY} correlationId runtimeCorrelationId {GRAPH} copyCount",
    "MEMCPY2": f"{COPY} srcDeviceId srcContextId dstDeviceId dstContextId correlationId {GRAPH}",
    "MEMSET": f"""value bytes start end deviceId contextId streamId correlationId flags memoryKind
        {GRAPH}""",
    "DEVICE": """flags globalMemoryBandwidth globalMemorySize constantMemorySize l2CacheSize
        numThreadsPerWarp coreClockRate numMemcpyEngines numMultiprocessors maxIPC
        maxWarpsPerMultiprocessor maxBlocksPerMultiprocessor maxSharedMemoryPerMultiprocessor
        maxRegistersPerMultiprocessor maxRegistersPerBlock maxSharedMemoryPerBlock
        maxThreadsPerBlock maxBlockDimX maxBlockDimY maxBlockDimZ maxGridDimX maxGridDimY
        maxGridDimZ computeCapabilityMajor computeCapabilityMinor id eccEnabled uuid:16 name
        isCudaVisible isMigEnabled gpuInstanceId computeInstanceId migUuid:16 isNumaNode numaId""",
    "NAME": "objectKind objectId:12 name",
    "MARKER": "flags timestamp id objectKind objectId:12 name domain",
    "UNIFIED_MEMORY_COUNTER": """counterKind value start end address srcId dstId streamId processId
        flags processors:40""",
    "ENVIRONMENT": "deviceId timestamp environmentKind data:20",
    "CONTEXT": """contextId deviceId computeApiKind nullStreamId parentContextId isGreenContext
        numMultiprocessors cigMode""",
    "STREAM": "contextId streamId priority flag correlationId",
    "CUDA_EVENT": """correlationId contextId streamId eventId deviceId deviceTimestamp
        cudaEventSyncId""",
    "SYNCHRONIZATION": """type start end correlationId contextId streamId cudaEventId
        cudaEventSyncId returnValue""",
    "OPENACC_DATA": f"{OPENACC} bytes hostPtr devicePtr varName",
    "OPENACC_LAUNCH": f"{OPENACC} numGangs numWorkers vectorLength kernelName",
    "OPENACC_OTHER": OPENACC,
    "OPENMP": "eventKind version threadId start end cuProcessId cuThreadId",
    "NVLINK": """nvlinkVersion typeDev0 typeDev1 idDev0:16 idDev1:16 flag physicalNvLinkCount
        portDev0:32 portDev1:32 bandwidth nvswitchConnected""",
    "PCIE": "type id:4 domain pcieGeneration linkRate linkWidth upstreamBus attr:144",
}
PID = 77
THREADS = (5, 6, -9)  # stored signed, printed unsigned
KERNELS = ("k", "scale", "_Z3addIfEvPT_i", "w" * 232, "x" * 255, "y" * 4095, "z" * 4200)
RANGES = (
    "a",
    "Step",
    "step",
    "load, then copy",
    *("r" * length + end for length in (243, 244) for end in "12"),
)
PROCESS, THREAD, DEVICE, CONTEXT, STREAM = range(1, 6)
MARK, START, END = 1, 2, 4
CPU_FAULT, GPU_FAULT, THRASH, THROTTLE, REMOTE_MAP = range(3, 8)


def object_id(*words):
    return struct.pack("<3i", *(*words, 0, 0)[:3])


class Profile:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.rows = {table: [] for table in TABLES}
        self.strings = {"-- null --": 0}
        self.now = 1_600_000_000 * 10**9
        self.last_id = 0
        self.devices = self.random.randint(1, 3)
        self.longest = self.random.choice((3, 6, 9, 13))  # digits of a duration
        self.open_ranges = []
        self.in_openacc_until = {}

    def add(self, table, **values):
        row = []
        for column in TABLES[table].split():
            name, _, size = column.partition(":")
            value = values.pop(name, bytes(int(size)) if size else 0)
            if isinstance(value, str):
                value = self.strings.setdefault(value, len(self.strings))
            row.append(value)
        assert not values
        self.rows[table].append(row)

    def number(self, digits):
        return int(10 ** self.random.uniform(0, digits))

    def tick(self):
        """Often the same time again, so that the order of ties is tested."""
        self.now += self.random.choice((0, self.number(self.longest)))
        return self.now

    def span(self):
        start = self.tick()
        return {"start": start, "end": start + self.number(self.longest)}

    def next_id(self):
        self.last_id += 1
        return self.last_id

    def describe(self):
        self.add("NAME", objectKind=PROCESS, objectId=object_id(PID), name="./random")
        for device in range(self.devices + 1):  # the last has no work
            model = self.random.choice(("Tesla T4", "NVIDIA H100 80GB HBM3"))
            self.add("DEVICE", id=device, name=model, computeCapabilityMajor=7, isCudaVisible=1)
        objects = {THREAD: (PID, THREADS[0]), DEVICE: (0,), CONTEXT: (0, 1), STREAM: (0, 1, 7)}
        for kind, words in objects.items():
            if self.random.random() < 0.5:
                name = self.random.choice(("io", "a name that is wider than its column"))
                self.add("NAME", objectKind=kind, objectId=object_id(*words), name=name)

    def call(self, functions=(("RUNTIME", 20), ("RUNTIME", 165), ("DRIVER", 9))):
        table, cbid = self.random.choice(functions)
        thread, correlation = self.random.choice(THREADS), self.next_id()
        self.add(
            table,
            cbid=cbid,
            **self.span(),
            processId=PID,
            threadId=thread,
            correlationId=correlation,
        )
        return correlation

    def work(self, *functions):
        correlation = self.call(functions)
        self.now += 1
        device = self.random.randrange(self.devices)
        queue = {
            "deviceId": device,
            "contextId": device + 1,
            "streamId": self.random.choice((7, 14)),
        }
        return {**self.span(), **queue, "correlationId": correlation}

    def kernel(self):
        self.add(
            self.random.choice(("KERNEL", "CONCURRENT_KERNEL")),
            **self.work(("RUNTIME", 211), ("DRIVER", 307)),
            **{f"grid{axis}": self.number(9 if axis == "X" else 4) for axis in "XYZ"},
            **{f"block{axis}": self.number(3) for axis in "XYZ"},
            name=self.random.choice(KERNELS),
            registersPerThread=self.random.randrange(256),
            staticSharedMemory=self.number(4) - 1,
            dynamicSharedMemory=self.number(6) - 1,
        )

    def transfer(self):
        kinds = {"srcKind": self.random.randrange(8), "dstKind": self.random.randrange(8)}
        return {
            **self.work(("RUNTIME", 31), ("RUNTIME", 215)),
            **kinds,
            "bytes": self.number(10) - 1,
        }

    def copy(self):
        self.add("MEMCPY", **self.transfer(), copyKind=self.random.randrange(11))

    def peer_copy(self):
        other = self.random.randrange(self.devices)
        sides = {"srcContextId": 1, "dstDeviceId": other, "dstContextId": other + 1}
        self.add("MEMCPY2", **self.transfer(), **sides, copyKind=10)

    def memset(self):
        self.add(
            "MEMSET",
            **self.work(("RUNTIME", 49)),
            bytes=self.number(10),
            memoryKind=self.random.randrange(8),
        )

    def marker(self, flags, marker_id, name, domain):
        thread = object_id(PID, self.random.choice(THREADS))
        self.add(
            "MARKER",
            flags=flags,
            timestamp=self.tick(),
            id=marker_id,
            objectKind=THREAD,
            objectId=thread,
            name=name,
            domain=domain,
        )

    def mark(self):
        self.marker(MARK, self.next_id(), "here", self.random.choice((0, "io")))

    def range(self):
        """Starts one, or ends any on any thread. Some never end, and some ends have no start."""
        if self.random.random() < 0.02:
            self.marker(END, self.next_id(), 0, 0)
        elif self.open_ranges and self.random.random() < 0.5:
            marker_id, domain = self.open_ranges.pop(self.random.randrange(len(self.open_ranges)))
            self.marker(END, marker_id, 0, domain)
        else:
            marker_id, domain = self.next_id(), self.random.choice((0, 0, "io", "Solver"))
            self.open_ranges.append((marker_id, domain))
            self.marker(START, marker_id, self.random.choice(RANGES), domain)

    def unified_memory(self):
        kind = self.random.randint(1, 8)
        row = {
            **self.span(),
            "value": self.number(2 if kind == GPU_FAULT else 13),
            "address": self.number(15),
            "srcId": self.random.randrange(self.devices),
            "dstId": self.random.randrange(self.devices),
            "flags": self.random.randrange(3),
        }
        if kind in (CPU_FAULT, THRASH):
            row["end"] = 0
        if kind == THRASH:
            row["srcId"] = self.random.randrange(1, 2**self.devices)
            row["processors"] = struct.pack("<5Q", row["srcId"], 0, 0, 0, 0)
        if kind == REMOTE_MAP and self.random.random() < 0.5:
            row[self.random.choice(("srcId", "dstId"))] = -1
        self.add("UNIFIED_MEMORY_COUNTER", **row, counterKind=kind, processId=PID)

    def sense(self, kind, *values, device=0):
        data = struct.pack("<5I", *(*values, 0, 0, 0, 0)[:5])
        self.add(
            "ENVIRONMENT", deviceId=device, timestamp=self.now, environmentKind=kind, data=data
        )

    def sensor(self):
        self.tick()
        kind, device = self.random.randint(1, 4), self.random.randrange(self.devices)
        self.sense(kind, self.number(9) - 1, self.number(9), device=device)

    def openacc(self):
        """An event and those inside it. A thread's overlap only by nesting."""
        span, thread = self.span(), self.random.choice(THREADS)
        start = max(span["start"], self.in_openacc_until.get(thread, 0))
        self.in_openacc_until[thread] = start + span["end"] - span["start"]
        self.openacc_event(start, self.in_openacc_until[thread], thread, depth=0)

    def openacc_event(self, start, end, thread, depth):
        choice = self.random.choice
        kind, device = self.random.randint(1, 16), self.random.randrange(self.devices)
        context, stream = choice(((0, 0), (device + 1, 0), (device + 1, 7), (device + 1, 14)))
        table, own = "OPENACC_OTHER", {}
        if kind == 4:
            table, own = "OPENACC_LAUNCH", {"kernelName": choice((0, "main_12_gpu", "_Z1fv"))}
        elif kind in (5, 6) or kind >= 13:
            table = "OPENACC_DATA"
            own = {"varName": choice((0, "a[:n]")), "bytes": choice((0, self.number(10)))}
        self.add(
            table,
            **own,
            eventKind=kind,
            parentConstruct=self.random.randrange(17),
            start=start,
            end=end,
            srcFile=choice((0, "solve.f90", "/src/main.c", "/lib/main.c")),
            lineNo=choice((0, 12, 12, 340)),
            funcName=choice((0, "main")),
            threadId=self.random.randrange(3),
            cuThreadId=thread,
            cuDeviceId=device,
            cuContextId=context,
            cuStreamId=stream,
        )
        count = 2 * self.random.randrange(3 - depth)
        edges = sorted(choice((start, end, self.random.randint(start, end))) for _ in range(count))
        for inner in zip(edges[::2], edges[1::2]):
            self.openacc_event(*inner, thread, depth + 1)

    def openmp(self):
        kind, thread = self.random.randrange(7), self.random.choice(THREADS)
        self.add("OPENMP", **self.span(), eventKind=kind, cuThreadId=thread)

    def save(self, path):
        database = sqlite3.connect(path)
        database.execute("PRAGMA synchronous = OFF")
        database.execute("CREATE TABLE Version(version INTEGER)")
        database.execute("INSERT INTO Version VALUES (26)")
        database.execute("CREATE TABLE StringTable(_id_ INTEGER PRIMARY KEY, value TEXT)")
        database.executemany(
            "INSERT INTO StringTable(value, _id_) VALUES (?, ?)", self.strings.items()
        )
        for table, rows in self.rows.items():
            columns = [column.partition(":") for column in TABLES[table].split()]
            types = ", ".join(f"{name} {'BLOB' if size else 'INT'}" for name, _, size in columns)
            name = f"CUPTI_ACTIVITY_KIND_{table}"
            database.execute(f"CREATE TABLE {name}(_id_ INTEGER PRIMARY KEY, {types})")
            database.executemany(f"INSERT INTO {name} VALUES (NULL{', ?' * len(columns)})", rows)
        database.commit()
        database.close()


ACTIONS = ("kernel", "copy", "peer_copy", "memset", "call", "mark", "range", "unified_memory")


def write_profile(path, seed, actions=ACTIONS, steps=150):
    profile = Profile(seed)
    profile.describe()
    for _ in range(steps if actions else 0):
        getattr(profile, profile.random.choice(actions))()
    profile.save(path)
