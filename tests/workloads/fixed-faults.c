/* fixed-faults FIRST SECOND: takes exactly so many page faults in each of two functions. */
#include "work.h"

FUNCTION void first(size_t pages)
{
	touch_pages(pages);
	STAY("first");
}

FUNCTION void second(size_t pages)
{
	touch_pages(pages);
	STAY("second");
}

int main(int argc, char **argv)
{
	first((size_t)argument(argc, argv, 1, 1000));
	second((size_t)argument(argc, argv, 2, 1000));
	return 0;
}
