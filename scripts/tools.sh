# shellcheck shell=bash
# Part of ./dev: which compiler and tools it runs.

# Debian's Python is the one that has PyGObject, so its folder goes first.
user_path=$PATH
export PATH=/usr/bin:$PATH

# That must not hide a newer Meson, as from pip or conda.
meson() {
  local own system=/usr/bin/meson
  own=$(PATH=$user_path type -P meson) || own=$system
  if [[ -x $system && ! $own -ef $system ]] &&
    printf '%s\n' "$("$own" --version)" "$($system --version)" | sort -CV; then
    own=$system
  fi
  "$own" "$@"
}
