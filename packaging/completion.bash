# shellcheck shell=bash
# Completion for bash. Commands and options come from clcap's own help.
_clcap() {
    local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} choices=
    # Bash cuts --device=SEL into three words.
    [[ $word != = ]] || word=
    [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
    if ((COMP_CWORD == 1)); then
        choices=$("$1" --help | sed -n 's/^  \([a-z]*\)  .*/\1/p')
    elif [[ $previous == --device || $previous == -d ]]; then
        choices=$("$1" devices 2>/dev/null | sed -n 's/^\([^ ]\+\) .*/\1/p')
    elif [[ $word == -* && " ${COMP_WORDS[*]:0:COMP_CWORD} " != *" -- "* ]]; then
        choices=$("$1" "${COMP_WORDS[1]}" --help 2>/dev/null | sed -n 's/^ \{2,6\}\(-., \)\?\(--[a-z-]*\).*/\2/p')
    elif [[ $previous == -- && $word != */* ]]; then
        choices=$(compgen -c -- "$word")
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -F _clcap clcap
