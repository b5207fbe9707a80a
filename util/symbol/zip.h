/*
 * Libraries that are mapped straight from a zip file, which holds them uncompressed. Such a member
 * goes by the path "app.zip!/lib/libx.so", as it does for Android's loader.
 */
#pragma once

#include "util/base/text.h"

#define ZIP_SEPARATOR "!/"

/* Where a member's bytes lie in the file. */
struct zip_member {
	u64 offset, size;
};

/* The name of the uncompressed member that holds an offset, or NULL. The caller frees it. */
char *zip__member_at(int fd, u64 offset, struct zip_member *member);
/* False if there is no uncompressed member of that name. */
bool zip__find_member(int fd, const char *name, struct zip_member *member);
