# Completion of prof for fish.

# COMMAND|WORD|TAKES|VALUES|HELP
set -l table '
@OPTIONS@
'
set -g __prof_commands (string match -rg '^([^|]+)\|--help\|' -- (string split \n -- $table))

function __prof_command_is
    set -l command prof
    for word in (commandline -opc)[2..]
        contains -- "$command $word" $__prof_commands; or break
        set command "$command $word"
    end
    contains -- $command $argv
end

function __prof_events
    prof list --raw-dump 2>/dev/null | string split -n ' '
end

complete -c prof -f
for row in (string split -n \n -- $table)
    set -l field (string split -m 4 '|' -- $row)
    set -l condition "__prof_command_is '$field[1]'"
    set -l spec

    switch $field[2]
        case '--*'
            set spec -l (string sub -s 3 -- $field[2])
        case '-*'
            set spec -s (string sub -s 2 -- $field[2])
        case '\*'
        case '*'
            set spec -a $field[2]
            test $field[1] = prof; and set condition "$condition 'prof help'"
    end
    test $field[3] = next; and set -a spec -r

    switch $field[4]
        case '<file>'
            set -a spec -F
        case '<folder>'
            set -a spec -f -a '(__fish_complete_directories)'
        case '<pid>'
            set -a spec -f -a '(__fish_complete_list , __fish_complete_pids)'
        case '<user>'
            set -a spec -f -a '(__fish_complete_users)'
        case '<event>'
            set -a spec -f -a '(__fish_complete_list , __prof_events)'
        case '<command>'
            set -a spec -F -a '(__fish_complete_command)'
        case ''
            set -a spec -f
        case '*'
            set -a spec -f -a "(__fish_complete_list , 'string split \" \" \"$field[4]\"')"
    end
    complete -c prof -n $condition $spec -d $field[5]
end
