/* The machine code of an object's functions, and names for what it refers to. */
#pragma once

#include "util/symbol/object.h"

/* `load` is for JIT code. The bytes live as long as the object. */
struct code object__code(struct object *object, u32 load, u64 start, u64 end);
/* Appends "name" or "name+0x10" for a function or variable. False if nothing is there. */
bool object__label(struct object *object, u64 address, struct strbuf *out);

/* The entries of STORED_CODE and STORED_LABELS chunks. */
void stored__add_code(struct strbuf *names, u64 start, const struct code *code);
void stored__add_label(struct strbuf *names, u64 address, const char *label);
