# shellcheck shell=bash
# Part of ./dev: the packages that its commands need, and how it gets them.

BUILD_PACKAGES=(gcc libc6-dev meson ninja-build pkgconf python3 libglib2.0-dev libjson-c-dev
  libudev-dev opencl-c-headers gobject-introspection libgirepository1.0-dev python3-gi
  valac pci.ids libdrm-dev libdrm-common libvulkan-dev libvulkan1)
DNF_PACKAGES=(gcc meson pkgconf-pkg-config glib2-devel json-c-devel systemd-devel opencl-headers
  gobject-introspection-devel python3-gobject hwdata libdrm-devel vulkan-loader-devel)
PACMAN_PACKAGES=(gcc meson pkgconf glib2-devel json-c systemd-libs opencl-headers
  gobject-introspection python-gobject hwdata libdrm vulkan-headers vulkan-icd-loader)
# The drivers that run on the CPU: PoCL and lavapipe.
CPU_OPENCL_PACKAGES=(pocl-opencl-icd ocl-icd-libopencl1)
CPU_VULKAN_PACKAGES=(mesa-vulkan-drivers)
GTK_PACKAGES=(gir1.2-gtk-4.0 gir1.2-adw-1 python3-gi-cairo adwaita-icon-theme librsvg2-common
  fonts-cantarell)
TEST_PACKAGES=(g++ git xz-utils python3-pytest python3-pyopencl python3-numpy mypy gjs gi-docgen
  clinfo mesa-opencl-icd umockdev libumockdev-dev locales bash-completion xvfb xauth
  ocl-icd-opencl-dev bubblewrap libgtk-4-dev vulkan-tools desktop-file-utils weston valgrind
  gettext libc-l10n python3-pyte xdotool gir1.2-atspi-2.0 at-spi2-core dbus-daemon
  "${GTK_PACKAGES[@]}" "${CPU_OPENCL_PACKAGES[@]}" "${CPU_VULKAN_PACKAGES[@]}")
# The libraries are for the kernel's build tools and for udevd, which are only unpacked.
KERNEL_PACKAGES=(qemu-system-x86 make util-linux libelf1 libssl3 libacl1 libblkid1 libcap2 libkmod2)
LINT_PACKAGES=(clang-format-22 clang-tidy-22 flake8 shellcheck)
WHEEL_PACKAGES=(git python3-build python3-mesonpy python3-wheel patchelf)
DEB_PACKAGES=(git build-essential debhelper dh-python)
ROOT_PACKAGES=(mmdebstrap bubblewrap debian-archive-keyring git)
# What is unpacked for aarch64.
ARM_PACKAGES=(libc6-dev libgcc-12-dev libglib2.0-dev libjson-c-dev libudev-dev opencl-c-headers
  libdrm-dev libvulkan-dev libumockdev-dev umockdev ocl-icd-opencl-dev)
# These have the static libraries that GLib's own need.
PORTABLE_PACKAGES=(libffi-dev libpcre2-dev zlib1g-dev)
TEST_PACKAGES+=(python3-pip python3-venv "${WHEEL_PACKAGES[@]}" "${DEB_PACKAGES[@]}")

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# Installs the packages, unless that would remove another, such as a GPU's driver.
need() {
  command -v dpkg-query >/dev/null || return 0
  local package removed missing=() install=(apt-get install --no-install-recommends)
  for package; do
    [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing ${missing[*]}" >&2
  as_root apt-get update -qq >&2
  as_root env DEBIAN_FRONTEND=noninteractive "${install[@]}" -qqy --no-remove "${missing[@]}" >&2 &&
    return

  removed=$("${install[@]}" --simulate "${missing[@]}" 2>/dev/null | awk '/^Remv / { printf " %s", $2 }')
  [[ -z $removed ]] || cat >&2 <<TEXT
Nothing was installed, because apt would have removed:$removed
./dev never removes a package. Use a container, or if you can spare those, run:
  sudo ${install[*]} ${missing[*]}
TEXT
  return 1
}

# For a package that only some releases of Debian have.
is_offered() {
  [[ -n $(apt-cache madison "$1" 2>/dev/null) ]]
}

# Where need() installs nothing. Meson would name one missing thing at a time.
check_build_needs() {
  ! command -v dpkg-query >/dev/null || return 0
  local name missing=()
  for name in "${CC:-cc}" meson ninja pkg-config python3; do
    type -P "${name%% *}" >/dev/null || missing+=("$name")
  done
  for name in gio-2.0 json-c libudev libdrm vulkan; do
    pkg-config --exists $name 2>/dev/null || missing+=("$name")
  done
  pkg-config --exists OpenCL-Headers 2>/dev/null ||
    ${CC:-cc} -E -include CL/cl_icd.h - </dev/null &>/dev/null || missing+=(OpenCL-Headers)
  ((${#missing[@]})) || return 0

  cat >&2 <<TEXT
The build lacks: ${missing[*]}
./dev installs packages on Debian alone. On Fedora, or on RHEL with its CRB repository, run:
  sudo dnf install ${DNF_PACKAGES[*]}
On Arch, run:
  sudo pacman -S --needed ${PACMAN_PACKAGES[*]}
TEXT
  exit 1
}

# has_file PATTERN FOLDER...
has_file() {
  local folder
  for folder in "${@:2}"; do
    compgen -G "$folder/$1" >/dev/null && return
  done
}

# So that there is a device to list. gpudev runs without them, so a failure is not the end.
offer_cpu_drivers() {
  has_file '*.icd' /etc/OpenCL/vendors || need "${CPU_OPENCL_PACKAGES[@]}" ||
    echo "Going on with no OpenCL driver." >&2
  has_file '*.json' {/etc,/etc/xdg,/usr/local/share,/usr/share}/vulkan/icd.d ||
    need "${CPU_VULKAN_PACKAGES[@]}" || echo "Going on with no Vulkan driver." >&2
}

# Unpacked, not installed: Debian would start both as services that listen on every address.
need_prometheus() {
  local tools=_build-tools packages=(prometheus prometheus-node-exporter)
  if [[ -x $tools/usr/bin/prometheus-node-exporter ]] || ! command -v apt-get >/dev/null; then
    return
  fi
  mkdir -p $tools
  as_root apt-get update -qq
  ! is_offered promtool || packages+=(promtool)
  (cd $tools && apt-get download -qq "${packages[@]}" 2>/dev/null &&
    for package in *.deb; do dpkg-deb -x "$package" . && rm "$package"; done)
}

# need_headers FOLDER PACKAGE: a vendor's own headers, against which tests hold our declarations and
# our arithmetic. Without them those tests are skipped.
need_headers() {
  fetch "$1" "$2" --no-deps || echo "Going on without $2." >&2
}

# depends PACKAGE PATTERN: lists what the package depends on, of the names that match.
depends() {
  LC_ALL=C apt-cache depends "$1" | awk -v pattern="$2" '/Depends:/ && $2 ~ pattern { print $2 }'
}

# Unpacked, not installed: they are for the guest of tests/test_kernel.py, not for this machine.
need_kernel() {
  local kernel=${GPUDEV_KERNEL:-linux-image-amd64} image headers parts
  local tools=_build-tools/$kernel
  [[ $(dpkg --print-architecture 2>/dev/null) == amd64 ]] || return 0
  need "${KERNEL_PACKAGES[@]}"
  [[ ! -d $tools ]] || return 0
  echo "Unpacking $kernel" >&2
  as_root apt-get update -qq
  image=$(depends "$kernel" '^linux-image-')
  image=${image:-$kernel}
  headers=${image/image/headers}
  mapfile -t parts < <(depends "$headers" '^linux-(headers|kbuild)-')
  rm -rf "$tools.part" && mkdir -p "$tools.part"
  (cd "$tools.part" && apt-get download -qq "$image" "$headers" "${parts[@]}" busybox-static udev &&
    for package in *.deb; do dpkg-deb -x "$package" . && rm "$package" || exit; done)
  mv "$tools.part" "$tools"
}
