"""Servers, masters and ZooKeeper come and go, and a mount's users lose nothing."""

import collections
import contextlib
import errno
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import now, refused, wait_until

ROWS = ["a", "j", "z"]


class Workload:
    """A table with a region on each server, and in each some cells in files, in packs and only in the log."""

    def __init__(self, fs):
        self.fs = fs
        self.cells = {}
        self.rounds = 0
        fs.spread("t", ["h", "p"])
        self.write()
        fs.ctl("t", "flush")
        self.write()

    def write(self):
        self.rounds += 1
        for row in ROWS:
            for name, repeats in [("same", 1), (f"small{self.rounds}", 1), (f"large{self.rounds}", 10_000)]:
                cell = f"t/{row}/f/{name}"
                self.cells[cell] = f"{cell} {self.rounds}\n" * repeats
                self.fs.put(cell, self.cells[cell])

    def check(self):
        """All is there, and more can be written."""
        assert [cell for cell, value in self.cells.items() if (self.fs.default / cell).read_text() != value] == []
        self.write()

    def holder(self, row):
        name = self.fs.holders("t")[ROWS.index(row)]
        return next(server for server in self.fs.cluster.servers if server.name == name)


@pytest.fixture
def work(cluster, mount):
    return Workload(mount("timeout=100s", store=cluster))


@contextlib.contextmanager
def counting(fs, scratch):
    """Adds to a counter and appends to a cell in each region throughout the block. Each must apply once."""
    fs.sh("mkdir -p t/{a,j,z}/f")
    jobs = [fs.start(f"""for ((i = 1; ; i++)); do
                           echo '{{"row":"{row}","add":{{"f:n":1}}}}' > t/@mutate; echo $i >> t/{row}/f/log
                           if [ -e {scratch}/stop ]; then break; fi
                         done; echo $i""") for row in ROWS]
    wait_until(lambda: all((fs.default / f"t/{row}/f/log").exists() for row in ROWS), "the counting begins")
    yield
    (scratch / "stop").touch()
    for row, result in zip(ROWS, (job.finish() for job in jobs)):
        assert result.returncode == 0, result.stderr + fs.errors()
        count = int(result.stdout)
        assert int(fs.sh(f"cat t/{row}/f/n")) == count
        assert fs.lines(f"cat t/{row}/f/log") == [str(number) for number in range(1, count + 1)]


@pytest.mark.concurrent
def test_a_killed_servers_rows_come_back_and_no_retry_applies_twice(cluster, work, scratch):
    with counting(work.fs, scratch):
        for _ in range(2):
            work.holder("j").kill()
            work.check()
    assert set(work.fs.holders("t")) == {cluster.servers[0].name}
    cluster.must("check", cluster.url)


@pytest.mark.concurrent
def test_no_write_is_lost_or_doubled_while_regions_move_and_split(cluster, work, scratch):
    with counting(work.fs, scratch):
        for turn, row in enumerate("jazjaz"):
            cluster.move("t", row, cluster.servers[turn // 2])
            work.fs.ctl("t", f"split {row}{turn}")
    work.check()


def test_a_paused_server_is_replaced_and_never_answers_from_its_past(cluster, work, mount):
    unaware = mount(store=cluster)
    assert unaware.sh("cat t/j/f/same") == work.cells["t/j/f/same"]
    paused = work.holder("j")
    name = paused.name
    with paused.paused():
        work.check()
        assert name not in work.fs.holders("t")
    assert unaware.sh("cat t/j/f/same; echo late > t/j/f/late") == work.cells["t/j/f/same"]
    assert work.fs.sh("cat t/j/f/late") == "late\n"
    wait_until(lambda: paused.name != name, "it joins again as another")
    work.check()


@pytest.mark.concurrent
def test_a_server_that_is_stopped_hands_its_regions_over(cluster, work, scratch):
    with counting(work.fs, scratch):
        leaving = work.holder("j")
        name = leaving.name
        leaving.stop()
        # The master is not needed for that any more.
        cluster.leader().kill()
        work.check()
    assert name not in work.fs.holders("t")


def test_regions_are_balanced_when_they_split_and_when_servers_join(new_cluster, mount):
    cluster = new_cluster().start(servers=2)
    fs = mount(store=cluster)
    rows = {f"{row:03}": str(row) for row in range(120)}
    fs.load("t", rows, spread=False)
    fs.ctl("t", *(f"split {row:03}" for row in range(10, 120, 10)))

    def is_even():
        shares = collections.Counter(fs.holders("t")).values()
        return len(shares) == len(cluster.servers) and max(shares) - min(shares) <= 2

    wait_until(is_even, "two servers share twelve regions")
    cluster.launch("regionserver").await_listed()
    wait_until(is_even, "three servers share them")
    assert fs.values("t") == rows


def test_a_command_runs_once_while_the_balancer_is_busy(cluster, mount):
    fs = mount(store=cluster)
    rows = {f"{row:03}": "x" * 2000 for row in range(600)}
    for table in "abcdefgh":
        fs.load(table, rows, spread=False)
        fs.ctl(table, *(f"split {row:03}" for row in range(20, 600, 20)))
        wait_until(lambda: len(set(fs.holders(table))) > 1, "the balancer has begun")
        fs.ctl(table, "split")
        assert len(fs.regions(table)) == 60


@pytest.mark.parametrize("fault", ["kill", "stop", "paused"])
def test_a_standby_master_takes_over(cluster, work, fault):
    first, standby = cluster.leader(), cluster.launch("master").await_listed()
    assert standby.status()[0] == "standby"
    with getattr(first, fault)() or contextlib.nullcontext():
        work.fs.sh("mkdir made")
        work.holder("a").kill()
        work.check()
    assert work.fs.lines("mkdir later; ls") == ["later", "made", "t"]
    assert cluster.leader() is standby


def test_reads_and_writes_go_on_without_a_master(cluster, work, mount):
    cluster.leader().kill()
    work.check()
    assert mount(store=cluster).sh("cat t/z/f/same") == work.cells["t/z/f/same"]
    work.holder("z").kill()
    cluster.launch("master")
    work.check()


@pytest.mark.parametrize("command", ["truncate", "drop-family f", "restore {empty}"])
def test_a_command_that_dies_with_its_master_erases_no_later_write(cluster, work, command):
    fs, master = work.fs, cluster.leader()
    command = command.format(empty=min(map(int, fs.lines("ls t/a/f/same@"))) - 1)
    with (fs.default / "t/@ctl").open("wb", buffering=0) as ctl, ThreadPoolExecutor() as pool, work.holder("j").paused():
        # By then the master waits for its report, and tells it nothing new.
        time.sleep(0.5)
        erasing = pool.submit(ctl.write, f"{command}\n".encode())
        time.sleep(1)
        master.kill()
        with refused(errno.ETIMEDOUT):
            erasing.result()
    writers = [fs.start(f"mkdir -p t/{row}/f; echo late > t/{row}/f/late") for row in ROWS]
    time.sleep(0.5)
    cluster.launch("master")
    for writer in writers:
        writer.succeed()
    fs.remount()
    assert fs.lines("cat t/{a,j,z}/f/late") == ["late"] * 3
    # The master that it knew is gone, which leaves no doubt about a new command.
    fs.ctl("t", "flush")
    cluster.leader().kill()
    cluster.launch("master")
    fs.ctl("t", command)
    assert fs.lines("find t -type f") == []


@pytest.mark.parametrize("how", ["kill", "stop"])
def test_the_whole_cluster_starts_again(cluster, work, how):
    for member in list(cluster.members):
        getattr(member, how)()
    cluster.start(servers=2)
    work.check()
    cluster.must("check", cluster.url)


def test_the_cluster_comes_back_after_every_session_has_expired(cluster, services, work, scratch):
    with counting(work.fs, scratch):
        services.signal("zookeeper", signal.SIGSTOP)
        try:
            time.sleep(5)
        finally:
            services.signal("zookeeper", signal.SIGCONT)
        cluster.leader()
        work.fs.sh("mkdir made")
        work.check()
    wait_until(cluster.lists_all, "every member is listed again")


@pytest.mark.parametrize("running", [True, False], ids=["running", "stopped"])
def test_wiping_zookeeper_loses_nothing(cluster, services, work, running):
    for member in [] if running else list(cluster.members):
        member.kill()
    services.wipe_zookeeper()
    cluster.start(*((0, 0) if running else (1, 2))).leader()
    work.fs.remount()
    work.check()
    work.holder("j").kill()
    work.check()


@pytest.mark.heavy
@pytest.mark.parametrize("seconds", [-5, 5])
def test_a_server_whose_clock_is_off_refuses_to_serve_until_it_is_right(new_cluster, mount, seconds):
    cluster = new_cluster(options=["--zk-timeout", "3s"], skewable=True).start()
    work = Workload(mount("timeout=100s", store=cluster))
    skewed = work.holder("j")
    name = skewed.name
    skewed.skew(seconds)
    wait_until(lambda: "clock" in skewed.log(), "it says what is wrong")
    before = now()
    work.check()
    assert name not in work.fs.holders("t")
    assert before - 500_000 < max(map(int, work.fs.lines("ls t/j/f/same@"))) < now() + 500_000
    skewed.skew(0)
    wait_until(lambda: cluster.run("move", cluster.url, "default/t", "j", skewed.name).returncode == 0, "it serves")
    work.check()


@pytest.mark.heavy
def test_the_past_stays_as_it_was_read_when_rows_move_to_a_slower_clock(new_cluster, mount):
    cluster = new_cluster(skewable=True).start(servers=2)
    fast, slow = cluster.servers
    fast.skew(0.15)
    slow.skew(-0.15)
    fs = mount(store=cluster)
    cell = fs.put("t/r/f/q", "0")
    time.sleep(2)
    for turn in range(4):
        cluster.move("t", "r", fast)
        cell.write_text(f"{turn} fast")
        moment = max(map(int, fs.lines("ls t/r/f/q@")))
        assert fs.sh(f"cat t/@at={moment}/r/f/q") == f"{turn} fast"
        cluster.move("t", "r", slow)
        fs.remount()
        cell.write_text(f"{turn} slow")
        assert fs.sh(f"cat t/@at={moment}/r/f/q t/r/f/q") == f"{turn} fast{turn} slow"


@pytest.mark.parametrize("how", ["kill", "paused"])
def test_with_the_cluster_gone_calls_time_out_and_can_be_interrupted(cluster, mount, shell, how):
    hasty, patient = mount("timeout=2s", store=cluster), mount("timeout=600s", store=cluster)
    patient.put("t/r/f/q", "x")
    cell = hasty.default / "t/r/f/q"
    assert cell.read_text() == "x"
    with contextlib.ExitStack() as gone:
        for member in list(cluster.members):
            gone.enter_context(getattr(member, how)() or contextlib.nullcontext())
        with refused(errno.ETIMEDOUT):
            cell.read_text()
        shell.fails("mkdir mnt/default/u", errno.ETIMEDOUT)
        assert "gave up" in shell.sh("cat mnt/@errors")
        for name in ["INT", "KILL"]:
            reader = shell.run(f"timeout --foreground -s {name} 1 cat {patient.default}/t/r/f/q", timeout=60)
            assert reader.returncode in (124, 128 + signal.SIGKILL)
        hasty.unmount()
