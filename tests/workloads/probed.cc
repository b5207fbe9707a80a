// Names that are more than one word, and calls that an exception ends.
#include <cstdio>
#include <stdexcept>
#include <string>

#define FUNCTION __attribute__((noinline))

static volatile long sink;

namespace shop
{
template <typename Item, int size> struct Cart {
	FUNCTION void add(Item item)
	{
		sink = sink + item + size;
	}
	FUNCTION bool operator<(const Cart &)
	{
		return sink;
	}
};

FUNCTION void price(int cents)
{
	sink = cents;
}

FUNCTION void price(const char *text, unsigned long count)
{
	sink = *text + count;
}

FUNCTION std::string label(const std::string &text)
{
	return text + "!";
}

FUNCTION int check(int n)
{
	if (n % 5 == 0)
		throw std::runtime_error("fifth");
	return n;
}

FUNCTION int attempt(int n)
{
	try {
		return check(n) + 1;
	} catch (const std::exception &) {
		return 0;
	}
}
} // namespace shop

int main()
{
	shop::Cart<int, 3> small;
	shop::Cart<long, 9> large;
	int nr_caught = 0;

	for (int i = 0; i < 20; i++) {
		small.add(i);
		large.add(i);
		large.add(-i);
		shop::price(i);
		if (i < 7)
			shop::price("free", i);
		sink = (small < small) + shop::label(std::to_string(i)).size();
		nr_caught += !shop::attempt(i);
	}
	printf("caught %d\n", nr_caught);
}
