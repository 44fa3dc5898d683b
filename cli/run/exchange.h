/* Commands that share a board tell each other when their programs had work queued.
 *
 * Each has a datagram socket, named for its process id. Nothing waits on it, the kernel vouches for
 * the sender, and a message holds a device's id and some times, and nothing else. */
#ifndef CLI_RUN_EXCHANGE_H
#define CLI_RUN_EXCHANGE_H

#include "run/meter.h"

#include <poll.h>

typedef struct cli_exchange cli_exchange;

/* The meter has started, and outlives it. Without a socket it keeps the program's own times. */
cli_exchange *cli_exchange_open(const cli_meter *meter);
void cli_exchange_close(cli_exchange *exchange);

/* The program had work queued on the meter's device. Does nothing while it is alone there, or for a
 * NULL exchange. */
void cli_exchange_note(cli_exchange *exchange, size_t device, double start, double end);

/* Does what is due. Returns the seconds until more is, unless `source` becomes ready first. */
double cli_exchange_step(cli_exchange *exchange, struct pollfd *source);

#endif
