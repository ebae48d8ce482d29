"""Each fault lasts as long as its `with` block, and is then mended."""

import contextlib
import signal

DATA_NODES = ["datanode1", "datanode2", "datanode3"]


def ended(end):
    """Ends a member, and later starts another in its place."""
    @contextlib.contextmanager
    def fault(cluster, member):
        getattr(member, end)()
        yield
        cluster.launch(member.role)

    return fault


def paused(_cluster, member):
    return member.paused()


def skewed(seconds):
    @contextlib.contextmanager
    def fault(_cluster, member):
        member.skew(seconds)
        yield
        member.skew(0)

    return fault


@contextlib.contextmanager
def service_killed(cluster, name):
    cluster.services.stop(name)
    yield
    cluster.services.start(name)


@contextlib.contextmanager
def service_paused(cluster, name):
    cluster.services.signal(name, signal.SIGSTOP)
    yield
    cluster.services.signal(name, signal.SIGCONT)


@contextlib.contextmanager
def wiped(cluster, _name):
    cluster.services.wipe_zookeeper()
    yield


# By the kind of victim, and then by name.
FAULTS = {
    "server": {"killed": ended("kill"), "stopped": ended("stop"), "paused": paused, "200 ms ahead": skewed(0.2),
               "200 ms behind": skewed(-0.2), "3 s ahead": skewed(3), "3 s behind": skewed(-3)},
    "master": {"killed": ended("kill"), "paused": paused, "3 s ahead": skewed(3)},
    "zookeeper": {"killed": service_killed, "paused": service_paused, "wiped": wiped},
    "namenode": {"killed": service_killed, "paused": service_paused},
    "datanode": {"killed": service_killed, "paused": service_paused},
}


def choose_victim(cluster, kind, generator):
    if kind == "master":
        return cluster.leader()
    return generator.choice({"server": cluster.servers, "datanode": DATA_NODES}.get(kind, [kind]))
