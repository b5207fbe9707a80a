#include "util/hist/syscall-keys.h"

#include "util/syscall/signature.h"
#include "util/syscall/text.h"

#define NO_CALL UINT64_MAX
#define NO_RESULT (NO_CALL - 1)

static u64 extract_syscall(const struct sample_view *view)
{
	struct syscall call;

	return syscall__decode(&call, view->sample) ? syscall_record__id(&call.record) : NO_CALL;
}

/* Calls of one name share a row, whatever their ABI. */
static u64 resolve_syscall(struct key_source *source, const struct extracted *field)
{
	if (field->value == NO_CALL)
		strbuf__putc(&source->scratch, '-');
	else
		syscall__append_name((u32)field->value, &source->scratch);
	return key_source__take_scratch(source);
}

static u64 extract_errno(const struct sample_view *view)
{
	struct syscall call;

	if (!syscall__decode(&call, view->sample))
		return 0;
	return syscall_record__has_result(&call.record) ? syscall_record__errno(&call.record)
							: NO_RESULT;
}

static void format_errno(const struct key_source *source, u64 value, struct strbuf *out)
{
	if (value && value != NO_RESULT)
		errno__append_name((u32)value, out);
	else
		strbuf__putc(out, value ? '?' : '-');
}

/* What is particular to one call is left out, so that calls on one file are counted together. */
static u64 extract_file(const struct sample_view *view)
{
	struct syscall call;
	struct copied file;

	if (!syscall__decode(&call, view->sample) || !syscall__find_file(&call, &file))
		return NO_CALL;
	return tuple__add_bytes(view->tuple, file.bytes.at - sizeof(file.header),
				sizeof(file.header) + cursor__left(&file.bytes));
}

static u64 resolve_file(struct key_source *source, const struct extracted *field)
{
	struct cursor bytes = field->value == NO_CALL ? cursor__over(NULL, 0)
						      : tuple__bytes(field->tuple, field->value);
	struct copied file;

	if (copies__next(&bytes, &file))
		copied__append_file(file, &source->scratch);
	else
		strbuf__putc(&source->scratch, '-');
	return key_source__take_scratch(source);
}

const struct sort_key syscall_keys[] = {
	{ .name = "syscall",
	  .title = "Syscall",
	  .extract = extract_syscall,
	  .resolve = resolve_syscall,
	  .format = sort_key__format_string,
	  .needs_syscalls = true },
	{ .name = "errno",
	  .title = "Error",
	  .extract = extract_errno,
	  .format = format_errno,
	  .needs_syscalls = true },
	{ .name = "path",
	  .title = "Path",
	  .extract = extract_file,
	  .resolve = resolve_file,
	  .format = sort_key__format_string,
	  .needs_syscalls = true },
	{ 0 },
};
