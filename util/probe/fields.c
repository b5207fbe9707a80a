#include "util/probe/fields.h"

#include <ctype.h>

enum {
	MOST_ARGUMENT_REGISTERS = 9
};

/* Where the result and then the arguments are, if they are whole numbers or pointers. */
static const struct convention {
	const struct arch *arch;
	enum tristate is_go;
	const char *registers[1 + MOST_ARGUMENT_REGISTERS];
} conventions[] = {
	{ .arch = &arch_x86_64,
	  .is_go = NO,
	  .registers = { "%ax", "%di", "%si", "%dx", "%cx", "%r8", "%r9", "$stack1", "$stack2",
			 "$stack3" } },
	{ .arch = &arch_x86_64,
	  .is_go = YES,
	  .registers = { "%ax", "%ax", "%bx", "%cx", "%di", "%si", "%r8", "%r9", "%r10", "%r11" } },
	{ .arch = &arch_arm64,
	  .registers = { "%x0", "%x0", "%x1", "%x2", "%x3", "%x4", "%x5", "%x6", "%x7" } },
	{ .arch = &arch_i386, .is_go = NO, .registers = { "%ax" } },
};

/* `number` is 0 for the result. */
static const char *register_of(const struct probed_function *function, size_t number)
{
	array__for_each(convention, conventions)
		if (convention->arch == binary__code(function->file->binary)->arch &&
		    tristate__or(convention->is_go, function->is_go) == function->is_go)
			return convention->registers[number];
	return NULL;
}

static struct error *add_argument(struct strbuf *out, const char *argument,
				  const struct probed_function *function,
				  const struct function_exit *exit)
{
	const char *source = strchr(argument, '=') ? strchr(argument, '=') + 1 : argument;
	const char *result = strstr(source, "$retval"), *numbered = strstr(source, "$arg");

	if (isalpha((u8)*source) || *source == '_' || text__after(source, "$params") ||
	    text__after(source, "$vars"))
		return error__remedy(
			error__usage("prof does not look up variables such as '%s'", source),
			"Name an argument by its number or its register, as in size=$arg1 or size=%%di.");
	strbuf__putc(out, ' ');
	if (!result && !numbered) {
		strbuf__puts(out, argument);
		return NULL;
	}
	if (result && !exit)
		return error__usage("$retval needs a probe on a return: add %%return");
	if (numbered && (exit || !function))
		return error__usage("$argN is known only at a function's entry");

	const char *variable = result ?: numbered,
		   *end = result ? result + strlen("$retval") : numbered + strlen("$arg");
	bool has_number = numbered && *end >= '1' && *end <= '9';
	const char *place = result || has_number
				    ? register_of(function, result ? 0 : (size_t)(*end++ - '0'))
				    : NULL;

	if (!place || isdigit((u8)*end))
		return error__remedy(error__usage("prof does not know where '%s' is", variable),
				     "Name its register.");
	/* At a tail jump there is no result yet. */
	strbuf__printf(out, "%.*s%s%s", (int)(variable - argument), argument,
		       result && exit->kind != EXIT_RETURN ? "\\0" : place, end);
	return NULL;
}

struct error *fields__add_arguments(struct strbuf *out, const struct strlist *arguments,
				    const struct probed_function *function,
				    const struct function_exit *exit)
{
	vector__for_each(argument, arguments)
		TRY(add_argument(out, *argument, function, exit));
	return NULL;
}

void fields__add_condition(struct strbuf *out, const struct function_exit *exit)
{
	strbuf__printf(out, " condition=\\%u:u8 eflags=%%flags:x16", exit->condition);
}

#define LESS "((eflags & 0x80 && !(eflags & 0x800)) || (eflags & 0x800 && !(eflags & 0x80)))"

char *fields__filter_for(u32 conditions)
{
	/* By x86's condition code without its last bit, which negates. */
	static const char *const tests[] = { "eflags & 0x800",
					     "eflags & 0x1",
					     "eflags & 0x40",
					     "eflags & 0x41",
					     "eflags & 0x80",
					     "eflags & 0x4",
					     LESS,
					     ("eflags & 0x40 || " LESS) };
	SCOPED(strbuf) filter = { 0 };

	strbuf__printf(&filter, "condition == %d", CONDITION_ALWAYS);
	for (unsigned int code = 0; code < CONDITION_ALWAYS; code++)
		if (conditions & BIT(code))
			strbuf__printf(&filter, " || (condition == %u && %s(%s))", code,
				       code & 1 ? "!" : "", tests[code / 2]);
	return strbuf__take(&filter);
}
