#include "util/event/print-format.h"

#include "util/base/text.h"

#include <traceevent/event-parse.h>

/* The kernel's payloads are shorter than 8 KiB. */
#define LENGTH_MASK "0x1fff"

enum {
	DEEPEST_EXPRESSION = 1000,
	MOST_WIDTH_DIGITS = 4
};

struct walk {
	struct tep_event *event;
	unsigned int depth;
};

/* The library frees these along with its own. */
static struct tep_print_arg *node(struct tep_print_arg value)
{
	value.next = NULL;
	return xmemdup(&value, sizeof(value), sizeof(value));
}

static struct tep_print_arg *atom(const char *text)
{
	return node((struct tep_print_arg){ .type = TEP_PRINT_ATOM,
					    .atom = { .atom = xstrdup(text) } });
}

/* A value changes in place, since the library keeps its address. */
static struct tep_print_arg *become(struct tep_print_arg *value, struct tep_print_arg *left,
				    const char *sign, struct tep_print_arg *right)
{
	value->type = TEP_PRINT_OP;
	value->op = (struct tep_print_arg_op){ .op = xstrdup(sign), .left = left, .right = right };
	return value;
}

static void apply(struct tep_print_arg *value, const char *sign, const char *constant)
{
	become(value, node(*value), sign, atom(constant));
}

static bool bound_length(struct tep_print_arg *length)
{
	apply(length, "&", LENGTH_MASK);
	return true;
}

/* 0 becomes 1, and any other stays what it is. */
static bool avoid_zero(struct tep_print_arg *divisor)
{
	apply(divisor, "-", "1");
	apply(divisor, "%", "0xffffffffffffffff");
	apply(divisor, "+", "1");
	return true;
}

/* For a mask of no bytes, the library would allocate gigabytes. */
static bool skip_if_empty(struct tep_print_arg *mask, struct tep_format_field *field)
{
	struct tep_print_arg length = { .type = TEP_PRINT_DYNAMIC_ARRAY_LEN,
					.dynarray = { .field = field } };

	become(mask, node(length), "?", become(node(length), node(*mask), ":", atom("")));
	return field;
}

static bool has_whole_names(const struct tep_print_flag_sym *names)
{
	while (names && names->value && names->str)
		names = names->next;
	return !names;
}

static bool tame(struct tep_print_arg *value, struct walk walk);

static bool tame_array(struct tep_print_arg *array, struct tep_print_arg *length, struct walk walk)
{
	return tame(array, walk) &&
	       (array->type == TEP_PRINT_FIELD || array->type == TEP_PRINT_DYNAMIC_ARRAY) &&
	       tame(length, walk) && bound_length(length);
}

static bool tame_operation(const struct tep_print_arg_op *operation, struct walk walk)
{
	if (!operation->op || !tame(operation->left, walk) || !tame(operation->right, walk))
		return false;
	switch (*operation->op) {
	case '/':
	case '%':
		return avoid_zero(operation->right);
	case '[':
		return bound_length(operation->right);
	case '?':
		return operation->right->type == TEP_PRINT_OP;
	default:
		return true;
	}
}

static bool tame(struct tep_print_arg *value, struct walk walk)
{
	if (!value || ++walk.depth > DEEPEST_EXPRESSION)
		return false;
	switch (value->type) {
	case TEP_PRINT_NULL:
		return true;
	case TEP_PRINT_ATOM:
		return value->atom.atom;
	case TEP_PRINT_FIELD:
		return value->field.name;
	case TEP_PRINT_STRING:
		return value->string.string && tep_find_any_field(walk.event, value->string.string);
	case TEP_PRINT_DYNAMIC_ARRAY:
	case TEP_PRINT_DYNAMIC_ARRAY_LEN:
		return value->dynarray.field;
	case TEP_PRINT_TYPE:
		return value->typecast.type && *value->typecast.type &&
		       tame(value->typecast.item, walk);
	case TEP_PRINT_FLAGS:
		return has_whole_names(value->flags.flags) && tame(value->flags.field, walk);
	case TEP_PRINT_SYMBOL:
		return has_whole_names(value->symbol.symbols) && tame(value->symbol.field, walk);
	case TEP_PRINT_HEX:
	case TEP_PRINT_HEX_STR:
		return tame_array(value->hex.field, value->hex.size, walk);
	case TEP_PRINT_INT_ARRAY:
		return tame_array(value->int_array.field, value->int_array.count, walk) &&
		       tame(value->int_array.el_size, walk);
	case TEP_PRINT_OP:
		return tame_operation(&value->op, walk);
	case TEP_PRINT_BITMASK:
	case TEP_PRINT_CPUMASK:
		return value->bitmask.bitmask &&
		       skip_if_empty(value, tep_find_any_field(walk.event, value->bitmask.bitmask));
	default:
		return false;
	}
}

/* Bounds the widths in the text: those that are written out, and those that a `*` takes. */
static bool tame_widths(const char *text, struct tep_print_arg *argument)
{
	/* After an odd conversion, versions of the library differ on which argument is next. */
	bool is_in_step = true;

	while ((text = strpbrk(text, "%\\")) && text[1]) {
		if (*text++ == '\\' || *text == '%') {
			text++;
			continue;
		}
		for (; *text && strchr("#hlLzZ.-+*0123456789", *text); text++) {
			if (strspn(text, "0123456789") > MOST_WIDTH_DIGITS)
				return false;
			is_in_step &= *text != '+';
			if (*text != '*')
				continue;
			if (!is_in_step || !argument)
				return false;
			bound_length(argument);
			argument = argument->next;
		}
		is_in_step &= *text && strchr("cdiopsuxX", *text);
		argument = argument ? argument->next : NULL;
		text += *text != '\0';
	}
	return true;
}

bool print_format__tame(struct tep_event *event)
{
	struct tep_print_fmt *format = &event->print_fmt;

	/* The library prints the bare fields of one that it could not parse. */
	if (event->flags & TEP_EVENT_FL_FAILED)
		return true;
	for (struct tep_print_arg *argument = format->args; argument; argument = argument->next)
		if (!tame(argument, (struct walk){ .event = event }))
			return false;
	return format->format && tame_widths(format->format, format->args);
}
