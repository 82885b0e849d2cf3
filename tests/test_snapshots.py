"""Saving, opening and comparing snapshots."""

import datetime
import json
import socket

import pytest

from machine import ADDRESS, DATA, ROOT, UUID
from programs import python

FORMAT_1 = DATA / "format-1.json"
SNAPSHOT = json.loads(FORMAT_1.read_text())
NODE = DATA / "format-1-cards.json"
CARD = f"pci:{ADDRESS}"
TOO_LARGE = "Too large to save: a snapshot can't have more than 64 MiB"


def take(machine, identify=False):
    return machine.puppet("capture", "snapshot identify" if identify else "snapshot")


def with_top(**values):
    return json.dumps({"format": 1, "devices": [], **values})


def with_reading(reading):
    return with_top(cards=[{"id": "a", "reading": reading}])


def changed_node(facts=None, reading=None):
    """The fixture with other values for its first card. None is missing."""
    snapshot = json.loads(NODE.read_text())
    snapshot["cards"][0]["reading"].update(reading or {})
    snapshot["cards"][0].update(facts or {})
    return json.dumps({**snapshot, "time": "2030-01-01T00:00:00Z"})


def differences(machine, text, *arguments):
    found = machine.json("diff", NODE, "-", *arguments, input=text)["differences"]
    return [difference.get("attribute") for difference in found]


def with_device(**values):
    keys = {key.replace("_", "-"): value for key, value in values.items()}
    return json.dumps({"format": 1, "devices": [{"api": "opencl", **keys}]})


def replay(machine, content, **keywords):
    path = machine.folder / "box.json"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return machine.gpudev("--json", "--from", path, **keywords)


@pytest.mark.parametrize("path", [*sorted(ROOT.glob("tests/data/format-*.json")),
                                  *sorted(ROOT.glob("data/snapshots/*.json"))],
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
    ("[" * 100000, "deeper than 16"), (" " * (65 << 20), "64 MiB"), ('{"cards": []}', '"format"'),
    ('{"format": 2}', "upgrade gpudev"), ('{"format": "1"}', "format: expected a whole number"),
    ('{"format": 1}', "devices: expected a list"),
    ('{"format": 1, "devices": [3]}', "devices[0]: expected an object"),
    ('{"format": 1, "devices": [], "problems": [[]]}', "problems[0]: expected an object"),
    (json.dumps({"format": 1, "devices": [{}] * 32768}), "more than 32768 JSON objects"),
    ("[" + "0," * (1 << 22), "more than 4194304 JSON values"),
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
    (with_device(card="a"), "devices[0].card: expected the id of one of the snapshot's cards"),
    (with_device(card={}), "devices[0].card"), (with_top(cards={}), "cards: expected a list"),
    (with_top(time="noon"), "time: expected a time"), (with_top(time=1), "time: expected a string"),
    (with_top(**{"host-name": "a\0"}), "host-name: expected a string"),
    (with_top(cards=[None]), "cards[0]: expected an object"), (with_top(cards=[{}]), "cards[0].id"),
    (with_top(cards=[{"id": "a"}] * 2), "cards[1].id: expected an id that no other card has"),
    (with_reading([]), "cards[0].reading: expected an object"),
    (with_reading({}), "cards[0].reading.state: expected a name"),
    (with_reading({"state": "active", "power": "1"}), "cards[0].reading.power"),
    (with_reading({"state": "lost", "problem": 1}), "cards[0].reading.problem: expected an object"),
], ids=lambda value: ascii(value[:24]))
def test_a_bad_file_is_refused_with_the_place_and_cause(machine, content, cause):
    result = replay(machine, content, status=1)
    assert result.stdout == "" and "box.json: " in result.stderr and cause in result.stderr


def test_what_is_in_a_string_counts_towards_no_limit(machine):
    name = '"{' * 70000
    assert json.loads(replay(machine, with_device(name=name)).stdout)["devices"][0]["name"] == name


def test_a_machine_with_1600_devices_is_saved_and_opens(machine):
    for number in range(4):
        icd = machine.icd(f"driver{number}")
        for index in range(400):
            uuid = f"hex:{number:02x}{index + 1:030x}"
            icd.groups[f"device {index}"] = {**icd.groups["device 0"], "0x106A": uuid}
        icd.save()
    saved = machine.gpudev("--json").stdout
    assert len(saved) > 16 << 20 and len(json.loads(saved)["devices"]) == 1600
    assert replay(machine, saved).stdout == saved


def test_what_would_not_open_is_not_saved(machine):
    """Each control character is saved as an escape of six bytes."""
    large = machine.folder / "large.json"
    large.write_text(with_device(name="NAME").replace("NAME", "\x7f" * (11 << 20)))
    result = machine.gpudev("--from", large, "--json", status=1)
    assert result.stdout == "" and TOO_LARGE in result.stderr

    result = python(machine, """
        try:
            Gpu.Registry.new_from_snapshot(sys.argv[1]).save_snapshot(sys.argv[1] + ".saved")
        except GLib.Error as error:
            print(error.message)
        assert not os.path.exists(sys.argv[1] + ".saved")
        """, large)
    assert TOO_LARGE in result.stdout


@pytest.mark.parametrize("path, cause", [("/nowhere", "No such file"), ("/", "Is a directory"),
                                         ("/dev/zero", "64 MiB")])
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


def test_a_replayed_device_has_no_handle_and_no_card_of_this_machine(machine, ask):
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
    saved = json.loads(path.read_text())
    assert link.is_symlink() and saved == {**machine.json(), "time": saved["time"]}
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


def test_a_snapshot_is_an_inventory_that_replays_as_the_same_text(machine):
    machine.h100()[2].device({"nvlinks": "switch switch", "remap-pending": 1})
    text = take(machine)
    snapshot = json.loads(text)
    [card] = snapshot["cards"]
    made = datetime.datetime.strptime(snapshot["time"], "%Y-%m-%dT%H:%M:%S%z")
    assert abs(made.timestamp() - datetime.datetime.now().timestamp()) < 300
    assert (card["uuid"], card["direct-links"]) == (UUID, ["switch", "switch"])
    assert (card["reading"]["power"], card["reading"]["remap-pending"]) == (412.5, True)
    assert [device["card"] for device in snapshot["devices"]] == [CARD, CARD]
    assert replay(machine, text).stdout == text


def test_a_snapshot_names_the_gpudev_that_read_the_machine(machine):
    assert machine.gpudev("--version").stdout == f"gpudev {machine.json()['gpudev-version']}\n"
    later = replay(machine, with_top(**{"gpudev-version": "7.1.0"})).stdout
    assert json.loads(later)["gpudev-version"] == "7.1.0"
    assert "gpudev-version" not in replay(machine, with_top()).stdout


def test_only_identify_names_the_machine_and_nothing_names_a_process(machine):
    machine.h100()[2].device({"serial": "S1650"})
    plain, named = take(machine), take(machine, identify=True)
    assert "S1650" not in plain and "host-name" not in plain
    assert json.loads(named)["host-name"] == socket.gethostname()
    assert json.loads(named)["cards"][0]["serial"] == "S1650" and '"processes' not in named


def test_a_replay_keeps_its_identity_until_told_not_to(machine):
    python(machine, """
        registry = Gpu.Registry.new_from_snapshot(sys.argv[1])
        # Versions of json-c put different white space into an empty list.
        assert "".join(registry.to_json().split()) == "".join(open(sys.argv[1]).read().split())
        assert "node-7" in registry.to_json()
        assert registry.dup_time().get_year() == 2027
        registry.set_identify(False)
        assert "node-7" not in registry.to_json() and '"serial"' not in registry.to_json()
    """, NODE)


def test_saving_asks_no_driver(machine):
    calls = machine.h100()[2].log()
    text = machine.puppet("snapshot")
    [card] = json.loads(text)["cards"]
    assert card["id"] == CARD and not {"uuid", "reading"} & set(card) and calls() == []


def test_a_lost_card_is_saved_with_its_problem(machine):
    machine.h100()[2].fault("nvmlDeviceGetUtilizationRates", "segv", "device 0")
    text = take(machine)
    reading = json.loads(text)["cards"][0]["reading"]
    assert (reading["state"], reading["problem"]["code"]) == ("lost", "crashed")
    assert replay(machine, text).stdout == text


def test_replayed_cards_are_the_snapshots_and_not_this_machines(machine):
    machine.amd_card("0000:09:00.0")
    python(machine, f"""
        registry = Gpu.Registry.new_from_snapshot(sys.argv[1])
        before, cards = registry.to_json(), registry.get_cards()
        cards.refresh()
        cards.scan()
        first, lost, unread = cards
        assert first.id == {CARD!r} and registry.find("cuda:0").card is first
        assert list(registry.list_devices_for_card(first)) == [registry.find("cuda:0")]
        assert list(registry.list_devices_for_card(lost)) == []

        monitors, ticks = [Gpu.Monitor(card=card, interval=0.1) for card in cards], []
        for monitor in monitors:
            monitor.connect("sampled", ticks.append)
            monitor.start()
        run_until(lambda: all(ticks.count(monitor) >= 2 for monitor in monitors))
        assert (monitors[0].power, monitors[0].utilization) == (412.5, 87)
        assert monitors[1].state == LOST and "stopped" in monitors[1].problem.message
        assert not monitors[2].has("state")
        assert registry.to_json() == before and not find_probes()
    """, NODE)


def test_a_replayed_device_keeps_its_card_alive(machine):
    python(machine, f"""
        device = Gpu.Registry.new_from_snapshot(sys.argv[1]).find("cuda:0")
        gc.collect()
        assert device.card.id == {CARD!r}
    """, NODE)


def test_a_card_is_found_by_any_key(machine):
    machine.h100()
    machine.amd_card("0000:0a:00.0")
    python(machine, f"""
        def refusal(key):
            try:
                cards.find(key)
            except GLib.Error as error:
                return error.message

        cards = Gpu.Registry.peek_default().get_cards()
        assert cards is Gpu.CardList.get_default() and refusal({UUID!r})
        cards.scan()
        for key in {CARD!r}, "00:06.0", "00000000:00:06.0", {UUID!r}, "GPU-{UUID.upper()}":
            assert cards.find(key).id == {CARD!r}
        assert cards.find("pci:0A:00.0").id == "pci:0000:0a:00.0"
        assert "“0000:0a:00.1”; the nearest is “pci:0000:0a:00.0”" in refusal("0000:0a:00.1")
    """)


def test_diff_tells_a_broken_node_from_a_good_one(machine):
    card, nvml = machine.card("nvidia"), machine.nvml()
    good = machine.folder / "good.json"
    good.write_text(take(machine))
    card.set({"current_link_width": 4})
    nvml.device({"reasons": 0x48, "field-4": 3, "utilization": 1, "temperature": 95})
    lines = machine.gpudev("diff", good, "-", input=take(machine)).stdout.splitlines()
    assert lines[0].startswith(f"{CARD}  ") and lines[1:] == [
        "- link-width: 16", "+ link-width: 4",
        "- ecc-uncorrected-errors: 0", "+ ecc-uncorrected-errors: 3",
        "- throttle-reasons: power-cap", "+ throttle-reasons: hardware-slowdown hardware-thermal"]


@pytest.mark.parametrize("facts, reading, expected", [
    ({"link-speed": 2.5, "serial": None, "host-has-battery": True},
     {"utilization": 0, "power": 70, "memory-used": 1, "throttle-reasons": ["idle", "thermal"],
      "power-throttle-time": 99}, []),
    ({"power-state": "suspended", "link-width": None, "uuid": None,
      "reading": {"state": "suspended"}}, {}, []),
    ({"reading": None}, {}, []),
    ({"vbios-version": "97", "direct-links": ["switch"]}, {}, ["vbios-version", "direct-links"]),
    ({"serial": "2"}, {}, ["serial"]),
    ({}, {"throttle-reasons": ["power-brake"]}, ["throttle-reasons"]),
    ({}, {"remap-pending": True, "link-replays": 5}, ["remap-pending", "link-replays"]),
    ({}, {"ecc-uncorrected-errors": None}, ["ecc-uncorrected-errors"]),
    ({"reading": {"state": "lost", "problem": {"message": "m"}}}, {}, ["state", "problem"]),
], ids=["load", "asleep", "unread", "facts", "serial", "brake", "health", "missing", "lost"])
def test_diff_compares_facts_and_health_and_not_load(machine, facts, reading, expected):
    assert differences(machine, changed_node(facts, reading)) == expected


def test_diff_names_a_card_that_went_unless_the_snapshot_knows_no_cards(machine):
    snapshot = json.loads(NODE.read_text())
    gone = snapshot["cards"].pop()
    assert machine.json("diff", NODE, "-", input=json.dumps(snapshot))["differences"] == [
        {"card": gone["id"], "before": gone["name"], "after": None}]

    del snapshot["devices"][0]["card"]
    assert differences(machine, json.dumps({**snapshot, "cards": []})) == [None] * 3
    assert differences(machine, with_top(devices=snapshot["devices"])) == []


def test_diff_ignores_names_and_sets_its_exit_code(machine):
    text = changed_node({"uuid": "other", "link-width": 4})
    assert differences(machine, text, "--ignore", "uuid") == ["link-width"]
    machine.gpudev("diff", NODE, "-", "--exit-code", input=text, status=1)
    for names in (["--ignore=uuid", "--ignore=link_width"], ["--ignore=uuid,link-width"]):
        assert machine.gpudev("diff", NODE, "-", "--exit-code", *names, input=text).stdout == ""
    assert "/nowhere" in machine.gpudev("diff", NODE, "/nowhere", "--exit-code", status=2).stderr
    assert "“link-widht”; the nearest is “link-width”" in machine.gpudev(
        "diff", NODE, NODE, "--ignore", "link-widht", status=2).stderr


def test_a_snapshot_without_cards_says_so(machine):
    assert machine.gpudev("cards", "--from", FORMAT_1).stdout == "The snapshot has no cards.\n"
