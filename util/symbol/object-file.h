/* What the kinds of object that may have an ELF file share. The caller holds the object's lock. */
#pragma once

#include "util/symbol/object.h"

/* `shift` is what to add to a place's address to get the one in the table or file. */
void object__find_aliases(struct object *object, place_vector *places, const struct symtab *table,
			  u64 shift);
void object__find_details_in_file(struct object *object, place_vector *places,
				  enum place_detail details, u64 shift, struct pool *pool);
struct code object__code_in_file(struct object *object, u64 start, u64 end);
/* Stores each function's range and name. */
void object__store_functions(const struct object *object, const place_vector *places,
			     struct strbuf *names);

static inline void place__set_function(struct place *place, const struct symbol *symbol, u64 shift)
{
	if (!symbol)
		return;
	place->start = symbol->start - shift;
	place->end = symbol->end - shift;
	place->symbol = symbol->name;
}
