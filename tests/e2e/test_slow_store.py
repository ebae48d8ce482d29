"""While some calls of the store wait, others are served, order is kept, and a killed caller stops waiting."""

import os
import signal
import subprocess
import time

import pytest
from harness import CELLFS, TIMEOUT, Shell, wait_until

pytestmark = pytest.mark.concurrent


class SlowMount(Shell):
    """Once it is stalled, calls about tables and rows whose names begin with 'slow' wait."""

    def __init__(self, scratch):
        super().__init__(scratch / "mnt/default")
        self.gate = scratch / "gate"

    def stall(self):
        self.gate.mkdir()

    def resume(self):
        if self.gate.exists():
            self.gate.rename(self.gate.with_name("opened"))

    def await_waiting(self, count=1):
        wait_until(lambda: len(os.listdir(self.gate)) == count, f"{count} calls wait")

    def spawn(self, *command):
        return subprocess.Popen(command, cwd="/", stdout=subprocess.DEVNULL)


@pytest.fixture(params=["embedded", "shared"])
def slow(request, scratch):
    slow = SlowMount(scratch)
    for name in ["store", "mnt"]:
        (scratch / name).mkdir()
    program = CELLFS.parent / "tests/fuse/stalling_mount"
    command = [program, scratch / "store", scratch / "mnt", slow.gate, request.param]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as daemon:
        try:
            assert daemon.stdout.readline() == b"ready\n"
            slow.sh("mkdir -p t/{slow,quick}/f; echo old | tee t/{slow,quick}/f/q t/slow/f/other")
            yield slow
            slow.resume()
            slow.kill_jobs()
            daemon.stdin.close()
            assert daemon.wait(TIMEOUT) == 0
        finally:
            daemon.kill()


def await_request(process):
    """Until the process waits in a call on the mount, which is the only sleep that it has."""
    wait_until(lambda: open(f"/proc/{process.pid}/stat").read().rsplit(")")[-1].split()[0] in "SD", "it sleeps")
    time.sleep(0.2)
    assert process.poll() is None


# In a shared store, the close itself commits a truncation.
only_embedded = pytest.mark.parametrize("slow", ["embedded"], indirect=True)


@only_embedded
def test_a_waiting_release_holds_up_only_those_who_could_notice_it(slow):
    slow.stall()
    slow.sh(": > t/slow/f/q")
    slow.await_waiting()
    assert slow.sh("echo new > t/quick/f/q; cat t/quick/f/q; mkdir u; ls t; cat ../@errors") == "new\nquick\nslow\n"
    later = [slow.start(script) for script in ["ls t/slow/f/q@ | wc -l", "grep -o old t/@rows.jsonl"]]
    time.sleep(0.3)
    assert all(job.running() for job in later)
    slow.resume()
    assert later[0].finish().stdout == "2\n"
    assert later[1].finish().stdout == "old\n"


@only_embedded
def test_an_export_shows_a_truncation_that_had_to_wait(slow):
    slow.stall()
    slow.sh(": > t/slow/f/q")
    export = slow.start("cat t/@prefix=slow/@columns=f:q/@rows.jsonl")
    time.sleep(0.3)
    slow.resume()
    assert export.finish().stdout == '{"row":"slow","f:q":""}\n'


def test_lookups_in_one_directory_wait_side_by_side(slow):
    slow.stall()
    job = slow.start("for n in {1..40}; do test -e slow$n & done; wait")
    slow.await_waiting(40)
    assert slow.sh("test ! -e absent; cat t/quick/f/q") == "old\n"
    slow.resume()
    assert job.finish().returncode == 0


@pytest.mark.parametrize("fatal", [signal.SIGKILL, signal.SIGINT, signal.SIGTERM, signal.SIGQUIT])
def test_only_a_fatal_signal_ends_a_wait(slow, fatal):
    slow.stall()
    script = f"""if True:
        import os, signal
        signal.signal(signal.SIGCHLD, print)
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        os.stat("{slow.cwd}/slow")"""
    caller = slow.spawn("prlimit", "--core=0", "env", "--default-signal", "/usr/bin/python3", "-c", script)
    slow.await_waiting()
    caller.send_signal(signal.SIGCHLD)
    time.sleep(0.3)
    assert caller.poll() is None
    caller.send_signal(fatal)
    assert caller.wait(30) == -fatal


@pytest.mark.parametrize("first", [": > t/slow/f/q", "echo new > t/slow/f/q", "mv t/slow/f/q t/slow/f/moved"])
def test_a_killed_caller_stops_waiting_for_another(slow, first):
    slow.stall()
    slow.start(first)
    slow.await_waiting()
    caller = slow.spawn("cat", slow.cwd / ("t/quick/f/q" if "mv" in first else "t/slow/f/q"))
    await_request(caller)
    caller.terminate()
    assert caller.wait(30) == -signal.SIGTERM
