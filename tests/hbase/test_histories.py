"""The engine beside HBase, on random histories and scans."""

from harness import CELLFS


def test_random_histories_give_the_same_versions_as_new_version_behavior(hbase, new_table, shell):
    table = new_table(*(f"v{it},VERSIONS={it},NEW_VERSION_BEHAVIOR=true" for it in [1, 2, 3]))
    program = CELLFS.parent / "tests/hbase/hbase_histories"
    output = shell.sh(f"{program} {hbase.url().removeprefix('hbase://')} {table} store 300", timeout=280)
    assert output.startswith("300 histories")
