// Hangs in the way that its argument names.
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <unistd.h>

volatile unsigned long sink;
#define WORK(name) void name(void) { for (int i = 0; i < 500; i++) sink += i; }
WORK(parse) WORK(check) WORK(store)
void retry(void) { for (;;) { parse(); check(); store(); } }

void *rest(void *unused) { for (;;) pause(); }
void descend(int depth) { if (depth) descend(depth - 1); else rest(0); sink++; }
void on_signal(int number) { rest(0); }
void interrupted(void) { signal(SIGUSR1, on_signal); raise(SIGUSR1); sink++; }
void await_event(void) {
  struct epoll_event event;
  epoll_wait(epoll_create1(0), &event, 1, -1);
  perror("woken");
}
void hoard(void) { for (;;) { memset(malloc(1 << 20), 1, 1 << 20); usleep(20000); } }
int exists(void) { return !access("/missing", F_OK); }
void await_file(void) { while (!exists()) for (int i = 0; i < 10; i++) sink++; }

int main(int count, char **args) {
  pthread_t thread;
  pthread_attr_t small;
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, 1 << 17);
#define IS(way) !strcmp(args[1], way)
  if (IS("loop")) retry();
  if (IS("poll")) await_file();
  if (IS("deep")) descend(300);
  if (IS("handler")) interrupted();
  if (IS("epoll")) await_event();
  if (IS("growing")) hoard();
  if (IS("large")) memset(malloc(30 << 20), 1, 30 << 20);
  if (IS("private")) prctl(PR_SET_DUMPABLE, 0);
  if (IS("stopped")) raise(SIGSTOP);
  if (IS("deleted")) unlink(args[0]);
  if (IS("uninterruptible") && vfork() == 0) rest(0);
  if (IS("headless")) { pthread_create(&thread, &small, rest, 0); pthread_exit(0); }
  for (int i = 0; IS("crowd") && i < 10000; i++)
    if (pthread_create(&thread, &small, rest, 0)) return 77;
  if (IS("crowd")) puts("all started"), fflush(stdout);
  rest(0);
}
