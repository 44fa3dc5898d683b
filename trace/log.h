/* What the injector has to say. It never writes to its host's streams. */
#ifndef ERGI_TRACE_LOG_H
#define ERGI_TRACE_LOG_H

/* Appends a line to the file that ERG_INJECTOR_LOG_VARIABLE names, if any. */
void ergi_log(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Sends the user a warning, and logs it. */
void ergi_notify(const char *code, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
