#compdef prof
# Completion of prof for zsh.

# COMMAND|WORD|TAKES|VALUES|HELP
local table='
@OPTIONS@
'
local command=prof row name word takes values help action
local -a specs subcommands
local -A actions=(
	'<file>' _files
	'<folder>' '_files -/'
	'<pid>' '_sequence _pids'
	'<user>' _users
	'<event>' '{_sequence compadd - $(prof list --raw-dump 2>/dev/null)}'
)

while ((CURRENT > 2)) && [[ $table == *$'\n'"$command $words[2]|"* ]]; do
	command+=" $words[2]"
	shift words
	((CURRENT--))
done
[[ $command != 'prof help' ]] || command=prof

for row in ${(M)${(f)table}:#$command\|*}; do
	IFS='|' read -r name word takes values help <<<$row
	action=${actions[$values]:-${values:+_sequence compadd - $values}}
	case $word,$takes in
	\*,) [[ $values == '<command>' ]] && specs+=('(-)1:command:_command_names -e' '*::argument:_normal') ||
		specs+=("*:operand:$action") ;;
	[a-z]*) subcommands+=("$word:$help") ;;
	--*,next) word+='=' ;|
	--*,joined) word+='=-' ;|
	-?,next) word+='+' ;|
	-?,joined) word+='-' ;|
	*) specs+=("*${word}[${help//(#m)[][:]/\\$MATCH}]${takes:+:${${takes:#next}:+:}value:$action}") ;;
	esac
done

if ((${#subcommands})); then
	_describe command subcommands
else
	_arguments -s -S $specs
fi
