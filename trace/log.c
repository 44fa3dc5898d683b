#include "log.h"

#include "base/channel.h"

#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { LINE_BYTES = 1024 };

/* Opened for each line, since a host may close or reuse any descriptor. */
static void append_line(const char *prefix, const char *line) {
    const char *path = secure_getenv(ERG_INJECTOR_LOG_VARIABLE);
    int file = path ? open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0600) : -1;
    if (file < 0)
        return;
    dprintf(file, "%lld us, process %d, thread %d: %s%s\n", (long long)(erg_now() * 1e6), getpid(),
            (pid_t)syscall(SYS_gettid), prefix, line);
    close(file);
}

void ergi_log(const char *format, ...) {
    char line[LINE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    append_line("", line);
}

void ergi_notify(const char *code, const char *format, ...) {
    char message[LINE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    append_line("warning: ", message);
    erg_channel_notice notice = {{0}};
    ergi_channel_send(ERG_CHANNEL_NOTICE, &notice, sizeof notice, code, message);
}
