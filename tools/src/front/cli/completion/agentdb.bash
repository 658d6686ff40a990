# Completion for agentdb in bash. The program itself works out what fits.
_agentdb() {
    local kind word head='' offer
    COMPREPLY=()
    {
        IFS=$'\t' read -r kind word
        # Outside quotes, bash replaces only what follows the last = or colon.
        [[ $2 = *[=:]* ]] || head=${word%"${word##*[=:]}"}
        while IFS=$'\t' read -r offer _; do COMPREPLY+=("${offer#"$head"}"); done
    } < <(printf %s "${COMP_LINE:0:COMP_POINT}" | "${1/#\~\//$HOME/}" completion --line 2>/dev/null)

    [[ ${COMPREPLY[0]-} != *= ]] || compopt -o nospace
    case $kind in
    files) compopt -o default ;;
    folders) compopt -o dirnames ;;
    esac
}
complete -F _agentdb agentdb
