#include "util/runtime/node/description.h"

#include "util/base/text.h"

enum {
	HIGH_SURROGATE = 0xd800,
	LOW_SURROGATE = 0xdc00,
	SURROGATE_BITS = 10,
	FIRST_PAIRED = 0x10000,
};

bool description__decode(struct description *description, struct cursor in)
{
	cursor__copy(&in, &description->head, sizeof(description->head));
	if (description->head.nr_inlined > V8_MOST_INLINED)
		return false;
	cursor__copy(&in, description->inlined, description->head.nr_inlined * sizeof(u64));
	for (struct v8_piece piece; cursor__left(&in) >= sizeof(piece);) {
		cursor__copy(&in, &piece, sizeof(piece));

		struct cursor bytes = cursor__split(&in, piece.size);

		if (piece.part >= NR_V8_PARTS)
			return false;

		struct description_part *part = &description->parts[piece.part];

		if (part->is_cut)
			continue;
		if (piece.part <= V8_SOURCE)
			utf16__add(&part->text, bytes, piece.is_wide);
		else
			strbuf__add(&part->bytes, bytes.at, cursor__left(&bytes));
		if (!part->first.address)
			part->first = piece;
		part->is_cut = piece.is_cut;
	}
	return !in.overrun;
}

void description__exit(struct description *description)
{
	array__for_each(part, description->parts) {
		strbuf__exit(&part->bytes);
		vector__free(&part->text);
	}
}

void utf16__add(utf16 *text, struct cursor in, bool is_wide)
{
	size_t count = cursor__left(&in) >> is_wide;
	u16 *units = vector__extend(text, count);

	for (size_t i = 0; i < count; i++)
		units[i] = is_wide ? (u16)(in.at[2 * i] | in.at[2 * i + 1] << 8) : in.at[i];
}

/* Broken UTF-8 gives some characters or other. */
void utf16__add_utf8(utf16 *text, struct cursor in)
{
	while (cursor__left(&in)) {
		u32 point = cursor__u8(&in);
		int nr_more = (point >= 0xc0) + (point >= 0xe0) + (point >= 0xf0);

		if (nr_more)
			point &= 0x3fu >> nr_more;
		while (nr_more--)
			point = point << 6 | (cursor__u8(&in) & 0x3f);
		if (point >= FIRST_PAIRED) {
			vector__push(text, (u16)(HIGH_SURROGATE +
						 ((point - FIRST_PAIRED) >> SURROGATE_BITS)));
			point = LOW_SURROGATE + point % BIT(SURROGATE_BITS);
		}
		vector__push(text, (u16)point);
	}
}

static bool is_surrogate(u32 unit, u32 kind)
{
	return unit >> SURROGATE_BITS == kind >> SURROGATE_BITS;
}

const char *utf16__to_utf8(const utf16 *text, struct strbuf *out)
{
	for (size_t i = 0; i < text->count; i++) {
		u32 point = text->data[i];

		if (is_surrogate(point, HIGH_SURROGATE) && i + 1 < text->count &&
		    is_surrogate(text->data[i + 1], LOW_SURROGATE))
			point = FIRST_PAIRED + ((point - HIGH_SURROGATE) << SURROGATE_BITS) +
				text->data[++i] - LOW_SURROGATE;
		text__append_code_point(out, point);
	}
	return strbuf__str(out);
}
