#include "util/syscall/constants.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <linux/sched.h>
#include <netinet/in.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>

#define X86 (BIT(ABI_X86_64) | BIT(ABI_I386))
#define ARM64 BIT(ABI_ARM64)

/* clang-format off */
#define FLAG(flag) { .name = #flag, .value = (flag), .mask = (flag) }
#define FIELD(choice, bits) { .name = #choice, .value = (choice), .mask = (bits) }
#define ONE_OF(choice) { .name = #choice, .value = (choice), .mask = UINT64_MAX }
/* The headers have only this machine's values, so those that differ are spelled out. */
#define OWN_VALUE(choice, number) { .name = #choice, .value = (number), .mask = UINT64_MAX }
#define ABI_FLAG(flag, bits, where) { .name = #flag, .value = (bits), .mask = (bits), .abis = (where) }
#define OWN_FLAG(flag, on_x86, on_arm64)						\
	{ .name = #flag, .value = (on_x86), .mask = (on_x86), .abis = X86 },		\
	{ .name = #flag, .value = (on_arm64), .mask = (on_arm64), .abis = ARM64 }

const struct constant open_flags[] = {
	FIELD(O_RDONLY, O_ACCMODE), FIELD(O_WRONLY, O_ACCMODE), FIELD(O_RDWR, O_ACCMODE),
	FLAG(O_CREAT), FLAG(O_EXCL), FLAG(O_NOCTTY), FLAG(O_TRUNC), FLAG(O_APPEND),
	FLAG(O_NONBLOCK), FLAG(O_SYNC), FLAG(O_DSYNC), FLAG(O_ASYNC),
	OWN_FLAG(O_TMPFILE, 020200000, 020040000), OWN_FLAG(O_DIRECT, 040000, 0200000),
	OWN_FLAG(O_LARGEFILE, 0100000, 0400000), OWN_FLAG(O_DIRECTORY, 0200000, 040000),
	OWN_FLAG(O_NOFOLLOW, 0400000, 0100000), FLAG(O_NOATIME), FLAG(O_CLOEXEC), FLAG(O_PATH),
	{ 0 },
};

const struct constant descriptor_flags[] = {
	FLAG(O_NONBLOCK), FLAG(O_CLOEXEC), { 0 },
};

const struct constant access_modes[] = {
	ONE_OF(F_OK), FLAG(R_OK), FLAG(W_OK), FLAG(X_OK), { 0 },
};

const struct constant access_flags[] = {
	FLAG(AT_SYMLINK_NOFOLLOW), FLAG(AT_EACCESS), FLAG(AT_EMPTY_PATH), { 0 },
};

const struct constant at_flags[] = {
	FLAG(AT_SYMLINK_NOFOLLOW), FLAG(AT_REMOVEDIR), FLAG(AT_SYMLINK_FOLLOW),
	FLAG(AT_NO_AUTOMOUNT), FLAG(AT_EMPTY_PATH), FLAG(AT_STATX_FORCE_SYNC),
	FLAG(AT_STATX_DONT_SYNC), { 0 },
};

const struct constant rename_flags[] = {
	FLAG(RENAME_NOREPLACE), FLAG(RENAME_EXCHANGE), FLAG(RENAME_WHITEOUT), { 0 },
};

const struct constant seek_origins[] = {
	ONE_OF(SEEK_SET), ONE_OF(SEEK_CUR), ONE_OF(SEEK_END), ONE_OF(SEEK_DATA), ONE_OF(SEEK_HOLE),
	{ 0 },
};

const struct constant fcntl_commands[] = {
	ONE_OF(F_DUPFD), ONE_OF(F_GETFD), ONE_OF(F_SETFD), ONE_OF(F_GETFL), ONE_OF(F_SETFL),
	ONE_OF(F_GETLK), ONE_OF(F_SETLK), ONE_OF(F_SETLKW), ONE_OF(F_SETOWN), ONE_OF(F_GETOWN),
	ONE_OF(F_SETSIG), ONE_OF(F_GETSIG), ONE_OF(F_SETOWN_EX), ONE_OF(F_GETOWN_EX),
	ONE_OF(F_OFD_GETLK), ONE_OF(F_OFD_SETLK), ONE_OF(F_OFD_SETLKW), ONE_OF(F_SETLEASE),
	ONE_OF(F_GETLEASE), ONE_OF(F_NOTIFY), ONE_OF(F_DUPFD_CLOEXEC), ONE_OF(F_SETPIPE_SZ),
	ONE_OF(F_GETPIPE_SZ), ONE_OF(F_ADD_SEALS), ONE_OF(F_GET_SEALS), OWN_VALUE(F_GETLK64, 12),
	OWN_VALUE(F_SETLK64, 13), OWN_VALUE(F_SETLKW64, 14), { 0 },
};

const struct constant flock_operations[] = {
	FLAG(LOCK_SH), FLAG(LOCK_EX), FLAG(LOCK_UN), FLAG(LOCK_NB), { 0 },
};

const struct constant ioctl_requests[] = {
	ONE_OF(TCGETS), ONE_OF(TCSETS), ONE_OF(TCSETSW), ONE_OF(TCSETSF), ONE_OF(TCFLSH),
	ONE_OF(TIOCSCTTY), ONE_OF(TIOCGPGRP), ONE_OF(TIOCSPGRP), ONE_OF(TIOCOUTQ),
	ONE_OF(TIOCGWINSZ), ONE_OF(TIOCSWINSZ), ONE_OF(TIOCNOTTY), ONE_OF(TIOCGPTN),
	ONE_OF(TIOCSPTLCK), ONE_OF(FIONREAD), ONE_OF(FIONBIO), ONE_OF(FIONCLEX), ONE_OF(FIOCLEX),
	ONE_OF(FIOASYNC), ONE_OF(SIOCGIFNAME), ONE_OF(SIOCGIFCONF), ONE_OF(SIOCGIFFLAGS),
	ONE_OF(SIOCGIFADDR), ONE_OF(SIOCGIFMTU), ONE_OF(SIOCGIFHWADDR), ONE_OF(SIOCGIFINDEX), { 0 },
};

const struct constant file_advice[] = {
	ONE_OF(POSIX_FADV_NORMAL), ONE_OF(POSIX_FADV_RANDOM), ONE_OF(POSIX_FADV_SEQUENTIAL),
	ONE_OF(POSIX_FADV_WILLNEED), ONE_OF(POSIX_FADV_DONTNEED), ONE_OF(POSIX_FADV_NOREUSE), { 0 },
};

const struct constant mount_flags[] = {
	FLAG(MS_RDONLY), FLAG(MS_NOSUID), FLAG(MS_NODEV), FLAG(MS_NOEXEC), FLAG(MS_SYNCHRONOUS),
	FLAG(MS_REMOUNT), FLAG(MS_NOATIME), FLAG(MS_NODIRATIME), FLAG(MS_BIND), FLAG(MS_MOVE),
	FLAG(MS_REC), FLAG(MS_SILENT), FLAG(MS_UNBINDABLE), FLAG(MS_PRIVATE), FLAG(MS_SLAVE),
	FLAG(MS_SHARED), FLAG(MS_RELATIME), { 0 },
};

const struct constant protections[] = {
	ONE_OF(PROT_NONE), FLAG(PROT_READ), FLAG(PROT_WRITE), FLAG(PROT_EXEC), FLAG(PROT_GROWSDOWN),
	FLAG(PROT_GROWSUP), ABI_FLAG(PROT_BTI, 0x10, ARM64), ABI_FLAG(PROT_MTE, 0x20, ARM64), { 0 },
};

const struct constant map_flags[] = {
	FIELD(MAP_SHARED, MAP_TYPE), FIELD(MAP_PRIVATE, MAP_TYPE),
	FIELD(MAP_SHARED_VALIDATE, MAP_TYPE), FLAG(MAP_FIXED), FLAG(MAP_ANONYMOUS),
	ABI_FLAG(MAP_32BIT, 0x40, X86), FLAG(MAP_GROWSDOWN), FLAG(MAP_DENYWRITE),
	FLAG(MAP_EXECUTABLE), FLAG(MAP_LOCKED), FLAG(MAP_NORESERVE), FLAG(MAP_POPULATE),
	FLAG(MAP_NONBLOCK), FLAG(MAP_STACK), FLAG(MAP_HUGETLB), FLAG(MAP_SYNC),
	FLAG(MAP_FIXED_NOREPLACE), { 0 },
};

const struct constant remap_flags[] = {
	FLAG(MREMAP_MAYMOVE), FLAG(MREMAP_FIXED), FLAG(MREMAP_DONTUNMAP), { 0 },
};

const struct constant sync_flags[] = {
	FLAG(MS_ASYNC), FLAG(MS_INVALIDATE), FLAG(MS_SYNC), { 0 },
};

const struct constant memory_advice[] = {
	ONE_OF(MADV_NORMAL), ONE_OF(MADV_RANDOM), ONE_OF(MADV_SEQUENTIAL), ONE_OF(MADV_WILLNEED),
	ONE_OF(MADV_DONTNEED), ONE_OF(MADV_FREE), ONE_OF(MADV_REMOVE), ONE_OF(MADV_DONTFORK),
	ONE_OF(MADV_DOFORK), ONE_OF(MADV_MERGEABLE), ONE_OF(MADV_UNMERGEABLE),
	ONE_OF(MADV_HUGEPAGE), ONE_OF(MADV_NOHUGEPAGE), ONE_OF(MADV_DONTDUMP), ONE_OF(MADV_DODUMP),
	ONE_OF(MADV_WIPEONFORK), ONE_OF(MADV_KEEPONFORK), ONE_OF(MADV_COLD), ONE_OF(MADV_PAGEOUT),
	ONE_OF(MADV_POPULATE_READ), ONE_OF(MADV_POPULATE_WRITE), { 0 },
};

const struct constant clone_flags[] = {
	FLAG(CLONE_VM), FLAG(CLONE_FS), FLAG(CLONE_FILES), FLAG(CLONE_SIGHAND), FLAG(CLONE_PIDFD),
	FLAG(CLONE_PTRACE), FLAG(CLONE_VFORK), FLAG(CLONE_PARENT), FLAG(CLONE_THREAD),
	FLAG(CLONE_NEWNS), FLAG(CLONE_SYSVSEM), FLAG(CLONE_SETTLS), FLAG(CLONE_PARENT_SETTID),
	FLAG(CLONE_CHILD_CLEARTID), FLAG(CLONE_UNTRACED), FLAG(CLONE_CHILD_SETTID),
	FLAG(CLONE_NEWCGROUP), FLAG(CLONE_NEWUTS), FLAG(CLONE_NEWIPC), FLAG(CLONE_NEWUSER),
	FLAG(CLONE_NEWPID), FLAG(CLONE_NEWNET), FLAG(CLONE_IO), FLAG(CLONE_CLEAR_SIGHAND),
	FLAG(CLONE_INTO_CGROUP), FIELD(SIGCHLD, CSIGNAL), { 0 },
};

const struct constant wait_options[] = {
	FLAG(WNOHANG), FLAG(WUNTRACED), FLAG(WEXITED), FLAG(WCONTINUED), FLAG(WNOWAIT),
	FLAG(__WNOTHREAD), FLAG(__WALL), FLAG(__WCLONE), { 0 },
};

const struct constant futex_operations[] = {
	FIELD(FUTEX_WAIT, (u32)FUTEX_CMD_MASK), FIELD(FUTEX_WAKE, (u32)FUTEX_CMD_MASK),
	FIELD(FUTEX_REQUEUE, (u32)FUTEX_CMD_MASK), FIELD(FUTEX_CMP_REQUEUE, (u32)FUTEX_CMD_MASK),
	FIELD(FUTEX_WAKE_OP, (u32)FUTEX_CMD_MASK), FIELD(FUTEX_LOCK_PI, (u32)FUTEX_CMD_MASK),
	FIELD(FUTEX_UNLOCK_PI, (u32)FUTEX_CMD_MASK), FIELD(FUTEX_TRYLOCK_PI, (u32)FUTEX_CMD_MASK),
	FIELD(FUTEX_WAIT_BITSET, (u32)FUTEX_CMD_MASK),
	FIELD(FUTEX_WAKE_BITSET, (u32)FUTEX_CMD_MASK),
	FIELD(FUTEX_WAIT_REQUEUE_PI, (u32)FUTEX_CMD_MASK),
	FIELD(FUTEX_CMP_REQUEUE_PI, (u32)FUTEX_CMD_MASK),
	FIELD(FUTEX_LOCK_PI2, (u32)FUTEX_CMD_MASK), FLAG(FUTEX_PRIVATE_FLAG),
	FLAG(FUTEX_CLOCK_REALTIME), { 0 },
};

const struct constant prctl_options[] = {
	ONE_OF(PR_SET_PDEATHSIG), ONE_OF(PR_GET_PDEATHSIG), ONE_OF(PR_GET_DUMPABLE),
	ONE_OF(PR_SET_DUMPABLE), ONE_OF(PR_GET_KEEPCAPS), ONE_OF(PR_SET_KEEPCAPS),
	ONE_OF(PR_SET_NAME), ONE_OF(PR_GET_NAME), ONE_OF(PR_GET_SECCOMP), ONE_OF(PR_SET_SECCOMP),
	ONE_OF(PR_CAPBSET_READ), ONE_OF(PR_CAPBSET_DROP), ONE_OF(PR_GET_SECUREBITS),
	ONE_OF(PR_SET_SECUREBITS), ONE_OF(PR_SET_TIMERSLACK), ONE_OF(PR_GET_TIMERSLACK),
	ONE_OF(PR_SET_MM), ONE_OF(PR_SET_PTRACER), ONE_OF(PR_SET_CHILD_SUBREAPER),
	ONE_OF(PR_SET_NO_NEW_PRIVS), ONE_OF(PR_GET_NO_NEW_PRIVS), ONE_OF(PR_SET_THP_DISABLE),
	ONE_OF(PR_CAP_AMBIENT), ONE_OF(PR_SET_VMA), { 0 },
};

const struct constant arch_prctl_options[] = {
	OWN_VALUE(ARCH_SET_GS, 0x1001), OWN_VALUE(ARCH_SET_FS, 0x1002),
	OWN_VALUE(ARCH_GET_FS, 0x1003), OWN_VALUE(ARCH_GET_GS, 0x1004), { 0 },
};

const struct constant resources[] = {
	ONE_OF(RLIMIT_CPU), ONE_OF(RLIMIT_FSIZE), ONE_OF(RLIMIT_DATA), ONE_OF(RLIMIT_STACK),
	ONE_OF(RLIMIT_CORE), ONE_OF(RLIMIT_RSS), ONE_OF(RLIMIT_NPROC), ONE_OF(RLIMIT_NOFILE),
	ONE_OF(RLIMIT_MEMLOCK), ONE_OF(RLIMIT_AS), ONE_OF(RLIMIT_LOCKS), ONE_OF(RLIMIT_SIGPENDING),
	ONE_OF(RLIMIT_MSGQUEUE), ONE_OF(RLIMIT_NICE), ONE_OF(RLIMIT_RTPRIO), ONE_OF(RLIMIT_RTTIME),
	{ 0 },
};

const struct constant mask_changes[] = {
	ONE_OF(SIG_BLOCK), ONE_OF(SIG_UNBLOCK), ONE_OF(SIG_SETMASK), { 0 },
};

const struct constant clocks[] = {
	ONE_OF(CLOCK_REALTIME), ONE_OF(CLOCK_MONOTONIC), ONE_OF(CLOCK_PROCESS_CPUTIME_ID),
	ONE_OF(CLOCK_THREAD_CPUTIME_ID), ONE_OF(CLOCK_MONOTONIC_RAW), ONE_OF(CLOCK_REALTIME_COARSE),
	ONE_OF(CLOCK_MONOTONIC_COARSE), ONE_OF(CLOCK_BOOTTIME), ONE_OF(CLOCK_TAI), { 0 },
};

const struct constant timer_flags[] = {
	FLAG(TIMER_ABSTIME), { 0 },
};

const struct constant random_flags[] = {
	FLAG(GRND_NONBLOCK), FLAG(GRND_RANDOM), FLAG(GRND_INSECURE), { 0 },
};

const struct constant epoll_operations[] = {
	ONE_OF(EPOLL_CTL_ADD), ONE_OF(EPOLL_CTL_DEL), ONE_OF(EPOLL_CTL_MOD), { 0 },
};

const struct constant address_families[] = {
	ONE_OF(AF_UNSPEC), ONE_OF(AF_UNIX), ONE_OF(AF_INET), ONE_OF(AF_INET6), ONE_OF(AF_NETLINK),
	ONE_OF(AF_PACKET), ONE_OF(AF_BLUETOOTH), ONE_OF(AF_CAN), ONE_OF(AF_ALG), ONE_OF(AF_VSOCK),
	ONE_OF(AF_XDP), { 0 },
};

const struct constant socket_types[] = {
	FIELD(SOCK_STREAM, 0xf), FIELD(SOCK_DGRAM, 0xf), FIELD(SOCK_RAW, 0xf),
	FIELD(SOCK_SEQPACKET, 0xf), FLAG(SOCK_NONBLOCK), FLAG(SOCK_CLOEXEC), { 0 },
};

const struct constant socket_levels[] = {
	ONE_OF(SOL_SOCKET), ONE_OF(IPPROTO_IP), ONE_OF(IPPROTO_TCP), ONE_OF(IPPROTO_UDP),
	ONE_OF(IPPROTO_IPV6), ONE_OF(SOL_PACKET), ONE_OF(SOL_NETLINK), ONE_OF(SOL_TLS), { 0 },
};

const struct constant shutdown_directions[] = {
	ONE_OF(SHUT_RD), ONE_OF(SHUT_WR), ONE_OF(SHUT_RDWR), { 0 },
};

const struct constant message_flags[] = {
	FLAG(MSG_OOB), FLAG(MSG_PEEK), FLAG(MSG_DONTROUTE), FLAG(MSG_TRUNC), FLAG(MSG_DONTWAIT),
	FLAG(MSG_EOR), FLAG(MSG_WAITALL), FLAG(MSG_CONFIRM), FLAG(MSG_ERRQUEUE), FLAG(MSG_NOSIGNAL),
	FLAG(MSG_MORE), FLAG(MSG_WAITFORONE), FLAG(MSG_ZEROCOPY), FLAG(MSG_FASTOPEN),
	FLAG(MSG_CMSG_CLOEXEC), { 0 },
};
/* clang-format on */

void constants__append(const struct constant *list, enum syscall_abi abi, u64 value,
		       struct strbuf *out)
{
	u64 named = 0;

	for (const struct constant *constant = list; constant->name; constant++) {
		if ((value & constant->mask) != constant->value || (named & constant->mask) ||
		    (constant->abis && !(constant->abis & BIT(abi))))
			continue;
		if (named)
			strbuf__putc(out, '|');
		strbuf__puts(out, constant->name);
		named |= constant->mask;
	}
	if (value & ~named) {
		strbuf__puts(out, named ? "|0x" : "0x");
		strbuf__hex(out, value & ~named, 0);
	} else if (!named) {
		strbuf__putc(out, '0');
	}
}

/* Programs never see these: the kernel restarts the call, or makes them EINTR. */
static const struct kernel_errno {
	u32 errnum;
	const char *name, *description;
} kernel_errnos[] = {
	{ 512, "ERESTARTSYS", "Interrupted by a signal, and may be restarted" },
	{ 513, "ERESTARTNOINTR", "Interrupted by a signal, and will be restarted" },
	{ 514, "ERESTARTNOHAND", "Interrupted by a signal, and restarted if it has no handler" },
	{ 516, "ERESTART_RESTARTBLOCK", "Interrupted by a signal, and may go on" },
	{ 524, "ENOTSUPP", "Not supported" }, /* which does leak out */
};

static const struct kernel_errno *find_kernel_errno(u32 errnum)
{
	array__for_each(known, kernel_errnos)
		if (known->errnum == errnum)
			return known;
	return NULL;
}

void errno__append_name(u32 errnum, struct strbuf *out)
{
	const struct kernel_errno *own = find_kernel_errno(errnum);
	const char *name = own ? own->name : strerrorname_np((int)errnum);

	if (name)
		strbuf__puts(out, name);
	else
		strbuf__printf(out, "E%u", errnum);
}

const char *errno__description(u32 errnum)
{
	const struct kernel_errno *own = find_kernel_errno(errnum);

	return own ? own->description : strerrordesc_np((int)errnum);
}

void signal__append_name(int number, struct strbuf *out)
{
	const char *name = number == SIGIO ? "IO" : sigabbrev_np(number);

	if (name) {
		strbuf__puts(out, "SIG");
		strbuf__puts(out, name);
	} else {
		strbuf__decimal(out, number, 0, ' ');
	}
}
