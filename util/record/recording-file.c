#include "util/record/recording-file.h"

static struct error *explain(const struct recording_file *file, struct error *error)
{
	if (!error || error->remedy || file->output.is_stream)
		return error;
	return error__remedy(
		error, "%s%s",
		file->output.temporary ? "" : "What was written until then can be read. ",
		error->errnum == EFBIG
			? "Raise `ulimit -f`, or write less with -z, a lower -F or --switch-output."
			: "Make room, or write less with -z, a lower -F or --switch-max-files.");
}

struct error *recording_file__begin(struct recording_file *file, struct header *header,
				    int compression_level, const struct strbuf *synthesized)
{
	file->writer = writer__new(&file->output, header, compression_level);
	TRY(explain(file, writer__begin(file->writer)));
	strbuf__add(writer__records(file->writer), synthesized->data, synthesized->count);
	TRY(recording_file__end_round(file));
	file->preface_size = writer__size(file->writer);
	return NULL;
}

struct error *recording_file__flush_if_full(struct recording_file *file)
{
	return explain(file, writer__flush_if_full(file->writer));
}

struct error *recording_file__end_round(struct recording_file *file)
{
	return explain(file, writer__end_round(file->writer));
}

struct error *recording_file__finish(struct recording_file *file)
{
	return explain(file, writer__finish(file->writer));
}

bool recording_file__has_reached(const struct recording_file *file, u64 size)
{
	return writer__size(file->writer) >= MAX(size, 2 * file->preface_size);
}

void recording_file__exit(struct recording_file *file)
{
	writer__delete(TAKE(file->writer));
	output__exit(&file->output);
	file->preface_size = 0;
}
