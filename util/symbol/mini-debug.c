#include "util/symbol/mini-debug.h"

#include <lzma.h>

#define LARGEST_IMAGE (256 * MIB)

struct elf_file *mini_debug__open(const struct elf_file *file)
{
	struct cursor packed = elf_file__section_bytes(file, ".gnu_debugdata");
	lzma_ret result = LZMA_BUF_ERROR;

	for (size_t room = 16 * cursor__left(&packed);
	     room && room <= LARGEST_IMAGE && result == LZMA_BUF_ERROR; room *= 4) {
		AUTO_FREE u8 *image = xmalloc(room);
		size_t nr_read = 0, size = 0;

		result = lzma_stream_buffer_decode(&(u64){ LARGEST_IMAGE }, 0, NULL, packed.at,
						   &nr_read, cursor__left(&packed), image, &size,
						   room);
		if (result == LZMA_OK)
			return elf_file__from_memory(TAKE(image), size, file->path);
	}
	return NULL;
}
