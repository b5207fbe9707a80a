#include "util/probe/variable.h"

#include "util/probe/matches.h"

struct error *probed_variable__find(struct probed_variable *variable, const probe_files *files,
				    const char *name)
{
	AUTO_VECTOR struct symbol_matches best = { 0 };
	SCOPED(name_pattern) pattern = { 0 };

	name_pattern__init(&pattern, name);
	vector__for_each(file, files)
		if (symbol_matches__may_take(&best, *file))
			symbol_matches__search(&best, &pattern, *file,
					       binary__variables((*file)->binary));
	if (!best.count)
		return error__new("there is no global or static variable '%s'", name);
	vector__for_each(match, &best)
		if (match->file != best.data->file || match->address != best.data->address)
			return error__remedy(error__new("several variables are called '%s'", name),
					     "Give its file or its scopes too, or its address.");

	const struct symbol *symbol =
		binary__variable_at(best.data->file->binary, best.data->address);

	*variable = (struct probed_variable){ .file = best.data->file,
					      .address = best.data->address,
					      .size = symbol ? symbol->end - symbol->start : 1 };
	return NULL;
}
