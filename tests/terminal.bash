# A terminal for tests to type into and to read: tmux, with a server of the test's own.
# shellcheck disable=SC2154 # common.bash sets $pid

terminal() {
	tmux -u -S "$BATS_TEST_TMPDIR/tmux" "$@"
}

# open COMMAND: types it into a shell in a terminal of 80 by 24.
open() {
	needs tmux
	if [[ ! -S $BATS_TEST_TMPDIR/tmux ]]; then
		start tmux -u -D -f /dev/null -S "$BATS_TEST_TMPDIR/tmux" </dev/null >/dev/null
		eventually test -S "$BATS_TEST_TMPDIR/tmux"
		terminal new-session -d -x 80 -y 24 env PS1='ready> ' bash --norc --noediting
		shows 'ready>'
	fi
	# shellcheck disable=SC2016 # for the shell in the terminal
	press "$*"'; echo "status $?"' Enter
}

press() {
	terminal send-keys -- "$@"
}

screen() {
	terminal capture-pane -p "$@"
}

on_screen() {
	screen | grep -qE -- "$1"
}

off_screen() {
	! on_screen "$1"
}

# Wait for an extended regular expression to come, or to go.
shows() {
	eventually on_screen "$1" || fail "$(screen)"
}

hides() {
	eventually off_screen "$1" || fail "$(screen)"
}

is_selected() {
	screen -e | grep -E $'\e\\[([0-9]+;)*7m' | grep -qE -- "$1"
}

# Waits for the line in reverse video to match.
selects() {
	eventually is_selected "$1" || fail "$(screen -e)"
}

# Escape is followed by nothing until it has had its effect, or it would read as Alt.
back_to() {
	press Escape
	shows "$1"
}

search() {
	press / "$1"
	shows "Search: $1█"
	press Enter
	hides Search:
}

# share REGEX: the first percentage of the first line that matches.
share() {
	screen | grep -E -m1 -- "$1" | grep -oE '[0-9.]+%' | head -1 | tr -d %
}

has_modes() {
	[[ $(terminal display -p '#{alternate_on}#{cursor_flag}#{mouse_any_flag}') == 010 ]] &&
		stty -a -F "$(terminal display -p '#{pane_tty}')" | grep -q '^isig icanon iexten echo '
}

# Waits for the usual screen, cursor and line editing to be back.
is_restored() {
	eventually has_modes
}

# quits KEY: the program must then exit with 0.
quits() {
	press "$1"
	shows '^status 0$'
	is_restored
	press clear Enter
	hides '^status'
}
