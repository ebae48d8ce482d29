"""status, metrics, check, backup and copy on a cluster, and the script that runs one."""

import re

import pytest

from harness import CELLFS, REPOSITORY, describe, mounts_below, now

ROWS = {f"{row:03}": f"value {row}" for row in range(300)}


def fill(fs):
    """Gives a store versions, attributes, a large value, a snapshot and a past, and returns a time in that."""
    fs.load("t", ROWS)
    fs.sh("""mkdir -p t/{050,250}/g t/empty ../n/u/r/f; echo 5 > t/@families/g/versions
             seq 100000 > t/050/g/large; echo old > t/250/g/q; echo other > ../n/u/r/f/q; chmod 600 t/250/g/q
             mkdir t/@snapshots/s; echo flush > t/@ctl""")
    past = now()
    fs.sh("echo new > t/250/g/q; rm -r t/150")
    return past


def assert_same(copy, source, past):
    for path in ["default/t", "n", f"default/t/@at={past}", "default/t/@snapshots/s"]:
        assert describe(copy.root / path) == describe(source.root / path)
    assert copy.versions("t/250/g/q") == ["new\n", "old\n"]
    assert copy.sh("cat t/@families/g/versions; echo own > t/250/g/q; cat t/250/g/q") == "5\nown\n"


def test_status_shows_every_member_by_url_and_by_mount(cluster, mount):
    standby = cluster.launch("master").await_listed()
    fs = mount(store=cluster)
    fs.load("t", ROWS)
    assert [member.status()[0] for member in cluster.members] == ["master", "server", "server", "server", "standby"]
    assert sorted(fs.holders("t")) == sorted(server.name for server in cluster.servers)
    shown = cluster.must("status", fs.root)
    assert all(member.address in shown and member.metrics_address in shown for member in cluster.members)
    standby.stop()
    assert standby.address not in cluster.must("status", cluster.url)


def test_each_member_offers_metrics_that_name_no_table(cluster, mount):
    def served():
        return [float(re.search(r"^cellfs_server_requests_total (\S+)$", server.metrics(), re.M)[1])
                for server in cluster.servers]

    fs = mount(store=cluster)
    fs.load("private_name", ROWS)
    before = served()
    fs.sh("cat private_name/*/f/q")
    assert all(after >= earlier + 100 for earlier, after in zip(before, served()))
    for text in (member.metrics() for member in cluster.members):
        assert "# TYPE cellfs_" in text and "private_name" not in text
        assert all(re.fullmatch(r"#.*|\w+(\{.*\})? [-+.e\d]+", line) for line in text.splitlines())


def test_check_passes_a_sound_cluster_and_names_a_damaged_file(new_cluster, mount, scratch):
    cluster = new_cluster()
    cluster.root, cluster.hdfs_folder = scratch / "root", None
    fs = mount(store=cluster.start())
    fill(fs)
    cluster.must("check", cluster.url)
    [pack] = fs.files_holding(b"\n54321\n54322\n", "*.pack")
    pack.write_bytes(pack.read_bytes().replace(b"\n54321\n54322\n", b"\n54321\n54323\n"))
    result = cluster.run("check", cluster.url)
    assert result.returncode != 0 and pack.name in result.stdout + result.stderr


def test_a_backup_of_a_cluster_is_an_embedded_store(cluster, mount, scratch):
    fs = mount(store=cluster)
    past = fill(fs)
    cluster.must("backup", fs.root, scratch / "copy")
    cluster.must("check", scratch / "copy")
    assert_same(mount(store=scratch / "copy"), fs, past)


def test_copy_brings_an_embedded_store_with_its_history(cluster, mount, scratch):
    source = mount(store=scratch / "embedded")
    past = fill(source)
    source.unmount()
    cluster.must("copy", source.store, cluster.url)
    cluster.must("check", cluster.url)
    copy = mount(store=cluster)
    assert_same(copy, source.mount(), past)

    source.unmount()
    assert cluster.run("copy", source.store, cluster.url).returncode != 0
    assert copy.sh("cat t/250/g/q") == "own\n"


def test_move_refuses_what_is_not_there(cluster, mount):
    mount(store=cluster).sh("mkdir t")
    server = cluster.servers[0].name
    for table, name in [("default/absent", server), ("absent/t", server), ("default/t", "absent")]:
        result = cluster.run("move", cluster.url, table, "row", name)
        assert result.returncode != 0 and "absent" in result.stderr


@pytest.mark.heavy
@pytest.mark.usefixtures("new_cluster")
def test_the_script_runs_a_cluster_that_keeps_its_data(request, shell, scratch):
    script = f"{REPOSITORY}/mount-scripts/local-cluster.sh"
    start = f"{script} start {'--hdfs' * (request.config.getoption('store') == 'hdfs')} local"
    shell.environment = {"CELLFS": str(CELLFS), "CELLFS_CREDENTIAL": str(scratch / "credential")}
    shell.sh(f"""trap '{script} stop local' EXIT
                 {start}; {start}
                 [ $(cellfs status local/mnt | grep -c ^server) = 3 ]
                 mkdir -p local/mnt/default/t/r/f; echo kept > local/mnt/default/t/r/f/q
                 {script} stop local; {start}
                 [ $(cat local/mnt/default/t/r/f/q) = kept ]
                 cat local/*.pid local/services/*.pid > pids
                 {script} stop local; trap - EXIT
                 for pid in $(cat pids); do [ -z "$(tr -d '\\0' < /proc/$pid/cmdline)" ]; done""", timeout=280)
    assert mounts_below(scratch) == []
