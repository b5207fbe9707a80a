/* touched-data: faults on 300 pages of `zeroed`, 20 of `initialized` and 200 of an anonymous map.
 */
#include "work.h"

enum {
	PAGE = 4096
};

static volatile char zeroed[300][PAGE] __attribute__((aligned(PAGE)));
static volatile char initialized[20][PAGE] __attribute__((aligned(PAGE))) = { { 1 } };

FUNCTION void touch(volatile char (*pages)[PAGE], size_t size)
{
	for (size_t i = 0; i < size / PAGE; i++)
		pages[i][16] = 1;
}

int main(void)
{
	touch(zeroed, sizeof(zeroed));
	touch(initialized, sizeof(initialized));
	touch_pages(200);
	return 0;
}
