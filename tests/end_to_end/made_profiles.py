"""Profiles with chosen durations, for the tests of comparing and trimming."""

from random_profile import END, PID, PROCESS, START, THREAD, Profile, object_id

LAUNCH, MEMCPY = 211, 31


class Run(Profile):
    """One thread whose work runs one piece after another."""

    def __init__(self, card="NVIDIA H100", **properties):
        super().__init__(0)
        self.add("NAME", objectKind=PROCESS, objectId=object_id(PID), name="./made")
        properties.setdefault("computeCapabilityMajor", 9)
        self.add("DEVICE", id=0, name=card, isCudaVisible=1, **properties)

    def queue(self, table, function, nanoseconds, **values):
        correlation = self.next_id()
        call = {"cbid": function, "processId": PID, "threadId": 5, "correlationId": correlation}
        self.add("RUNTIME", start=self.now, end=self.now + 100, **call)
        start, self.now = self.now + 100, self.now + 100 + round(nanoseconds)
        queue = {"contextId": 1, "streamId": 7, "correlationId": correlation}
        self.add(table, start=start, end=self.now, **queue, **values)

    def launch(self, name, durations):
        for nanoseconds in durations:
            self.queue("CONCURRENT_KERNEL", LAUNCH, nanoseconds, name=name)
        return self

    def upload(self, size, durations):
        for nanoseconds in durations:
            self.queue("MEMCPY", MEMCPY, nanoseconds, copyKind=1, bytes=size)
        return self

    def within(self, name, work, idle=0):
        """A range around what `work` does to this run."""
        marker = {"id": self.next_id(), "objectKind": THREAD, "objectId": object_id(PID, 5)}
        self.add("MARKER", flags=START, timestamp=self.now, name=name, **marker)
        self.now += 1
        work(self)
        self.now += idle + 1
        self.add("MARKER", flags=END, timestamp=self.now, **marker)
        self.now += 1
        return self

    def saved(self, path):
        self.save(path)
        return path
