*-s*, *--sort* _KEYS_
	What makes a row: *comm*, *pid*, *tid*, *cpu*, *dso*, *sym*, *srcline*,
	*srcfile* and *parent*; for branches also *dso_from*, *dso_to*,
	*symbol_from*, *symbol_to*, *srcline_from*, *srcline_to*, *mispredict* and
	*cycles*. A leading + adds to the default. Ties are ordered by name.

	*name* is a function's name as it holds across builds and objects: without
	suffixes such as _.isra.0_ and _.cold_, and with an object's unnamed code as
	one row. *state* tells running from each kind of waiting, after
	*prof record --off-cpu*.

*-F*, *--fields* _KEYS_
	The columns: those keys, and *overhead*, *overhead_children*, *sample* and
	*period*. Rows are then ordered by *--sort* first, and by the columns next.

*-n*, *--show-nr-samples*; *--show-total-period*
	Add a column with the number of samples, or with the events they stand for.

*--percent-limit* _PERCENT_
	Leave out smaller rows.

*--group*
	Show all events side by side; *--no-group* shows each apart. By default,
	events that were recorded as a group are side by side, and one event on
	several types of core is one table.

*-b*, *--branch-stack*
	Count the recorded branches instead of the samples, which is the default if
	there are any; *--no-branch-stack* counts the samples.

*-t*, *--field-separator* _TEXT_
	Put _TEXT_ between columns, with no padding. Within names it becomes a dot.

*--stdio-color*[=*always*|*never*|*auto*]
	Colour is used on a terminal, unless NO_COLOR is set.

*--children*
	Add a Children column, which is the default with stacks: the share of
	samples that have the row anywhere in their stack. It counts a recursive
	function once, so it never exceeds 100%. *--no-children* leaves it out.

*--parent* _REGEX_
	Add a column with the innermost matching function of each stack.

*-x*, *--exclude-other*
	Leave out the samples that have no such function.
