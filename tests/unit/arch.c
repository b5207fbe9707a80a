/* PLT stubs and calls of each architecture, from their bytes, on any host. */
#include "unit.h"

#include "arch/arch.h"

enum {
	STUB_ADDRESS = 0x401020,
	GOT_ADDRESS = 0x404000,
	NO_STUB = 0
};

static u64 slot_of(const struct arch *arch, const void *bytes, size_t size)
{
	struct plt_code code = {
		.bytes = bytes, .size = size, .address = STUB_ADDRESS, .got_address = GOT_ADDRESS
	};
	u64 slot = 0;

	return arch->decode_plt_stub(&code, &slot) ? slot : NO_STUB;
}

#define X86_SLOT(arch, bytes) slot_of(arch, bytes, sizeof(bytes) - 1)
#define ARM64_SLOT(...) slot_of(&arch_arm64, (u32[]){ __VA_ARGS__ }, sizeof((u32[]){ __VA_ARGS__ }))

static void x86_stubs_lead_to_their_slots(void **state)
{
	assert_int_equal(X86_SLOT(&arch_x86_64, "\xff\x25\x00\x10\0\0"), STUB_ADDRESS + 6 + 0x1000);
	assert_int_equal(X86_SLOT(&arch_x86_64, "\xff\x25\x00\x10"), NO_STUB);
	assert_int_equal(X86_SLOT(&arch_i386, "\xff\x25\x0c\x40\x40\0"), 0x40400c);
	assert_int_equal(X86_SLOT(&arch_i386, "\xf3\x0f\x1e\xfb\xff\xa3\xf8\xff\xff\xff"),
			 GOT_ADDRESS - 8);
	assert_int_equal(X86_SLOT(&arch_i386, "\xff\xa3\x0c"), NO_STUB);
	assert_int_equal(X86_SLOT(&arch_i386, "\x68\0\0\0\0\x90"), NO_STUB);
}

static void arm64_stubs_lead_to_their_slots(void **state)
{
	const u32 bti = 0xd503245f, nop = 0xd503201f, load_at_24 = 0xf9400e11;
	const u32 five_pages_on = 0xb0000030, one_page_back = 0xf0fffff0;

	assert_int_equal(ARM64_SLOT(five_pages_on, load_at_24), 0x406018);
	assert_int_equal(ARM64_SLOT(bti, one_page_back, load_at_24), 0x400018);
	assert_int_equal(ARM64_SLOT(five_pages_on, nop), NO_STUB);
	assert_int_equal(ARM64_SLOT(five_pages_on), NO_STUB);
}

static bool is_arm64_call(u32 instruction, s64 *distance)
{
	u8 bytes[LONGEST_CALL] = { 0 };

	memcpy(bytes + LONGEST_CALL - sizeof(instruction), &instruction, sizeof(instruction));
	return arch_arm64.ends_with_call(bytes, distance);
}

static void arm64_calls_are_told_from_jumps(void **state)
{
	const u32 call_8_back = 0x97fffffe, call_x1 = 0xd63f0020, jump_8_back = 0x17fffffe;
	s64 distance;

	assert_true(is_arm64_call(call_8_back, &distance));
	assert_int_equal(distance, -12);
	assert_true(is_arm64_call(call_x1, &distance));
	assert_int_equal(distance, 0);
	assert_false(is_arm64_call(jump_8_back, &distance));
}

RUN_TESTS(TEST(x86_stubs_lead_to_their_slots), TEST(arm64_stubs_lead_to_their_slots),
	  TEST(arm64_calls_are_told_from_jumps))
