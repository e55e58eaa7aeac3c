#include "precond/direct/mumps/confine.h"

#include <malloc.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* The linker's --wrap chooses these names, and CMakeLists.txt reads them from here. */
/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"
void *__real_malloc(size_t bytes);
void __real_free(void *memory);
void *__real_mmap(void *address, size_t bytes, int protection, int flags, int file, off_t offset);

enum { UNCHECKED_BYTES = 16 << 20, NOTED_BLOCKS = 32 };

static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;

static struct {
    jmp_buf way_out;
    wf_allowance allowance;
    int64_t growth, limit; /* of the heap, since the call began */
    bool is_running, is_limit_known, lacks_memory;
    void *blocks[NOTED_BLOCKS]; /* the first that the call has allocated, until they are freed */
    int block_count;
    uint64_t random;
} call;

static void take_turn(void) {
    pthread_mutex_lock(&turn);
}

static void end_turn(void) {
    pthread_mutex_unlock(&turn);
}

__attribute__((constructor)) static void watch_forks(void) {
    pthread_atfork(take_turn, end_turn, end_turn);
}

wf_verdict wf_run_confined(void (*body)(void *), void *argument, wf_allowance allowance) {
    take_turn();
    memset(&call, 0, sizeof call);
    call.allowance = allowance;
    call.is_running = true;
    if (setjmp(call.way_out) == 0) {
        body(argument);
        call.is_running = false;
    }
    wf_verdict cut_short = call.lacks_memory ? WF_NEEDS_MEMORY : WF_LIBRARY_FAILED;
    wf_verdict verdict = call.is_running ? cut_short : WF_DONE;
    call.is_running = false;
    end_turn();
    return verdict;
}

/* ---- Ending the program ---- */

static _Noreturn void abandon(void) {
    longjmp(call.way_out, 1);
}

#define ENDS_THE_CALL(name) _Noreturn void __wrap_##name(void) __attribute__((alias("abandon")))
ENDS_THE_CALL(__assert_fail);
ENDS_THE_CALL(abort);
ENDS_THE_CALL(exit);
ENDS_THE_CALL(mumps_abort_);
ENDS_THE_CALL(_gfortran_os_error_at);
ENDS_THE_CALL(_gfortran_runtime_error);
ENDS_THE_CALL(_gfortran_runtime_error_at);
ENDS_THE_CALL(_gfortran_stop_string);

/* ---- Printing. MUMPS writes some messages whatever its settings, and needs no file. ---- */

static int ignore(void) {
    return 0;
}

#define DOES_NOTHING(name) int __wrap_##name(void) __attribute__((alias("ignore")))
DOES_NOTHING(printf);
DOES_NOTHING(__printf_chk);
DOES_NOTHING(fprintf);
DOES_NOTHING(__fprintf_chk);
DOES_NOTHING(fwrite);
DOES_NOTHING(putchar);
DOES_NOTHING(puts);
DOES_NOTHING(SCOTCH_errorPrint);
DOES_NOTHING(SCOTCH_errorPrintW);
DOES_NOTHING(_gfortran_st_close);
DOES_NOTHING(_gfortran_st_inquire);
DOES_NOTHING(_gfortran_st_open);
DOES_NOTHING(_gfortran_st_read);
DOES_NOTHING(_gfortran_st_read_done);
DOES_NOTHING(_gfortran_st_write);
DOES_NOTHING(_gfortran_st_write_done);
DOES_NOTHING(_gfortran_transfer_array);
DOES_NOTHING(_gfortran_transfer_array_write);
DOES_NOTHING(_gfortran_transfer_character);
DOES_NOTHING(_gfortran_transfer_character_write);
DOES_NOTHING(_gfortran_transfer_complex);
DOES_NOTHING(_gfortran_transfer_complex_write);
DOES_NOTHING(_gfortran_transfer_integer);
DOES_NOTHING(_gfortran_transfer_integer_write);
DOES_NOTHING(_gfortran_transfer_logical);
DOES_NOTHING(_gfortran_transfer_logical_write);
DOES_NOTHING(_gfortran_transfer_real);
DOES_NOTHING(_gfortran_transfer_real_write);

/* After each phase, MUMPS spends 30 microseconds on the size that a saved copy would have. */
DOES_NOTHING(__dmumps_save_restore_MOD_dmumps_compute_memory_save);
DOES_NOTHING(__zmumps_save_restore_MOD_zmumps_compute_memory_save);

/* ---- The program's environment and random numbers are not theirs ---- */

DOES_NOTHING(setenv);
DOES_NOTHING(unsetenv);

/* OpenBLAS goes by the processor's model, and gives one that is newer than itself SSE3. */
static const char *blas_kernels(void) {
#ifdef __x86_64__
    __builtin_cpu_init();
    if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq"))
        return "SkylakeX";
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return "Haswell";
#endif
    return NULL;
}

/* One thread each, since their results depend on the count. */
const char *__wrap_getenv(const char *name) {
    if (strcmp(name, "OPENBLAS_CORETYPE") == 0)
        return blas_kernels();
    bool counts_threads =
        strcmp(name, "SCOTCH_PTHREAD_NUMBER") == 0 || strcmp(name, "OPENBLAS_NUM_THREADS") == 0;
    return counts_threads ? "1" : NULL;
}

int __wrap_rand(void) {
    call.random = call.random * 6364136223846793005U + 1442695040888963407U;
    return (int)(call.random >> 33);
}

/* ---- Memory. Linux grants more than it has, and kills the program when that is touched. ---- */

static bool may_grow(size_t bytes) {
    if (!call.allowance.available || (double)call.growth + (double)bytes <= UNCHECKED_BYTES)
        return true;
    if (!call.is_limit_known) {
        call.limit = call.allowance.available();
        call.growth = call.growth > 0 ? call.growth : 0; /* what was freed is in the limit */
        call.is_limit_known = true;
    }
    return (double)call.growth + (double)bytes <= (double)call.limit;
}

void *__wrap_malloc(size_t bytes) {
    void *memory = may_grow(bytes) ? __real_malloc(bytes) : NULL;
    call.lacks_memory |= !memory;
    if (!memory && call.is_running && !call.allowance.takes_refusal)
        abandon();
    call.growth += memory ? (int64_t)malloc_usable_size(memory) : 0;
    if (call.block_count < NOTED_BLOCKS)
        call.blocks[call.block_count++] = memory;
    return memory;
}

void __wrap_free(void *memory) {
    call.growth -= (int64_t)malloc_usable_size(memory);
    for (int k = 0; k < call.block_count; k++)
        if (call.blocks[k] == memory)
            call.blocks[k] = NULL;
    __real_free(memory);
}

void wf_free_leftovers(void) {
    for (int k = 0; k < call.block_count; k++)
        __wrap_free(call.blocks[k]);
}

static size_t refused_mapping; /* its bytes */

/* OpenBLAS would try again for ever. */
void *__wrap_mmap(void *address, size_t bytes, int protection, int flags, int file, off_t offset) {
    void *memory = __real_mmap(address, bytes, protection, flags, file, offset);
    if (memory != MAP_FAILED)
        return memory;
    call.lacks_memory = true;
    refused_mapping = bytes;
    abandon();
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

void *blas_memory_alloc(int position);
void blas_memory_free(void *buffer);

/* OpenBLAS loses one of its few slots with each refusal, so after one it is asked only when it
 * would succeed. */
static void map_blas_buffer(void *unused) {
    (void)unused;
    if (refused_mapping > 0) {
        int flags = MAP_PRIVATE | MAP_ANONYMOUS;
        munmap(__wrap_mmap(NULL, refused_mapping, PROT_READ | PROT_WRITE, flags, -1, 0),
               refused_mapping);
        refused_mapping = 0;
    }
    blas_memory_free(blas_memory_alloc(0));
}

wf_verdict wf_prepare_blas(void) {
    return wf_run_confined(map_blas_buffer, NULL, (wf_allowance){0});
}
