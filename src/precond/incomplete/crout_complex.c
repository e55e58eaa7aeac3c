/* crout.c for complex matrices. */
#define WF_COMPLEX
#include "precond/incomplete/crout.c" /* NOLINT(bugprone-suspicious-include) */
