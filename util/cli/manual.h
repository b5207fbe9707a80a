#pragma once

/*
 * On a terminal, replaces prof with `man` on a page that was built or installed with this binary.
 * Returns if it cannot.
 */
void manual__show(const char *topic);
