/* The weft command. See docs/cli.md. */
#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "check/check.h"
#include "escape.h"
#include "problem.h"
#include "progress.h"
#include "ranks.h"
#include "spelling.h"

enum { DONE = 0, FAILED = 1, WRONG_CALL = 2, NOT_CONVERGED = 3 };

/* The first error in writing standard output so far, or 0. A later flush would not tell it again.
 */
static int flush_stdout(void) {
    static int error;
    if ((fflush(stdout) != 0 || ferror(stdout)) && !error)
        error = errno ? errno : EIO;
    return error;
}

/* Prints the thread's last failure, and returns `exit_status`. */
static int complain(int exit_status) {
    progress_end();
    flush_stdout();
    if (!ranks_is_first())
        return exit_status;
    fputs("weft: ", stderr);
    if (weft_error_status() == WEFT_COMPILE_ERROR)
        put_lines(stderr, weft_error(), 0);
    else
        put_plain(stderr, weft_error());
    fputc('\n', stderr);
    return exit_status;
}

static weft_status run_problem(problem *p) {
    command which = p->options->command;
    if (which == ALGEBRA)
        return run_algebra(p);
    TRY(open_problem(p));
    if (which == LSTSQ)
        return run_lstsq(p);
    if (which == EIG)
        return run_eig(p);
    return which == SPMV ? run_spmv(p) : which == SOLVE ? run_solve(p) : run_info(p);
}

static int run_on_matrix(const options *chosen) {
    bool result_takes_stdout =
        weft_file_is_standard_output(chosen->output) || weft_file_is_standard_output(chosen->plot);
    problem p = {.options = chosen, .ranks = 1, .report = result_takes_stdout ? stderr : stdout};
    weft_status status = run_problem(&p);
    status = ranks_agree(&p, status);
    if (iterates(chosen) && status != WEFT_OK)
        respell_failure(status);
    int exit_status = DONE;
    if (status == WEFT_NOT_CONVERGED || status == WEFT_BREAKDOWN)
        exit_status = complain(NOT_CONVERGED);
    else if (status != WEFT_OK)
        exit_status = complain(p.wrong_call ? WRONG_CALL : FAILED);
    close_problem(&p);
    return exit_status;
}

static bool takes_all_ranks(const options *chosen) {
    return !chosen->help && !chosen->version && (chosen->command == SPMV || iterates(chosen));
}

static int run(int argc, char **argv) {
    options chosen;
    bool understood = parse_options(argc, argv, &chosen) == WEFT_OK;
    bool together = understood && takes_all_ranks(&chosen);
    if (!ranks_all(together) && !ranks_all(!together)) {
        weft_fail(WEFT_INVALID, "the ranks have different command lines");
        return complain(WRONG_CALL);
    }
    if (!together && !ranks_is_first())
        return DONE;
    if (argc < 2) {
        print_usage(stderr, NO_COMMAND);
        return WRONG_CALL;
    }
    if (!understood) {
        complain(WRONG_CALL);
        fprintf(stderr, "See: weft %s%s--help\n", command_name(chosen.command),
                chosen.command == NO_COMMAND ? "" : " ");
        return WRONG_CALL;
    }
    if (chosen.help)
        print_usage(stdout, chosen.command);
    else if (chosen.version)
        printf("weft %s\n", weft_version());
    else if (chosen.command == DEVICES)
        run_devices(&chosen);
    else if (chosen.command == COMPILE || chosen.command == CHECK)
        return (chosen.command == CHECK ? run_check(&chosen) : run_compile(&chosen)) == WEFT_OK
                   ? DONE
                   : complain(weft_error_status() == WEFT_INVALID ? WRONG_CALL : FAILED);
    else
        return run_on_matrix(&chosen);
    return DONE;
}

/* Else the next file to be opened would take a closed stream's place. Using one still fails. */
static void hold_standard_streams(void) {
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0)
            open("/", O_PATH);
}

int main(int argc, char **argv) {
    hold_standard_streams();
    /* Names are taken as UTF-8. Numbers keep the "C" locale. */
    setlocale(LC_CTYPE, "C.UTF-8");
    /* A write that fails then gives a message, and leaves no temporary file. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    if (ranks_begin() != WEFT_OK)
        return complain(FAILED);
    int exit_status = run(argc, argv);
    int error = flush_stdout();
    if (error) {
        weft_fail(WEFT_IO_ERROR, "cannot write standard output: %s", strerror(error));
        exit_status = complain(FAILED);
    }
    return ranks_end(exit_status);
}
