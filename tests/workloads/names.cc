// Spends its time in a C++ template, through an inlined method, in a lambda.
#include <ctime>

namespace shapes
{
template <typename T> struct grid {
	__attribute__((noinline)) void sweep(T rounds)
	{
		for (T i = 0; i < rounds; i++)
			__asm__ volatile("" : "+r"(i));
	}

	__attribute__((always_inline)) void step()
	{
		sweep(1000000);
		__asm__ volatile("");
	}
};
} // namespace shapes

int main()
{
	auto run = []() __attribute__((noinline))
	{
		shapes::grid<long>().step();
	};

	while (std::clock() < CLOCKS_PER_SEC / 4)
		run();
}
