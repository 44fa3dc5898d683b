# Completes gpuerg in bash, by asking it. The bash-completion package is optional.
# shellcheck shell=bash

_gpuerg() {
    # Bash also splits words at = and :, so the line tells where an argument starts.
    local i reply words=() starts=() rest=${COMP_LINE#*"${COMP_WORDS[0]}"}
    for ((i = 1; i <= COMP_CWORD; i++)); do
        [[ $rest != [[:space:]]* ]] || words+=('') starts+=("$i")
        words[${#words[@]} - 1]+=${COMP_WORDS[i]}
        rest=${rest#*"${COMP_WORDS[i]}"}
    done
    mapfile -t reply < <(command "${1/#\~/$HOME}" --complete "${words[@]}" 2>/dev/null)
    COMPREPLY=()

    case ${reply[0]-} in
    words)
        reply=("${reply[@]%%$'\t'*}")
        mapfile -t COMPREPLY < <(compgen -W "${reply[*]:1}" -- "$2")
        return
        ;;
    program*)
        i=${starts[${reply[0]#* } + 1]}
        if declare -F _command_offset >/dev/null; then
            _command_offset "$i"
            return
        elif ((i == COMP_CWORD)) && [[ $2 != */* ]]; then
            mapfile -t COMPREPLY < <(compgen -c -- "$2")
            return
        fi
        ;;
    esac
    # With no reply, readline completes a file's name, and quotes it.
    compopt -o default
}

complete -F _gpuerg gpuerg
