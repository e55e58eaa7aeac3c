/* What happens round each call of a function in a target's table. */
#ifndef WEFT_RUNTIME_DEVICE_SLOT_H
#define WEFT_RUNTIME_DEVICE_SLOT_H

#include <weft/base.h>

#include "base/log.h"

/* Set before the first target is known, so that a call costs no look at the environment. */
extern bool wf_slots_are_logged;

/* The rest of the enclosing block is a call into a target, or into a library on its driver. */
#define WF_IN_SLOT(name)                                                                           \
    __attribute__((cleanup(wf_slot_leave), unused)) const int wf_in_slot = wf_slot_enter(name)
int wf_slot_enter(const char *name);
void wf_slot_leave(const int *entered);

/* For a process that exits while other threads may still use weft. Drivers and compilers take
 * themselves apart at exit, and a thread inside one would crash. So this waits a few seconds at
 * most for the calls under way, and another thread that begins one sleeps for good. */
void wf_slots_shut(void);

/* Gives the failure a message if the target did not. */
void wf_slot_failed(const char *name, weft_status status);

static inline weft_status wf_slot_ended(const char *name, weft_status status) {
    if (status != WEFT_OK)
        wf_slot_failed(name, status);
    return status;
}

static inline weft_status wf_slot_absent(const char *name) {
    weft_fail(WEFT_UNSUPPORTED, "the target has no %s", name);
    return WEFT_UNSUPPORTED;
}

#endif
