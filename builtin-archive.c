#include "builtin.h"

#include "util/cli/reading.h"
#include "util/pipeline/archive.h"

struct archive_command {
	struct session_options input;
	struct archive_options archive;
	const char *path;
};

#define SETTINGS struct archive_command

static const struct option_spec options[] = {
	VALUE('o', "output", "FILE", path,
	      "the archive (default: the recording's name + .archive)"),
	SWITCH(0, "keep-arguments", archive.keeps_arguments,
	       "include the command's arguments, which may hold secrets"),
	LACKED(0, "unpack", "An archive is a recording: give it to any command with -i."),
	{ 0 },
};

static struct error *run(struct invocation *invocation)
{
	struct archive_command command = { 0 };
	AUTO(session) *session = NULL;
	SCOPED(output) output = { 0 };

	TRY(invocation__parse(invocation, &command));
	if (invocation->arguments[0] && (command.input.reader.path || invocation->arguments[1]))
		return error__usage("an archive is of one recording");
	command.input.reader.path = command.input.reader.path ?: invocation->arguments[0];
	TRY(input__open_session(&command.input, NULL, &session));

	const struct input *input = reader__input(session->reader);
	AUTO_FREE char *usual_path = format_new("%s.archive", command.input.reader.path);

	if (text__equal(command.input.reader.path, "-") || !input->file_size)
		return error__remedy(error__usage("a pipe cannot be archived"),
				     "Save it to a file first.");
	TRY(output__create(&output, &(struct output_options){ .path = command.path ?: usual_path,
							      .kind = OUTPUT_RECORDING,
							      .mode = input->mode }));
	TRY(archive__write(session, &command.archive, &output));
	TRY(output__put_in_place(&output));
	notice("wrote %s", output.path);
	return reader__verdict(session->reader);
}

const struct command cmd_archive = {
	.name = "archive",
	.summary = "Copy a recording with the lines and code that it needs elsewhere",
	.operands = "[recording]",
	.groups = (const struct option_group[]){ INPUT_GROUPS(input),
						 OWN_GROUP("Output", options),
						 { 0 } },
	.run = run,
};
