# Completion of prof for bash.

# COMMAND|WORD|TAKES|VALUES|HELP
_prof_table='
@OPTIONS@
'

# Sets $takes and $values from the row for a word of $command, and fails if there is none.
_prof_find() {
	takes='' values=''
	[[ $_prof_table =~ $'\n'"$command|$1|"([a-z]*)\|([^|]*) ]] &&
		takes=${BASH_REMATCH[1]} values=${BASH_REMATCH[2]}
}

_prof_words() {
	awk -F '|' -v command="$command" -v start="$1" '$1 == command && $2 ~ start { print $2 }' <<<"$_prof_table"
}

# Prints the $values that can complete $current, or its last item if it is a list.
_prof_matches() {
	case $values in
	'<file>') compgen -f -- "$current"; return ;;
	'<folder>') compgen -d -- "$current"; return ;;
	'<user>') compgen -u -- "$current"; return ;;
	'<command>') compgen -c -- "$current"; return ;;
	'<pid>') values=$(cd /proc && echo [0-9]*) ;;
	'<event>') values=$(prof list --raw-dump 2>/dev/null) ;;
	esac
	compgen -P "${current%"${current##*,}"}" -W "$values" -- "${current##*,}"
}

_prof() {
	local command=prof takes='' values='' words word current kept

	# COMP_WORDS is also split at = and :, which options and events contain.
	# shellcheck disable=SC2162 # a backslash quotes a space
	read -a words <<<"${COMP_LINE:0:COMP_POINT}."
	current=${words[-1]%.}

	for word in "${words[@]:1:${#words[@]}-2}"; do
		if [[ $takes == next ]]; then
			takes=''
		elif _prof_find "$word"; then
			[[ $word == -* ]] || command+=" $word"
		elif [[ $word != -* ]] && _prof_find '*' && [[ $values == '<command>' ]]; then
			takes=next values='<file>' # the rest belongs to the workload
			break
		fi
	done

	if [[ $takes == next ]]; then
		:
	elif [[ $current == --*=* ]]; then
		_prof_find "${current%%=*}"
		current=${current#*=}
	elif [[ $current == -* ]]; then
		values=$(_prof_words '^-')
	elif ! _prof_find '*'; then
		[[ $command != 'prof help' ]] || command=prof
		values=$(_prof_words '^[a-z]')
	fi

	[[ $values != '<'@(file|folder|command)'>' ]] || compopt -o filenames 2>/dev/null
	mapfile -t COMPREPLY < <(_prof_matches)
	# Readline replaces only what follows the last colon.
	[[ $COMP_WORDBREAKS != *:* ]] || kept=${current%"${current##*:}"}
	COMPREPLY=("${COMPREPLY[@]#"$kept"}")
}

complete -F _prof prof
