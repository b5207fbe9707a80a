/* CPython: recognizing it, and naming its functions. walk.h reads its frames. */
#include "util/runtime/python/python.h"

/* No interpreter has less code, and few other files have as much. */
#define SMALLEST_INTERPRETER (1024 * KIB)

static bool recognizes(const struct map_record *map)
{
	return map->length >= SMALLEST_INTERPRETER || strstr(lbasename(map->path), "python");
}

static bool attach(struct runtime_process *process, const struct elf_file *library)
{
	struct python_build build;

	if (!python_build__read(&build, library))
		return false;

	struct python *python = process->state = NEW(struct python);

	python->build = build;
	process->has_layout = build.minor;
	process->layout.python = build.layout;
	process->layout.python.interpreters += process->bias;
	process->layout.python.code_type += process->bias;
	process->in_interpreter = process->bias + build.eval_start + 1;
	process->failure = SCRIPT_UNKNOWN_VERSION;
	return true;
}

static void free_codes(python_codes *codes)
{
	vector__for_each(code, codes)
		vector__free(&code->value.lines);
	map__free(codes);
}

static void detach(struct runtime_process *process)
{
	struct python *python = process->state;

	free_codes(&python->codes);
	free_codes(&python->older_codes);
	free(python);
}

static bool retire_functions(struct runtime_process *process)
{
	struct python *python = process->state;

	if (python->codes.count < MOST_PYTHON_CODES)
		return false;
	free_codes(&python->older_codes);
	python->older_codes = python->codes;
	python->codes = (python_codes){ 0 };
	return true;
}

/*
 * A string holds code points of `kind` bytes each. Those from 0xdc80 on stand for a path's bytes.
 */
static const char *to_utf8(const u8 *text, size_t size, size_t kind, struct strbuf *out)
{
	for (size_t at = 0; kind && kind <= sizeof(u32) && at + kind <= size; at += kind) {
		u32 point = 0;

		memcpy(&point, text + at, kind);
		if (point >= 0xdc80 && point <= 0xdcff)
			strbuf__putc(out, (char)point);
		else
			text__append_code_point(out, point);
	}
	return strbuf__str(out);
}

static void add_function(struct runtime_process *process, u64 id, struct cursor in)
{
	struct python *python = process->state;
	struct python_function read;
	SCOPED(strbuf) name = { 0 };
	SCOPED(strbuf) file = { 0 };

	cursor__copy(&in, &read, sizeof(read));
	if (in.overrun || map__find(&python->codes, id))
		return;

	struct script_function function = {
		.name = to_utf8(read.name, MIN(read.name_size, sizeof(read.name)), read.name_kind,
				&name),
		.file = to_utf8(read.file, MIN(read.file_size, sizeof(read.file)), read.file_kind,
				&file),
		.first_line = read.first_line,
	};
	/*
	 * The interpreter puts frames of its own around some calls of __init__. They have no line.
	 */
	bool is_shown = read.first_line || !text__equal(function.name, "__init__");
	struct python_code code = {
		.function = is_shown ? script_object__intern(process->functions, &function) : NO_ID,
		.first_line = read.first_line,
	};
	bool is_whole = cursor__left(&in) == read.lines_size;

	python_lines__decode(&code.lines, in, is_whole, python->build.minor, read.first_line);
	*map__at(&python->codes, id) = code;
}

bool python__name_frame(const struct runtime_process *process, const struct raw_frame *raw,
			struct script_frame *frame)
{
	struct python *python = process->state;
	const struct python_code *code =
		map__find(&python->codes, raw->id) ?: map__find(&python->older_codes, raw->id);

	if (code)
		*frame = (struct script_frame){
			.function = code->function,
			.line = python_lines__find(&code->lines, raw->position, python->build.minor,
						   code->first_line),
		};
	return code;
}

static struct script_trailer find_trailer(struct runtime_process *process,
					  const struct script_sample *sample, u64 ip)
{
	const struct readings *readings = sample->readings;
	const struct span *span = task_view__find(sample->task, ip, false);

	for (size_t i = 0; readings->has_frames && i < readings->frames.count; i++) {
		struct script_frame frame;

		if (readings->frames.data[i].is_mark)
			continue;
		if (!python__name_frame(process, &readings->frames.data[i], &frame))
			return (struct script_trailer){ .frame = script_address__of_failure(
								process->language,
								SCRIPT_CHANGING) };
		if (frame.function != NO_ID)
			return (struct script_trailer){ .interpreter = process->in_interpreter,
							.frame = script_address__make(
								process->language, frame) };
	}
	if (readings->has_frames || !span || span->object != process->library)
		return (struct script_trailer){ 0 };
	return (struct script_trailer){ .frame = script_address__of_failure(
						process->language,
						readings->failure ?: process->failure) };
}

const struct runtime runtime_python = {
	.name = "python",
	.title = "Python",
	.recognizes = recognizes,
	.attach = attach,
	.detach = detach,
	.add_function = add_function,
	.retire_functions = retire_functions,
	.merge_frames = python__merge_frames,
	.find_trailer = find_trailer,
	.folds_interpreter = true,
	.trampoline_prefix = "py::",
};
