"""A made-up machine in a folder: fake drivers below the library, and a sysfs for umockdev."""

import configparser
import json
import os
import shutil
import subprocess
import uuid
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
DATA = ROOT / "tests/data"
BUILD = Path(os.environ.get("GPUDEV_BUILD", ROOT / "_build-test")).resolve()
GPUDEV = BUILD / "gpudev/cli/gpudev"

# Whether the build is for another processor, and runs under QEMU.
EMULATED = os.environ.get("GPUDEV_EMULATED") == "true"

UUID = "00112233-4455-6677-8899-aabbccddeeff"
ADDRESS = "0000:00:06.0"
NVIDIA, AMD, INTEL = 0x10DE, 0x1002, 0x8086


def lacks_vala(language):
    return language == "vala" and not (BUILD / "gpudev/gpudev-1.0.vapi").exists()


def skip_if_emulated(reason):
    if EMULATED:
        import pytest  # The benchmarks use this file too, on machines with no pytest.
        pytest.skip(f"under QEMU, {reason}")


def find_oclgrind():
    return next(Path("/usr/lib").glob("**/liboclgrind-rt-icd.so"), None)


def write(path, content):
    """Replaces the file at once, since the probe may be reading it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(".draft")
    draft.write_bytes(content if isinstance(content, bytes) else f"{content}\n".encode())
    draft.replace(path)


class Driver:
    """A copy of a fake driver, and the groups of its key file."""

    def __init__(self, fake, library, seed=None):
        library.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(BUILD / f"tests/fakes/{fake}.so", library)
        self.library = library
        self.answers = Path(f"{library}.ini")
        parser = configparser.RawConfigParser(delimiters="=")
        parser.optionxform = lambda key: key.split()[0]
        parser.read(DATA / seed if seed else [])
        self.groups = {"driver": {}, **{name: dict(parser[name]) for name in parser.sections()}}
        self.save()

    def save(self):
        lines = []
        for name, values in self.groups.items():
            lines.append(f"[{name}]")
            for key, value in values.items():
                raw = value if isinstance(value, bytes) else str(value).encode()
                lines.append(f"{key}=" + "".join(
                    chr(byte) if 32 <= byte < 127 and byte != 92 else f"\\{byte:03o}"
                    for byte in raw))
        write(self.answers, "\n".join(lines))
        return self

    def set(self, group, values):
        """Changes a group. None removes a key."""
        merged = {**self.groups.get(group, {}), **{str(k): v for k, v in values.items()}}
        self.groups[group] = {key: value for key, value in merged.items() if value is not None}
        return self.save()

    def device(self, values, index=0):
        """Changes a device, or adds one that is otherwise like the first."""
        self.groups.setdefault(f"device {index}", self.groups["device 0"])
        return self.set(f"device {index}", values)

    def fault(self, call, fault, group="driver"):
        return self.set(group, {f"fault.{call}": fault})

    def log(self):
        """Starts to log calls, and returns a function that lists them."""
        log = Path(f"{self.library}.log")
        log.touch()
        self.set("driver", {"log": log})
        return lambda: [line.split()[0] for line in log.read_text().splitlines()]


class Card:
    def __init__(self, folder):
        self.folder = folder

    def set(self, files):
        for name, content in files.items():
            if content is None:
                (self.folder / name).unlink()
            else:
                write(self.folder / name, content)
        return self

    def sensors(self, files):
        return self.set({f"hwmon/hwmon3/{name}": value for name, value in files.items()})


class Machine:
    def __init__(self, folder):
        self.folder = folder
        self.lib, self.vendors, self.root = folder / "lib", folder / "vendors", folder / "root"
        self.manifests = folder / "vulkan/icd.d"
        for made in (self.vendors, self.root / "sys/bus/pci/devices", self.root / "sys/class/drm"):
            made.mkdir(parents=True)

        # These hide any real driver.
        for name in ("libcuda.so.1", "libnvidia-ml.so.1", "libcudart.so", "libcudart.so.13",
                     "libcudart.so.12", "libcudart.so.11.0"):
            write(self.lib / name, b"")
        write(self.root / "kmsg", b"")
        self.process(1, "init")
        self.namespace(4026531836)

        self.launcher = []
        self.env = {
            **{key: value for key, value in os.environ.items()
               if not key.startswith(("OCL_", "OPENCL_", "VK_", "CUDA_VISIBLE", "GPUDEV_T",
                                      "LC_"))},
            "LANG": "C.UTF-8",
            "PATH": f"{GPUDEV.parent}:{os.environ['PATH']}",
            "LD_LIBRARY_PATH": f"{self.lib}:{BUILD / 'gpudev'}",
            "GI_TYPELIB_PATH": str(BUILD / "gpudev"),
            "PYTHONPATH": str(ROOT / "gpudev/python"),
            "OCL_ICD_VENDORS": str(self.vendors),
            "VK_DRIVER_FILES": str(self.manifests),
            "RUSTICL_ENABLE": "llvmpipe",
            "LD_PRELOAD": f"{BUILD}/tests/fakes/kmsg.so:libumockdev-preload.so.0",
            "UMOCKDEV_DIR": str(self.root),
            "G_DEBUG": "fatal-warnings",
            "G_SLICE": "always-malloc",
            # LeakSanitizer guesses wrongly at a loaded library's thread-local storage, and crashes.
            "ASAN_OPTIONS": "verify_asan_link_order=0:intercept_tls_get_addr=0",
            "LSAN_OPTIONS": f"suppressions={DATA / 'leaks.supp'}:print_suppressions=0",
            "UBSAN_OPTIONS": "halt_on_error=1:print_stacktrace=1",
            "TSAN_OPTIONS": "halt_on_error=1:die_after_fork=0:ignore_noninstrumented_modules=1",
        }

    def without_sysfs(self):
        """For real drivers, which want the real sysfs."""
        self.env.pop("LD_PRELOAD", None)
        self.env.pop("UMOCKDEV_DIR", None)
        return self

    def cuda(self, fake="cuda"):
        driver = Driver(fake, self.lib / "libcuda.so.580.178.04", "h100-cuda.ini")
        (self.lib / "libcuda.so.1").unlink()
        (self.lib / "libcuda.so.1").symlink_to(driver.library)
        return driver

    def nvml(self, fake="nvml"):
        return Driver(fake, self.lib / "libnvidia-ml.so.1", "h100-nvml.ini")

    def icd(self, name="nvidia"):
        driver = Driver("icd", self.lib / f"lib{name}-opencl.so", "h100-opencl.ini")
        write(self.vendors / f"{name}.icd", driver.library)
        return driver

    def real_icd(self, *names):
        skip_if_emulated("the real drivers are for this machine's processor")
        for name in names:
            if name == "oclgrind":
                write(self.vendors / "oclgrind.icd", find_oclgrind())
            else:
                shutil.copy(f"/etc/OpenCL/vendors/{name}.icd", self.vendors)
        return self.without_sysfs()

    def real_vulkan(self, *names):
        skip_if_emulated("the real drivers are for this machine's processor")
        for name in names:
            folder = Path("/usr/share/vulkan/icd.d")
            # Debian 13 has one manifest for every processor.
            [manifest] = [*folder.glob(f"{name}_icd.{os.uname().machine}.json"),
                          *folder.glob(f"{name}_icd.json")]
            write(self.manifests / f"{name}.json", manifest.read_bytes())
        return self.without_sysfs()

    def card(self, driver, address=ADDRESS, vendor=NVIDIA, model=0x2330, node=None, kind=0x30200):
        folder = self.root / "sys/devices/pci0" / address
        card = Card(folder).set({
            "uevent": (f"DRIVER={driver}\n" if driver else "")
            + f"PCI_CLASS={kind:X}\nPCI_ID={vendor:04X}:{model:04X}\nPCI_SLOT_NAME={address}",
            "power/runtime_status": "active", "power/control": "on",
            "current_link_speed": "16.0 GT/s PCIe", "current_link_width": 16,
        })
        (self.root / "sys/bus/pci/devices" / address).symlink_to(f"../../../devices/pci0/{address}")
        if node is not None:
            self.drm_nodes(folder, node)
        return card

    def drm_nodes(self, folder, node):
        for name in (f"card{node}", f"renderD{128 + node}"):
            (folder / "drm" / name).mkdir(parents=True)
            (folder / "drm" / name / "device").symlink_to("../..")
            link = self.root / "sys/class/drm" / name
            link.symlink_to(os.path.relpath(folder / "drm" / name, link.parent))

    def amd_card(self, address="0000:03:00.0", node=0):
        return self.card("amdgpu", address, AMD, 0x73BF, node, 0x30000).set({
            "gpu_busy_percent": 34, "mem_busy_percent": 12, "boot_vga": 1,
            "mem_info_vram_total": 16 << 30, "mem_info_vram_used": 3 << 30,
        }).sensors({
            "name": "amdgpu", "temp1_label": "edge", "temp1_input": 52000,
            "temp2_label": "junction", "temp2_input": 60500, "temp3_label": "mem",
            "temp3_input": 58000, "power1_average": 96000000, "power1_cap": 255000000,
            "fan1_input": 1100, "pwm1": 102, "freq1_label": "sclk", "freq1_input": 2105000000,
            "freq2_label": "mclk", "freq2_input": 1000000000,
        })

    def namespace(self, number):
        link = self.root / "proc/self/ns/pid"
        link.parent.mkdir(parents=True, exist_ok=True)
        link.unlink(missing_ok=True)
        link.symlink_to(f"pid:[{number}]")
        # umockdev redirects a path in /proc only if it leads somewhere.
        link.with_name(f"pid:[{number}]").touch()

    def process(self, pid, name, started=7, fds=None):
        """The descriptors map a number to a path and the text of its fdinfo."""
        folder = self.root / f"proc/{pid}"
        name = name if isinstance(name, bytes) else name.encode()
        write(folder / "stat", b"%d (%s) S%s %d 0" % (pid, name, b" 0" * 18, started))
        (folder / "fd").mkdir(exist_ok=True)
        for fd, (target, info) in (fds or {}).items():
            write(folder / f"fdinfo/{fd}", f"pos:\t0\n{info}")
            (folder / f"fd/{fd}").unlink(missing_ok=True)
            (folder / f"fd/{fd}").symlink_to(target)

    def h100(self):
        """One card under CUDA, OpenCL and NVML."""
        self.card("nvidia")
        return self.cuda(), self.icd(), self.nvml()

    def run(self, *command, status=0, env=None, timeout=120, **keywords):
        result = subprocess.run([*self.launcher, *command], env={**self.env, **(env or {})},
                                capture_output=True, text=True, timeout=timeout, **keywords)
        assert result.returncode == status, result.stdout[-2000:] + result.stderr[-6000:]
        return result

    def gpudev(self, *arguments, **keywords):
        return self.run(GPUDEV, *arguments, **keywords)

    def json(self, *arguments, **keywords):
        result = self.gpudev("--json", *arguments, **keywords)
        assert result.stderr == ""
        return json.loads(result.stdout)

    def devices(self, **keywords):
        return self.json(**keywords)["devices"]

    def puppet(self, *commands):
        """The answer to the last of the commands, from a new process; see c/puppet.c."""
        lines = self.run(BUILD / "tests/c/puppet", input="\n".join(commands)).stdout.splitlines()
        return json.loads(lines[-1])

    def readings(self):
        return self.json("monitor", "--once")["cards"]

    def start(self, *command, **keywords):
        return subprocess.Popen([*self.launcher, *command], env=self.env, text=True,
                                **{"stdout": subprocess.PIPE, **keywords})


def give_own_uuids(cuda, nvml):
    """A hold reaches beyond its made-up machine, so a test that takes one needs UUIDs that no other
    test has. Returns the devices' visible ids."""
    ids = []
    for name in [name for name in cuda.groups if name.startswith("device ")]:
        own = uuid.uuid4()
        cuda.set(name, {"uuid": own})
        nvml.set(name, {"uuid": f"GPU-{own}"})
        ids.append(f"GPU-{own}")
    return ids
