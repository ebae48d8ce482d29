"""Grants, and mounts that cannot be made."""

import errno
import os
import socket
import threading
import time

from harness import wait_until
from services import Services


def test_the_read_grant_is_enough_to_browse_and_export(mount, table, new_table):
    secret = new_table("f")
    secret.put("r/f/q", "secret")
    table.put("a/f/q", "1")
    table.put("a/h/q", "2")
    table.put("b/h/q", "3")
    table.ask("grant", "reader", "R")
    fs = mount("rw", HADOOP_USER_NAME="reader")
    wait_until(lambda: fs.run(f"cat {table}/a/f/q").stdout == "1", "the grant reaches the servers")

    assert fs.lines(f"ls; cd {table}; grep -r . .; cat @rows.csv @columns=h/@count; ls a/h/q@ | wc -l") == [
        table.name, "./a/f/q:1", "./a/h/q:2", "./b/h/q:3", "row,f:q,h:q", "a,1,2", "b,,3", "2", "1"]
    for script in ["echo x > a/f/q", "rm a/f/q", "ls @families", "cat @cells.jsonl", "echo flush > @ctl",
                   f"cat ../{secret}/r/f/q", f"cat ../{secret}/@rows.csv"]:
        fs.fails(f"cd {table}; {script}", errno.EACCES)

    table.ask("grant", "reader", "RW")
    wait_until(lambda: fs.run(f"printf x > {table}/a/f/q").returncode == 0, "the grant reaches the servers")
    fs.sh(f"cd {table}; rm -r b; printf 'row,h:q\\nc,4\\n' | cellfs import . /dev/stdin")
    assert table.newest() == {"a/f/q": "x", "a/h/q": "2", "c/h/q": "4"}


def refusal(shell, address):
    start = time.monotonic()
    message = shell.fails(f"cellfs mount hbase://{address} mnt")
    # Well short of the patience of a mount, which is 30 s.
    assert time.monotonic() - start < 20
    assert not os.path.ismount(shell.cwd / "mnt")
    return message


def test_a_cluster_that_requires_kerberos_is_named_as_such(shell, scratch):
    """A real master. It turns simple authentication away before it needs a ticket of its own."""
    with Services(scratch / "secured") as secured:
        secured.run("set", "hbase.security.authentication=kerberos", f"hbase.rootdir=file://{secured.folder}/root",
                    "fs.defaultFS=file:///", "hbase.unsafe.stream.capability.enforce=false")
        secured.start("zookeeper", "hbase-master1")
        assert "requires Kerberos" in refusal(shell, secured.address("hbase-master1"))


def test_the_port_of_another_service_is_named_as_wrong(shell, hbase):
    for service in ["zookeeper", "namenode"]:
        message = refusal(shell, hbase.address(service))
        assert hbase.address(service) in message and "a master's RPC port" in message


def test_a_web_server_a_closed_port_and_a_host_that_does_not_answer(shell):
    def answer_as_a_web_server():
        with listener.accept()[0] as peer:
            peer.recv(4096)
            peer.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")

    with socket.create_server(("127.0.0.1", 0), backlog=0) as listener:
        address = f"127.0.0.1:{listener.getsockname()[1]}"
        threading.Thread(target=answer_as_a_web_server, daemon=True).start()
        assert f"{address} does not speak HBase's protocol" in refusal(shell, address)
        assert f"{address} did not answer in time" in refusal(shell, address)
        # That connection fills the listener's queue. It now drops what comes, as the way to an unreachable host does.
        assert f"{address} did not answer in time" in refusal(shell, address)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        assert "Connection refused" in refusal(shell, f"127.0.0.1:{unused.getsockname()[1]}")
