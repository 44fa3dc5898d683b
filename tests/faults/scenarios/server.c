/* Two requests of a server, one after the other, on the idle board. */
#include "scenario.h"

#include "fakes/board/board.h"

#include <unistd.h>

/* Returns the joules that the request is due, or NaN if a call failed. */
static double run_request(erg_server *server, uint64_t id) {
    double start = erg_now();
    bool is_whole = true;
    for (int64_t cached = 0; cached < 2; cached++) {
        if (!OK(erg_server_begin_step(server)))
            return NAN;
        usleep(200000);
        is_whole &= OK(erg_server_end_step(server, &(erg_request_step){id, 1, cached}, 1));
    }
    double joules = fake_board_at(0, erg_now()).joules - fake_board_at(0, start).joules;
    return OK(erg_server_finish_request(server, id)) && is_whole ? joules : NAN;
}

void server_scenario(void) {
    erg_server *server;
    if (!OK(erg_server_start(NULL, &server)))
        return;
    usleep(500000);
    double truths[] = {run_request(server, 0), run_request(server, 1)};
    OK(erg_server_flush(server));
    bool has_stopped = OK(erg_server_stop(server));
    erg_request_energy results[2];
    size_t count;
    if (OK(erg_server_take_requests(server, results, 2, &count)) && has_stopped &&
        !isnan(truths[0] + truths[1])) {
        EXPECT(count == 2);
        for (const erg_request_energy *r = results; r < results + count; r++) {
            erg_energy energy = {
                .joules = r->joules, .joules_error = r->joules_error, .warnings = r->warnings};
            expect_joules("request", &energy, truths[r->id]);
        }
    }
    OK(erg_server_get_cost(server, ERG_COST_STEP, &ERG_INIT(erg_cost)));
    OK(erg_server_get_totals(server, &ERG_INIT(erg_server_totals)));
    erg_server_destroy(server);
}
