"""What a cluster refuses: other clusters, other credentials, and requests that make no sense."""

import hmac
import random
import select
import socket
import stat
import struct
import subprocess

import pytest

from cluster import write_credential
from harness import NOBODY, TIMEOUT, describe, mounts_below


def refusal(result):
    assert result.returncode != 0, result.stdout
    return result.stderr


@pytest.mark.parametrize("role", ["master", "regionserver"])
def test_a_root_serves_one_cluster_and_a_cluster_has_one_root(cluster, new_cluster, mount, role):
    fs = mount(store=cluster)
    cell = fs.put("t/r/f/q", "mine")
    other = new_cluster()
    assert cluster.zookeeper in refusal(cluster.run(role, "--zk", other.zookeeper, "--root", cluster.root))
    assert "another root" in refusal(cluster.run(role, "--zk", cluster.zookeeper, "--root", other.root))
    assert cell.read_text() == "mine"


def test_a_root_and_an_embedded_store_are_never_taken_for_each_other(new_cluster, mount, shell, scratch):
    embedded = mount(store=scratch / "embedded")
    embedded.put("t/r/f/q", "x")
    embedded.unmount()
    before = describe(embedded.store)
    cluster = new_cluster()
    assert "cellfs copy" in refusal(cluster.run("master", "--zk", cluster.zookeeper, "--root", embedded.store))
    assert describe(embedded.store) == before
    cluster.root = scratch / "root"
    cluster.start(servers=0)
    assert "not a cellfs store" in shell.fails("cellfs mount root second")


def test_a_root_that_cannot_fence_is_refused(new_cluster, mount, scratch):
    fs = mount(store=scratch / "embedded")
    cluster = new_cluster()
    assert "network or FUSE" in refusal(cluster.run("master", "--zk", cluster.zookeeper, "--root", fs.default / "root"))
    assert fs.sh("ls") == ""


def test_an_hdfs_root_says_what_it_lacks(new_cluster, services, scratch):
    cluster = new_cluster()
    command = ["master", "--zk", cluster.zookeeper, "--root", f"hdfs://{services.address('namenode')}/cellfs"]
    assert "JAVA_HOME" in refusal(cluster.run(*command, JAVA_HOME=str(scratch)))
    assert "JAVA_HOME" in refusal(cluster.run(*command, JAVA_HOME="", PATH=str(scratch)))
    debians_java = "/usr/lib/jvm/default-java"
    assert "is older" in refusal(cluster.run(*command, JAVA_HOME=debians_java))


def test_another_credential_opens_nothing(cluster, scratch):
    stranger = {"CELLFS_CREDENTIAL": str(write_credential(scratch / "guess"))}
    for command in [["mount", cluster.url, scratch / "mnt"], ["status", cluster.url], ["check", cluster.url],
                    ["regionserver", "--zk", cluster.zookeeper, "--root", cluster.root],
                    ["master", "--zk", cluster.zookeeper, "--root", cluster.root]]:
        assert "credential" in refusal(cluster.run(*command, **stranger))
    assert mounts_below(scratch) == []


def test_the_credential_is_made_private_and_must_stay_so(new_cluster, shell):
    cluster = new_cluster()
    cluster.credential.unlink()
    cluster.start()
    assert stat.S_IMODE(cluster.credential.stat().st_mode) == 0o600
    assert shell.run(f"find {cluster.root} -type f -readable", user=NOBODY).stdout == ""
    cluster.credential.chmod(0o644)
    assert "chmod" in refusal(cluster.run("status", cluster.url))


def test_zookeeper_shows_strangers_nothing_and_holds_no_user_data(cluster, services, mount, shell):
    fs = mount(store=cluster)
    fs.put("marked_table/marked_row/marked_family/marked_qualifier", "marked_value")
    fs.ctl("marked_table", "split marked_key")
    address, path = cluster.zookeeper.split("/")
    commands = [f"ls /{path}", f"ls /{path}/servers", f"ls /{path}/masters", f"create /{path}/masters/intruder"]
    answers = shell.run(f"""printf '%s\\n' '{"' '".join(commands)}' |
        java -XX:TieredStopAtLevel=1 -cp /usr/share/java/zookeeper.jar org.apache.zookeeper.ZooKeeperMain \
          -server {address} 2>&1""").stdout
    assert answers.count("Insufficient permission") == len(commands), answers
    stored = b"".join(file.read_bytes() for file in (services.folder / "zookeeper").rglob("*.*"))
    assert path.encode() in stored
    assert b"marked_" not in stored and cluster.credential.read_bytes().strip() not in stored


def exchange(server, key, messages):
    """Sends messages over TLS, each as its size and bytes. Gives the answers that come before the server hangs up."""
    command = ["openssl", "s_client", "-quiet", "-psk", key.encode().hex(), "-connect", server.address]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
                          bufsize=0) as client:
        def read(count):
            found = b""
            while len(found) < count:
                assert select.select([client.stdout], [], [], TIMEOUT)[0], "neither an answer nor an end"
                if not (more := client.stdout.read(count - len(found))):
                    raise EOFError
                found += more
            return found

        answers = []
        try:
            for size, message in messages:
                client.stdin.write(struct.pack("<I", size) + message)
                answers.append(read(*struct.unpack("<I", read(4))))
        except (EOFError, BrokenPipeError):
            pass
        finally:
            client.kill()
        return answers


def test_malformed_and_oversized_requests_harm_nobody(new_cluster, mount):
    cluster = new_cluster().start(servers=1)
    fs = mount(store=cluster)
    cell = fs.put("t/r/f/q", "kept")
    key = hmac.new(cluster.credential.read_bytes().strip(), b"cellfs rpc 1", "sha256").hexdigest()
    generator = random.Random(1)
    ping = (0, b"")
    # A request begins with the kind of its server, a stamp and the kind of call. No call fits in nine bytes of 0xFF.
    garbage = [bytes([kind, 0, 0, call]) + b"\xff" * 9 for kind in range(64) for call in range(0, 64, 3)]
    garbage += [generator.randbytes(generator.randrange(1, 300)) for _ in range(200)]
    for member in cluster.members:
        assert exchange(member, key[::-1], [ping]) == []
        [well] = exchange(member, key, [ping])
        assert exchange(member, key, [(0xFFFF_FFFF, b"x"), ping]) == []
        answers = exchange(member, key, [(len(message), message) for message in garbage] + [ping])
        assert len(answers) == len(garbage) + 1 and answers[-1] == well
        member.check_alive()
    assert cell.read_text() == "kept"


def test_strangers_who_babble_or_linger_harm_nobody(new_cluster, mount):
    cluster = new_cluster().start(servers=1)
    addresses = [address.split(":") for it in cluster.members for address in [it.address, it.metrics_address]]
    lingering = [socket.create_connection(address) for address in addresses for _ in range(150)]
    for address in addresses:
        for babble in [b"GET /" + b"a" * 100_000, random.Random(1).randbytes(10_000), b"\x16\x03\x01\xff\xff"]:
            lingering.append(socket.create_connection(address))
            lingering[-1].send(babble)
    assert mount(store=cluster).put("t/r/f/q", "served").read_text() == "served"
    for connection in lingering:
        connection.close()
    assert all("cellfs_" in member.metrics() for member in cluster.members)
