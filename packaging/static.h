#pragma once

/* A function that other builds load on first use. */
struct built_in {
	const char *library; /* its file's name up to the version, as in "libpfm.so" */
	const char *name;
	void (*function)(void);
};

/* Written by list-built-in, and ended by a zeroed row. */
extern const struct built_in built_ins[];
