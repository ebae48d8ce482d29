"""Real ZooKeeper, HDFS and HBase on loopback, through mount-scripts/services.sh."""

import functools
import getpass
import json
import os
import shutil
import subprocess
import urllib.request
from pathlib import Path

SCRIPT = Path(__file__).resolve().parents[2] / "mount-scripts/services.sh"


class Services:
    """Those of one directory. They stop with the `with` block."""

    def __init__(self, folder):
        self.folder = folder

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        self.stop()

    def run(self, *arguments):
        command = [SCRIPT, self.folder, *map(str, arguments)]
        environment = os.environ | {"SERVICES_OWNER": str(os.getpid())}
        return subprocess.check_output(command, env=environment, text=True, timeout=1800)

    def start(self, *names):
        self.run("start", *names)

    def stop(self, *names):
        self.run("stop", *names)

    def pid(self, name):
        return int((self.folder / f"{name}.pid").read_text())

    def signal(self, name, number):
        os.kill(self.pid(name), number)

    def wipe_zookeeper(self):
        self.stop("zookeeper")
        shutil.rmtree(self.folder / "zookeeper")
        self.start("zookeeper")

    @functools.cache
    def address(self, name):
        return self.run("address", name).strip()

    @functools.cached_property
    def environment(self):
        """The variables with which a client finds Hadoop."""
        return dict(line.split("=", 1) for line in self.run("environment").splitlines())

    def hdfs_files(self, folder):
        """The path and listed size of each file below a folder of HDFS."""
        for entry in json.loads(self._web(folder, "LISTSTATUS"))["FileStatuses"]["FileStatus"]:
            path = folder / entry["pathSuffix"]
            yield from self.hdfs_files(path) if entry["type"] == "DIRECTORY" else [(path, entry["length"])]

    def hdfs_bytes(self, file):
        return self._web(file, "OPEN")

    def _web(self, path, operation):
        url = f"http://{self.address('webhdfs')}/webhdfs/v1{path}?op={operation}&user.name={getpass.getuser()}"
        try:
            return fetch(url)
        except urllib.error.HTTPError as error:
            if error.code == 404:
                raise FileNotFoundError(path) from error
            raise


def fetch(url):
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=60) as answer:
        return answer.read()
