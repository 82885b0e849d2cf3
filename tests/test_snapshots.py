"""Saving, opening and comparing snapshots."""

import json

import pytest

from machine import DATA, ROOT

FORMAT_1 = DATA / "format-1.json"
SNAPSHOT = json.loads(FORMAT_1.read_text())


def with_device(**values):
    keys = {key.replace("_", "-"): value for key, value in values.items()}
    return json.dumps({"format": 1, "devices": [{"api": "opencl", **keys}]})


def replay(machine, content, **keywords):
    path = machine.folder / "box.json"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return machine.gpudev("--json", "--from", path, **keywords)


@pytest.mark.parametrize("path", [FORMAT_1, *sorted(ROOT.glob("data/snapshots/*.json"))],
                         ids=lambda path: path.name)
def test_a_released_snapshot_opens_whole(machine, path):
    assert machine.json("--from", path) == json.loads(path.read_text())


def test_real_drivers_and_problems_replay(machine):
    machine.real_icd("pocl", "rusticl", "mesa").cuda()
    machine.icd("broken").fault("load", "abort")
    text = machine.gpudev("--json").stdout
    assert machine.gpudev("--from", "-", "--json", input=text).stdout == text
    assert machine.gpudev("--from", "-", "show", input=text).stdout == machine.gpudev("show").stdout


@pytest.mark.parametrize("text", [
    "\ufeff" + FORMAT_1.read_text(), FORMAT_1.read_text().replace("\n", "\r\n"),
    json.dumps(SNAPSHOT, sort_keys=True, indent="\t"), json.dumps(SNAPSHOT) + "\n\n \n",
    json.dumps({"later": {"a": [1e400 > 0, "99999999999999999999999"]}, **SNAPSHOT,
                "devices": [{"later": 1, "card": None, **d} for d in SNAPSHOT["devices"]]}),
], ids=["bom", "crlf", "sorted", "one line", "later keys"])
def test_the_usual_ways_of_saving_read_alike(machine, text):
    assert json.loads(replay(machine, text).stdout) == SNAPSHOT


def test_a_device_of_an_unknown_api_is_skipped_with_a_problem(machine):
    text = json.dumps({"format": 1, "devices": [{"api": "metal", "name": 1}, *SNAPSHOT["devices"]],
                       "problems": [{"api": "metal", "message": "m"}, {"api": "all"}]})
    saved = replay(machine, text).stdout
    skipped, *kept = json.loads(saved)["problems"]
    assert json.loads(saved)["devices"] == SNAPSHOT["devices"]
    assert skipped["hides-hardware"] and "devices[0]" in skipped["message"]
    assert "“metal”" in skipped["message"] and kept == [{"message": "m"}, {"api": "all"}]
    assert replay(machine, saved).stdout == saved


def test_a_null_is_missing(machine):
    assert json.loads(replay(machine, with_device(name=None)).stdout)["devices"] == [
        {"api": "opencl"}]


@pytest.mark.parametrize("content, cause", [
    ("", "is empty"), (" \n", "is empty"), (FORMAT_1.read_text()[:3000], "is cut off"),
    (FORMAT_1.read_text().encode("utf-16"), "UTF-16"), (b'{"a": "caf\xe9"}', "column 11: the text"),
    ('{\n "format": 1,,\n}', "line 2, column 14"), ("{} {}", "not JSON"), ("[]", "a JSON object"),
    ("[" * 100000, "deeper than 16"), (" " * (17 << 20), "16 MiB"), ('{"cards": []}', '"format"'),
    ('{"format": 2}', "upgrade gpudev"), ('{"format": "1"}', "format: expected a whole number"),
    ('{"format": 1}', "devices: expected a list"),
    ('{"format": 1, "devices": [3]}', "devices[0]: expected an object"),
    ('{"format": 1, "devices": [], "problems": [[]]}', "problems[0]: expected an object"),
    (json.dumps({"format": 1, "devices": [{}] * 5000}), "more than 4096"),
    (json.dumps({"format": 1, "devices": [{"api": "cuda", "id": "a"}] * 2}), "devices[1].id"),
    (with_device(api=None), "devices[0].api: expected the name of an API, not null"),
    (with_device(total_memory=2**64), "does not fit in 64 bits"),
    (with_device(total_memory=-1), "total-memory: expected a whole number"),
    (with_device(total_memory=1.5), "not 1.5"), (with_device(compute_units=2**32), "4294967295"),
    (with_device(api="cuda", warp_size=2**31), "2147483647"),
    (with_device(api="cuda", peak_fp32_flops="1"), "a finite number"),
    (with_device(name=1), "name: expected a string"), (with_device(name="a\0b"), "NUL"),
    (with_device(available=1), "true or false"), (with_device(device_type="gpu"), "list of names"),
    (with_device(extensions=[1]), "list of strings"), (with_device(local_mem_type=[]), "a name"),
    (with_device(device_type=["GPU"]), 'that this gpudev knows, not ["GPU"]'),
    (with_device(max_work_item_sizes=[1, "2"]), "whole numbers"),
    (with_device(opencl_c_features=[["a"]]), "[name, version]"),
    (with_device(platform={"name": 1}), "devices[0].platform.name"),
], ids=lambda value: ascii(value[:24]))
def test_a_bad_file_is_refused_with_the_place_and_cause(machine, content, cause):
    result = replay(machine, content, status=1)
    assert result.stdout == "" and "box.json: " in result.stderr and cause in result.stderr


@pytest.mark.parametrize("path, cause", [("/nowhere", "No such file"), ("/", "Is a directory"),
                                         ("/dev/zero", "16 MiB")])
def test_files_that_cannot_be_read(machine, path, cause):
    assert cause in machine.without_sysfs().gpudev("--from", path, status=1).stderr


def test_negative_zero_saves_as_it_reads(machine):
    assert "-0" not in replay(machine, with_device(api="cuda", peak_fp32_flops=-0.0)).stdout


def test_the_largest_number(machine):
    assert "18446744073709551615" in replay(machine, with_device(total_memory=2**64 - 1)).stdout


def test_equal_platforms_are_one(machine):
    devices = [{"api": "opencl", "platform": {"name": name}} for name in "aab"]
    text = json.dumps({"format": 1, "devices": devices, "empty-platforms": [{"name": "a"}]})
    replayed = json.loads(replay(machine, text).stdout)
    assert (replayed["devices"], replayed["empty-platforms"]) == (devices, [])


def test_a_replayed_device_has_no_handle_and_no_card(machine, ask):
    machine.h100()
    devices = ask("open", FORMAT_1)
    assert ask("scan") == devices and ask("refresh", "cuda:0") == devices[0]
    for key in ("cuda:0", "cl:0"):
        assert "snapshot" in ask("handle", key)["error"] and ask("card", key) is None
        assert "error" in ask("free", key)


def test_saving_replaces_the_file_at_once(machine, ask):
    machine.cuda()
    ask("scan")
    path, link = machine.folder / "box.json", machine.folder / "link.json"
    path.write_text("old")
    link.symlink_to(path)
    with path.open() as old:
        assert ask("save", link) is True and old.read() == "old"
    assert link.is_symlink() and json.loads(path.read_text()) == machine.json()
    assert "not a regular file" in ask("save", machine.folder)["error"]
    assert "No such file" in ask("save", machine.folder / "a/b")["error"]


def test_diff_shows_what_an_update_changed(machine):
    cuda, icd, _ = machine.h100()
    before = machine.folder / "before.json"
    before.write_text(machine.gpudev("--json").stdout)
    assert machine.gpudev("diff", before, before).stdout == ""

    (machine.vendors / "nvidia.icd").unlink()
    extensions = icd.groups["device 0"]["0x1030"].replace("cl_nv_copy_opts", "cl_new")
    machine.icd("updated").device({"0x1030": extensions, "0x102D": "text:590.1"})
    cuda.device({148: 1})
    machine.icd("broken").fault("load", "exit")
    after = machine.gpudev("--json").stdout

    lines = machine.gpudev("diff", before, "-", input=after).stdout.splitlines()
    assert lines[0].startswith("+ problem: ") and lines[1:3] == [
        "cuda:0  NVIDIA H100 80GB HBM3", "+ atomic-reduction-supported: true"]
    assert {"- driver-version: 580.178.04", "+ driver-version: 590.1",
            "- extensions: cl_nv_copy_opts", "+ extensions: cl_new"} < set(lines)
    assert {"device": "cl:0", "attribute": "driver-version", "before": "580.178.04",
            "after": "590.1"} in machine.json("diff", before, "-", input=after)["differences"]


def test_diff_pairs_devices_by_identity_not_by_order(machine):
    def save(name, *uuids):
        devices = [{"api": "cuda", "uuid": uuid, "name": uuid} for uuid in uuids]
        (machine.folder / name).write_text(json.dumps({"format": 1, "devices": devices}))
        return machine.folder / name

    three, two = save("three", "a", "b", "c"), save("two", "c", "a")
    assert machine.gpudev("diff", three, two).stdout == "- cuda:1: b\n"
    assert machine.json("diff", two, three) == {
        "differences": [{"device": "cuda:1", "before": None, "after": "b"}]}
    assert "/nowhere" in machine.gpudev("diff", two, "/nowhere", status=1).stderr
