#include "util/task/target.h"

#include "util/base/file.h"
#include "util/base/map.h"
#include "util/task/proc.h"
#include "util/task/topology.h"

#include <mntent.h>
#include <pwd.h>
#include <sys/stat.h>

static struct error *choose_cpus(struct target *target)
{
	const int_vector *asked = &target->options->cpus;

	cpus__read_online(&target->cpus);
	vector__for_each(cpu, asked)
		if (!number__in_list(&target->cpus, *cpu))
			return error__remedy(error__new("there is no CPU %d online", *cpu),
					     "The highest one is %d.",
					     *vector__last(&target->cpus));
	if (asked->count) {
		target->cpus.count = 0;
		vector__append(&target->cpus, asked->data, asked->count);
	}
	return NULL;
}

/* A cgroup is named from the root of the hierarchy that has perf's controller. */
static struct error *open_cgroup(struct target *target, const char *name)
{
	FILE *mounts = setmntent(PROC_PATH "/mounts", "re");
	AUTO_FREE char *path = NULL;

	for (const struct mntent *mount; mounts && (mount = getmntent(mounts));) {
		bool is_own =
			text__equal(mount->mnt_type, "cgroup") && hasmntopt(mount, "perf_event");

		if (is_own || (!path && text__equal(mount->mnt_type, "cgroup2"))) {
			free(path);
			path = text__after(name, mount->mnt_dir)
				       ? xstrdup(name)
				       : format_new("%s/%s", mount->mnt_dir, name);
		}
	}
	if (mounts)
		endmntent(mounts);
	if (!path)
		return error__new("no cgroup filesystem with perf events is mounted");
	target->cgroup = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	return target->cgroup < 0 ? error__system(errno, "cannot open the cgroup %s", path) : NULL;
}

static struct error *add_user(struct target *target, int proc, const char *user)
{
	char *end;
	uid_t uid = (uid_t)strtoul(user, &end, 10);
	const struct passwd *entry = *end ? getpwnam(user) : NULL;
	AUTO_VECTOR int_vector all = { 0 };

	if (end == user || *end) {
		if (!entry)
			return error__new("there is no user '%s'", user);
		uid = entry->pw_uid;
	}
	proc__list_ids(proc, &all);
	vector__for_each(pid, &all) {
		AUTO_FREE char *path = format_new("%d", *pid);
		struct stat status;

		if (*pid != getpid() && fstatat(proc, path, &status, 0) == 0 &&
		    status.st_uid == uid)
			vector__push(&target->pids, *pid);
	}
	return target->pids.count ? NULL : error__new("user %s has no processes", user);
}

static struct error *add_named(struct target *target, int proc, const int_vector *ids,
			       bool are_threads)
{
	vector__for_each(id, ids) {
		struct task_status status;

		if (!proc__read_status(proc, *id, &status))
			return error__new("there is no %s %d", are_threads ? "thread" : "process",
					  *id);
		vector__push(&target->pids, status.tgid);
		if (are_threads)
			vector__push(&target->threads, { .pid = status.tgid, .tid = *id });
	}
	return NULL;
}

/* Appends the processes that descend from the listed ones, except for prof and its own. */
void pids__add_descendants(int_vector *pids)
{
	AUTO_FD proc = proc__open();
	AUTO_VECTOR int_vector all = { 0 };
	AUTO_MAP MAP(s32, int_vector) children = { 0 };

	proc__list_ids(proc, &all);
	number__sort_list(pids);
	vector__for_each(pid, &all) {
		struct task_status status;

		if (*pid == getpid() || number__in_list(pids, *pid) ||
		    !proc__read_status(proc, *pid, &status) || status.state == 'Z')
			continue;

		int_vector *siblings = map__at(&children, status.ppid);

		vector__push(siblings, *pid);
	}
	for (size_t i = 0; i < pids->count; i++) {
		const int_vector *found = map__find(&children, pids->data[i]);

		if (found)
			vector__append(pids, found->data, found->count);
	}
	vector__for_each(entry, &children)
		vector__free(&entry->value);
}

void target__list_missed_children(const struct target *target, int_vector *pids)
{
	if (!target->options->pids.count || target->options->children_too ||
	    target->options->no_inherit || target->options->sees_all_cpus)
		return;
	vector__append(pids, target->pids.data, target->pids.count);
	pids__add_descendants(pids);
	vector__splice(pids, 0, target->pids.count, 0);
	number__sort_list(pids);
}

void target__find_new_threads(struct target *target)
{
	AUTO_FD proc = proc__open();
	AUTO_VECTOR int_vector known = { 0 }, tids = { 0 };

	if (target->options->tids.count || target->is_command)
		return;
	vector__for_each(thread, &target->threads)
		vector__push(&known, thread->tid);
	number__sort_list(&known);
	vector__for_each(pid, &target->pids) {
		AUTO_FD tasks = proc__open_tasks(proc, *pid);

		tids.count = 0;
		proc__list_ids(tasks, &tids);
		vector__for_each(tid, &tids)
			if (!number__in_list(&known, *tid))
				vector__push(&target->threads, { .pid = *pid, .tid = *tid });
	}
}

void target__list_all_threads(struct target *target)
{
	AUTO_FD proc = proc__open();

	proc__list_ids(proc, &target->pids);
	number__sort_list(&target->pids);
	target->is_cpu_wide = false;
	target__find_new_threads(target);
}

struct error *target__init(struct target *target, const struct target_options *options)
{
	int nr_task_kinds = !!options->pids.count + !!options->tids.count + !!options->user;
	AUTO_FD proc = nr_task_kinds ? proc__open() : -1;

	*target = (struct target){ .options = options, .cgroup = -1 };
	if (nr_task_kinds + (options->system_wide || options->cgroup) > 1)
		return error__usage(
			"-a or -G, -p, -t and -u each name another target: give only one");
	if (options->children_too && !options->pids.count)
		return error__usage("--children-too needs -p");
	target->is_cpu_wide = !nr_task_kinds && (options->system_wide || options->cgroup ||
						 options->cpus.count || !options->command);
	target->is_cpu_wide |= options->sees_all_cpus;
	target->is_command = !nr_task_kinds && !target->is_cpu_wide;
	TRY(choose_cpus(target));
	if (options->cgroup)
		TRY(open_cgroup(target, options->cgroup));
	if (options->user)
		TRY(add_user(target, proc, options->user));
	TRY(add_named(target, proc, &options->pids, false));
	TRY(add_named(target, proc, &options->tids, true));
	if (options->children_too)
		pids__add_descendants(&target->pids);
	number__sort_list(&target->pids);
	if (nr_task_kinds && !target->is_cpu_wide)
		target__find_new_threads(target);
	return NULL;
}

void target__set_command(struct target *target, s32 pid)
{
	if (!target->is_command)
		return;
	target->pids.count = target->threads.count = 0;
	vector__push(&target->pids, pid);
	vector__push(&target->threads, { .pid = pid, .tid = pid });
}

static bool is_alive(int proc, s32 id, bool is_thread)
{
	struct task_status status;
	AUTO_VECTOR int_vector tids = { 0 };

	if (!proc__read_status(proc, id, &status))
		return false;
	if (status.state != 'Z' || is_thread)
		return status.state != 'Z';

	AUTO_FD tasks = proc__open_tasks(proc, id);

	proc__list_ids(tasks, &tids);
	return tids.count > 1;
}

bool target__has_ended(struct target *target)
{
	const int_vector *tids = &target->options->tids, *ids = tids->count ? tids : &target->pids;

	if (target->is_command || !ids->count)
		return false;

	AUTO_FD proc = proc__open();

	while (proc >= 0 && target->nr_ended < ids->count &&
	       !is_alive(proc, ids->data[target->nr_ended], tids->count))
		target->nr_ended++;
	return target->nr_ended == ids->count;
}

void target__exit(struct target *target)
{
	if (!target->options)
		return;
	vector__free(&target->cpus);
	vector__free(&target->pids);
	vector__free(&target->threads);
	fd__close(&target->cgroup);
}

void target_options__exit(struct target_options *options)
{
	vector__free(&options->pids);
	vector__free(&options->tids);
	vector__free(&options->cpus);
}

bool target__is_given(const struct target_options *options)
{
	return options->command || options->pids.count || options->tids.count || options->user ||
	       options->system_wide || options->cpus.count || options->cgroup;
}
