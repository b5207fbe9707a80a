#include "builtin.h"

#include "util/cli/reading.h"
#include "util/symbol/kallsyms.h"

struct buildid_list_command {
	struct session_options input;
	bool only_hit, only_kernel, quiet;
};

#define SETTINGS struct buildid_list_command

static const struct option_spec options[] = {
	SWITCH('H', "with-hits", only_hit, "only objects that have samples"),
	SWITCH('k', "kernel", only_kernel, "only the running kernel's build id"),
	SWITCH('q', "quiet", quiet, "only build ids and paths, as perf prints them"),
	LACKED('m', "kernel-maps", "/proc/modules lists the running kernel's modules."),
	{ 0 },
};

static void describe_findings(struct object *object, struct strbuf *out)
{
	LOCK(&object->lock);
	struct binary *binary = object__binary(object);
	const struct elf_file *code = binary__code(binary), *dwarf = binary__dwarf_file(binary);
	struct cursor stored_code = stored__chunk(object->stored, STORED_CODE);

	if (cursor__left(&object->stored))
		strbuf__join(out, ", ", "stored names");
	if (cursor__left(&stored_code))
		strbuf__join(out, ", ", "stored code");
	if (code)
		strbuf__join(out, ", ",
			     elf_file__has_section(code, ".symtab") ? "binary" : "stripped binary");
	else if (object__has_offsets(object))
		strbuf__join(out, ", ",
			     object->trouble == TROUBLE_REBUILT ? "binary has changed"
								: "no binary");
	if (dwarf)
		strbuf__join(out, ", ", "debug info");
	if (dwarf && dwarf != code)
		strbuf__printf(out, " in %s", dwarf->path);
}

static void print_object(const struct buildid_list_command *command, struct object *object)
{
	SCOPED(strbuf) findings = { 0 };
	SCOPED(strbuf) line = { 0 };

	if (!command->quiet)
		describe_findings(object, &findings);
	strbuf__printf(&line, "%-40s %s", build_id__text(&object->build_id).hex, object->path);
	if (findings.count)
		strbuf__printf(&line, "  (%s)", strbuf__str(&findings));

	AUTO_FREE char *printable = text__printable(strbuf__str(&line));

	puts(printable);
}

static struct error *print_running_kernel(void)
{
	struct build_id id = kallsyms__running_build_id();

	if (!id.size)
		return error__new("the running kernel does not tell its build id");
	puts(build_id__text(&id).hex);
	return NULL;
}

static void print_listed(const struct buildid_list_command *command, struct object_set *objects)
{
	vector__for_each(object, &objects->objects)
		if ((*object)->build_id.size || cursor__left(&(*object)->stored))
			print_object(command, *object);
}

static struct error *print_from_records(const struct buildid_list_command *command,
					struct session *session, const struct filter *everything)
{
	struct tally_layout no_keys = { .fields = { 0 } };
	struct fold_options wanted = { .filter = everything, .layout = &no_keys, .stacks = true };
	AUTO(fold) *fold =
		fold__new(&wanted, session->arch, session->machine, session->cfi, session->pool);
	SCOPED(profile) profile = { 0 };
	AUTO_MAP MAP(u32, bool) hit = { 0 };

	for (const struct batch *batch; (batch = session__next(session));)
		fold__add(fold, batch);
	fold__collect(fold, &profile);
	vector__for_each(frame, &profile.frames)
		*map__at(&hit, frame->key.object) = true;
	vector__for_each(object, &session->objects->objects)
		if ((*object)->kind != OBJECT_UNKNOWN &&
		    (map__find(&hit, (*object)->id) ||
		     (!command->only_hit && (*object)->build_id.size)))
			print_object(command, *object);
	return reader__verdict(session->reader);
}

static struct error *run(struct invocation *invocation)
{
	struct buildid_list_command command = { 0 };
	SCOPED(filter) everything = { .frames = SHOW_ALL };
	AUTO(session) *session = NULL;

	TRY(invocation__parse(invocation, &command));
	if (command.only_kernel)
		return print_running_kernel();
	command.input.symbols.asks_no_servers = !command.only_hit;
	TRY(input__open_session(&command.input, &everything, &session));
	if (command.only_hit || reader__input(session->reader)->is_pipe_format ||
	    !object_set__add_listed(session->objects))
		return print_from_records(&command, session, &everything);
	print_listed(&command, session->objects);
	return NULL;
}

const struct command cmd_buildid_list = {
	.name = "buildid-list",
	.summary = "List a recording's objects, and what was found for each",
	.groups = (const struct option_group[]){ OWN_GROUP("Output", options),
						 INPUT_GROUPS(input),
						 { 0 } },
	.run = run,
};
