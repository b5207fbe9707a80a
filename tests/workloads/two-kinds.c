/* two-kinds [SECONDS]: one function only computes, and one only takes page faults. */
#include "work.h"

FUNCTION void only_computes(void)
{
	spin(20000000); /* the hot line */
}

FUNCTION void only_faults(void)
{
	touch_pages(200);
}

int main(int argc, char **argv)
{
	for_cpu_seconds(argument(argc, argv, 1, 0.3))
	{
		only_computes();
		only_faults();
	}
	return 0;
}
