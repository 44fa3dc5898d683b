gpuerg(1) "@VERSION@"

# NAME

gpuerg - measure the energy of GPU work

# SYNOPSIS

*gpuerg* _COMMAND_ [_OPTIONS_]

# DESCRIPTION

*gpuerg* measures the joules of a kernel, a program or a cluster job. It needs no root and no vendor
SDK, and never changes a device's settings.

A sensor covers a whole board, idle power included. A program that shares one gets its estimated
part, where the driver allows that. A result's error is the
half-width of the method's 95% interval. The sensor's own calibration error, about 5% on NVIDIA's
boards, comes on top. A figure that comes from no sensor is marked _modelled_.

# COMMANDS

@COMMANDS@

# OPTIONS

@OPTIONS@

# EXIT STATUS

0 for success, 1 for a failure or a regression, and 2 for bad usage. *gpuerg-run*(1) and
*gpuerg-profile*(1) have their own.

# ENVIRONMENT

*CUDA_VISIBLE_DEVICES* and its kin
	Limit the GPUs that are seen, as they do for the measured program.

*GPUERG_SYSFS_ROOT*
	Is read in place of _/sys_.

*NO_COLOR*
	Turns colour off.

*XDG_CACHE_HOME*
	Holds the folder _gpuerg_, with calibrations and compiled programs. By default it is _~/.cache_.

# SEE ALSO

*libgpuerg*(3)

The manual is in _share/doc/gpuerg/docs_, under the prefix that gpuerg is installed in. There,
_method.md_ says what a result means, and _formats.md_ describes the JSON, the CSV and recordings.
