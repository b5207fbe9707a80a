/* The source lines and instructions that a page holds with --source. */
#pragma once

#include "util/base/json.h"
#include "util/export/export.h"

/* Adds the member "code", for a tree of sites. A failure is kept in the export. */
void page_code__add(struct export *export, const struct stack_tree *tree, struct json *json);
