/*
 * Libraries that are loaded on first use. Their tables take milliseconds to relocate, which every
 * run of prof would otherwise pay. The static build has packaging/static.c in place of library.c.
 */
#pragma once

#include "util/base/error.h"

/* On failure the handle is NULL. */
MUST_CHECK struct error *library__open(const char *name, const char *package, void **handle);
void *library__find(void *handle, const char *function);

/* A function of the library, with the type that its header gives it. */
#define LIBRARY_FUNCTION(handle, name) ((typeof(&(name)))library__find(handle, #name))
