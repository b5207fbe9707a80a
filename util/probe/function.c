#include "util/probe/function.h"

#include "util/base/map.h"
#include "util/probe/matches.h"
#include "util/probe/sites.h"
#include "util/probe/source.h"

/* `called` is the symbol that it was asked for by, or NULL. */
static bool add_function(struct probed_functions *functions, const struct probe_file *file,
			 u64 address, const char *called)
{
	const struct symbol *symbol = binary__function_at(file->binary, address);
	const struct gopclntab *go = binary__go_tables(file->binary);
	struct probe_site start;

	if (!symbol || symbol->start != address || !probe_site__init(&start, file, address))
		return false;
	called = called ?: symbol->name;
	probed_function__find_sites(vector__push(
		functions,
		{ .file = file,
		  .name = called ? symbol__function_name(called) : format_new("%#" PRIx64, address),
		  .symbol = symbol->name ?: called,
		  .start = symbol->start,
		  .end = symbol->end,
		  .is_go = go && gopclntab__covers(go, address) }));
	return true;
}

bool probed_functions__add_at(struct probed_functions *functions, const struct probe_file *file,
			      u64 address)
{
	return add_function(functions, file, address, NULL);
}

/* Adds where the file's indirect functions start. Their code only picks a version, at load time. */
static void list_resolvers(const struct elf_file *code, u64_vector *addresses)
{
	for (struct elf_section section = { 0 }; elf_file__next_section(code, &section);) {
		bool has_symbols = section.header.sh_type == SHT_DYNSYM ||
				   section.header.sh_type == SHT_SYMTAB;
		Elf_Data *symbols = has_symbols ? elf_getdata(section.handle, NULL) : NULL;
		GElf_Sym symbol;

		for (int i = 0; symbols && gelf_getsym(symbols, i, &symbol); i++)
			if (GELF_ST_TYPE(symbol.st_info) == STT_GNU_IFUNC)
				vector__push(addresses, symbol.st_value);
	}
}

/* The versions are the code whose addresses the resolver takes. */
static struct error *list_versions(const struct symbol_match *resolver, u64_vector *addresses)
{
	const struct elf_file *code = binary__code(resolver->file->binary);
	const struct symbol *symbol =
		binary__function_at(resolver->file->binary, resolver->address);
	u64 address = resolver->address;
	struct cursor bytes =
		elf_file__bytes_at(code, address, symbol && code->arch ? symbol->end - address : 0);
	struct decoder *decoder = NULL;
	struct decoded decoded;
	struct probe_site site;

	if (code->arch)
		TRY(code->arch->open_decoder(SYNTAX_USUAL, &decoder));
	for (; decoder && cursor__left(&bytes); address += decoded.length) {
		decoder->decode(decoder, bytes.at, cursor__left(&bytes), address, &decoded);
		cursor__bytes(&bytes, decoded.length);
		if (decoded.data && probe_site__init(&site, resolver->file, decoded.data))
			vector__push(addresses, decoded.data);
	}
	if (decoder)
		decoder->release(decoder);
	if (addresses->count)
		return NULL;

	AUTO_FREE char *name = symbol__function_name(resolver->symbol);

	return error__remedy(
		error__new(
			"%s is an indirect function, and prof cannot tell which versions it chooses from",
			name),
		"Name the version that runs, as a profile shows it.");
}

static struct error *add_matches(struct probed_functions *functions,
				 const struct symbol_matches *best)
{
	struct place_in_file {
		const struct probe_file *file;
		u64 address;
	};
	AUTO_MAP MAP(struct place_in_file, bool) added = { 0 };
	AUTO_VECTOR u64_vector resolvers = { 0 };

	vector__for_each(match, best) {
		AUTO_VECTOR u64_vector addresses = { 0 };

		if (match == best->data || match->file != match[-1].file) {
			resolvers.count = 0;
			list_resolvers(binary__code(match->file->binary), &resolvers);
		}
		vector__for_each(resolver, &resolvers)
			if (*resolver == match->address && !addresses.count)
				TRY(list_versions(match, &addresses));
		if (!addresses.count)
			vector__push(&addresses, match->address);
		vector__for_each(address, &addresses) {
			bool *is_added =
				map__at(&added, { .file = match->file, .address = *address });

			*is_added = *is_added ||
				    add_function(functions, match->file, *address, match->symbol);
		}
	}
	return NULL;
}

void probe_file__list_functions(const struct probe_file *file, struct strlist *names)
{
	const struct symtab *symbols = binary__symbols(file->binary);
	AUTO_VECTOR VECTOR(const char *) all = { 0 };

	vector__for_each(symbol, symbols)
		vector__push(&all, symbol->name);
	vector__for_each(alias, &symbols->aliases)
		vector__push(&all, alias->name);
	vector__for_each(symbol, &all)
		if (*symbol && !text__ends_with(*symbol, "@plt") && !symbol__is_cold_part(*symbol))
			vector__push(names, symbol__function_name(*symbol));
}

static struct error *explain_missing(const probe_files *files, const char *name, bool names_file)
{
	const struct probe_file *first = files->data[0];
	SCOPED(strlist) known = { 0 };

	vector__for_each(file, files)
		if ((*file)->is_program && !first->is_program)
			first = *file;

	AUTO_FREE char *path = text__printable(first->path);

	if (probe_file__has_inlined_copies(first, name) == YES)
		return error__remedy(
			error__new("%s is inlined wherever %s calls it", name, path),
			"Probe a line in it, as FILE.c:LINE, or build it with __attribute__((noinline)).");
	probe_file__list_functions(first, &known);
	return text__suggest(
		error__remedy(
			error__new("there is no function '%s' in %s%s%s", name, path,
				   binary__is_stripped(first->binary) ? ", which is stripped," : "",
				   names_file ? "" : " or its libraries"),
			"`prof probe -x FILE -F` lists a file's functions.%s",
			names_file
				? ""
				: " For a library that is loaded later, or another program, write FILE:FUNCTION."),
		name, &known);
}

struct error *probed_functions__find_in(struct probed_functions *functions,
					const probe_files *files, const char *name, bool names_file)
{
	AUTO_VECTOR struct symbol_matches best = { 0 };
	SCOPED(name_pattern) pattern = { 0 };
	size_t nr_before = functions->count;

	name_pattern__init(&pattern, name);
	if (!*pattern.name)
		return error__usage("a function's name is missing");
	vector__for_each(file, files)
		if (symbol_matches__may_take(&best, *file))
			symbol_matches__search(&best, &pattern, *file,
					       binary__symbols((*file)->binary));
	TRY(add_matches(functions, &best));
	return functions->count > nr_before ? NULL : explain_missing(files, name, names_file);
}

struct error *probed_functions__find(struct probed_functions *functions, struct probe_scope *scope,
				     const char *name)
{
	AUTO_VECTOR probe_files files = { 0 };
	const char *function;

	TRY(probe_scope__files_of_name(scope, name, &files, &function));
	return probed_functions__find_in(functions, &files, function, function != name);
}

void probed_functions__exit(struct probed_functions *functions)
{
	vector__for_each(function, functions) {
		free(function->name);
		vector__free(&function->exits);
	}
	vector__free(functions);
}

enum tristate probed_function__has_inlined_copies(const struct probed_function *function)
{
	return probe_file__has_inlined_copies(function->file, function->name);
}
