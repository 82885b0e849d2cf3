# shellcheck shell=bash
# Part of ./dev: which compiler and tools it runs.

# Debian's Python is the one that has PyGObject, so its folder goes before the user's. That must not
# hide a newer compiler or Meson, so the ones that are chosen below go first of all.
user_path=$PATH
chosen=$root/_build-tools/bin
export PATH=$chosen:/usr/bin:$PATH

version_of() {
  [[ $("$1" --version 2>/dev/null) =~ [0-9]+(\.[0-9]+)+ ]] && echo "${BASH_REMATCH[0]}"
}

# at_least VERSION MINIMUM
at_least() {
  printf '%s\n' "$2" "$1" | sort -CV
}

# point NAME PROGRAM [ARGUMENT...]: makes NAME run that.
point() {
  mkdir -p "$chosen"
  { echo '#!/bin/bash' && printf '%q ' exec "${@:2}" && echo '"$@"'; } >"$chosen/$1.$$"
  chmod +x "$chosen/$1.$$"
  mv "$chosen/$1.$$" "$chosen/$1"
}

# newest NAME MINIMUM: prints the newest program of that name, and fails if it is too old.
newest() {
  local program version best='' needed=$2
  while read -r program; do
    [[ $program != "$chosen"/* ]] || continue
    if version=$(version_of "$program") && at_least "$version" "$needed"; then
      best=$program needed=$version.0
    fi
  done < <(PATH=$user_path:/usr/bin type -aP "$1" "$1-$2")
  [[ -n $best ]] && echo "$best"
}

# fetch FOLDER PACKAGE...: gets them from conda-forge, into that folder of _build-tools.
fetch() {
  local folder=$root/_build-tools/$1
  [[ ! -d $folder ]] || return 0
  if ! command -v micromamba >/dev/null; then
    echo "With micromamba on PATH, ./dev would get ${*:2} from conda-forge." >&2
    return 1
  fi
  echo "Getting ${*:2} from conda-forge" >&2
  micromamba create -qy -p "$folder" --override-channels -c conda-forge "${@:2}" >&2 && return
  rm -rf "$folder"
  return 1
}

# lacks WHAT
lacks() {
  echo "This needs $1 or later, and PATH has none." >&2
  exit 1
}

choose_meson() {
  local meson
  if meson=$(newest meson 0); then point meson "$meson"; fi
}

# choose_gcc_driver NAME ALIAS PACKAGE, as in: g++ c++ gxx
choose_gcc_driver() {
  local compiler machine platform
  if ! compiler=("$(newest "$1" 16)"); then
    machine=$(uname -m) platform=linux-${machine#x86_}
    fetch "$3" "$3_impl_$platform=16" || lacks "GCC 16"
    # By itself it would build against conda's libraries, and not the system's.
    compiler=("$root/_build-tools/$3/bin/$machine-conda-linux-gnu-$1" --sysroot=/
      -idirafter "/usr/include/$machine-linux-gnu" -B "/usr/lib/$machine-linux-gnu")
  fi
  point "$1" "${compiler[@]}"
  point "$2" "${compiler[@]}"
}

choose_compiler() {
  [[ -n ${CC:-} ]] || choose_gcc_driver gcc cc gcc
}

# choose NAME MINIMUM PACKAGE
choose() {
  local program
  if ! program=$(newest "$1" "$2"); then
    fetch "$3" "$3>=$2" || lacks "$1 $2"
    program=$root/_build-tools/$3/bin/$1
  fi
  point "$1" "$program"
  # npm comes with Node.js.
  [[ $1 != node ]] || point npm "${program%/*}/npm"
}

# The loader need not know the folder of a compiler that is not the system's.
sanitizer_folder() {
  dirname "$(realpath "$(${CC:-cc} -print-file-name=libasan.so)")"
}
