// Of 100 calls of store::fetch, each fourth throws. Prints how many were caught.
#include <cstdio>
#include <stdexcept>

namespace store
{
__attribute__((noinline)) int fetch(int key)
{
	if (key % 4 == 0)
		throw std::out_of_range("no such key");
	asm volatile("");
	return key;
}
} // namespace store

int main()
{
	int caught = 0;

	for (int key = 0; key < 100; key++) {
		try {
			store::fetch(key);
		} catch (const std::out_of_range &) {
			caught++;
		}
	}
	std::printf("caught %d\n", caught);
}
