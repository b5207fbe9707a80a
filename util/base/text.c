#include "util/base/text.h"

#include <ctype.h>
#include <locale.h>
#include <pthread.h>
#include <wchar.h>

bool text__ends_with(const char *text, const char *suffix)
{
	size_t length = strlen(text), suffix_length = strlen(suffix);

	return length >= suffix_length && text__equal(text + length - suffix_length, suffix);
}

static size_t plain_ascii_length(const char *text)
{
	size_t length = 0;

	while (text[length] >= ' ' && text[length] <= '~')
		length++;
	return length;
}

/* Names are UTF-8 whatever the user's locale is. Loaded on first use: most runs never need it. */
static locale_t utf8_locale;

static void load_utf8_locale(void)
{
	utf8_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
}

/* Returns the locale to go back to. */
static locale_t use_utf8(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, load_utf8_locale);
	return uselocale(utf8_locale);
}

void text__append_code_point(struct strbuf *out, u32 point)
{
	locale_t previous = use_utf8();
	ssize_t length =
		(ssize_t)wcrtomb(vector__spare(out, MB_LEN_MAX), (wchar_t)point, &(mbstate_t){ 0 });

	uselocale(previous);
	out->count += (size_t)MAX(length, 0);
}

/* The columns that the first character takes, or -1 if it is not printable. */
static int measure_character(const char *text, size_t *length)
{
	mbstate_t state = { 0 };
	wchar_t wide;
	locale_t previous = use_utf8();
	ssize_t used = (ssize_t)mbrtowc(&wide, text, strnlen(text, 4), &state);
	int width = used > 0 ? wcwidth(wide) : -1;

	uselocale(previous);
	*length = width < 0 ? 1 : (size_t)used;
	return width;
}

void text__append_printable(struct strbuf *out, const char *text)
{
	for (size_t length; *text; text += length) {
		length = plain_ascii_length(text);
		if (length || measure_character(text, &length) >= 0)
			strbuf__add(out, text, length);
		else
			strbuf__printf(out, "\\x%02x", (u8)*text);
	}
}

char *text__printable(const char *text)
{
	struct strbuf out = { 0 };

	text__append_printable(&out, text);
	return strbuf__take(&out);
}

size_t text__fit(const char *text, size_t columns, size_t *width)
{
	size_t at = 0;

	for (*width = 0; text[at];) {
		size_t length = MIN(plain_ascii_length(text + at), columns - *width);
		size_t more = length ?: (size_t)abs(measure_character(text + at, &length));

		if (more > columns - *width)
			break;
		*width += more;
		at += length;
	}
	return at;
}

size_t text__width(const char *text)
{
	size_t width;

	text__fit(text, SIZE_MAX, &width);
	return width;
}

void text__append_padded(struct strbuf *out, const char *text, size_t width, enum align align)
{
	size_t used = text__width(text), padding = width > used ? width - used : 0;

	strbuf__fill(out, ' ', align == ALIGN_RIGHT ? padding : 0);
	strbuf__puts(out, text);
	strbuf__fill(out, ' ', align == ALIGN_LEFT ? padding : 0);
}

void text__append_grouped(struct strbuf *out, u64 value)
{
	char digits[24];
	int count = snprintf(digits, sizeof(digits), "%" PRIu64, value);

	for (int i = 0; i < count; i++) {
		if (i && (count - i) % 3 == 0)
			strbuf__putc(out, ',');
		strbuf__putc(out, digits[i]);
	}
}

void text__append_duration(struct strbuf *out, u64 ns)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	double value = (double)ns;
	size_t unit = 0;

	for (; value >= 999.5 && unit + 1 < COUNT_OF(units); unit++)
		value /= 1000;
	strbuf__printf(out, "%.*f %s", unit ? (value < 9.995) + (value < 99.95) : 0, value,
		       units[unit]);
}

void text__append_size(struct strbuf *out, u64 bytes)
{
	const char *unit = "KMGT";
	double value = (double)bytes / KIB;

	if (bytes < KIB) {
		strbuf__printf(out, "%" PRIu64 " B", bytes);
		return;
	}
	for (; value >= KIB && unit[1]; unit++)
		value /= KIB;
	strbuf__printf(out, "%.*f %ciB", bytes < KIB * MIB ? 1 : 2, value, *unit);
}

void strlist__add(struct strlist *list, const char *text)
{
	vector__push(list, xstrdup(text));
}

void strlist__split(struct strlist *list, const char *text, const char *separators)
{
	while (*text) {
		const char *next = text + strcspn(text, separators), *end = next;

		while (text < end && isspace((u8)*text))
			text++;
		while (text < end && isspace((u8)end[-1]))
			end--;
		if (text < end)
			vector__push(list, xstrndup(text, (size_t)(end - text)));
		text = *next ? next + 1 : next;
	}
}

bool strlist__contains(const struct strlist *list, const char *text)
{
	vector__for_each(item, list)
		if (text__equal(*item, text))
			return true;
	return false;
}

size_t strlist__position(const struct strlist *list, const char *word)
{
	size_t position = 0;

	while (position < list->count && strcasecmp(list->data[position], word) != 0)
		position++;
	return position;
}

static int compare_strings(const void *a, const void *b, void *context)
{
	return strverscmp(*(char *const *)a, *(char *const *)b);
}

void strlist__sort(struct strlist *list)
{
	vector__sort(list, compare_strings, NULL);
}

void strlist__exit(struct strlist *list)
{
	vector__for_each(item, list)
		free(*item);
	vector__free(list);
}

enum {
	LONGEST_COMPARED = 64,
	MOST_SUGGESTIONS = 4
};

/* Edits to turn one word into the other, whatever their case. Swapping neighbours is one edit. */
static size_t edit_distance(const char *a, const char *b)
{
	size_t rows = strnlen(a, LONGEST_COMPARED), columns = strnlen(b, LONGEST_COMPARED);
	u8 cost[LONGEST_COMPARED + 1][LONGEST_COMPARED + 1];

	for (size_t i = 0; i <= rows; i++) {
		for (size_t j = 0; j <= columns; j++) {
			if (!i || !j) {
				cost[i][j] = (u8)(i + j);
				continue;
			}

			int best = cost[i - 1][j - 1] +
				   (tolower((u8)a[i - 1]) != tolower((u8)b[j - 1]));

			best = MIN(best, MIN(cost[i - 1][j], cost[i][j - 1]) + 1);
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				best = MIN(best, cost[i - 2][j - 2] + 1);
			cost[i][j] = (u8)best;
		}
	}
	return cost[rows][columns];
}

struct error *text__suggest(struct error *error, const char *typed,
			    const struct strlist *candidates)
{
	size_t length = strlen(typed), nearest = 1 + length / 4, count = 0;
	SCOPED(strbuf) names = { 0 };

	vector__for_each(candidate, candidates) {
		size_t gap = (size_t)labs((long)length - (long)strlen(*candidate));
		size_t distance = gap > nearest ? gap : edit_distance(typed, *candidate);

		if (length >= 3 && strcasestr(*candidate, typed))
			distance = MIN(distance, 1 + length / 4);
		if (distance < nearest) {
			nearest = distance;
			names.count = count = 0;
		}
		if (distance == nearest && count++ < MOST_SUGGESTIONS)
			strbuf__join(&names, "' or '", *candidate);
	}
	return count ? error__remedy(error, "Did you mean '%s'?", strbuf__str(&names)) : error;
}
