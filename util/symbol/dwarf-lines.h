/*
 * A unit's part of .debug_line. libdw's reader merges all of a unit's sequences by address,
 * including those of functions that the linker discarded. These start at address 0, so a long one
 * overlaps live code. It also builds and sorts every row, where few are wanted.
 */
#pragma once

#include "util/symbol/dwarf-image.h"

struct line_file {
	const char *name;
	u64 folder; /* an index into the folders */
};

typedef VECTOR(struct line_file) line_files;

/* Its strings lie in the image. All zeroes has no files and no lines. */
struct line_table {
	line_files folders, files; /* a name is NULL if unknown */
	struct cursor program;
	u8 instruction_size, line_range, opcode_base;
	int line_base;
	bool starts_with_statements;
	const u8 *nr_operands; /* by standard opcode, from 1 */
};

/* Reads the header at an offset. If that is damaged, the table has no lines. */
void line_table__init(struct line_table *table, const struct dwarf_image *image, u64 offset,
		      const char *unit_folder);
void line_table__exit(struct line_table *table);

struct line_row {
	u64 address;
	u32 file, line, column;
	bool is_statement; /* one begins here */
};

/* The code from a row's address up to `end` is on that row's line. */
struct line_range {
	struct line_row row;
	u64 end;
	u64 sequence_start;
};

typedef void line_range_visitor(void *context, const struct line_range *range);

void line_table__for_each_range(const struct line_table *table, line_range_visitor *visit,
				void *context);
/* Also the empty ranges, of statements that begin where the next one does. */
void line_table__for_each_row(const struct line_table *table, line_range_visitor *visit,
			      void *context);
