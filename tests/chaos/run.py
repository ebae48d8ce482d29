#!/usr/bin/python3 -B
"""Builds linked lists on two mounts while every part of a cluster is killed, paused and restarted.

It passes if no acknowledged write is lost, no read is stale, and a shared counter ends exact. Every fault comes once.
For the rest of --minutes they come again, often two at a time. Run it as root, with $CELLFS or build/cellfs built.
"""

import argparse
import contextlib
import random
import shutil
import signal
import sys
import tempfile
import time
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "e2e"))

from cluster import Cluster, ClusterMount  # noqa: E402
from faults import DATA_NODES, FAULTS, choose_victim  # noqa: E402
from harness import Shell, wait_until  # noqa: E402
from services import Services  # noqa: E402
from workload import Workload  # noqa: E402

SESSION_SECONDS = 4
PATIENCE = 300


def say(text):
    print(time.strftime("%T"), text, flush=True)


def schedule(options, generator):
    """The faults of each turn. Two at a time never have one kind of victim."""
    kinds = [kind for kind in FAULTS if not options.local or not kind.endswith("node")]
    faults = [(kind, name) for kind in kinds for name in FAULTS[kind] if options.only in f"{kind} {name}"]
    end = time.monotonic() + options.minutes * 60
    yield from ([fault] for fault in generator.sample(faults, len(faults)))
    while time.monotonic() < end:
        first, second = generator.choice(faults), generator.choice(faults)
        yield [first, second] if first[0] != second[0] and generator.random() < 0.6 else [first]


def await_recovery(cluster, workload):
    goals = {user: user.steps + 10 for user in workload.users}

    def has_recovered():
        workload.check()
        return all(user.steps >= goal for user, goal in goals.items()) and cluster.lists_all()

    wait_until(has_recovered, "every user goes on, and every member is listed", PATIENCE)


def make_trouble(cluster, workload, options):
    generator = random.Random(options.seed)
    for faults in schedule(options, generator):
        # It is then mended first: a new member that finds no name node exits.
        faults.sort(key=lambda fault: fault[0] == "namenode")
        victims = [choose_victim(cluster, kind, generator) for kind, _ in faults]
        with contextlib.ExitStack() as mending:
            for (kind, name), victim in zip(faults, victims):
                say(f"{victim if isinstance(victim, str) else victim.log_file.stem} {name}")
                mending.enter_context(FAULTS[kind][name](cluster, victim))
                time.sleep(generator.uniform(0, 2))
            # A pause outlasts the session.
            time.sleep(SESSION_SECONDS + 1.5 if any(name == "paused" for _, name in faults) else 2)
        await_recovery(cluster, workload)


@contextlib.contextmanager
def mounted(cluster, root):
    fs = ClusterMount(cluster, root, f"timeout={PATIENCE}s")
    try:
        yield fs.mount()
        fs.close()
    finally:
        if fs.daemon:
            (root.parent / f"{root.name}.errors").write_text(Shell("/").run(f"timeout 10 cat {root}/@errors").stdout)
            fs.daemon.kill()
        Shell("/").run(f"umount --lazy --no-canonicalize {root}")


def run(folder, options):
    with contextlib.ExitStack() as stack:
        services = stack.enter_context(Services(folder / "services"))
        services.run("set", "dfs.replication=3")
        services.start("zookeeper", *([] if options.local else ["namenode", *DATA_NODES]))
        cluster = stack.enter_context(Cluster(
            services, folder / "cluster", hdfs=not options.local, skewable=True,
            options=["--zk-timeout", f"{SESSION_SECONDS}s"], server_options=["--memory", "64M"]))
        cluster.start(masters=2, servers=3)
        mounts = [stack.enter_context(mounted(cluster, folder / name)) for name in ["a", "b"]]
        workload = Workload(mounts, options.seed)
        workload.start()
        await_recovery(cluster, workload)
        make_trouble(cluster, workload, options)
        workload.stop(PATIENCE)
        say(workload.summary())

        say("all masters and servers killed")
        for member in list(cluster.members):
            member.kill()
        cluster.start(servers=2)
        workload.verify(stack.enter_context(mounted(cluster, folder / "c")))
        cluster.must("check", cluster.url)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=0, help="go on for this long")
    parser.add_argument("--seed", type=int, default=1, help="decides the faults and the data, though not the timing")
    parser.add_argument("--local", action="store_true", help="on a local root, without HDFS")
    parser.add_argument("--only", default="", metavar="TEXT", help="only faults with this text, such as 'server paused'")
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    folder = Path(tempfile.mkdtemp(prefix="cellfs-chaos-"))
    say(f"seed {options.seed}; a failure leaves the logs in {folder}")
    run(folder, options)
    shutil.rmtree(folder)
    say("passed")


if __name__ == "__main__":
    main()
