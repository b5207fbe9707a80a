/*
 * Names for data addresses: the static variables of programs, libraries and the kernel.
 *
 * A variable may lie in an anonymous map, and data maps are seldom recorded. So an address is told
 * by where it lies from a map of its object's code: see machine/data-place.h.
 */
#pragma once

#include "util/symbol/object.h"

#define CODE_PAGE_SIZE (4 * KIB)

/* It holds across processes, and has no padding. All zeroes is near no object. */
struct data_place {
	u64 offset; /* in the file, if that map of code went on so far; for the kernel, the address
		     */
	u32 object;
	u32 code_page; /* where in the file that map starts */
};

struct variable {
	const char *symbol; /* for object__name_of(); it lives as long as the object */
	u64 offset, size;   /* the first is that of the place within it */
};

/* From the recording, or else from the object's files. Takes the object's lock. */
bool object__find_variable(struct object *object, const struct data_place *place,
			   struct variable *found);

typedef VECTOR(struct data_place) data_places;

/* Appends the chunk that lets a recording name the variables at these places by itself. */
void object__store_variables(struct object *object, const data_places *places,
			     struct strbuf *names);

void variable_table__delete(struct variable_table *table);
