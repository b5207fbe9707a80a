#include "util/syscall/text.h"

#include "util/base/text.h"
#include "util/syscall/signature.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <linux/magic.h>

#define PID_FS_MAGIC 0x50494446
#define CUT_MARK "..."

enum {
	LONGEST_STRING = 4096
};

/* An argument or the result. */
struct value {
	const struct signature *signature;
	const struct parameter *parameter;
	u64 number;
	bool has_copy;
	struct copied copy;
};

static bool is_plain(u8 byte)
{
	return byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\';
}

/* Steps over the next string, which ends with a NUL or with the bytes. */
static void append_text(struct cursor *bytes, bool is_quoted, struct strbuf *out)
{
	size_t length = strnlen((const char *)bytes->at, cursor__left(bytes)), nr_plain = 0;
	const u8 *start = cursor__bytes(bytes, length);
	char text[2 * LONGEST_STRING + 1], *end = text;

	cursor__u8(bytes);
	while (nr_plain < length && is_plain(start[nr_plain]))
		nr_plain++;
	strbuf__add(out, start, nr_plain);
	if (nr_plain == length)
		return;
	for (size_t i = nr_plain; i < MIN(length, LONGEST_STRING); i++) {
		if (is_quoted && (start[i] == '"' || start[i] == '\\'))
			*end++ = '\\';
		*end++ = (char)start[i];
	}
	*end = '\0';
	text__append_printable(out, text);
}

static void append_quoted(struct cursor *bytes, struct strbuf *out)
{
	strbuf__putc(out, '"');
	append_text(bytes, true, out);
	strbuf__putc(out, '"');
}

static void append_strings(struct copied copy, struct strbuf *out)
{
	const char *separator = "";

	strbuf__putc(out, '[');
	for (; cursor__left(&copy.bytes); separator = ", ") {
		strbuf__puts(out, separator);
		append_quoted(&copy.bytes, out);
	}
	strbuf__puts(out, copy.header.is_cut ? CUT_MARK "]" : "]");
}

static void append_endpoint(int family, const void *address, u16 port, struct strbuf *out)
{
	char text[INET6_ADDRSTRLEN] = "";

	inet_ntop(family, address, text, sizeof(text));
	strbuf__printf(out, family == AF_INET6 ? "[%s]:%u" : "%s:%u", text, port);
}

static void append_connection(struct cursor bytes, struct strbuf *out)
{
	struct connection connection;

	cursor__copy(&bytes, &connection, sizeof(connection));
	strbuf__puts(out, connection.protocol == IPPROTO_TCP   ? "TCP "
			  : connection.protocol == IPPROTO_UDP ? "UDP "
							       : "IP ");
	append_endpoint(connection.family, connection.local, connection.local_port, out);
	if (!connection.remote_port)
		return;
	strbuf__puts(out, " to ");
	append_endpoint(connection.family, connection.remote, connection.remote_port, out);
}

/* As /proc names them. */
static void append_pseudo_file(struct cursor bytes, struct strbuf *out)
{
	struct pseudo_file file;

	cursor__copy(&bytes, &file, sizeof(file));
	switch (file.filesystem) {
	case PIPEFS_MAGIC:
	case SOCKFS_MAGIC:
	case NSFS_MAGIC:
		strbuf__puts(out, file.filesystem == PIPEFS_MAGIC ? "pipe:["
				  : file.filesystem == NSFS_MAGIC ? "namespace:["
								  : "socket:[");
		strbuf__decimal(out, (s64)file.inode, 0, ' ');
		strbuf__putc(out, ']');
		break;
	case PID_FS_MAGIC:
		strbuf__puts(out, "anon_inode:[pidfd]");
		break;
	default:
		strbuf__puts(out, file.filesystem == ANON_INODE_FS_MAGIC ? "anon_inode:" : "/");
		append_text(&bytes, false, out);
	}
}

void copied__append_file(struct copied copy, struct strbuf *out)
{
	if (copy.header.kind == COPIED_CONNECTION) {
		append_connection(copy.bytes, out);
	} else if (copy.header.kind == COPIED_PSEUDO_FILE) {
		append_pseudo_file(copy.bytes, out);
	} else if (copy.header.kind == COPIED_MEMORY) {
		append_text(&copy.bytes, false, out);
		strbuf__puts(out, copy.header.is_cut ? CUT_MARK : "");
	} else {
		if (copy.header.is_cut)
			strbuf__puts(out, CUT_MARK);
		if (!cursor__left(&copy.bytes))
			strbuf__putc(out, '/');
		append_text(&copy.bytes, false, out);
		if (copy.header.kind == COPIED_UNLINKED_PATH)
			strbuf__puts(out, " (deleted)");
	}
}

static void append_socket_address(struct copied copy, struct strbuf *out)
{
	struct cursor bytes = copy.bytes;
	u16 family = cursor__u16(&bytes);
	u8 address[sizeof(struct in6_addr)];

	if (family == AF_INET || family == AF_INET6) {
		u16 port = ntohs(cursor__u16(&bytes));

		cursor__bytes(&bytes, family == AF_INET6 ? sizeof(u32) : 0); /* the flow */
		cursor__copy(&bytes, address, family == AF_INET6 ? 16 : 4);
		if (!bytes.overrun) {
			append_endpoint(family, address, port, out);
			return;
		}
	} else if (family == AF_UNIX && cursor__left(&bytes)) {
		if (!*bytes.at) {
			cursor__u8(&bytes);
			strbuf__putc(out, '@');
		}
		append_quoted(&bytes, out);
		return;
	}
	constants__append(address_families, ABI_X86_64, family, out);
}

static void append_time(struct cursor bytes, struct strbuf *out)
{
	size_t size = cursor__left(&bytes) / 2;
	u64 seconds = cursor__word(&bytes, size), ns = (u32)cursor__word(&bytes, size);

	if (ns < NSEC_PER_SEC)
		strbuf__printf(out, "%" PRId64 ".%09" PRIu64 " s", (s64)seconds, ns);
	else
		strbuf__printf(out, "%" PRId64 " s + %" PRIu64 " ns", (s64)seconds, ns);
}

static void append_pointee(const struct value *value, struct strbuf *out)
{
	struct copied copy = value->copy;

	switch (value->parameter->form) {
	case FORM_STRINGS:
		append_strings(copy, out);
		break;
	case FORM_TIME:
		append_time(copy.bytes, out);
		break;
	case FORM_SOCKET_ADDRESS:
		append_socket_address(copy, out);
		break;
	case FORM_FLAGS_FIRST:
		strbuf__puts(out, "{flags: ");
		constants__append(value->parameter->constants, value->signature->abi,
				  cursor__u64(&copy.bytes), out);
		strbuf__putc(out, '}');
		break;
	case FORM_FILLED_PAIR:
		strbuf__printf(out, "[%d, ", cursor__s32(&copy.bytes));
		strbuf__printf(out, "%d]", cursor__s32(&copy.bytes));
		break;
	default:
		append_quoted(&copy.bytes, out);
		strbuf__puts(out, copy.header.is_cut ? CUT_MARK : "");
	}
}

static void append_hex(u64 number, const char *zero, struct strbuf *out)
{
	strbuf__puts(out, number ? "0x" : zero);
	if (number)
		strbuf__hex(out, number, 0);
}

static bool is_descriptor(const struct parameter *parameter)
{
	return parameter->form == FORM_DESCRIPTOR || parameter->form == FORM_DIRECTORY;
}

static void append_descriptor(const struct value *value, struct strbuf *out)
{
	if (value->parameter->form == FORM_DIRECTORY && (s64)value->number == AT_FDCWD)
		strbuf__puts(out, "AT_FDCWD");
	else
		strbuf__decimal(out, (s64)value->number, 0, ' ');
	if (!value->has_copy)
		return;
	strbuf__putc(out, '<');
	copied__append_file(value->copy, out);
	strbuf__putc(out, '>');
}

static void append_value(const struct value *value, struct strbuf *out)
{
	const struct parameter *parameter = value->parameter;
	u64 number = value->number;

	if (is_descriptor(parameter))
		append_descriptor(value, out);
	else if (parameter->form >= FORM_PATH && value->has_copy)
		append_pointee(value, out);
	else if (parameter->form >= FORM_PATH || parameter->form == FORM_POINTER)
		append_hex(number, "NULL", out);
	else if (parameter->form == FORM_NAMED)
		constants__append(parameter->constants, value->signature->abi, number, out);
	else if (parameter->form == FORM_SIGNAL)
		signal__append_name((int)number, out);
	else if (parameter->form == FORM_MODE)
		strbuf__printf(out, "%#o", (u16)number);
	else if (parameter->form == FORM_HEX ||
		 (parameter->form == FORM_UNSIGNED && number > INT64_MAX))
		append_hex(number, "0", out);
	else
		strbuf__decimal(out, (s64)number, 0, ' ');
}

/* The rest of a narrow argument's register may hold anything. */
static u64 read_argument(const struct syscall_record *record, const struct parameter *parameter)
{
	const u64 *at = &record->arguments[parameter->slot];
	bool is_wide = parameter->size >= sizeof(u64);

	if (is_descriptor(parameter) || (parameter->form == FORM_SIGNED && !is_wide))
		return (u64)(s64)(s32)*at;
	if (parameter->takes_two_slots)
		return (u32)at[0] | at[1] << 32;
	return is_wide ? *at : (u32)*at;
}

static void read_value(struct value *value, const struct syscall *call,
		       const struct signature *signature, size_t index)
{
	const struct parameter *parameter = &signature->parameters[index];

	value->signature = signature;
	value->parameter = parameter;
	value->number = read_argument(&call->record, parameter);
	value->has_copy = parameter->form >= FORM_DESCRIPTOR &&
			  syscall__find_copy(call, parameter->slot, &value->copy);
}

static const struct signature *signature_of(const struct syscall *call)
{
	return syscall__signature(syscall_record__id(&call->record));
}

static size_t count_shown(const struct syscall *call, const struct signature *signature)
{
	if (call->record.flags & SYSCALL_LACKS_ENTRY)
		return 0;
	return signature->count_used ? signature->count_used(signature, call->record.arguments)
				     : signature->nr_parameters;
}

void syscall__append_call(const struct syscall *call, struct strbuf *out)
{
	const struct signature *signature = signature_of(call);
	size_t count = count_shown(call, signature);

	syscall__append_name(syscall_record__id(&call->record), out);
	strbuf__putc(out, '(');
	if (call->record.flags & SYSCALL_LACKS_ENTRY)
		strbuf__puts(out, CUT_MARK);
	for (size_t i = 0; i < count; i++) {
		struct value value;

		read_value(&value, call, signature, i);
		if (i)
			strbuf__puts(out, ", ");
		strbuf__puts(out, value.parameter->name);
		strbuf__puts(out, ": ");
		append_value(&value, out);
	}
	strbuf__putc(out, ')');
}

static void append_error(u32 errnum, struct strbuf *out)
{
	const char *description = errno__description(errnum);

	strbuf__puts(out, "-1 ");
	errno__append_name(errnum, out);
	if (description)
		strbuf__printf(out, " (%s)", description);
}

void syscall__append_result(const struct syscall *call, struct strbuf *out)
{
	const struct signature *signature = signature_of(call);
	struct parameter result = { .form = signature->result };
	struct value value = { .signature = signature,
			       .parameter = &result,
			       .number = (u64)call->record.result };
	u32 errnum = syscall_record__errno(&call->record);

	if (!syscall_record__has_result(&call->record)) {
		strbuf__putc(out, '?');
	} else if (errnum) {
		append_error(errnum, out);
	} else {
		value.has_copy = result.form == FORM_DESCRIPTOR &&
				 syscall__find_copy(call, RESULT_SLOT, &value.copy);
		append_value(&value, out);
	}
}

bool syscall__find_file(const struct syscall *call, struct copied *file)
{
	const struct signature *signature = signature_of(call);
	bool is_found = false;

	for (size_t i = 0; i < count_shown(call, signature); i++) {
		struct value value;

		read_value(&value, call, signature, i);

		bool is_path = value.has_copy && value.parameter->form == FORM_PATH &&
			       cursor__left(&value.copy.bytes) && *value.copy.bytes.at;

		if (is_path || (value.has_copy && is_descriptor(value.parameter) && !is_found)) {
			*file = value.copy;
			is_found = true;
		}
		if (is_path)
			break;
	}
	return is_found;
}

static void add_scratch(struct json *json, const char *key, struct strbuf *scratch)
{
	json__printable(json, key, strbuf__str(scratch));
	scratch->count = 0;
}

static void add_strings(struct json *json, const char *key, struct cursor bytes,
			struct strbuf *scratch)
{
	json__begin_array(json, key);
	while (cursor__left(&bytes)) {
		append_text(&bytes, false, scratch);
		add_scratch(json, NULL, scratch);
	}
	json__end_array(json);
}

/* What a descriptor is open to gets a member of its own. */
static void add_value(struct value *value, struct json *json, struct strbuf *scratch)
{
	const struct parameter *parameter = value->parameter;
	enum value_form form = parameter->form;
	char key[sizeof(parameter->name) + sizeof("_path")];

	if (form == FORM_SIGNED || is_descriptor(parameter) ||
	    (form == FORM_UNSIGNED && value->number <= INT64_MAX)) {
		json__int(json, parameter->name, (s64)value->number);
		if (!value->has_copy)
			return;
		stpcpy(stpcpy(key, parameter->name), "_path");
		copied__append_file(value->copy, scratch);
		add_scratch(json, key, scratch);
	} else if (value->has_copy && form == FORM_STRINGS) {
		add_strings(json, parameter->name, value->copy.bytes, scratch);
	} else if (value->has_copy &&
		   (form == FORM_PATH || form == FORM_STRING || form == FORM_FILLED_TEXT)) {
		copied__append_file(value->copy, scratch);
		add_scratch(json, parameter->name, scratch);
	} else {
		append_value(value, scratch);
		add_scratch(json, parameter->name, scratch);
	}
}

static void add_outcome(const struct syscall *call, struct json *json, struct strbuf *scratch)
{
	const struct syscall_record *record = &call->record;
	u32 errnum = syscall_record__errno(record);
	struct copied file;

	json__int_or_null(json, "result", errnum ? -1 : record->result,
			  syscall_record__has_result(record));
	if (errnum) {
		errno__append_name(errnum, scratch);
		add_scratch(json, "errno", scratch);
	} else if (syscall__find_copy(call, RESULT_SLOT, &file)) {
		copied__append_file(file, scratch);
		add_scratch(json, "result_path", scratch);
	}
	json__int_or_null(json, "duration_ns", (s64)record->duration_ns,
			  !(record->flags & (SYSCALL_LACKS_ENTRY | SYSCALL_ONLY_BEGINS)));
	if (record->flags & SYSCALL_BEGAN_EARLIER)
		json__bool(json, "began_earlier", true);
	if (record->flags & SYSCALL_UNFINISHED)
		json__bool(json, "unfinished", true);
}

void syscall__add_json(const struct syscall *call, struct json *json, struct strbuf *scratch)
{
	const struct signature *signature = signature_of(call);

	scratch->count = 0;
	syscall__append_name(syscall_record__id(&call->record), scratch);
	add_scratch(json, "syscall", scratch);
	json__begin_object(json, "args");
	for (size_t i = 0; i < count_shown(call, signature); i++) {
		struct value value;

		read_value(&value, call, signature, i);
		add_value(&value, json, scratch);
	}
	json__end_object(json);
	add_outcome(call, json, scratch);
}
