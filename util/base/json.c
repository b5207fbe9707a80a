#include "util/base/json.h"

#include "util/base/text.h"

#include <math.h>

void json__address(struct json *json, const char *key, u64 address)
{
	struct strbuf *out = json__start_value(json, key);

	strbuf__puts(out, "\"0x");
	strbuf__hex(out, address, 0);
	strbuf__putc(out, '"');
}

void json__real(struct json *json, const char *key, double value)
{
	char digits[32];

	if (!isfinite(value)) {
		json__null(json, key);
		return;
	}
	snprintf(digits, sizeof(digits), "%.15g", value);
	strbuf__printf(json__start_value(json, key), "%s%s", digits,
		       strpbrk(digits, ".e") ? "" : ".0");
}

void json__quote_printable_(struct strbuf *out, const char *text)
{
	size_t length = strcspn(text, "\"\\");

	if (!text[length]) {
		json__quote_plain_(out, text, length);
		return;
	}
	strbuf__putc(out, '"');
	for (; *text; text++) {
		if (*text == '"' || *text == '\\')
			strbuf__putc(out, '\\');
		strbuf__putc(out, *text);
	}
	strbuf__putc(out, '"');
}

void json__quote_(struct strbuf *out, const char *text)
{
	const char *rest = text;

	if (!text) {
		strbuf__puts(out, "null");
		return;
	}
	while (*rest >= ' ' && *rest <= '~' && *rest != '"' && *rest != '\\')
		rest++;
	if (!*rest) {
		json__quote_plain_(out, text, (size_t)(rest - text));
		return;
	}

	AUTO_FREE char *printable = text__printable(text);

	json__quote_printable_(out, printable);
}
