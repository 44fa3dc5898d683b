#include "run/input.h"

#include "core/message.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static int fail(int error) {
    return cli_fail("cannot give each run the same standard input: %s; redirect it from a file",
                    strerror(error));
}

/* The kind of file that the program inherits there for reading, or 0. */
static mode_t input_kind(int file) {
    struct stat status;
    bool is_input = file == STDIN_FILENO || (fcntl(file, F_GETFL) & O_ACCMODE) == O_RDONLY;
    return is_input && fcntl(file, F_GETFD) == 0 && fstat(file, &status) == 0
               ? status.st_mode & S_IFMT
               : 0;
}

static int check_word(const char *word) {
    for (const char *name = word; (name = strstr(name, "/fd/")); name++) {
        long file = strtol(name + strlen("/fd/"), NULL, 10);
        if (file > STDERR_FILENO && file < INT_MAX && S_ISFIFO(input_kind((int)file)))
            return cli_fail("only the first run could read the pipe /dev/fd/%ld; write that input "
                            "to a file, or give it as standard input",
                            file);
    }
    return CLI_EXIT_OK;
}

int cli_input_check(text_list command) {
    int status = CLI_EXIT_OK;
    for (size_t i = 0; i < command.count && status == CLI_EXIT_OK; i++)
        status = check_word(command.items[i]);
    return status;
}

int cli_input_open(cli_input *input) {
    *input = (cli_input){0};
    for (int file = 0; file < CLI_INPUT_FILES; file++) {
        mode_t kind = input_kind(file);
        input->offsets[file] = S_ISREG(kind) || S_ISBLK(kind) ? lseek(file, 0, SEEK_CUR) : -1;
    }
    mode_t kind = input_kind(STDIN_FILENO);
    if (!S_ISFIFO(kind) && !S_ISSOCK(kind))
        return CLI_EXIT_OK;
    input->copy = tmpfile();
    return input->copy && fcntl(fileno(input->copy), F_SETFD, FD_CLOEXEC) == 0 ? CLI_EXIT_OK
                                                                               : fail(errno);
}

void cli_input_close(cli_input *input) {
    if (input->copy)
        fclose(input->copy);
}

/* The feeder ends here once nobody can read what it writes. */
static void await_source(int sink, int milliseconds) {
    struct pollfd files[] = {{.fd = sink}, {.fd = STDIN_FILENO, .events = POLLIN}};
    poll(files, milliseconds < 0 ? 2 : 1, milliseconds);
    if (files[0].revents)
        _exit(0);
}

/* Shows the program what the pipe holds without taking it, and returns how much once the program
 * reads. So one that never does leaves the input to whoever is next, as in a shell's loop. */
static off_t offer(int sink) {
    enum { LONGEST_PAUSE_MILLISECONDS = 50 };
    await_source(sink, -1);
    ssize_t offered = tee(STDIN_FILENO, sink, INT_MAX, 0);
    int unread, pause = 0;
    while (offered > 0 && ioctl(sink, FIONREAD, &unread) == 0 && unread == offered) {
        pause += pause < LONGEST_PAUSE_MILLISECONDS;
        await_source(sink, pause);
    }
    return offered > 0 ? offered : 0;
}

/* SIGPIPE ends it, but never with bytes that have left the source and are not in the copy. Its exit
 * status is an errno. */
static _Noreturn void feed(int copy, int sink) {
    static char bytes[1 << 16];
    sigset_t ending;
    sigemptyset(&ending);
    sigaddset(&ending, SIGPIPE);
    signal(SIGPIPE, SIG_DFL);
    signal(SIGXFSZ, SIG_IGN);
    sigprocmask(SIG_UNBLOCK, &ending, NULL);
    for (off_t sent = lseek(copy, 0, SEEK_END) > 0 ? 0 : offer(sink);;) {
        ssize_t count = pread(copy, bytes, sizeof bytes, sent);
        if (count > 0) {
            count = write(sink, bytes, (size_t)count);
            sent += count;
        } else if (count == 0) {
            await_source(sink, -1);
            sigprocmask(SIG_BLOCK, &ending, NULL);
            count = read(STDIN_FILENO, bytes, sizeof bytes);
            if (count == 0)
                _exit(0);
            if (count > 0 && write(copy, bytes, (size_t)count) != count)
                _exit(ENOSPC);
            sigprocmask(SIG_UNBLOCK, &ending, NULL);
        }
        if (count < 0)
            _exit(errno);
    }
}

int cli_input_start(cli_input *input) {
    for (int file = 0; file < CLI_INPUT_FILES; file++)
        if (input->offsets[file] >= 0 && lseek(file, input->offsets[file], SEEK_SET) < 0)
            return fail(errno);
    int ends[2];
    if (!input->copy)
        return CLI_EXIT_OK;
    if (pipe2(ends, O_CLOEXEC) != 0)
        return fail(errno);
    input->source = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    pid_t feeder = input->source >= 0 ? fork() : -1;
    if (feeder == 0) {
        close(ends[0]);
        feed(fileno(input->copy), ends[1]);
    }
    int status = feeder > 0 ? CLI_EXIT_OK : fail(errno);
    if (feeder > 0) {
        input->feeder = feeder;
        dup2(ends[0], STDIN_FILENO);
    } else if (input->source >= 0) {
        close(input->source);
    }
    close(ends[0]);
    close(ends[1]);
    return status;
}

int cli_input_stop(cli_input *input) {
    if (!input->feeder)
        return CLI_EXIT_OK;
    dup2(input->source, STDIN_FILENO);
    close(input->source);
    int status = 0;
    kill(input->feeder, SIGPIPE);
    waitpid(input->feeder, &status, 0);
    input->feeder = 0;
    return WIFEXITED(status) && WEXITSTATUS(status) ? fail(WEXITSTATUS(status)) : CLI_EXIT_OK;
}
