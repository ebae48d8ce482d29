"""Atomic row changes through @mutate."""

import errno
import json
import os

import pytest

from harness import refused


@pytest.fixture
def mutate(fs):
    fs.sh("mkdir -p t/@families/{f,g}")
    return lambda **members: fs.put("t/@mutate", json.dumps({"row": "r", **members}) + "\n")


@pytest.mark.concurrent
def test_sixteen_workers_claim_each_job_once(fs, scratch):
    fs.load("jobs", {f"job{job}": "work" for job in range(1000)})
    fs.sh(f"""
        work() {{
          for job in $(seq 0 999 | shuf); do
            claim='"if":{{"f:owner":null}},"put":{{"f:owner":"'$1'"}},"add":{{"f:tries":1}}'
            if echo '{{"row":"job'$job'",'$claim'}}' > jobs/@mutate; then
              echo job$job $1 >> {scratch}/claims
              echo '{{"row":"total","add":{{"f:done":1}}}}' > jobs/@mutate
            fi 2> /dev/null
          done
        }}
        for worker in {{1..16}}; do work w$worker & done; wait""")
    *jobs, total = fs.records("jobs/@rows.jsonl")
    claims = (scratch / "claims").read_text().splitlines()
    assert sorted(claims) == sorted(f"{job['row']} {job['f:owner']}" for job in jobs)
    assert [job["f:tries"] for job in jobs] == ["1"] * 1000
    assert total == {"row": "total", "f:done": "1000"}


def test_a_failed_condition_changes_nothing(fs, mutate):
    fs.put("t/r/f/state", "idle\n")
    for condition in [{"f:state": "busy"}, {"f:state": None}, {"f:state": "idle", "f:absent": ""}]:
        with refused(errno.ECANCELED):
            mutate(put={"f:q": "x"}, **{"if": condition})
    assert fs.sh("ls t/r/f") == "state\n"
    mutate(put={"f:state": "busy"}, **{"if": {"f:state": "idle"}})
    assert fs.sh("cat t/r/f/state") == "busy"


def test_counters_and_appends(fs, mutate):
    fs.sh("mkdir -p t/r/f; echo 41 > t/r/f/n; printf a > t/r/f/log")
    mutate(add={"f:n": 1, "f:new": -2}, add64={"f:big": 258}, append={"f:log": "b"})
    assert fs.sh("cd t/r/f; cat n new log big") == "42\n-2ab\0\0\0\0\0\0\1\2"
    for bad in [{"add": {"f:log": 1}}, {"add64": {"f:n": 1}}, {"add": {"f:n": 1.5}}]:
        with refused(errno.EINVAL):
            mutate(put={"f:q": "x"}, **bad)
    assert not (fs.default / "t/r/f/q").exists()


def test_deletes_take_columns_families_and_a_timestamp(fs, mutate):
    for timestamp in [1, 2, 3]:
        mutate(put={"f:a": timestamp, "f:b": timestamp, "g:c": timestamp}, ts=timestamp)
    mutate(delete=["f:a"], ts=2)
    assert fs.versions("t/r/f/a") == ["3"]
    mutate(delete=["f:b", "g"], put={"g:d": "after"})
    assert fs.records("t/@rows.jsonl") == [{"row": "r", "f:a": "3", "g:d": "after"}]


def test_each_read_gives_one_result(fs, mutate):
    results = fs.lines("""exec 3<> t/@mutate
        printf '{"row":"r","add"' >&3; [ ! -e t/r ]; printf ':{"f:n":5}}' >&3
        echo '{"row":"r","add":{"f:n":1}}' >&3
        read -r line <&3; echo "$line"; head -1 <&3""")
    assert [json.loads(result)["values"] for result in results] == [{"f:n": 5}, {"f:n": 6}]


def test_after_a_failure_writes_fail_until_its_result_is_read(fs, mutate):
    with open(fs.default / "t/@mutate", "r+b", buffering=0) as channel:
        good = b'{"row":"r","add":{"f:n":1}}\n'
        with refused(errno.ECANCELED):
            channel.write(b'{"row":"r","if":{"f:q":"x"}}\n')
        with pytest.raises(OSError):
            channel.write(good)
        assert json.loads(channel.read(4096))["error"] == "ECANCELED"
        channel.write(good)
        assert json.loads(channel.read(4096))["values"] == {"f:n": 1}


def test_an_unfinished_object_fails_the_close(fs, mutate):
    with refused(errno.EINVAL):
        fs.put("t/@mutate", '{"row":"r","put":{"f:q":"x"}')
    assert os.listdir(fs.default / "t") == []
