#compdef agentdb
# Completion for agentdb in zsh. The program itself works out what fits.
_agentdb() {
    local line="${words[1,CURRENT-1]} $QIPREFIX$PREFIX" program=${(Q)words[1]}
    local -a answer offers
    answer=(${(f)"$(print -rn -- $line | ${program/#\~\//$HOME/} completion --line 2>/dev/null)"})
    offers=(${${${answer[2,-1]//\\/\\\\}//:/\\:}/$'\t'/:})

    if [[ ${answer[2]-} = *=$'\t'* ]]; then
        _describe agentdb offers -S ''
    elif (( $#offers )); then
        _describe agentdb offers
    else
        compset -P '--[^=]#='
        case ${answer[1]-} in
        files*) _files ;;
        folders*) _files -/ ;;
        *) return 1 ;;
        esac
    fi
}

# This file may be found in $fpath, or sourced.
if [[ ${funcstack[1]-} = _agentdb ]]; then _agentdb "$@"; else compdef _agentdb agentdb; fi
