#include "runtime/device/slot.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

enum { LONGEST_WAIT_MS = 5000 };

bool wf_slots_are_logged;

static atomic_int calls_under_way;
static atomic_bool are_shut;
static pthread_t exiting_thread;

int wf_slot_enter(const char *name) {
    if (wf_slots_are_logged)
        wf_log(WF_LOG_CALLS, "target: %s", name);
    calls_under_way++;
    if (!are_shut || pthread_equal(pthread_self(), exiting_thread))
        return 0;
    calls_under_way--;
    for (;;)
        pause();
}

void wf_slot_leave(const int *entered) {
    (void)entered;
    calls_under_way--;
}

/* A child of fork has none of the threads whose calls were under way. */
static void forget_calls(void) {
    calls_under_way = 0;
}

__attribute__((constructor)) static void watch_forks(void) {
    pthread_atfork(NULL, NULL, forget_calls);
}

void wf_slots_shut(void) {
    exiting_thread = pthread_self();
    are_shut = true;
    for (int waited = 0; calls_under_way > 0 && waited < LONGEST_WAIT_MS; waited++)
        usleep(1000);
}

void wf_slot_failed(const char *name, weft_status status) {
    if (weft_error_status() != status)
        weft_fail(status, "the target's %s failed (%s), and gave no reason", name,
                  weft_status_name(status));
    wf_log(WF_LOG_CALLS, "target: %s failed: %s", name, weft_error());
}
