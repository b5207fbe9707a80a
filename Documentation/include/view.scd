*-s*, *--sort* _KEYS_
	What makes a row: *comm*, *pid*, *tid*, *cpu*, *dso*, *sym*, *srcline*,
	*srcfile* and *parent*; for branches also *dso_from*, *dso_to*,
	*symbol_from*, *symbol_to*, *srcline_from*, *srcline_to*, *mispredict* and
	*cycles*. A leading + adds to the default. Ties are ordered by name.

*-F*, *--fields* _KEYS_
	The columns: those keys, and *overhead*, *overhead_children*, *sample* and
	*period*. Rows are then ordered by *--sort* first, and by the columns next.

*-n*, *--show-nr-samples*; *--show-total-period*
	Add a column with the number of samples, or with the events they stand for.

*--percent-limit* _PERCENT_
	Leave out smaller rows.

*--group*, *--no-group*
	Show all events side by side, or each apart. By default, events that were
	recorded as a group are side by side, and one event on several types of
	core is one table.

*-b*, *--branch-stack*, *--no-branch-stack*
	Count the recorded branches instead of the samples, which is the default if
	there are any.

*-t*, *--field-separator* _TEXT_
	Put _TEXT_ between columns, with no padding. Within names it becomes a dot.

*--stdio-color*[=*always*|*never*|*auto*]
	Colour is used on a terminal, unless NO_COLOR is set.

*--children*, *--no-children*
	Add a Children column, which is the default with stacks: the share of
	samples that have the row anywhere in their stack. It counts a recursive
	function once, so it never exceeds 100%.

*-g*, *--call-graph*[=_STYLE_]
	Any of these, separated by commas: *graph* (the default), *fractal* (shares
	relative to the parent), *flat*, *folded* or *none*; a threshold in percent
	(0.5), then the most chains for flat and folded; *caller* (the default with
	Children) or *callee*; *function* or *srcline*; *percent*, *period* or *count*.

*-G*, *--inverted*
	The same as *-g caller*.

*--parent* _REGEX_
	Add a column with the innermost matching function of each stack.

*-x*, *--exclude-other*
	Leave out the samples that have no such function.
