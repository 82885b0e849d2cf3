# shellcheck shell=bash
# Completion for gpudev. It starts no driver and wakes no card.

# _gpudev_names CLASS...: lists the attributes of classes, such as cudadevice.
_gpudev_names() {
  local class
  for class; do
    case $class in
    # The build puts the tables' names here.
    esac
  done
}

# The cards, and a snapshot's devices. This machine's devices are known to their drivers alone.
_gpudev_keys() {
  local gpudev=("${words[0]}" ${from:+--from "${from/#\~/$HOME}"})
  "${gpudev[@]}" cards --json 2>/dev/null | grep -oP '"id": ?"\K[\w:.,@+-]+(?=")'
  [[ -z $from ]] || "${gpudev[@]}" list 2>/dev/null | grep -oE '^[a-z]+:[0-9]+'
}

_gpudev() {
  local cur prev words cword i from='' choices='' earlier='' given=()
  _init_completion -n : || return

  for ((i = 1; i < cword; i++)); do
    case ${words[i]} in
    --)
      # From here on, the words are the job's.
      if [[ ${given[0]-} == run ]]; then
        local at=1
        until [[ ${COMP_WORDS[at++]} == -- ]]; do :; done
        _command_offset "$at"
        return
      fi
      ;;
    --from) from=${words[++i]} ;;
    --interval | --output | --fields | --count | -n | --ignore) ((i++)) ;;
    -*) ;;
    *) given+=("${words[i]}") ;;
    esac
  done

  if [[ $prev =~ ^(--interval|--count|-n)$ ]]; then
    return
  elif [[ $prev == --fields ]]; then
    choices=$(_gpudev_names monitor card) earlier=${cur%"${cur##*,}"}
  elif [[ $prev == --ignore ]]; then
    choices=$(_gpudev_names {cuda,cl,vk}device clplatform card monitor) earlier=${cur%"${cur##*,}"}
  elif [[ $prev == --from || $prev == --output || (${given[0]-} == diff && $cur != -*) ]]; then
    _filedir
    return
  elif [[ $from == - ]]; then
    return
  elif [[ $cur == -* ]]; then
    case ${given[0]-} in
    '') choices='--json --from --identify --help --version' ;;
    list) choices='--json --from --identify' ;;
    get) choices='--json --from --commands' ;;
    pick | check) choices='--json --from --count' ;;
    run) choices='--count --wait --share' ;;
    diff) choices='--json --ignore --exit-code' ;;
    monitor) choices='--json --csv --once --count --interval --fields --commands' ;;
    fields) ;;
    metrics) choices='--output --no-processes' ;;
    *) choices='--json --from' ;;
    esac
  else
    case ${given[0]-}:${#given[@]} in
    :0) choices='list show get cards monitor fields check pick run topology metrics diff' ;;
    show:1 | get:1 | monitor:* | check:*) choices=$(_gpudev_keys) ;;
    get:*) choices=$(_gpudev_names "${given[1]%%:*}device" device card monitor) ;;
    esac
  fi

  mapfile -t COMPREPLY < <(compgen -P "$earlier" -W "$choices" -- "${cur#"$earlier"}" | awk '!seen[$0]++')
  __ltrim_colon_completions "$cur"
}

complete -F _gpudev gpudev
