// Preloaded, this puts the wall clock back an hour once the file in STEP_CLOCK_WHEN exists.
#define _GNU_SOURCE
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int clock_gettime(clockid_t clock, struct timespec* now) {
  const int result = (int)syscall(SYS_clock_gettime, clock, now);
  const char* trigger = clock == CLOCK_REALTIME ? getenv("STEP_CLOCK_WHEN") : NULL;
  if (trigger != NULL && access(trigger, F_OK) == 0) now->tv_sec -= 3600;
  return result;
}
