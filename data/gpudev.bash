# shellcheck shell=bash
# Completion for gpudev.

# Runs gpudev on the snapshot that the command line names, or on this machine with a short deadline.
_gpudev_ask() {
  GPUDEV_TIMEOUT=2 "${words[0]}" ${from:+--from "${from/#\~/$HOME}"} "$@" 2>/dev/null
}

_gpudev() {
  local cur prev words cword i from='' choices='' given=()
  _init_completion -n : || return

  for ((i = 1; i < cword; i++)); do
    case ${words[i]} in
    --from) from=${words[++i]} ;;
    --interval | --output | --fields | --count | -n | --ignore) ((i++)) ;;
    -*) ;;
    *) given+=("${words[i]}") ;;
    esac
  done

  if [[ $prev =~ ^(--interval|--fields|--count|-n|--ignore)$ ]]; then
    return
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
    pick) choices='--json --from --count' ;;
    diff) choices='--json --ignore --exit-code' ;;
    monitor) choices='--json --csv --once --count --interval --fields --commands' ;;
    metrics) choices='--output' ;;
    *) choices='--json --from' ;;
    esac
  else
    case ${given[0]-}:${#given[@]} in
    :0) choices='list show get cards monitor check pick topology metrics diff' ;;
    show:1 | get:1 | monitor:*) choices=$(_gpudev_ask list | grep -oE '^[a-z]+:[0-9]+'
      _gpudev_ask cards | grep -oE '^[a-z]+:[^ ]+') ;;
    get:*) choices=$(_gpudev_ask show "${given[1]}" |
      sed -nE '/^  (Platform|Devices)$/,/^$/d; s/^    ([a-z0-9-]+) .*/\1/p') ;;
    esac
  fi

  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$cur")
  __ltrim_colon_completions "$cur"
}

complete -F _gpudev gpudev
