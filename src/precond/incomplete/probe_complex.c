/* probe.c for complex matrices. */
#define WF_COMPLEX
#include "precond/incomplete/probe.c" /* NOLINT(bugprone-suspicious-include) */
