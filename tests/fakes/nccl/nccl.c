/* A library of NCCL's name, whose functions put themselves on the stack of a test's calls. */
int ncclCommInitRank(int (*body)(void *), void *argument);
int ncclMemAlloc(int (*body)(void *), void *argument);

/* Work after the call keeps the frame, and differs so that the two are not merged. */
int ncclCommInitRank(int (*body)(void *), void *argument) {
    return body(argument) ? 1 : 0;
}

int ncclMemAlloc(int (*body)(void *), void *argument) {
    return body(argument) ? 2 : 0;
}
