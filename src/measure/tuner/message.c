#include "measure/tuner/message.h"

#include "base/error.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>

static erg_status transfer(int socket, void *data, size_t bytes, bool sends) {
    for (char *next = data; bytes > 0;) {
        ssize_t step =
            sends ? send(socket, next, bytes, MSG_NOSIGNAL) : recv(socket, next, bytes, 0);
        if (step < 0 && errno == EINTR)
            continue;
        if (step <= 0)
            return ERGI_FAIL(ERG_ERROR_IO, "the tuner's worker process ended unexpectedly");
        next += step;
        bytes -= (size_t)step;
    }
    return ERG_OK;
}

erg_status ergi_message_send(int socket, const void *head, size_t head_bytes,
                             const ergi_payload *payload) {
    size_t sizes[] = {payload->text.size, payload->data.size};
    ERGI_TRY(transfer(socket, sizes, sizeof sizes, true));
    ERGI_TRY(transfer(socket, (void *)head, head_bytes, true));
    ERGI_TRY(transfer(socket, payload->text.data, payload->text.size, true));
    return transfer(socket, payload->data.data, payload->data.size, true);
}

static erg_status receive_part(int socket, size_t bytes, ergi_binary *part) {
    *part = (ergi_binary){bytes < PTRDIFF_MAX ? calloc(bytes + 1, 1) : NULL, bytes};
    return part->data ? transfer(socket, part->data, bytes, false) : ERGI_OUT_OF_MEMORY();
}

erg_status ergi_message_receive(int socket, void *head, size_t head_bytes, ergi_payload *payload) {
    *payload = (ergi_payload){0};
    size_t sizes[2] = {0};
    ERGI_TRY(transfer(socket, sizes, sizeof sizes, false));
    ERGI_TRY(transfer(socket, head, head_bytes, false));
    erg_status status = receive_part(socket, sizes[0], &payload->text);
    if (status == ERG_OK)
        status = receive_part(socket, sizes[1], &payload->data);
    if (status != ERG_OK)
        ergi_payload_free(payload);
    return status;
}

void ergi_payload_free(ergi_payload *payload) {
    free(payload->text.data);
    free(payload->data.data);
    *payload = (ergi_payload){0};
}
