/* What a search and its worker processes say to each other. Both come from one build, so structs
 * travel as they are. Every request gets one reply. */
#ifndef ERGI_MEASURE_TUNER_MESSAGE_H
#define ERGI_MEASURE_TUNER_MESSAGE_H

#include "compute/cuda/compile.h"
#include "model/tuning/compare.h"
#include "model/tuning/space.h"
#include "runtime/program_cache.h"

typedef enum {
    ERGI_REQUEST_SOURCE,   /* text: the source's name; data: the code */
    ERGI_REQUEST_DEVICE,   /* text: its unique id; the reply's data: an ergi_tune_target */
    ERGI_REQUEST_TARGET,   /* for a compiler; text: the device's unique id; data: the target */
    ERGI_REQUEST_COMPILE,  /* text: the kernel's name, and options; the reply's data: any binary */
    ERGI_REQUEST_ARGUMENT, /* data: its contents */
    ERGI_REQUEST_CONSTANT, /* text: its name; data: its contents */
    ERGI_REQUEST_IDLE,     /* the reply's figures: those of one second at rest */
    ERGI_REQUEST_LOAD, /* text: as for compiling; data: the binary, or nothing to have it built */
    /* These two run what was loaded last. */
    ERGI_REQUEST_REFERENCE,
    ERGI_REQUEST_MEASURE,
} ergi_request_kind;

/* The device as the running worker found it. */
typedef struct {
    erg_framework framework;
    char name[ERG_NAME_SIZE];
    bool has_sensor;
    bool runs_on_host;       /* compilers would slow its kernels */
    bool sensor_covers_host; /* compilers would show in its power */
    ergi_cuda_target cuda;
    ergi_cache_target cache;
} ergi_tune_target;

typedef struct {
    ergi_request_kind kind;
    erg_language language;
    bool skip_cache;
    ergi_tolerance tolerance;
    erg_tune_argument argument; /* without its pointers */
    erg_type type;
    bool is_reference; /* of a load: then the types and the constants are checked */
    size_t configuration;
    ergi_launch_shape shape;
    erg_tune_stage stage;
    double watts; /* at the stage before; NaN if that read none */
} ergi_request;

/* Its text says what went wrong. */
typedef struct {
    erg_status status; /* a failure that is not the configuration's */
    erg_tune_outcome outcome;
    bool is_spoilt; /* the worker cannot go on */
    bool has_output;
    erg_tune_figures figures;
    erg_method method;
    uint32_t warnings;
    char zero_constants[ERG_NAME_SIZE];
} ergi_reply;

/* As received, both parts come from malloc() and are followed by a NUL. */
typedef struct {
    ergi_binary text; /* strings, each ended by a NUL */
    ergi_binary data;
} ergi_payload;

/* Both fail with ERG_ERROR_IO once the other side has gone. */
erg_status ergi_message_send(int socket, const void *head, size_t head_bytes,
                             const ergi_payload *payload);
erg_status ergi_message_receive(int socket, void *head, size_t head_bytes, ergi_payload *payload);

void ergi_payload_free(ergi_payload *payload);

#endif
