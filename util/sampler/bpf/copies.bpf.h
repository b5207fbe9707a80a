/*
 * Copies what the arguments of a system call refer to: memory of the program's, and what its
 * descriptors are open to. It is a part of syscalls.bpf.c.
 *
 * The global functions are verified once, however often they are called.
 */
#pragma once

#include <bpf/bpf_endian.h>
#include <linux/magic.h>

enum {
	LONGEST_NAME = 256,
	MOST_COMPONENTS = 128,
	MOST_STRINGS = 64,
	/* The kernel's own numbers. */
	AF_INET = 2,
	AF_INET6 = 10,
};

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct super_block {
	unsigned long s_magic;
};

struct inode {
	struct super_block *i_sb;
	unsigned long i_ino;
};

struct dentry_operations {
	void *d_dname;
};

struct qstr {
	const unsigned char *name;
};

struct hlist_bl_node {
	void *pprev;
};

struct dentry {
	struct hlist_bl_node d_hash;
	struct dentry *d_parent;
	struct qstr d_name;
	const struct dentry_operations *d_op;
};

struct vfsmount {
	struct dentry *mnt_root;
};

struct mount {
	struct mount *mnt_parent;
	struct dentry *mnt_mountpoint;
	struct vfsmount mnt;
};

struct path {
	struct vfsmount *mnt;
	struct dentry *dentry;
};

struct file {
	struct path f_path;
	struct inode *f_inode;
	void *private_data;
};

struct fdtable {
	unsigned int max_fds;
	struct file **fd;
};

struct files_struct {
	struct fdtable *fdt;
};

struct fs_struct {
	struct path root;
};

struct in6_addr {
	u8 bytes[16];
};

struct sock_common {
	u32 skc_daddr, skc_rcv_saddr;
	u16 skc_dport, skc_num;
	unsigned short skc_family;
	struct in6_addr skc_v6_daddr, skc_v6_rcv_saddr;
};

struct sock {
	u16 sk_protocol;
};

struct socket {
	struct sock *sk;
};
#pragma clang attribute pop

/* A copy that is being made. Its size so far is in the thread, where the verifier ignores it. */
struct copying {
	struct copying_thread *own;
	u32 start;
	bool is_cut;
};

/* NULL unless so many more bytes fit. */
static __always_inline void *room_for(struct copying_thread *own, u32 size)
{
	u64 used = own->thread.record.copies_size;

	asm volatile("" : "+r"(used));

	void *room = used <= COPIES_CAPACITY - size ? own->copies + used : NULL;

	/* Or the compiler would test the size again in its place, which Linux 6.1 cannot follow. */
	asm volatile("" : "+r"(room));
	return room;
}

static __always_inline struct copying begin_copy(struct copying_thread *own)
{
	struct copying copying = { .own = own, .start = own->thread.record.copies_size };

	own->thread.record.copies_size += sizeof(struct syscall_copy);
	return copying;
}

/* Drops it unless it `is_good`, and returns that. */
static __always_inline bool end_copy(const struct copying *copying, u32 slot, enum copy_kind kind,
				     bool is_good)
{
	struct syscall_record *record = &copying->own->thread.record;
	u16 end = record->copies_size;

	record->copies_size = copying->start;

	struct syscall_copy *header = room_for(copying->own, sizeof(*header));

	if (!header || !is_good)
		return false;
	*header = (struct syscall_copy){ .slot = slot,
					 .kind = kind,
					 .is_cut = copying->is_cut,
					 .size = end - copying->start - sizeof(*header) };
	record->copies_size = end;
	return true;
}

/* The program's memory. */

static __always_inline bool add_bytes(struct copying *copying, u64 address, u64 size)
{
	void *room = room_for(copying->own, LONGEST_COPY);

	copying->is_cut = size > LONGEST_COPY;
	asm volatile("" : "+r"(size));
	if (size > LONGEST_COPY)
		size = LONGEST_COPY;
	copying->own->thread.record.copies_size += size;
	return room && bpf_probe_read_user(room, size, (const void *)address) == 0;
}

static __always_inline bool add_string(struct copying *copying, u64 address)
{
	void *room = room_for(copying->own, LONGEST_COPY);
	long size = room ? bpf_probe_read_user_str(room, LONGEST_COPY, (const void *)address) : 0;

	if (size < 0)
		return false;
	copying->is_cut = !size || size == LONGEST_COPY;
	copying->own->thread.record.copies_size += size;
	return true;
}

struct string_list {
	struct copying copying;
	u64 address;
	bool has_ended, has_failed;
};

static long add_listed_string(u32 index, struct string_list *list)
{
	const struct syscall_record *record = &list->copying.own->thread.record;
	u32 word_size = record->abi == ABI_I386 ? sizeof(u32) : sizeof(u64);
	u32 before = record->copies_size;
	u64 string = 0;

	if (bpf_probe_read_user(&string, word_size,
				(const void *)list->address + index * word_size) ||
	    (string && !add_string(&list->copying, string))) {
		list->has_failed = true;
		return true;
	}
	list->has_ended = !string;
	return !string || record->copies_size > COPIES_CAPACITY - LONGEST_COPY ||
	       record->copies_size - before == LONGEST_COPY;
}

/* Returns false if the memory is not there, as a page that the program has not touched is not. */
__noinline int copy_memory(struct copying_thread *own, u32 slot, u32 order)
{
	u64 index = slot;

	asm volatile("" : "+r"(index));
	if (!own || index >= NR_SYSCALL_ARGUMENTS)
		return true;

	const struct syscall_record *record = &own->thread.record;
	const u64 *argument = &record->arguments[index];
	u64 size = order == COPY_16_BYTES ? 16 : order == COPY_AS_RESULT_SAYS ? record->result : 8;

	if (!*argument)
		return true;

	struct string_list list = { .copying = begin_copy(own), .address = *argument };
	bool is_good;

	if (order == COPY_STRINGS) {
		bpf_loop(MOST_STRINGS, add_listed_string, &list, 0);
		list.copying.is_cut = !list.has_ended;
		is_good = !list.has_failed;
	} else if (order == COPY_STRING) {
		is_good = add_string(&list.copying, *argument);
	} else {
		is_good = add_bytes(&list.copying, *argument,
				    order == COPY_AS_NEXT_SAYS ? (u32)argument[1] : size);
	}
	return end_copy(&list.copying, slot, COPIED_MEMORY, is_good);
}

/* Descriptors. */

static __always_inline bool add_name(struct copying_thread *own, struct dentry *dentry)
{
	void *room = room_for(own, LONGEST_NAME);
	long size = room ? bpf_probe_read_kernel_str(room, LONGEST_NAME,
						     BPF_CORE_READ(dentry, d_name.name))
			 : 0;

	if (size > 0)
		own->thread.record.copies_size += size;
	return size > 0;
}

struct path_walk {
	struct copying copying;
	struct dentry *dentry, *root;
	struct vfsmount *mount, *root_mount;
};

/* The names come innermost first, each with its NUL. prof puts them in order. */
static long step_up(u32 index, struct path_walk *walk)
{
	struct dentry *dentry = walk->dentry, *parent = BPF_CORE_READ(dentry, d_parent);
	struct vfsmount *visible = walk->mount;
	u64 offset = bpf_core_field_offset(struct mount, mnt);
	struct mount *mount = (void *)visible - offset, *outer;

	walk->copying.is_cut = false;
	if (dentry == walk->root && visible == walk->root_mount)
		return true;
	if (dentry == BPF_CORE_READ(visible, mnt_root)) {
		outer = BPF_CORE_READ(mount, mnt_parent);
		walk->dentry = BPF_CORE_READ(mount, mnt_mountpoint);
		walk->mount = (void *)outer + offset;
		walk->copying.is_cut = outer != mount;
		return outer == mount;
	}
	walk->dentry = parent;
	walk->copying.is_cut = true;
	return dentry == parent || !add_name(walk->copying.own, dentry) ||
	       walk->copying.own->thread.record.copies_size - walk->copying.start > LONGEST_COPY;
}

static __always_inline bool add_connection(struct copying_thread *own, struct file *file)
{
	struct socket *socket = BPF_CORE_READ(file, private_data);
	struct sock *sock = BPF_CORE_READ(socket, sk);
	struct sock_common *common = (struct sock_common *)sock;
	struct connection *connection = room_for(own, sizeof(*connection));
	u16 family = BPF_CORE_READ(common, skc_family), port = BPF_CORE_READ(common, skc_num);

	if (!connection || !port || (family != AF_INET && family != AF_INET6))
		return false;
	*connection = (struct connection){
		.family = family,
		.protocol = BPF_CORE_READ(sock, sk_protocol),
		.local_port = port,
		.remote_port = bpf_ntohs(BPF_CORE_READ(common, skc_dport)),
	};
	if (family == AF_INET) {
		bpf_core_read(connection->local, sizeof(u32), &common->skc_rcv_saddr);
		bpf_core_read(connection->remote, sizeof(u32), &common->skc_daddr);
	} else if (bpf_core_field_exists(common->skc_v6_daddr)) {
		bpf_core_read(connection->local, sizeof(connection->local),
			      &common->skc_v6_rcv_saddr);
		bpf_core_read(connection->remote, sizeof(connection->remote),
			      &common->skc_v6_daddr);
	}
	own->thread.record.copies_size += sizeof(*connection);
	return true;
}

static __always_inline bool copy_pseudo_file(struct copying *copying, u32 slot, struct file *file)
{
	struct inode *inode = BPF_CORE_READ(file, f_inode);
	u32 filesystem = BPF_CORE_READ(inode, i_sb, s_magic);

	if (filesystem == SOCKFS_MAGIC && add_connection(copying->own, file))
		return end_copy(copying, slot, COPIED_CONNECTION, true);

	struct pseudo_file *pseudo = room_for(copying->own, sizeof(*pseudo));

	if (pseudo)
		*pseudo = (struct pseudo_file){ .inode = BPF_CORE_READ(inode, i_ino),
						.filesystem = filesystem };
	copying->own->thread.record.copies_size += sizeof(*pseudo);
	return end_copy(copying, slot, COPIED_PSEUDO_FILE,
			add_name(copying->own, BPF_CORE_READ(file, f_path.dentry)));
}

__noinline int copy_descriptor(struct copying_thread *own, u32 slot, u32 fd, u64 task_address)
{
	struct task_struct *task = (struct task_struct *)task_address;
	struct fdtable *table = BPF_CORE_READ(task, files, fdt);
	struct file *file = NULL;

	if (fd < BPF_CORE_READ(table, max_fds))
		bpf_probe_read_kernel(&file, sizeof(file), BPF_CORE_READ(table, fd) + fd);
	if (!own || !file)
		return false;

	struct fs_struct *fs = BPF_CORE_READ(task, fs);
	struct dentry *dentry = BPF_CORE_READ(file, f_path.dentry);
	const struct dentry_operations *operations = BPF_CORE_READ(dentry, d_op);
	bool has_parent = dentry != BPF_CORE_READ(dentry, d_parent);
	struct vfsmount *mount = BPF_CORE_READ(file, f_path.mnt);
	struct path_walk walk = { .copying = begin_copy(own),
				  .dentry = dentry,
				  .mount = mount,
				  .root = BPF_CORE_READ(fs, root.dentry),
				  .root_mount = BPF_CORE_READ(fs, root.mnt) };

	if (!has_parent && operations && BPF_CORE_READ(operations, d_dname) &&
	    dentry != BPF_CORE_READ(mount, mnt_root))
		return copy_pseudo_file(&walk.copying, slot, file);
	bpf_loop(MOST_COMPONENTS, step_up, &walk, 0);
	return end_copy(&walk.copying, slot,
			has_parent && !BPF_CORE_READ(dentry, d_hash.pprev) ? COPIED_UNLINKED_PATH
									   : COPIED_PATH,
			true);
}
