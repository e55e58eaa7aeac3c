#include "cc.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/log.h"
#include "base/status.h"
#include "base/text.h"
#include "file.h"

#define USUAL_PATH "/usr/bin:/bin"

enum { MOST_WORDS = 160 };

static const char *setting_or(const char *name, const char *otherwise) {
    const char *setting = secure_getenv(name);
    return setting && *setting ? setting : otherwise;
}

static bool is_program(const char *path, struct stat *about) {
    return stat(path, about) == 0 && S_ISREG(about->st_mode) && access(path, X_OK) == 0;
}

static weft_status find_compiler(char path[PATH_MAX], struct stat *about) {
    const char *name = setting_or("WEFT_CC", "cc");
    const char *folders = strchr(name, '/') ? NULL : setting_or("PATH", USUAL_PATH);
    snprintf(path, PATH_MAX, "%s", name);
    if (!folders && is_program(path, about))
        return WEFT_OK;
    while (folders && *folders) {
        int length = (int)strcspn(folders, ":");
        snprintf(path, PATH_MAX, "%.*s/%s", length, folders, name);
        if (length && is_program(path, about))
            return WEFT_OK;
        folders += length + (folders[length] == ':');
    }
    return weft_fail(
        WEFT_UNSUPPORTED,
        "no C compiler: '%s' was not found; install gcc or clang, or name one in WEFT_CC", name);
}

weft_status wf_cc_identity(char *text, size_t capacity) {
    char path[PATH_MAX];
    char resolved[PATH_MAX];
    struct stat about = {0};
    WF_TRY(find_compiler(path, &about));
    snprintf(text, capacity, "%lld %lld %s", (long long)about.st_size, (long long)about.st_mtime,
             realpath(path, resolved) ? resolved : path);
    return WEFT_OK;
}

/* Gives an errno value. The child starts with the signals of a fresh process, and in a group of
 * its own, so that a Ctrl-C which the program handles does not fail a kernel. */
static int spawn(char *const *words, int input, int log, pid_t *child) {
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t signals;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, log, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, log, STDERR_FILENO);
    posix_spawnattr_init(&attributes);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigaddset(&signals, SIGCHLD);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                              POSIX_SPAWN_SETPGROUP);
    /* The environment can make a compiler run any program, and a set-user-ID one's is a stranger's.
     */
    char *const plain[] = {"PATH=" USUAL_PATH, NULL};
    int error = posix_spawn(child, words[0], &actions, &attributes, words,
                            getauxval(AT_SECURE) ? plain : environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

static weft_status fail_with_log(const char *compiler, int log) {
    size_t bytes = 0;
    char *text = wf_file_contents(log, &bytes);
    if (!text)
        return weft_error_status();
    while (bytes && text[bytes - 1] == '\n')
        text[--bytes] = '\0';
    weft_fail(WEFT_COMPILE_ERROR, "%s failed%s%s", compiler, bytes ? ":\n" : " and gave no reason",
              text);
    free(text);
    return WEFT_COMPILE_ERROR;
}

static weft_status run_to_end(char *const *words, int input, int log, const char *output) {
    pid_t child = 0;
    int error = spawn(words, input, log, &child);
    if (error)
        return weft_fail(WEFT_UNSUPPORTED, "cannot start the C compiler %s: %s", words[0],
                         strerror(error));
    /* A program that ignores SIGCHLD, or reaps all children, leaves only the output to judge by. */
    int outcome = 0;
    while (waitpid(child, &outcome, 0) < 0 && errno == EINTR)
        continue;
    if (WIFSIGNALED(outcome))
        return weft_fail(WEFT_COMPILE_ERROR, "%s was ended by a signal: %s", words[0],
                         strsignal(WTERMSIG(outcome)));
    return outcome == 0 && access(output, R_OK) == 0 ? WEFT_OK : fail_with_log(words[0], log);
}

static weft_status run(char *const *words, const char *source, const char *output) {
    int input = wf_memory_file(source, strlen(source));
    if (input < 0)
        return weft_error_status();
    int log = wf_memory_file("", 0);
    weft_status status = log < 0 ? weft_error_status() : run_to_end(words, input, log, output);
    if (log >= 0)
        close(log);
    close(input);
    return status;
}

static weft_status build_file(const char *language, const char *options, const char *source,
                              char *output) {
    char compiler[PATH_MAX];
    struct stat about;
    WF_TRY(find_compiler(compiler, &about));
    wf_text line = {0};
    /* No start files: a kernel has no constructors. -z defs finds a missing function now. */
    wf_text_printf(
        &line,
        "-pipe -shared -fPIC -nostdinc -nostdlib -x %s - %s -Wl,-z,defs,--as-needed -lm -lgcc -lc",
        language, options);
    weft_status status = wf_text_status(&line);
    if (status == WEFT_OK) {
        wf_log(WF_LOG_DETAIL, "%s %s", compiler, line.data);
        char *words[MOST_WORDS + 1] = {compiler, "-o", output};
        char *rest = line.data;
        for (int i = 3; i < MOST_WORDS && words[i - 1]; i++)
            words[i] = strtok_r(rest, " ", &rest);
        status = run(words, source, output);
    }
    wf_text_free(&line);
    return status;
}

static weft_status read_binary(const char *path, void **binary, size_t *bytes) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return weft_fail(WEFT_IO_ERROR, "cannot open %s: %s", path, strerror(errno));
    *binary = wf_file_contents(file, bytes);
    close(file);
    return *binary ? WEFT_OK : weft_error_status();
}

weft_status wf_cc_build(const char *language, const char *options, const char *source,
                        void **binary, size_t *bytes) {
    const char *temporary = setting_or("TMPDIR", "/tmp");
    char folder[PATH_MAX];
    char output[PATH_MAX + 16];
    snprintf(folder, sizeof folder, "%s/weft-XXXXXX", temporary);
    if (!mkdtemp(folder))
        return weft_fail(WEFT_IO_ERROR,
                         "cannot make a folder for the compiler in %s (set TMPDIR): %s", temporary,
                         strerror(errno));
    snprintf(output, sizeof output, "%s/kernel.so", folder);
    weft_status status = build_file(language, options, source, output);
    if (status == WEFT_OK)
        status = read_binary(output, binary, bytes);
    unlink(output);
    rmdir(folder);
    return status;
}
