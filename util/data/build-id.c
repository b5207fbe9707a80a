#include "util/data/build-id.h"

#include "util/base/cursor.h"

#include <elf.h>
#include <stdio.h>

struct build_id build_id__from(const void *bytes, size_t size)
{
	struct build_id id = { 0 };

	if (bytes) {
		id.size = (u8)MIN(size, sizeof(id.bytes));
		memcpy(id.bytes, bytes, id.size);
	}
	return id;
}

struct build_id build_id__from_notes(const void *notes, size_t size)
{
	struct cursor cursor = cursor__over(notes, size);

	while (cursor__left(&cursor)) {
		u64 name_size = cursor__u32(&cursor), id_size = cursor__u32(&cursor);
		u32 type = cursor__u32(&cursor);
		const char *name = cursor__bytes(&cursor, roundup(name_size, 4));
		const void *id = cursor__bytes(&cursor, roundup(id_size, 4));

		if (name && type == NT_GNU_BUILD_ID && name_size == sizeof(ELF_NOTE_GNU) &&
		    memcmp(name, ELF_NOTE_GNU, name_size) == 0)
			return build_id__from(id, id_size);
	}
	return (struct build_id){ 0 };
}

struct build_id_text build_id__text(const struct build_id *id)
{
	struct build_id_text text = { 0 };

	for (size_t i = 0; i < id->size; i++)
		snprintf(text.hex + 2 * i, 3, "%02x", id->bytes[i]);
	return text;
}
