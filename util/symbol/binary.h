/*
 * The files behind an object: the one with the code, its debug file, and the tables read from them.
 * Each is looked for and read on first use. One thread at a time may use a binary.
 */
#pragma once

#include "util/symbol/debug-info.h"
#include "util/symbol/gopclntab.h"

struct binary;

/* Takes over `code`, which may be NULL: a debug file alone still has names. */
struct binary *binary__new(const struct search *search, struct elf_file *code);
void binary__delete(struct binary *binary);

/* Each of these returns NULL if there is no such thing. */
const struct elf_file *binary__code(const struct binary *binary);
/* The file with the DWARF, which may be the one with the code. */
const struct elf_file *binary__dwarf_file(struct binary *binary);
struct debug_info *binary__debug_info(struct binary *binary);
const struct gopclntab *binary__go_tables(struct binary *binary);

const struct symtab *binary__symbols(struct binary *binary);
/* The symbol at an address or, in stripped code, the nameless function. */
const struct symbol *binary__function_at(struct binary *binary, u64 address);
/* By .eh_frame alone, and so with no name. */
const struct symbol *binary__described_function_at(struct binary *binary, u64 address);
const struct symtab *binary__variables(struct binary *binary);
/* The variable at an address, or NULL. */
const struct symbol *binary__variable_at(struct binary *binary, u64 address);
/* Whether no full symbol table was found. */
bool binary__is_stripped(struct binary *binary);
/* Whether some of its code is in Ada. */
bool binary__has_ada(struct binary *binary);
