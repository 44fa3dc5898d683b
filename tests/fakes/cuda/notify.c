#include "fakes/cuda/fake.h"

#include <dlfcn.h>
#include <pthread.h>

static const fake_observer *observer;

void fake_cuda_observe(const fake_observer *new_observer) {
    observer = new_observer;
}

uint32_t fake_cuda_stream_id(ergi_cu_stream stream) {
    enum { OF_DEFAULT_STREAM = 7 };
    return OF_DEFAULT_STREAM + stream->id;
}

static void start_injection(void) {
    const char *path = getenv("CUDA_INJECTION64_PATH");
    void *library = path ? dlopen(path, RTLD_NOW) : NULL;
    int (*start)(void) = library ? (int (*)(void))dlsym(library, "InitializeInjection") : NULL;
    if (start)
        start();
}

void fake_start_injection(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_injection);
}

void fake_report_work(fake_work work, ergi_cu_stream stream) {
    uint32_t device = (uint32_t)(stream->context - fake_devices);
    work.place = (ergi_cupti_place){device, device + 1, fake_cuda_stream_id(stream)};
    if (observer)
        observer->work(&work);
}

uint64_t fake_report_node(uint64_t original) {
    static uint64_t last_id;
    uint64_t id = ++last_id;
    if (observer)
        observer->node(id, original);
    return id;
}

void fake_report_call(fake_call *call) {
    if (!observer)
        return;
    call->context = fake_current();
    observer->call(call);
}
