# shellcheck shell=bash
# Part of ./dev: tests on other systems than this one.

# Meson itself stays the system's, and warns of any feature that is newer than meson_version.
# conda-forge lacks json-c 0.14 and Vulkan's 1.3.204, so these are the next that it has.
test_oldest() {
  local old=$PWD/_build-tools/oldest
  local sysroot=$old/x86_64-conda-linux-gnu/sysroot
  fetch oldest glib=2.68 json-c=0.15 vulkan-headers=1.3.231 sysroot_linux-64=2.34

  # What has no minimum, such as libudev and umockdev, still comes from the system.
  PKG_CONFIG_PATH=$old/lib/pkgconfig build_for_tests _build-oldest \
    --buildtype=debug -Dintrospection=disabled \
    -Dc_args="--sysroot=$sysroot -isystem $old/include -idirafter /usr/include" \
    -Dc_link_args="-B$sysroot/usr/lib64 -Wl,--sysroot=$sysroot,-rpath,$old/lib,--allow-shlib-undefined"
  rm -rf _build-oldest/whole
  quietly meson setup _build-oldest/whole --fatal-meson-warnings -D{docs,monitor,tests}=true

  build_portable tests/fakes/{cuda,nvml}.so
  GPUDEV_BUILD=_build-portable GPUDEV_GLIBC=$sysroot/lib64 \
    python3 -B -m pytest -q -p no:cacheprovider tests/test_portable.py
  run_meson_tests _build-oldest --suite library "$@"
}

# in_root FOLDER COMMAND...: unlike a chroot, this lets the tests make sandboxes of their own.
# The root gets this machine's micromamba, and the certificates by which that reaches conda-forge.
in_root() {
  as_root bwrap --bind "$1" / --dev /dev --bind /proc /proc --ro-bind /sys /sys --cap-add ALL \
    --ro-bind "$(command -v micromamba)" /usr/local/bin/micromamba \
    --ro-bind /etc/ssl/certs/ca-certificates.crt /run/certificates.crt \
    --chdir /gpudev --die-with-parent \
    env -i HOME=/root PATH=/usr/local/bin:/usr/sbin:/usr/bin MAMBA_SSL_VERIFY=/run/certificates.crt \
    "${@:2}"
}

# The README's two commands, in a new root that has only apt. So a package that ./dev fails to name
# shows here. The sanitizers would add five minutes, and have run outside; GPUDEV_SANITIZERS=yes
# asks for them all the same.
test_debian_13() {
  local folder=$root/_build-debian-13
  need "${ROOT_PACKAGES[@]}"
  as_root rm -rf --one-file-system "$folder"
  quietly as_root mmdebstrap --variant=apt --dpkgopt=force-unsafe-io trixie "$folder"
  as_root packaging/build repository "$folder/gpudev"
  in_root "$folder" ./dev run
  in_root "$folder" env GPUDEV_SANITIZERS="${GPUDEV_SANITIZERS:-no}" ./dev test "$@"
}

# The kernel hands Arm programs to QEMU, but only inside this command's own namespace.
with_qemu() {
  # shellcheck disable=SC2016
  QEMU_LD_PREFIX=$root/_build-tools/arm64 unshare --map-root-user --mount sh -ec '
    mount -t binfmt_misc none /proc/sys/fs/binfmt_misc
    cat /usr/lib/binfmt.d/qemu-aarch64.conf >/proc/sys/fs/binfmt_misc/register
    exec "$@"' sh "$@"
}

# Neither Debian nor conda-forge has GCC 16 as a cross compiler, so Clang builds this.
test_aarch64() {
  local sysroot=$root/_build-tools/arm64
  need mmdebstrap qemu-user-static clang-22 lld-22 "${BUILD_PACKAGES[@]}" python3-pytest
  if [[ ! -d $sysroot ]]; then
    rm -rf "$sysroot.part"
    quietly as_root mmdebstrap --variant=extract --architectures=arm64 \
      --include="${ARM_PACKAGES[*]}" bookworm "$sysroot.part"
    # QEMU would show these empty folders in place of the real ones.
    as_root rm -rf "$sysroot.part"/{dev,proc,run,sys,tmp}
    mv "$sysroot.part" "$sysroot"
  fi

  choose_meson
  printf "[constants]\nsysroot = '%s'\n" "$sysroot" >"$sysroot.ini"
  [[ -f _build-aarch64/build.ninja ]] ||
    quietly with_qemu meson setup _build-aarch64 --cross-file "$sysroot.ini" \
      --cross-file scripts/aarch64.ini -Dtests=true -Dintrospection=disabled --werror
  quietly ninja -C _build-aarch64 --quiet
  rm -f _build-aarch64/tests/*.xml
  # Emulation is slow, so these are the tests in which sizes, signs and system calls matter most.
  with_qemu meson test -C _build-aarch64 --no-rebuild --print-errorlogs "$@" \
    c answers readings drivers metrics cards abilities kernel_facts
  python3 tests/summary.py _build-aarch64
}

test_flatpak() {
  need flatpak flatpak-xdg-utils dbus-daemon dbus-bin
  build_for_tests _build-test -Ddocs=true
  python3 -B -m pytest -q -p no:cacheprovider tests/test_flatpak.py "$@"
}

# Debian 13 takes longest, and its set-up keeps only one core busy, so two others run beside it.
# Flatpak's tests have a deadline of a second, and run alone.
test_every_system() {
  local name debian log=$root/_build-debian-13.log failed=()
  "$root/dev" systems flatpak || failed+=(flatpak)

  need "${ROOT_PACKAGES[@]}"
  "$root/dev" systems debian-13 &>"$log" &
  debian=$!
  for name in oldest aarch64; do
    echo "Testing $name" >&2
    "$root/dev" systems $name || failed+=("$name")
  done
  echo "Waiting for debian-13, which writes to $log" >&2
  wait $debian || failed+=(debian-13)
  cat "$log"

  ((${#failed[@]} == 0)) || { echo "These failed: ${failed[*]}" >&2 && exit 1; }
  echo "Every system has passed."
}

# test_systems [NAME [ARGUMENT...]]: the arguments are for meson test, or for Flatpak's pytest.
test_systems() {
  case ${1:-} in
  '') test_every_system ;;
  debian-13 | oldest | aarch64 | flatpak) "test_${1/-/_}" "${@:2}" ;;
  *) usage ;;
  esac
}
