#include "watch/screen.h"

#include "common/text.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

/* The other screen, without a cursor or wrapping. */
#define ENTER "\033[?1049h\033[?25l\033[?7l"
#define LEAVE "\033[0m\033[?7h\033[?25h\033[?1049l"

static const int signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP};
static struct sigaction earlier_actions[NSIG];
static struct termios earlier_modes;
static volatile sig_atomic_t is_taken, reads_keys, is_stale;
static cli_screen_size shown_size;

static void send_text(const char *text) {
    (void)!write(STDOUT_FILENO, text, strlen(text));
}

/* Changing the modes from the background would stop the process. */
static void take(void) {
    reads_keys =
        tcgetpgrp(STDIN_FILENO) == getpgrp() && tcgetattr(STDIN_FILENO, &earlier_modes) == 0;
    if (reads_keys) {
        struct termios modes = earlier_modes;
        modes.c_lflag &= ~(tcflag_t)(ECHO | ICANON);
        modes.c_cc[VMIN] = modes.c_cc[VTIME] = 0;
        tcsetattr(STDIN_FILENO, TCSANOW, &modes);
    }
    send_text(ENTER);
    is_taken = is_stale = true;
}

static void give_back(void) {
    if (is_taken)
        send_text(LEAVE);
    if (reads_keys)
        tcsetattr(STDIN_FILENO, TCSANOW, &earlier_modes);
    is_taken = reads_keys = false;
}

static void handle_signal(int number) {
    int earlier_errno = errno;
    bool was_taken = is_taken;
    struct sigaction own;
    sigset_t only;
    give_back();
    sigemptyset(&only);
    sigaddset(&only, number);
    sigaction(number, &earlier_actions[number], &own);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
    raise(number);
    sigaction(number, &own, NULL);
    if (number == SIGTSTP && was_taken)
        take();
    errno = earlier_errno;
}

/* Runs a step that no handler may come in the middle of. */
static void without_signals(void (*step)(void)) {
    sigset_t all, earlier;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &earlier);
    step();
    pthread_sigmask(SIG_SETMASK, &earlier, NULL);
}

void cli_screen_enter(void) {
    struct sigaction action = {.sa_handler = handle_signal, .sa_flags = SA_RESTART};
    sigfillset(&action.sa_mask);
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        if (sigaction(signals[i], NULL, &earlier_actions[signals[i]]) == 0 &&
            earlier_actions[signals[i]].sa_handler != SIG_IGN)
            sigaction(signals[i], &action, NULL);
    without_signals(take);
}

void cli_screen_leave(void) {
    without_signals(give_back);
}

cli_screen_size cli_screen_measure(void) {
    struct winsize size = {0};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    return (cli_screen_size){size.ws_col ? size.ws_col : 80, size.ws_row ? size.ws_row : 24};
}

bool cli_screen_is_stale(void) {
    cli_screen_size size = cli_screen_measure();
    return is_stale || size.columns != shown_size.columns || size.rows != shown_size.rows;
}

/* The bytes of a line that fill at most `columns` characters. Styles take no room. */
static int bytes_that_fit(const char *line, int columns) {
    const char *end = line;
    for (; *end && *end != '\n'; end++) {
        if (*end == '\033')
            end += strcspn(end, "m");
        else if ((*end & 0xc0) != 0x80 && columns-- == 0)
            break;
    }
    return (int)(end - line);
}

/* Prints from `row` on while there is room, and returns the row after that. */
static int print_fitting(const char **text, int row, bool wraps) {
    for (; **text && row < shown_size.rows; row++) {
        int length = (int)strcspn(*text, "\n");
        int shown = bytes_that_fit(*text, shown_size.columns);
        bool is_cut = shown < length && !wraps;
        shown = is_cut ? bytes_that_fit(*text, shown_size.columns - 1) : shown;
        printf("\033[%dH\033[K%.*s%s", row, shown, *text, is_cut ? "…\033[0m" : "");
        *text += is_cut ? length : shown;
        *text += **text == '\n';
    }
    return row;
}

void cli_screen_show(const char *lines, const char *footer) {
    if (!is_taken)
        return;
    is_stale = false;
    shown_size = cli_screen_measure();
    int row = print_fitting(&lines, 1, false);
    row = print_fitting(&footer, row, true);
    printf("\033[%dH\033[J%s", row, *lines || *footer ? "… more in a taller window" : "");
    fflush(stdout);
}

bool cli_screen_wait(double seconds) {
    struct pollfd keyboard = {.fd = reads_keys ? STDIN_FILENO : -1, .events = POLLIN};
    char key = 0;
    if (poll(&keyboard, 1, (int)ceil(1000 * seconds)) <= 0 || !reads_keys)
        return false;
    /* Without a key, the terminal has hung up. */
    return read(STDIN_FILENO, &key, 1) == 1 ? key == 'q' : (keyboard.revents & POLLHUP) != 0;
}
