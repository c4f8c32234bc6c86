"""Clocks, memory readings, and running one measurement in a process of its own. Linux only."""

import gzip
import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

BURBLE = [sys.executable, "-m", "burble"]


def rows(path):
    with (gzip.open if str(path).endswith(".gz") else open)(path, "rt", encoding="utf-8") as lines:
        yield from map(json.loads, lines)


def memory(field="VmRSS"):
    """Megabytes."""
    status = Path("/proc/self/status").read_text()
    return int(status.partition(f"{field}:")[2].split()[0]) / 1024


def timed(work, *arguments):
    began = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - began


async def awaited(work):
    began = time.perf_counter()
    await work
    return time.perf_counter() - began


def p99(times):
    return statistics.quantiles(times, n=100, method="inclusive")[98]


def process(*command, environment=None, input=""):
    """A whole process's seconds, peak megabytes and output."""
    began = time.perf_counter()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    child = subprocess.Popen(list(map(str, command)), env=os.environ | (environment or {}), **pipes)
    with child.stdin:
        child.stdin.write(input)
    output = child.stdout.read()
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"failed: {command}")
    return time.perf_counter() - began, usage.ru_maxrss / 1024, output


def worker(module, name, *arguments, environment=None):
    """Call a function of a benchmark module in a new process, and return what it returns."""
    command = sys.executable, "-m", f"benchmarks.{module}", name, *arguments
    seconds, peak, output = process(*command, environment=environment)
    return {"process": seconds, "peak": peak} | (json.loads(output) or {})


def work(functions):
    """The other end of `worker`."""
    result = functions[sys.argv[1]](*sys.argv[2:])
    if hasattr(result, "__await__"):
        import asyncio

        result = asyncio.run(result)
    print(json.dumps(result))
