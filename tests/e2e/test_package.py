"""The package and cmake --install, each tried under a private copy of /usr, /etc and /var."""

import shlex
import subprocess

import pytest

from harness import CELLFS, NOBODY, REPOSITORY, TIMEOUT

pytestmark = pytest.mark.heavy

TOUR = (REPOSITORY / "README.md").read_text().split("```sh\n")[1].split("```")[0]
PRIVATE_SYSTEM = """
    mount -t proc proc /proc
    mkdir layers; mount -t tmpfs tmpfs layers; mount -t tmpfs tmpfs /run
    for top in usr etc var; do
      mkdir layers/$top layers/$top.work
      mount -t overlay overlay -o lowerdir=/$top,upperdir=layers/$top,workdir=layers/$top.work /$top
    done
    export HOME=$PWD PATH=/usr/local/bin:/usr/sbin:/usr/bin
"""


def privately(shell, script):
    """The lines that a script prints. Its mounts and processes end with it."""
    return shell.lines(f"unshare --mount --pid --fork --kill-child bash -euo pipefail -c {shlex.quote(PRIVATE_SYSTEM + script)}")


@pytest.fixture(scope="module")
def install_package(tmp_path_factory):
    folder = tmp_path_factory.mktemp("package")
    subprocess.run(["cpack", "--config", CELLFS.parent / "CPackConfig.cmake", "-B", folder], check=True, timeout=10 * TIMEOUT)
    return f"dpkg --no-triggers --install {next(folder.glob('cellfs_*.deb'))} >&2\n"


def test_the_package_runs_the_tour_and_leaves_nothing_when_removed(shell, install_package):
    shown = privately(shell, install_package + TOUR + """
        cellfs --version
        ls /usr/share/{man/man1/cellfs.1.gz,bash-completion/completions/cellfs,zsh/vendor-completions/_cellfs} >&2
        ls /usr/share/doc/cellfs/{copyright,docs/tree.md} >&2
        id -un cellfs
        systemd-analyze verify --man=no cellfs@data.service cellfs-{master,regionserver}.service > verified 2>&1
        grep cellfs verified || true
        dpkg --no-triggers --purge cellfs >&2
        find layers/usr -type f -o -type l""")
    assert shown[-3] == "Tokyo" and shown[-2].startswith("cellfs 0.") and shown[-1] == "cellfs"


@pytest.mark.parametrize("prefix", ["/usr/local", "/usr"])
def test_an_install_gives_mount_its_helper(shell, prefix):
    shown = privately(shell, f"""
        cmake --install '{CELLFS.parent}' --prefix {prefix} >&2
        mkdir mnt; mount -t cellfs data mnt; ls mnt; cellfs unmount mnt
        grep -o '^ExecStart=[^ ]*' {prefix}/lib/systemd/system/cellfs@.service""")
    assert shown == ["default", "hbase", f"ExecStart={prefix}/bin/cellfs"]


def test_fstab_mounts_once_and_umount_closes_the_store(shell, scratch, install_package):
    shown = privately(shell, install_package + r"""
        mkdir 'a place' later
        cat > /etc/fstab << END
        $PWD/my\040data/ $PWD/a\040place cellfs defaults,nofail,_netdev,noexec,x-systemd.mount-timeout=9,allow_other,memory=64M 0 0
        $PWD/other $PWD/later cellfs noauto 0 0
END
        mount -a; mount -a
        findmnt -rn -t fuse.cellfs -o TARGET,OPTIONS | grep "^$PWD"
        mkdir -p 'a place/default/t/r/f'; echo kept > 'a place/default/t/r/f/q'
        mount later; umount later
        umount 'a place'; mount -o ro 'a place'
        cat 'a place/default/t/r/f/q'
        ! touch 'a place/default/t/r/f/q' 2>&1
        ! mount -o remount,rw 'a place' 2>&1
        mount -t cellfs -o colour other later 2>&1 || echo $?""")
    mounted, value, written, remounted, *refusal = shown
    assert mounted.startswith(rf"{scratch}/a\x20place ") and {"noexec", "allow_other"} <= set(mounted.split(","))
    assert value == "kept" and "Read-only" in written and "unmount it first" in remounted
    assert "colour" in refusal[0] and refusal[-1] == "32"


def test_a_user_mounts_what_fstab_allows(shell, install_package):
    shown = privately(shell, install_package + f"""
        mkdir data mnt; chown {NOBODY} data mnt
        mknod -m 666 layers/fuse c 10 229; mount --bind layers/fuse /dev/fuse
        echo "$PWD/data $PWD/mnt cellfs user,noauto 0 0" > /etc/fstab
        setpriv --reuid={NOBODY} --regid={NOBODY} --clear-groups sh -ec '
          mount mnt; mkdir mnt/default/t; stat -c %u mnt/default/t; umount mnt
          mount mnt; ls mnt/default; cellfs unmount mnt; ls mnt'""")
    assert shown == [str(NOBODY), "t"]


@pytest.mark.parametrize("store, options, passed", [
    ("hbase://m", "rw,nofail", "nofail"), ("hbase://m", "rw,writable", "writable"), ("zk://z:1/p", "rw", "rw")])
def test_the_rw_that_mount_adds_does_not_reach_hbase(shell, store, options, passed):
    shown = shell.sh(f"""mkdir bin sbin; cp '{REPOSITORY}/mount-scripts/mount.cellfs' sbin
                         printf '#!/bin/sh\\necho "$3" >&2' > bin/cellfs; chmod +x bin/cellfs
                         sbin/mount.cellfs {store} mnt -o {options} 2>&1""")
    assert set(shown.strip().split(",")) - {"", "defaults"} == {passed}
