#include "util/base/memory.h"

char *vformat_new(const char *format, va_list arguments)
{
	char *text;

	if (vasprintf(&text, format, arguments) < 0)
		xmalloc_failed(strlen(format));
	return text;
}

char *format_new(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *text = vformat_new(format, arguments);
	va_end(arguments);
	return text;
}
