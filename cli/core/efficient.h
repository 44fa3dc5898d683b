/* The selectors "efficient", "efficient:compute" and "efficient:memory". */
#ifndef CLI_CORE_EFFICIENT_H
#define CLI_CORE_EFFICIENT_H

/* Replaces such a selector by the unique id of the most efficient device, and says so unless that
 * was measured. Leaves any other, and NULL, alone. Returns an exit status. */
int cli_resolve_efficient(const char **selector);

#endif
