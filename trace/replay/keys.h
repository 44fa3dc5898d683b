/* Sorts launches into keys, and chooses those worth replaying. Launches of one shape (name, grid,
 * block and shared memory) share a key if they take about as long. Thread-safe. */
#ifndef ERGI_TRACE_REPLAY_KEYS_H
#define ERGI_TRACE_REPLAY_KEYS_H

#include "replay/shape.h"

#include <gpuerg/channel.h>

#define ERGI_NO_SUCH_LAUNCH "no launch took this long when it ran alone"

/* Returns the launch's key; 0 if there are too many. */
uint32_t ergi_keys_add(uint64_t shape, const erg_channel_kernel *kernel);

/* Once the program repeats itself, chooses the heaviest keys that fit in the time that is left.
 * Those that an earlier run has measured are sent as remembered instead. */
void ergi_keys_choose(double seconds_left, double overhead_seconds);

/* After a replay, whose cost may not have been the expected one. */
void ergi_keys_choose_again(double seconds_left, double overhead_seconds);

/* From now on, light keys get brief loops while time is short. */
void ergi_keys_allow_brief_loops(void);
bool ergi_keys_is_brief(uint32_t number);

bool ergi_keys_has_chosen(void);
bool ergi_keys_wants(uint64_t shape);

/* Why a wanted launch was passed over. The text must last. */
void ergi_keys_note_obstacle(uint64_t shape, const char *obstacle);

/* Finds the chosen key of the shape's launch after `since`, or any if that was not traced. Fills in
 * what describes the key. False if the launch is of another key. */
bool ergi_keys_match(uint64_t shape, double since, erg_channel_replay *result);

/* Likewise for a graph's launch that took so long, or NaN if that is not known. Be lenient once no
 * launch has matched: a key may be the same work as its neighbour, at a clock that the cap held. */
bool ergi_keys_match_duration(uint64_t shape, double seconds, bool is_lenient,
                              erg_channel_replay *result);

/* Gives up on the shape's chosen keys: all of them, or those that run only in graphs. */
void ergi_keys_refuse(uint64_t shape, const char *reason);
void ergi_keys_refuse_in_graphs(uint64_t shape, const char *reason);

/* Sends time that replay took on the shape's device, and that belongs to no key. */
void ergi_keys_send_pause(uint64_t shape, erg_channel_replay *pause);

/* Sends the result. After a failure the key gets another try or two, on later launches. */
void ergi_keys_settle(const erg_channel_replay *result, const char *failure);

/* Sends why the remaining heavy keys were not replayed, and returns how many keys were. */
size_t ergi_keys_finish(const char *reason_to_stop, double seconds_left, double overhead_seconds);

#endif
