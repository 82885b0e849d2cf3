"""The one way in which snapshots and metrics are saved."""

import os
import stat

import pytest

from computers import UNPRIVILEGED
from machine import GPUDEV, write

NOBODY = 65534
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="it makes files of another user")


@pytest.fixture(params=["metrics", "snapshot"])
def save(request, machine, ask):
    """Saves to a path, and returns the error or None."""
    def save_metrics(path):
        result = machine.run("sh", "-c", 'gpudev metrics --output "$0" || true', path)
        return result.stderr or None

    def save_snapshot(path):
        answer = ask("save", path)
        return None if answer is True else answer["error"]

    return save_metrics if request.param == "metrics" else save_snapshot


@pytest.mark.parametrize("mode", [0o600, 0o664, 0o400])
def test_a_file_keeps_its_mode(machine, save, mode):
    path = machine.folder / "out/file"
    write(path, "old")
    path.chmod(mode)
    assert save(path) is None
    assert path.read_text() != "old\n" and stat.S_IMODE(path.stat().st_mode) == mode
    assert os.listdir(path.parent) == ["file"]


@as_root
def test_a_file_keeps_its_owner(machine, save):
    path = machine.folder / "file"
    write(path, "old")
    os.chown(path, NOBODY, 100)
    assert save(path) is None
    assert (path.stat().st_uid, path.stat().st_gid) == (NOBODY, 100)


@as_root
def test_another_users_file_is_not_taken_from_them(machine):
    path = machine.folder / "shared/file"
    write(path, "old")
    os.chown(path, NOBODY, NOBODY)
    path.chmod(0o666)
    machine.launcher = UNPRIVILEGED
    result = machine.gpudev("metrics", "--output", path, status=1)
    assert "owner" in result.stderr
    assert path.read_text() == "old\n" and os.listdir(path.parent) == ["file"]


def test_a_dangling_link_is_followed(machine, save):
    (machine.folder / "a").symlink_to("b")
    (machine.folder / "b").symlink_to(machine.folder / "target")
    assert save(machine.folder / "a") is None
    assert (machine.folder / "a").is_symlink() and (machine.folder / "b").is_symlink()
    assert (machine.folder / "target").read_text()


def test_what_cannot_be_saved_is_named_and_left(machine, save):
    (machine.folder / "loop").symlink_to("loop")
    os.mkfifo(machine.folder / "fifo")
    assert "loop: Too many levels" in save(machine.folder / "loop")
    assert "fifo: not a regular file" in save(machine.folder / "fifo")
    assert (machine.folder / "fifo").is_fifo()


@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"])
@pytest.mark.parametrize("redirect", [">", ">>"])
def test_a_log_behind_stdout_is_added_to(machine, name, redirect):
    log = machine.folder / "log"
    machine.without_sysfs().run(
        "sh", "-c", f"(echo before; {GPUDEV} metrics --output {name}; echo after) {redirect} {log}")
    lines = log.read_text().splitlines()
    assert (lines[0], lines[1][:6], lines[-1]) == ("before", "# HELP", "after")
