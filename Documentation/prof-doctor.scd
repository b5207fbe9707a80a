prof-doctor(1)

# NAME

prof-doctor - tell what this machine lets you profile

# SYNOPSIS

*prof doctor*

# DESCRIPTION

Tries each thing that prof may need: perf events on your own programs, ptrace
for when those are blocked, the kernel and its names, the whole system, hardware
counters and tracepoints. For each that fails it gives the cause and the
smallest change that unlocks it. It changes nothing itself.

# SEE ALSO

*prof-record*(1)
