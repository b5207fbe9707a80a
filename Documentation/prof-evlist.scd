prof-evlist(1)

# NAME

prof-evlist - list the events of a recording

# SYNOPSIS

*prof evlist* [_options_]

# OPTIONS

; include input

*-v*, *--verbose*
	Show all the attributes of each event.

*-F*, *--freq*
	Show each event's frequency or period.

*-g*, *--group*
	Show groups in braces.

# SEE ALSO

*prof*(1), *prof-list*(1)
