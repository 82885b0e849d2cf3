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
    --interval | --output) ((i++)) ;;
    -*) ;;
    *) given+=("${words[i]}") ;;
    esac
  done

  if [[ $prev == --from || $prev == --output || (${given[0]-} == diff && $cur != -*) ]]; then
    _filedir
    return
  elif [[ $prev == --interval || $from == - ]]; then
    return
  elif [[ $cur == -* ]]; then
    case ${given[0]-} in
    '') choices='--json --from --help --version' ;;
    cards | diff) choices='--json' ;;
    monitor) choices='--json --once --interval' ;;
    metrics) choices='--output' ;;
    *) choices='--json --from' ;;
    esac
  else
    case ${given[0]-}:${#given[@]} in
    :0) choices='list show get cards monitor metrics diff' ;;
    show:1 | get:1) choices=$(_gpudev_ask list | grep -oE '^[a-z]+:[0-9]+') ;;
    get:*) choices=$(_gpudev_ask show "${given[1]}" |
      sed -nE '/^  (Platform|Card)$/q; s/^    ([a-z0-9-]+) .*/\1/p') ;;
    esac
  fi

  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$cur")
  __ltrim_colon_completions "$cur"
}

complete -F _gpudev gpudev
