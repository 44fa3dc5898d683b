/* A queue is an immediate command list. Those run their commands in any order, and older loaders
 * refuse the flag that asks otherwise, so a barrier follows each command. */
#include "compute/level_zero/level_zero.h"

static erg_status append_barrier(ergi_ze_queue *queue, ergi_ze_event signal) {
    erg_status status = ERGI_ZE_CALL(zeCommandListAppendBarrier, queue->list, signal, 0, NULL);
    queue->lacks_barrier = status != ERG_OK;
    return status;
}

erg_status ergi_ze_command_begin(ergi_ze_queue *queue) {
    pthread_mutex_lock(&queue->lock);
    return queue->lacks_barrier ? append_barrier(queue, NULL) : ERG_OK;
}

erg_status ergi_ze_command_end(ergi_ze_queue *queue, erg_status appended, ergi_ze_event signal) {
    erg_status status = appended;
    if (status == ERG_OK) {
        queue->submitted++;
        status = append_barrier(queue, signal);
    }
    pthread_mutex_unlock(&queue->lock);
    return status;
}
