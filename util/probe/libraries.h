/* Where programs and libraries are, before any process has loaded them. */
#pragma once

#include "util/base/text.h"
#include "util/symbol/elf.h"

/* Each of these returns a new string, or NULL. */

/* The file that exec would map for a command: the interpreter's, for a script. */
char *program__locate(const char *command);
/*
 * A library by a name such as "libc" or "libz.so.1": in the folders that the loader searches, or
 * else among those that come with `program`, which may be NULL.
 */
char *library__locate(const char *name, const char *program);

/* Adds the paths of the libraries that a program starts with. Its own loader is asked. */
void program__list_libraries(const struct elf_file *program, const char *path,
			     struct strlist *paths);

/* Whether the last part of a path is `name`, give or take "lib" and what follows the name. */
bool path__has_short_name(const char *path, const char *name);
