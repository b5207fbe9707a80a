/*
 * relay [REQUESTS]: a client asks a back end through a relay, each a process, over TCP on the
 * loopback. The back end computes and sleeps for each request, while a bystander computes all the
 * time. The client prints its id, its elapsed time and the back end's CPU time for the answers.
 */
#include "work.h"

#include <netinet/in.h>
#include <signal.h>
#include <sys/prctl.h>

static void connect_pair(int ends[2])
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	socklen_t size = sizeof(address);
	int listener = socket(AF_INET, SOCK_STREAM, 0);

	ends[0] = socket(AF_INET, SOCK_STREAM, 0);
	if (bind(listener, &address, size) || listen(listener, 1) ||
	    getsockname(listener, &address, &size) || connect(ends[0], &address, size))
		err(2, "cannot connect");
	ends[1] = accept(listener, NULL, NULL);
	close(listener);
}

static void pass_on(int to, double message)
{
	if (write(to, &message, sizeof(message)) != sizeof(message))
		err(2, "cannot send");
}

static double receive(int from)
{
	double message;

	if (recv(from, &message, sizeof(message), MSG_WAITALL) != sizeof(message))
		err(2, "cannot receive");
	return message;
}

FUNCTION double compute_answer(void)
{
	double began = seconds_on(CLOCK_THREAD_CPUTIME_ID);

	for_cpu_seconds(0.006) spin(50000);
	return seconds_on(CLOCK_THREAD_CPUTIME_ID) - began;
}

FUNCTION void read_disk(void)
{
	usleep(2000);
	STAY("disk");
}

FUNCTION void stand_by(void)
{
	for (;;)
		spin(50000);
}

/* The child ends with its parent. */
static bool start_child(const char *name, pid_t *pid)
{
	*pid = fork();
	if (*pid == 0) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		prctl(PR_SET_NAME, name);
	}
	return *pid == 0;
}

int main(int argc, char **argv)
{
	double began = seconds_on(CLOCK_MONOTONIC), computed = 0;
	int nr_requests = (int)argument(argc, argv, 1, 30), front[2], back[2];
	pid_t children[3];

	connect_pair(front);
	connect_pair(back);
	if (start_child("bystander", &children[0]))
		stand_by();
	if (start_child("middle", &children[1])) {
		for (;;) {
			pass_on(back[0], receive(front[1]));
			pass_on(front[1], receive(back[0]));
		}
	}
	if (start_child("back-end", &children[2])) {
		for (;;) {
			receive(back[1]);
			read_disk();
			pass_on(back[1], compute_answer());
		}
	}
	for (int i = 0; i < nr_requests; i++) {
		pass_on(front[0], 0);
		computed += receive(front[0]);
	}
	printf("%d %f %f\n", getpid(), seconds_on(CLOCK_MONOTONIC) - began, computed);
	for (int i = 0; i < 3; i++)
		kill(children[i], SIGKILL);
	return 0;
}
