/*
 * Linked into sanitized builds. prof forks its tracer while other threads allocate, which glibc
 * allows. Before LLVM 18, ASan's allocator could stay locked in such a child.
 */
#include <pthread.h>

void lock_allocator(void) __asm__("_ZN6__asan18asan_mz_force_lockEv");
void unlock_allocator(void) __asm__("_ZN6__asan20asan_mz_force_unlockEv");

__attribute__((constructor)) static void guard_forks(void)
{
#if __clang_major__ < 18
	pthread_atfork(lock_allocator, unlock_allocator, unlock_allocator);
#endif
}
