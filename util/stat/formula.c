#include "util/stat/formula.h"

#include "util/base/memory.h"

#include <ctype.h>
#include <math.h>

struct evaluation {
	const char *at;
	formula_lookup *lookup;
	void *context;
};

static bool accept(struct evaluation *evaluation, char c)
{
	evaluation->at += strspn(evaluation->at, " ");
	if (*evaluation->at != c)
		return false;
	evaluation->at++;
	return true;
}

static double sum(struct evaluation *evaluation);

static double operand(struct evaluation *evaluation)
{
	if (accept(evaluation, '(')) {
		double value = sum(evaluation);

		return accept(evaluation, ')') ? value : NAN;
	}

	AUTO_FREE char *word = xstrndup(evaluation->at, strcspn(evaluation->at, " ()"));

	evaluation->at += strlen(word);
	if (!*word)
		return NAN;
	return isdigit((u8)*word) ? strtod(word, NULL)
				  : evaluation->lookup(evaluation->context, word);
}

static double product(struct evaluation *evaluation)
{
	for (double value = operand(evaluation);;) {
		if (accept(evaluation, '*'))
			value *= operand(evaluation);
		else if (accept(evaluation, '/'))
			value /= operand(evaluation);
		else
			return isfinite(value) ? value : NAN;
	}
}

static double sum(struct evaluation *evaluation)
{
	for (double value = product(evaluation);;) {
		if (accept(evaluation, '+'))
			value += product(evaluation);
		else if (accept(evaluation, '-'))
			value -= product(evaluation);
		else
			return value;
	}
}

double formula__evaluate(const char *formula, formula_lookup *lookup, void *context)
{
	struct evaluation evaluation = { .at = formula, .lookup = lookup, .context = context };
	double value = sum(&evaluation);

	return *evaluation.at ? NAN : value;
}
