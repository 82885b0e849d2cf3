# shellcheck shell=bash
# Part of ./dev: tests on other systems than this one.

# Meson itself stays the system's, and warns of any feature that is newer than meson_version.
# conda-forge lacks json-c 0.14 and Vulkan's 1.3.204, so these are the next that it has.
test_oldest() {
  local old=$PWD/_build-tools/oldest
  local sysroot=$old/x86_64-conda-linux-gnu/sysroot
  if [[ $(uname -m) != x86_64 ]] || ! command -v micromamba >/dev/null; then
    echo "./dev oldest needs x86-64, and micromamba to fetch the libraries from conda-forge." >&2
    exit 1
  fi
  [[ -d $old ]] || micromamba create -y -p "$old" --override-channels -c conda-forge \
    glib=2.68 json-c=0.15 vulkan-headers=1.3.231 sysroot_linux-64=2.34 >&2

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
  meson test -C _build-oldest --no-rebuild --print-errorlogs --suite library "$@"
}
