/*
 * Path lookup for writing that other users cannot redirect. Each component is opened without
 * following links and is checked by descriptor, so nothing can be swapped after its check.
 *
 * Root follows only links of its own and of the user who ran sudo, and the same goes for FIFOs.
 * Other users refuse strangers' only in folders such as /tmp, as with fs.protected_symlinks.
 */
#pragma once

#include "util/base/error.h"

#include <sys/stat.h>

/* A name in a folder, for the *at() system calls. All zeroes is empty. */
struct safe_path {
	int folder; /* O_PATH */
	char *name;

	/* Set by safe_path__resolve(). */
	int file;	    /* O_PATH; -1 if nothing has that name */
	struct stat status; /* of `file` */
	bool is_descriptor; /* the name is a link such as /proc/self/fd/1 */
};

/* Looks up the folder that holds the last component, which need not exist. */
MUST_CHECK struct error *safe_path__init(struct safe_path *path, const char *text);
/* The same, but follows the last component too, and checks what it leads to. */
MUST_CHECK struct error *safe_path__resolve(struct safe_path *path, const char *text);
/* Opens the very file that was resolved. -1, with errno set, on failure. */
int safe_path__open(const struct safe_path *path, int flags);
/* Whether users other than this one, root and the one who ran sudo can add to the folder. */
bool safe_path__is_in_shared_folder(const struct safe_path *path);
void safe_path__exit(struct safe_path *path);

static inline bool is_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* The user and group that ran sudo. False unless prof is root by sudo. */
bool sudo__invoker(uid_t *user, gid_t *group);
