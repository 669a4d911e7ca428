#compdef clcap
# Commands and options come from clcap's own help.
local -a choices
local separator=${words[(i)--]}
if (( CURRENT == 2 )); then
    choices=(${(f)"$($words[1] --help | sed -n 's/^  \([a-z]*\)  *\(.*\)/\1:\2/p')"})
    _describe command choices
elif (( separator < CURRENT )); then
    shift $separator words
    (( CURRENT -= separator ))
    _normal
elif [[ $words[CURRENT-1] == (--device|-d) ]] || compset -P '--device='; then
    compadd -- ${(f)"$($words[1] devices 2>/dev/null | sed -n 's/^\([^ ]\+\) .*/\1/p')"}
elif [[ $PREFIX == -* ]]; then
    compadd -- ${(f)"$($words[1] $words[2] --help 2>/dev/null | sed -n 's/^ \{2,6\}\(-., \)\?\(--[a-z-]*\).*/\2/p')"}
else
    _files
fi
