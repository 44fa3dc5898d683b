/* The sanitizers' settings. They are linked into every program of the build, so that they hold in a
 * child whose environment was replaced, and whose status and output nobody looks at. */

/* NOLINTBEGIN(clang-diagnostic-reserved-*): the run times' names. */
#define SETTINGS(name, text)                                                                       \
    const char *name(void);                                                                        \
    __attribute__((visibility("default"), no_sanitize("address", "thread", "undefined")))          \
    const char *                                                                                   \
    name(void) {                                                                                   \
        return text;                                                                               \
    }

/* No program here exits with 66 of its own accord. The run time's guess at the thread-local storage
 * of a library that was opened late, such as a driver, can crash it. */
#define COMMON                                                                                     \
    "log_path='" REPORT_FOLDER "/report' log_exe_name=1 print_cmdline=1 exitcode=66 "              \
    "allocator_may_return_null=1 intercept_tls_get_addr=0 "

/* Python's tests preload these settings ahead of the run time. */
SETTINGS(__asan_default_options,
         COMMON "detect_leaks=1 detect_stack_use_after_return=1 verify_asan_link_order=0")

/* Beside ASan, gcc's UBSan writes its report to standard error, and only the summary to the log. */
SETTINGS(__ubsan_default_options, COMMON "print_stacktrace=1 print_summary=1 report_error_type=1")

SETTINGS(__tsan_default_options, COMMON "second_deadlock_stack=1 atexit_sleep_ms=0")

/* glibc frees a detached thread's storage once the kernel says that it ended, unseen by TSan. */
SETTINGS(__tsan_default_suppressions, "race:_dl_deallocate_tls\n")

SETTINGS(__lsan_default_options, "print_suppressions=0")

SETTINGS(__lsan_default_suppressions,
         /* PoCL's compiler, which is C++. An OpenCL object that we fail to release still shows. */
         "leak:^operator new\n"
         "leak:libLLVM\n"
         "leak:libclang-cpp\n"
         /* Python's own locks, which it replaces in a forked child */
         "leak:^PyThread_allocate_lock$\n"
         /* the streams and modules that the stand-ins for PyTorch and CuPy make through ctypes */
         "leak:libffi.so\n")
/* NOLINTEND(clang-diagnostic-reserved-*) */
