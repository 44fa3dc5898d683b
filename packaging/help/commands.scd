; The sections of each command's page that follow those made from its table of options.

; gpuerg devices
# EXAMPLES

```
gpuerg devices --verbose
gpuerg devices --check --record check.csv
```

# SEE ALSO

*gpuerg*(1), and _devices.md_ and _sensors.md_ in its manual.

; gpuerg run
# EXIT STATUS

The program's, or 128+_N_ if signal _N_ ended it. 124 if the budget ended it, 125 if gpuerg failed,
126 if the program cannot be executed, and 127 if it was not found.

# EXAMPLES

```
gpuerg run -- python train.py
gpuerg run --record train.db -o train.json -- python train.py
gpuerg run --budget 2kWh --grace 30s -- python train.py
```

# SEE ALSO

*gpuerg-profile*(1), *gpuerg-report*(1), *gpuerg*(1), and _measure.md_, _command.md_ and _carbon.md_ in its manual.

; gpuerg profile
# EXIT STATUS

As for *gpuerg-run*(1).

# EXAMPLES

```
gpuerg profile -- python train.py
gpuerg profile --replay --record train.db -o train.html -- python train.py
```

# SEE ALSO

*gpuerg-run*(1), *gpuerg-report*(1), *gpuerg*(1), and _profiling.md_ and _tracing.md_ in its manual.

; gpuerg report
# EXAMPLES

```
gpuerg report --carbon-intensity 56 --format csv train.db
gpuerg report job-*.db
```

# SEE ALSO

*gpuerg-run*(1), *gpuerg-compare*(1), *gpuerg*(1), and _command.md_ and _clusters.md_ in its manual.

; gpuerg advise
# EXAMPLES

```
gpuerg profile --record train.db -- python train.py
gpuerg advise train.db
```

# SEE ALSO

*gpuerg-profile*(1), *gpuerg-compare*(1), *gpuerg*(1), and _use-less.md_ and _advice.md_ in its manual.

; gpuerg compare
# EXAMPLES

```
gpuerg run --runs 5 -o after.json -- ./program
gpuerg compare --max-increase 3% before.json after.json
```

# SEE ALSO

*gpuerg-run*(1), *gpuerg*(1), and _compare.md_ in its manual.

; gpuerg bench
# EXAMPLES

```
gpuerg bench --builtin fma
gpuerg bench scale.cu --grid 4096 --block 256 --arg 'f32[1M]=random'
```

# SEE ALSO

*gpuerg-tune*(1), *gpuerg*(1), and _tuning.md_ in its manual.

; gpuerg tune
# EXAMPLES

```
gpuerg tune scale.cu -p BLOCK=32:1024:x2 --size 1048576 --block BLOCK \\
    -a 'f32[1M]' --max-slowdown 5% --resume scale.journal
gpuerg tune -p BATCH=8,16,32 -- python train.py --batch {BATCH}
```

# SEE ALSO

*gpuerg-bench*(1), *gpuerg-report*(1), *gpuerg*(1), and _tuning.md_ in its manual.

; gpuerg occupancy
# SEE ALSO

*gpuerg-tune*(1), *gpuerg*(1), and _occupancy.md_ in its manual.

; gpuerg calibrate
# EXAMPLES

```
gpuerg calibrate
gpuerg bench --builtin fma --device efficient:compute
```

# SEE ALSO

*gpuerg-devices*(1), *gpuerg*(1), and _devices.md_ in its manual.

; gpuerg watch
# EXAMPLES

```
gpuerg watch --interval 500ms
gpuerg watch --count 60 -o power.csv
```

# SEE ALSO

*gpuerg-serve*(1), *gpuerg*(1), and _command.md_ in its manual.

; gpuerg serve
# EXAMPLES

```
gpuerg serve --listen 9477 --dcgm
```

# SEE ALSO

*gpuerg-watch*(1), *gpuerg*(1), and _metrics.md_ in its manual.
