// Things that tracing could change. The argument picks one.
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>
int *volatile nowhere;
void fault(void) { *nowhere = 1; }
void give_up(void) { abort(); }
void leave(int s) { _exit(9); }
void *worker(void *a) { fault(); return a; }
int leaf(int n) { volatile char pad[300]; return pad[0] = n; }
int descend(int n) { return leaf(n) + descend(n + 1); }
void await_state(int pid, const char *states) {
  char path[40], state = '?';
  sprintf(path, "/proc/%d/stat", pid);
  for (FILE *f; !strchr(states, state) && (f = fopen(path, "r")); fclose(f), usleep(1000)) fscanf(f, "%*d %*s %c", &state);
}
int is_traced(int pid) {
  char text[4096] = "";
  sprintf(text, "/proc/%d/status", pid);
  FILE *f = fopen(text, "r");
  fread(text, 1, sizeof text - 1, f);
  fclose(f);
  return !strstr(text, "TracerPid:\t0\n");
}
int await_second_child(void) { // The end of the first sends a CHLD, which is ignored.
  int parent = getpid(), ends[2], poller = epoll_create1(0);
  struct epoll_event event = {EPOLLIN};
  pipe(ends), epoll_ctl(poller, EPOLL_CTL_ADD, ends[0], &event);
  int first = fork();
  if (!first) await_state(parent, "S"), _exit(0);
  if (!fork()) await_state(first, "Z"), usleep(50000), await_state(parent, "SZ"), write(ends[1], "", 1), _exit(0);
  return epoll_wait(poller, &event, 1, -1) != 1;
}
int main(int argc, char **argv) {
  pthread_t t;
  const char *mode = argv[1];
  if (!strcmp(mode, "who")) printf("%d %d %s %s %s\n", geteuid(), getegid(), argv[0], argv[2], getenv("GREETING"));
  if (!strcmp(mode, "handled")) signal(SIGSEGV, leave), fault();
  if (!strcmp(mode, "secret")) prctl(PR_SET_DUMPABLE, 0), fault();
  if (!strcmp(mode, "overflow")) descend(0);
  if (!strcmp(mode, "leak")) malloc(77);
  if (!strcmp(mode, "fault")) fault();
  if (!strcmp(mode, "abort")) give_up();
  if (!strcmp(mode, "resume")) { // waits to be traced again after a stop
    if (!fork()) for (int parent = getppid();; usleep(1000)) if (!is_traced(parent)) kill(parent, SIGCONT), _exit(0);
    raise(SIGSTOP);
    while (!is_traced(getpid())) usleep(1000);
    pthread_create(&t, 0, worker, 0), pthread_join(t, 0);
  }
  if (!strcmp(mode, "epoll")) return await_second_child();
  if (!strcmp(mode, "death")) { // a death test, and then perhaps a plain failure
    if (!fork()) give_up();
    wait(0);
    if (argc > 2) return fprintf(stderr, "error: cannot open ledger.db\n"), 1;
  }
  return 0;
}
