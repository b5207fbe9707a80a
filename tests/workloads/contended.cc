// As contended.c, with C++'s mutex and then its shared_mutex, while a thread awaits a condition.
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <shared_mutex>
#include <thread>

namespace store
{
std::mutex table_lock, end_lock;
std::shared_mutex index_lock;
std::condition_variable end_of_work;
bool has_ended;
} // namespace store

using namespace store;

static inline __attribute__((always_inline)) void compute(int milliseconds)
{
	auto end = std::chrono::steady_clock::now() + std::chrono::milliseconds(milliseconds);

	while (std::chrono::steady_clock::now() < end)
		for (int i = 0; i < 50000; i++)
			__asm__ volatile("" : "+r"(i));
}

__attribute__((noinline)) void rebuild_table()
{
	compute(10);
}

__attribute__((noinline)) void rebuild_index()
{
	compute(4);
}

__attribute__((noinline)) void use_table()
{
	compute(1);
}

template <typename Mutex> static void take_turns(Mutex &mutex, void (*rebuild)())
{
	auto work = [&] {
		for (int turn = 0; turn < 8; turn++) {
			{
				std::lock_guard<Mutex> guard(mutex);
				rebuild();
			}
			use_table();
		}
	};
	std::thread first(work), second(work);

	work();
	first.join();
	second.join();
}

int main()
{
	std::thread idler([] {
		std::unique_lock<std::mutex> guard(end_lock);
		end_of_work.wait(guard, [] { return has_ended; });
	});

	take_turns(table_lock, rebuild_table);
	take_turns(index_lock, rebuild_index);
	{
		std::lock_guard<std::mutex> guard(end_lock);
		has_ended = true;
	}
	end_of_work.notify_all();
	idler.join();
}
