// Leaks by each form of new, frees by each form of delete, and expects a failure to throw.
#include <new>

#define FUNCTION extern "C" __attribute__((noinline))
#define KEEP(value) __asm__ volatile("" : : "r"(value), "i"(__LINE__) : "memory")

struct Plain {
	char bytes[1000];
};

struct alignas(256) Aligned {
	char bytes[1024];
};

FUNCTION void leak_new()
{
	KEEP(new Plain);
	KEEP(new Plain[2]);
	KEEP(new (std::nothrow) Plain);
	KEEP(new (std::nothrow) Plain[2]);
	KEEP(new Aligned);
	KEEP(new (std::nothrow) Aligned[2]);
}

FUNCTION void new_and_delete()
{
	Plain *one = new Plain, *two = new Plain[2];
	Aligned *three = new Aligned, *four = new Aligned[2];

	KEEP(one);
	KEEP(two);
	KEEP(three);
	KEEP(four);
	delete one;
	delete[] two;
	delete three;
	delete[] four;
}

FUNCTION int run()
{
	volatile unsigned long too_much = 1UL << 62;

	try {
		KEEP(operator new(too_much));
		return 1;
	} catch (const std::bad_alloc &) {
		leak_new();
		new_and_delete();
	}
	return 0;
}

int main()
{
	return run();
}
