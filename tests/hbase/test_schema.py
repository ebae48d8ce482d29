"""Tables, families and commands, and what a mount must not do to a table that it shares."""

import errno
import os

from other_application import Table


def test_a_table_of_the_mounts_own_comes_and_goes(fs, application, new_name):
    space = new_name()
    table = Table(application, f"{space}:users")
    fs.sh(f"mkdir -p ../{space}/users/alice")
    assert table.ask("exists") == "false"
    fs.sh(f"cd ../{space}/users; mkdir alice/info alice/more; echo Paris > alice/info/city; echo Rome > alice/info/city")
    assert table.versions("alice/info/city") == ["Rome\n", "Paris\n"]
    fs.fails(f"rmdir ../{space}/users", errno.ENOTEMPTY)
    fs.fails(f"rmdir ../{space}/users/@families/info", errno.ENOTEMPTY)
    fs.fails(f"rmdir ../{space}", errno.ENOTEMPTY)
    assert fs.lines(f"cd ../{space}/users; rmdir alice/more @families/more; ls @families") == ["info"]
    fs.sh(f"rm -r ../{space}")
    assert table.ask("exists") == "false"
    assert space not in os.listdir(fs.root)
    for name in ["'a b'", "a:b", "../a-b", f"-p {new_name()}/r/.f"]:
        fs.fails(f"mkdir {name}", errno.EINVAL)


def test_another_applications_table_is_safe(fs, table):
    for script in ["rmdir ../$t", "mv ../$t ../other", "rmdir @families/f", "echo open > @settings/families",
                   "ls @at=-1s/", "ls ../@at=-1s/", "ls @snapshots", "mkdir @snapshots/s",
                   *(f"echo {it} > @ctl" for it in ["drop", "truncate", "drop-family f", "purge", "restore -1s"])]:
        fs.fails(f"t={table}; cd $t; {script}", errno.ENOTSUP)
    fs.fails(f"mkdir -p {table}/r/new", errno.EPERM)
    fs.fails("mkdir ../hbase/meta/r", errno.EROFS)
    assert fs.lines(f"ls {table}/@families") == ["f", "h"]


def test_a_setting_changes_nothing_else_of_its_family(fs, new_table):
    table = new_table("f,BLOCKSIZE=4096,COMPRESSION=GZ,KEEP_DELETED_CELLS=TRUE")
    before = table.ask("family", "f")
    fs.sh(f"cd {table}/@families; echo 4 > f/versions; mkdir g; echo 2h > g/ttl")
    assert table.ask("family", "f") == before.replace(" VERSIONS => '1'", " VERSIONS => '4'")
    assert "TTL => '7200 SECONDS" in table.ask("family", "g")


def test_flush_compact_split_and_merge(fs, table):
    def files():
        return [int(line.split("\t")[3]) for line in fs.lines(f"cat {table}/@regions")[1:]]

    fs.ctl(table.name, "split a")
    assert fs.regions(table.name) == [("", "a"), ("a", "")]
    fs.ctl(table.name, "merge a")
    assert fs.regions(table.name) == [("", "")]
    table.ask("fill", 2000, 1, 1000)
    fs.ctl(table.name, "flush")
    assert files() == [1]
    fs.sh(f"rm {table}/r000000/f/q00000")
    fs.ctl(table.name, "flush")
    assert files() == [2]
    fs.ctl(table.name, "compact")
    assert files() == [1]
    assert fs.records(f"{table}/@prefix=r000000/@raw.jsonl") == []
    fs.ctl(table.name, "split")
    [(_, middle), _] = fs.regions(table.name)
    assert "r000500" < middle < "r001500"
    assert fs.sh(f"cat {table}/@count") == "1999\n"
