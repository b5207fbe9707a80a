/*
 * Assembly often gives its functions no size. In a stripped file the next symbol does not show
 * where such a function ends, since others that have lost their names may lie between.
 */
#pragma once

#include "util/symbol/binary.h"

/* Ends each unsized symbol of a sealed table where its instructions do. */
void unsized__find_ends(struct binary *binary, struct symtab *symbols);
