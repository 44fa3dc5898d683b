#include "run/exchange.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

/* They bound what a neighbour can make this command do and record. */
enum { MOST_PERIODS = 64, MESSAGES_AT_ONCE = 16 };
#define STEP_SECONDS 0.25
/* A shorter pause shows in no poll, and an older period has been accounted for. */
#define SHORTEST_PAUSE 0.005
#define OLDEST_SECONDS 10.0

/* The socket's name has this layout's version. */
typedef struct {
    char device[ERG_ID_SIZE];
    uint64_t count;
    struct {
        double start, end;
    } periods[MOST_PERIODS];
} message;

typedef struct {
    erg_neighbour_list neighbours;
    bool is_shared;
    message news;
} board;

struct cli_exchange {
    erg_monitor *monitor;
    int socket;
    double next_step;
    size_t count;
    board boards[];
};

static socklen_t address_of(int program, struct sockaddr_un *address) {
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    int length = sprintf(address->sun_path + 1, "gpuerg-queued-1-%d", program);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)length);
}

cli_exchange *cli_exchange_open(const cli_meter *meter) {
    size_t count = meter->summary.device_count;
    cli_exchange *self = xalloc(sizeof *self + count * sizeof(board));
    self->monitor = meter->monitor;
    self->count = count;
    for (size_t i = 0; i < count; i++)
        memcpy(self->boards[i].news.device, meter->summary.devices[i].identity.unique_id,
               ERG_ID_SIZE);
    struct sockaddr_un address;
    socklen_t bytes = address_of(getpid(), &address);
    self->socket = socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (self->socket >= 0 &&
        (setsockopt(self->socket, SOL_SOCKET, SO_PASSCRED, &(int){1}, sizeof(int)) != 0 ||
         bind(self->socket, (struct sockaddr *)&address, bytes) != 0)) {
        close(self->socket);
        self->socket = -1;
    }
    return self;
}

void cli_exchange_close(cli_exchange *exchange) {
    if (exchange && exchange->socket >= 0)
        close(exchange->socket);
    free(exchange);
}

void cli_exchange_note(cli_exchange *exchange, size_t device, double start, double end) {
    if (!exchange || !exchange->boards[device].is_shared)
        return;
    message *news = &exchange->boards[device].news;
    size_t i = news->count;
    while (i > 0 && (start > news->periods[i - 1].end + SHORTEST_PAUSE ||
                     end < news->periods[i - 1].start - SHORTEST_PAUSE))
        i--;
    if (i == 0 && news->count < MOST_PERIODS) {
        news->periods[news->count].start = start;
        news->periods[news->count++].end = end;
        return;
    }
    i = (i ? i : news->count) - 1;
    news->periods[i].start = fmin(news->periods[i].start, start);
    news->periods[i].end = fmax(news->periods[i].end, end);
}

static void take(cli_exchange *self, size_t device, int program, const message *news) {
    double now = erg_now();
    for (size_t i = 0; i < news->count && i < MOST_PERIODS; i++) {
        double start = news->periods[i].start, end = news->periods[i].end;
        if (start < end && end > now - OLDEST_SECONDS && end < now + STEP_SECONDS)
            erg_monitor_add_queued(self->monitor, device, program,
                                   fmax(start, now - OLDEST_SECONDS), end);
    }
}

/* The index of its first process that is there, or the count. */
static size_t find_program(const erg_neighbour_list *list, int program) {
    size_t i = 0;
    while (i < list->count && !(list->items[i].is_present && list->items[i].program == program))
        i++;
    return i;
}

/* A message that finds no room is lost, and the polls stand in for it. */
static void tell(cli_exchange *self, size_t device) {
    board *own = &self->boards[device];
    take(self, device, 0, &own->news);
    for (size_t i = 0; i < own->neighbours.count && own->news.count > 0; i++) {
        const erg_neighbour *each = &own->neighbours.items[i];
        struct sockaddr_un address;
        socklen_t bytes = address_of(each->program, &address);
        if (each->program != each->pid && find_program(&own->neighbours, each->program) == i)
            sendto(self->socket, &own->news, sizeof own->news, MSG_NOSIGNAL,
                   (struct sockaddr *)&address, bytes);
    }
    own->news.count = 0;
}

/* Returns whether there was a message. There is no room for descriptors that come with it. */
static bool listen_once(cli_exchange *self) {
    message news;
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(sizeof(struct ucred))];
    } control = {0};
    struct msghdr received = {.msg_iov = &(struct iovec){&news, sizeof news},
                              .msg_iovlen = 1,
                              .msg_control = &control,
                              .msg_controllen = sizeof control};
    ssize_t bytes = recvmsg(self->socket, &received, MSG_TRUNC);
    if (bytes != sizeof news || control.header.cmsg_type != SCM_CREDENTIALS)
        return bytes >= 0;
    struct ucred sender;
    memcpy(&sender, CMSG_DATA(&control.header), sizeof sender);
    for (size_t i = 0; i < self->count; i++) {
        const board *each = &self->boards[i];
        if (strncmp(news.device, each->news.device, sizeof news.device) == 0 &&
            find_program(&each->neighbours, sender.pid) < each->neighbours.count)
            take(self, i, sender.pid, &news);
    }
    return true;
}

static void look(cli_exchange *self, size_t device) {
    board *own = &self->boards[device];
    erg_monitor_list_neighbours(self->monitor, device, &own->neighbours);
    own->is_shared = false;
    for (size_t i = 0; i < own->neighbours.count; i++)
        own->is_shared |= own->neighbours.items[i].is_present;
}

double cli_exchange_step(cli_exchange *exchange, struct pollfd *source) {
    double now = erg_now();
    bool has_more = source->revents != 0;
    if (now >= exchange->next_step) {
        exchange->next_step = now + STEP_SECONDS;
        for (size_t i = 0; i < exchange->count; i++) {
            tell(exchange, i);
            look(exchange, i);
        }
        has_more = false;
        for (int i = 0; i < MESSAGES_AT_ONCE && listen_once(exchange); i++)
            has_more = true;
    }
    for (size_t i = 0; i < exchange->count; i++)
        has_more |= exchange->boards[i].news.count > 0;
    *source = (struct pollfd){.fd = has_more ? -1 : exchange->socket, .events = POLLIN};
    return has_more ? exchange->next_step - now : INFINITY;
}
