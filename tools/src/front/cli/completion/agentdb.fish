# Completion for agentdb in fish. The program itself works out what fits.
function __agentdb_offers
    set -l program (string replace -r '^~/' $HOME/ -- (commandline -opc)[1])
    set -l answer (printf %s (commandline -cp | string collect) | $program completion --line 2>/dev/null)
    set -l word (string match -r -- '^(--[^=]*=|)(.*)' (commandline -ct))

    if set -q answer[2]
        printf '%s\n' $answer[2..-1]
    else if string match -q 'files*' -- $answer
        printf '%s\n' "$word[2]"(__fish_complete_path "$word[3]")
    else if string match -q 'folders*' -- $answer
        printf '%s\n' "$word[2]"(__fish_complete_directories "$word[3]")
    end
end
complete --command agentdb --no-files --arguments '(__agentdb_offers)'
