/* Path lookup within another process's root folder. */
#pragma once

/*
 * Opens a path as if `root` were /, so that neither links nor ".." lead out of it. `flags` has
 * O_PATH. Returns -1, with errno set, on failure.
 */
int file__open_in_root(int root, const char *path, int flags);
/* The same without openat2(), which came in Linux 5.6. */
int file__walk_in_root(int root, const char *path, int flags);
