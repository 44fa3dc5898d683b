/* Chooses among the cubins of a binary, so that only those for one GPU need unpacking. */
#include "occupancy/occupancy.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const cli_occupancy_request *request;
    const cubin_list *list;
    int capability; /* 0 for all */
    char suffix;
    cubin_unpacker unpacker;
    occupancy_result *result;
} selection;

static bool has_several_architectures(const cubin_list *list) {
    for (size_t i = 1; i < list->count; i++)
        if (list->cubins[i].capability != list->cubins[0].capability)
            return true;
    return false;
}

static int choose_target(selection *self) {
    const cli_occupancy_request *request = self->request;
    erg_gpu_spec spec = ERG_INIT(erg_gpu_spec);
    erg_device *device;
    int status = CLI_EXIT_OK;
    if (request->architecture || request->device) {
        status = cli_occupancy_gpu(request, "", &spec);
    } else if (has_several_architectures(self->list) && erg_device_default(&device) == ERG_OK) {
        erg_device_get_spec(device, &spec);
        erg_device_release(device);
    }
    if (strncmp(spec.name, "sm_", 3) == 0)
        self->capability = (int)strtol(spec.name + 3, NULL, 10);
    self->suffix = 'a';
    if (request->architecture && status == CLI_EXIT_OK) {
        char last = strchr(request->architecture, '\0')[-1];
        self->suffix = (char)(last == 'a' || last == 'f' ? last : 0);
    }
    return status;
}

/* Older code comes before newer, since it may run there. */
static int distance(const selection *self, const stored_cubin *cubin) {
    if (!self->capability || !cubin->capability)
        return 0;
    return cubin->capability <= self->capability ? self->capability - cubin->capability
                                                 : self->capability + cubin->capability;
}

/* The least distance above `tried`, or INT_MAX. */
static int next_distance(const selection *self, int tried) {
    int least = INT_MAX;
    for (size_t i = 0; i < self->list->count; i++) {
        int found = distance(self, &self->list->cubins[i]);
        least = found > tried && found < least ? found : least;
    }
    return least;
}

/* Of sm_90 and sm_90a: the one that was asked for, or else the more specific. */
static int preference(const selection *self, char suffix) {
    return !self->capability ? 0 : suffix == self->suffix ? 3 : suffix == 'a' ? 2 : suffix == 'f';
}

static int add_cubin(selection *self, const stored_cubin *cubin) {
    const char *path = self->request->path, *data;
    char *failure = cubin_unpack(&self->unpacker, cubin, &data);
    if (failure) {
        int status = cli_fail("'%s': %s", path, failure);
        free(failure);
        return status;
    }
    erg_listing *listing;
    erg_status parsed = erg_listing_parse(data, cubin->bytes, &listing);
    if (parsed == ERG_ERROR_NOT_FOUND) /* it has only functions or data */
        return CLI_EXIT_OK;
    if (parsed != ERG_OK)
        return cli_fail("'%s': %s", path, erg_last_error());
    int status = cli_occupancy_add_listing(self->request, listing, true, self->result);
    erg_listing_destroy(listing);
    return status;
}

/* Those of one fat binary, from `first` up to `end`, that are at that distance. */
static int add_fatbin(selection *self, const stored_cubin *first, const stored_cubin *end,
                      int wanted) {
    int best = 0, status = CLI_EXIT_OK;
    for (const stored_cubin *cubin = first; cubin < end; cubin++)
        if (distance(self, cubin) == wanted && preference(self, cubin->suffix) > best)
            best = preference(self, cubin->suffix);
    for (const stored_cubin *cubin = first; cubin < end && status == CLI_EXIT_OK; cubin++)
        if (distance(self, cubin) == wanted && preference(self, cubin->suffix) == best)
            status = add_cubin(self, cubin);
    return status;
}

int cli_occupancy_add_cubins(const cli_occupancy_request *request, const cubin_list *list,
                             const mapped_file *file, occupancy_result *result) {
    selection self = {.request = request, .list = list, .result = result};
    const stored_cubin *end = list->cubins + list->count;
    int status = choose_target(&self);
    for (int wanted = next_distance(&self, -1); wanted < INT_MAX && !result->count;
         wanted = next_distance(&self, wanted)) {
        for (const stored_cubin *first = list->cubins, *next = first;
             first < end && status == CLI_EXIT_OK; first = next) {
            while (next < end && next->fatbin == first->fatbin)
                next++;
            status = add_fatbin(&self, first, next, wanted);
            file_release_pages(file, first->data);
        }
    }
    cubin_unpacker_free(&self.unpacker);
    return status;
}
