#include "util/base/statistics.h"

enum {
	MOST_DEGREES = 200
};

/* The chance that |T| exceeds t, by the finite series for whole degrees of freedom. */
static double two_tails(double t, unsigned int degrees)
{
	if (!degrees)
		return erfc(t / M_SQRT2);

	double angle = atan(t / sqrt(degrees)), term = degrees % 2 ? cos(angle) : 1, sum = 0;

	for (unsigned int power = degrees % 2; power + 2 <= degrees; power += 2) {
		sum += term;
		term *= cos(angle) * cos(angle) * (power + 1) / (power + 2);
	}
	return 1 - (degrees % 2 ? M_2_PI * (angle + sin(angle) * sum) : sin(angle) * sum);
}

double statistics__critical_value(double chance, unsigned int degrees)
{
	double low = 0, high = 1;

	degrees = MIN(degrees, MOST_DEGREES);
	while (two_tails(high, degrees) > chance && high < 1e12)
		high *= 2;
	while (high - low > high * 1e-5)
		*(two_tails((low + high) / 2, degrees) > chance ? &low : &high) = (low + high) / 2;
	return high;
}
