/* MUMPS for complex matrices. */
#define WF_COMPLEX
#include "precond/direct/mumps/mumps.c" /* NOLINT(bugprone-suspicious-include) */
