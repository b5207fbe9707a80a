/* The conditions of x86's jumps. It includes nothing, so that BPF programs can use it. */
#pragma once

/* `code` is the low four bits of the opcode, of which the last negates. */
static inline int x86__condition_holds(unsigned int code, unsigned long flags)
{
	unsigned int carry = flags & 1, parity = flags >> 2 & 1, zero = flags >> 6 & 1,
		     sign = flags >> 7 & 1, overflow = flags >> 11 & 1, less = sign ^ overflow;
	unsigned int holding = overflow | carry << 1 | zero << 2 | (carry | zero) << 3 | sign << 4 |
			       parity << 5 | less << 6 | (less | zero) << 7;

	return (holding >> (code >> 1 & 7) ^ code) & 1;
}
