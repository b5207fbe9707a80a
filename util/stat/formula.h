/*
 * Arithmetic over names, as in "100 * (a - b) / c". A name may have dashes in it, so operators
 * stand between spaces.
 */
#pragma once

/* Returns NAN for a name that has no value. */
typedef double formula_lookup(void *context, const char *name);

/* NAN if a name has no value, a divisor is 0, or the text is no formula. */
double formula__evaluate(const char *formula, formula_lookup *lookup, void *context);
