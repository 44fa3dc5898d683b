libgpuerg(3) "@VERSION@"

# NAME

libgpuerg - measure the energy of GPU work from a C or C++ program

# SYNOPSIS

*#include <gpuerg/gpuerg.h>*

*cc* _program.c_ *$(pkg-config --cflags --libs gpuerg)*

# DESCRIPTION

libgpuerg measures the energy of a region of code, a kernel launch or a whole run. Work only leaves
timestamps: a thread of the library reads the sensor, and the joules are worked out when they are
asked for. Vendors' libraries are opened at run time. The headers document each function.

- A call that can fail returns an *erg_status*, and *erg_last_error*() then names the cause.
- A struct whose first member is _size_ can grow: start it with *ERG_INIT*(_type_). In options, zero
  means the default.
- Unknown is NaN, -1 or "", never 0. Units are SI.
- Each header says which of its handles threads may share.
- The library prints nothing, installs no signal handler and does nothing when it is loaded. Handles
  inherited through *fork*(2) fail with *ERG_ERROR_FORKED*.

A program that keeps to the installed headers runs with later releases, unless the changelog says
otherwise.

# FUNCTIONS

@FUNCTIONS@

# EXAMPLES

```
#include <gpuerg/gpuerg.h>
#include <stdio.h>

int main(void) {
    erg_device *device;
    erg_span *span;
    if (erg_device_default(&device) != ERG_OK ||
        erg_region_begin(device, "step", &span) != ERG_OK) {
        puts(erg_last_error());
        return 1;
    }
    /* Launch work here, and wait for it. */
    erg_region_end(span);
    erg_energy energy = ERG_INIT(erg_energy);
    if (erg_span_energy(span, &energy) == ERG_OK)
        printf("%g J +- %g J\\n", energy.joules, energy.joules_error);
    erg_span_release(span);
    erg_device_release(device);
}
```

# SEE ALSO

*gpuerg*(1), and _c-api.md_ and _install.md_ in its manual.
